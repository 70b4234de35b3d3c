//! Runs the cases, and turns what they measure into tables and goals.

use std::num::NonZero;
use std::ops::RangeInclusive;
use std::thread;

use super::alerts::{self, Alerts, Outcome};
use super::case::{Case, RATES};
use super::estimates::{self, Estimates, Pair};
use super::traffic::Shape;

pub struct Results {
    estimates: Vec<(Case, Estimates)>,
    alerts: Vec<(Case, Alerts)>,
}

struct Goal {
    name: &'static str,
    measured: f64,
    allowed: RangeInclusive<f64>,
}

impl Goal {
    fn is_met(&self) -> bool {
        self.allowed.contains(&self.measured)
    }
}

type Filter<'a> = &'a dyn Fn(&Case) -> bool;

impl Results {
    pub fn measure(for_estimates: &[Case], for_alerts: &[Case]) -> Self {
        Self {
            estimates: on_all_cores(for_estimates, estimates::measure),
            alerts: on_all_cores(for_alerts, alerts::measure),
        }
    }

    fn goals(&self) -> Vec<Goal> {
        let (all, sparse): (Filter, Filter) = (&|_| true, &|case| case.rate == RATES[0]);
        let ratio = |filter, pick| self.sum(filter, pick).ratio();
        let escapes = self.estimates.iter().map(|(_, found)| found.escapes as f64).sum();
        let [_, healthy_undecided, healthy_paged] = self.shares(all, |a| &a.healthy).1;
        let [_, undecided, paged] = self.shares(all, |a| &a.outages).1;
        let goals = [
            ("True values outside our bounds", escapes, 0.0..=0.0),
            ("Quantile error / interpolation's", ratio(all, |e| e.quantile_error), 0.0..=0.25),
            ("Bad-event width / bucket's, rate 1", ratio(sparse, |e| e.bad_width), 0.0..=0.5),
            ("Quantile width / bucket's, rate 1", ratio(sparse, |e| e.quantile_width), 0.0..=0.8),
            (
                "Bad-event error, recomputed / configured",
                ratio(all, |e| e.recounted_error),
                0.0..=1.25,
            ),
            ("Healthy cases paged", healthy_paged, 0.0..=0.0),
            ("Healthy cases undecided", healthy_undecided, 0.0..=0.1),
            ("Outages paged", paged, 0.85..=1.0),
            ("Outages paged or undecided", (paged + undecided).min(1.0), 0.99..=1.0),
        ];
        goals.map(|(name, measured, allowed)| Goal { name, measured, allowed }).into()
    }

    pub fn meet_every_goal(&self) -> bool {
        self.goals().iter().all(Goal::is_met)
    }

    /// In Markdown.
    pub fn tables(&self) -> String {
        let goals = self.goals().into_iter().map(|goal| {
            let Goal { name, measured, allowed } = &goal;
            let met = if goal.is_met() { "yes" } else { "NO" };
            format!(
                "| {name} | {measured:.3} | {} to {} | {met} |\n",
                allowed.start(),
                allowed.end()
            )
        });
        let goals = header(&["Goal", "Measured", "Allowed", "Met"]) + &goals.collect::<String>();
        [self.errors(), self.widths(), self.pages(), goals].join("\n")
    }

    fn errors(&self) -> String {
        let row = |name: String, shapes: &[Shape]| {
            let error = |rates: &[f64]| {
                let filter =
                    |case: &Case| shapes.contains(&case.shape) && rates.contains(&case.rate);
                self.sum(&filter, |found| found.quantile_error)
            };
            let at_rates = RATES.map(|rate| percentages(error(&[rate]))).join(" | ");
            format!("| {name} | {at_rates} | {:.3} |\n", error(&RATES).ratio())
        };
        let mut table = header(&["Quantile error", "Rate 1", "Rate 10", "Rate 100", "Ratio"]);
        for (group, shapes) in [("tuned", Shape::TUNED), ("held out", Shape::HELD_OUT)] {
            table.extend(shapes.iter().map(|&shape| row(format!("{shape:?}"), &[shape])));
            table += &row(format!("**All {group}**"), shapes);
        }
        table + &row("**All**".to_owned(), &[Shape::TUNED, Shape::HELD_OUT].concat())
    }

    fn widths(&self) -> String {
        let row = |name: &str, pick: fn(&Estimates) -> Pair| {
            let at_rate = |rate| self.sum(&|case| case.rate == rate, pick).ratio();
            format!("| {name} | {} |\n", RATES.map(|r| format!("{:.2}", at_rate(r))).join(" | "))
        };
        header(&["Ours / buckets alone", "Rate 1", "Rate 10", "Rate 100"])
            + &row("Width of quantile bounds", |found| found.quantile_width)
            + &row("Width of bad-event bounds", |found| found.bad_width)
            + &row("Error in bad events", |found| found.bad_error)
            + "\n"
            + &header(&["Recomputed / configured all along", "Rate 1", "Rate 10", "Rate 100"])
            + &row("Error in bad events", |found| found.recounted_error)
            + &row("Width of bad-event bounds", |found| found.recounted_width)
    }

    fn pages(&self) -> String {
        let rows = |name: &str, pick: fn(&Alerts) -> &[Outcome]| {
            let rows = RATES.map(|rate| {
                let (cases, shares) = self.shares(&|case| case.rate == rate, pick);
                let shares = shares.map(|share| format!("{:.1}%", 100.0 * share)).join(" | ");
                format!("| {name}, rate {rate} | {cases} | {shares} |\n")
            });
            rows.concat()
        };
        header(&["Six hours", "Cases", "Quiet", "Undecided", "Paged"])
            + &rows("Healthy", |found| &found.healthy)
            + &rows("Outage", |found| &found.outages)
    }

    fn sum(&self, filter: Filter, pick: fn(&Estimates) -> Pair) -> Pair {
        self.estimates.iter().filter(|(case, _)| filter(case)).map(|(_, found)| pick(found)).sum()
    }

    /// How many outcomes there are, and which shares are quiet, undecided and paged.
    fn shares(&self, filter: Filter, pick: fn(&Alerts) -> &[Outcome]) -> (usize, [f64; 3]) {
        let mut counts = [0; 3];
        for (_, found) in self.alerts.iter().filter(|(case, _)| filter(case)) {
            pick(found).iter().for_each(|&outcome| counts[outcome as usize] += 1);
        }
        let total: usize = counts.iter().sum();
        (total, counts.map(|count| count as f64 / total as f64))
    }
}

fn header(columns: &[&str]) -> String {
    format!("| {} |\n|{}\n", columns.join(" | "), "---|".repeat(columns.len()))
}

fn percentages(Pair { ours, theirs, count }: Pair) -> String {
    format!("{:.1}% / {:.0}%", 100.0 * ours / count, 100.0 * theirs / count)
}

/// The order of the results depends on the number of cores, and nothing else does.
fn on_all_cores<T: Send>(cases: &[Case], measure: fn(&Case) -> T) -> Vec<(Case, T)> {
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    thread::scope(|scope| {
        let share =
            move |core| cases.iter().skip(core).step_by(cores).map(move |c| (*c, measure(c)));
        let workers: Vec<_> =
            (0..cores).map(|core| scope.spawn(move || share(core).collect::<Vec<_>>())).collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    })
}
