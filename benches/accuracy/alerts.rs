//! Which traffic pages within six hours.

use super::case::{Case, Truth};
use super::watched::{INTERVAL, Watcher};

const SCRAPES_PER_MINUTE: usize = 12;
const SCRAPES: usize = 6 * 60 * SCRAPES_PER_MINUTE;
/// Thresholds are set where this share of a case's requests is bad. The objective allows 1%.
const HEALTHY: [f64; 3] = [0.0, 0.004, 0.01];
const OUTAGES: [f64; 4] = [0.15, 0.3, 0.5, 0.7];

/// The loudest verdict that was reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Quiet,
    Undecided,
    Paged,
}

pub struct Alerts {
    pub healthy: Vec<Outcome>,
    pub outages: Vec<Outcome>,
}

pub fn measure(case: &Case) -> Alerts {
    let run = case.run(SCRAPES);
    let truth = Truth::of(run.scrapes.concat());
    let shares = HEALTHY.into_iter().chain(OUTAGES);
    let thresholds: Vec<f64> = shares.map(|bad| truth.quantile(1.0 - bad)).collect();
    let mut outcomes = vec![Outcome::Quiet; thresholds.len()];
    run.watch(Watcher::new(&thresholds, &[INTERVAL]), |scrapes, watcher| {
        if scrapes.is_multiple_of(SCRAPES_PER_MINUTE) {
            for (outcome, slo) in outcomes.iter_mut().zip(watcher.pool().slos) {
                if slo.alert_active.page {
                    *outcome = Outcome::Paged;
                } else if slo.alert_active.undecided {
                    *outcome = Outcome::Undecided.max(*outcome);
                }
            }
        }
    });
    let outages = outcomes.split_off(HEALTHY.len());
    Alerts { healthy: outcomes, outages }
}
