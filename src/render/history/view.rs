//! A report on the past, in words. Text, Markdown and HTML all say these.

use std::collections::BTreeMap;

use crate::core::report::{
    Attainment, Bounded, HistoryReport, IncidentReport, Outcome, Period, PoolName, SloHistory,
};
use crate::core::series::STEP;
use crate::core::settings::{EventSource, Indicator};
use crate::core::time::Time;
use crate::render::view::Tone;
use crate::render::view::budget::amount;
use crate::render::view::dates::Dates;
use crate::render::view::slo::{FULLY_WATCHED, promise};
use crate::render::view::words::{
    Estimate, as_configured, attainment, budget_left, counted, percent, sentence, span, times,
    visible, whole,
};

/// As a share of the budget.
const WIDE_BOUNDS: f64 = 0.2;
const LEAST_SHARE_SHOWN: f64 = 0.001;
const NAMES_IN_A_WARNING: usize = 4;

pub const COLUMNS: [&str; 5] =
    ["Objective", "Attainment", "Budget left", "Period before", "Watched"];
pub const INCIDENT_COLUMNS: [&str; 6] =
    ["Incident began", "Lasted", "Alert", "Cost", "Of budget", "Cause"];
pub const EXCLUSION_COLUMNS: [&str; 3] = ["Excluded", "SLOs", "Reason"];
pub const LEGEND: &str = "Attainment is the share of events that were good. The budget is the bad events that the \
    objective allows in this period. A range gives a figure's bounds: the truth lies within them. The verdict is \
    undecided when those bounds lie on both sides of the objective, or when every event may \
    lie just outside the period. An incident lasts from \
    the start of the trouble to the end of its alert.";

pub struct HistoryView<'a> {
    pub report: &'a HistoryReport,
    pub dates: Dates,
    pub title: String,
    pub headline: String,
    pub tone: Tone,
    /// What limits every figure below.
    pub warnings: Vec<String>,
    pub slos: Vec<SloView<'a>>,
}

pub struct SloView<'a> {
    pub history: &'a SloHistory,
    pub pool: String,
    pub name: String,
    pub promise: String,
    pub description: Option<String>,
    pub runbook_url: Option<String>,
    pub verdict: &'static str,
    pub tone: Tone,
    /// In the order of [`COLUMNS`].
    pub figures: [Estimate; 5],
    /// What the verdict rests on.
    pub evidence: String,
    /// What the exclusions changed.
    pub without_exclusions: Option<String>,
    /// In the order of [`INCIDENT_COLUMNS`].
    pub incidents: Vec<[String; 6]>,
}

impl<'a> HistoryView<'a> {
    pub fn new(report: &'a HistoryReport) -> Self {
        let (dates, period) = (Dates::of(&report.period), &report.period);
        let worst = report.slos.iter().map(|slo| slo.result.verdict).min();
        Self {
            report,
            title: format!(
                "SLO report for {} ({})",
                dates.between(period.from, period.to),
                dates.0.name()
            ),
            headline: headline(report),
            tone: verdict(worst.unwrap_or(Outcome::NoData)).0,
            warnings: warnings(report, &dates),
            slos: report.slos.iter().map(|slo| SloView::new(slo, report, &dates)).collect(),
            dates,
        }
    }

    /// The exclusions of one pool's SLOs, in the order of [`EXCLUSION_COLUMNS`].
    pub fn exclusions(&self, slos: &[SloView]) -> Vec<[String; 3]> {
        let mut periods = BTreeMap::<_, Vec<&str>>::new();
        for slo in slos {
            for each in &slo.history.excluded.periods {
                let key =
                    (Time::from_seconds(each.from), Time::from_seconds(each.to), &each.reason);
                periods.entry(key).or_default().push(&slo.name);
            }
        }
        let row = |((from, to, reason), names): ((Time, Time, &String), Vec<&str>)| {
            let names = if names.len() == slos.len() { "all".to_owned() } else { names.join(", ") };
            [self.dates.between(from.seconds(), to.seconds()), names, visible(reason)]
        };
        periods.into_iter().map(row).collect()
    }

    pub fn pools(&self) -> impl Iterator<Item = (&str, &[SloView<'a>])> {
        let pools = self.slos.chunk_by(|left, right| left.history.pool == right.history.pool);
        pools.filter_map(|slos| Some((slos.first()?.pool.as_str(), slos)))
    }
}

fn verdict(outcome: Outcome) -> (Tone, &'static str) {
    match outcome {
        Outcome::Missed => (Tone::Critical, "missed"),
        Outcome::Undecided => (Tone::Warning, "undecided"),
        Outcome::NoData => (Tone::Unknown, "no data"),
        Outcome::Met => (Tone::Good, "met"),
    }
}

fn headline(report: &HistoryReport) -> String {
    let part = |outcome: Outcome| {
        let count = report.slos.iter().filter(|slo| slo.result.verdict == outcome).count();
        let word = if outcome == Outcome::NoData { "without data" } else { verdict(outcome).1 };
        (count > 0).then(|| format!("{} {word}", whole(count as f64)))
    };
    let parts = [Outcome::Missed, Outcome::Undecided, Outcome::Met, Outcome::NoData].map(part);
    match parts.into_iter().flatten().collect::<Vec<_>>().join(", ") {
        parts if parts.is_empty() => {
            "There is nothing to report: no SLO had a pool to judge".to_owned()
        }
        parts => format!("{}: {parts}", counted(report.slos.len(), "SLO")),
    }
}

fn warnings(report: &HistoryReport, dates: &Dates) -> Vec<String> {
    let (period, mut warnings) = (&report.period, Vec::new());
    let passed = ((period.history_ends - period.from) / (period.to - period.from)).clamp(0.0, 1.0);
    let best = report.slos.iter().map(|slo| slo.coverage_ratio).fold(0.0, f64::max);
    if best == 0.0 {
        warnings.push("None of this period was watched.".to_owned());
    } else if best < FULLY_WATCHED {
        let share = if best < 0.001 { "a moment".to_owned() } else { percent(best) };
        let watched = span(best * (period.to - period.from));
        warnings.push(format!("Only {} of this period was watched ({watched}). The verdicts speak for that part alone.", share));
    }
    if passed < 1.0 {
        warnings.push(format!(
            "The history ends on {}, before this period does.",
            dates.minute(period.history_ends)
        ));
    }
    let enough = (best * FULLY_WATCHED).min(best - LEAST_SHARE_SHOWN);
    let mut patchy: Vec<&SloHistory> =
        report.slos.iter().filter(|slo| slo.coverage_ratio < enough).collect();
    patchy.sort_by(|left, right| {
        left.pool.cmp(&right.pool).then(left.coverage_ratio.total_cmp(&right.coverage_ratio))
    });
    patchy.dedup_by_key(|slo| &slo.pool);
    if !patchy.is_empty() {
        let names = pools_with_shares(patchy.iter().map(|slo| (&slo.pool, slo.coverage_ratio)));
        warnings.push(format!(
            "Some SLOs of these pools were watched for only a part of the period: {names}."
        ));
    }
    warnings.extend(few_spans(report));
    let latencies = report
        .slos
        .iter()
        .filter(|slo| slo.threshold_seconds.is_some() && slo.terms.source == EventSource::Metrics);
    warnings.extend(wide_bounds(
        period,
        latencies.filter_map(|slo| slo.result.error_budget_remaining_ratio),
    ));
    warnings
}

fn pools_with_shares<'a>(mut pools: impl Iterator<Item = (&'a PoolName, f64)>) -> String {
    let name =
        |(pool, share): (&PoolName, f64)| format!("{} ({})", visible(&pool.pool), percent(share));
    let mut names: Vec<String> = pools.by_ref().take(NAMES_IN_A_WARNING).map(name).collect();
    let more = pools.count();
    names.extend((more > 0).then(|| format!("and {}", counted(more, "more pool"))));
    names.join(", ")
}

fn few_spans(report: &HistoryReport) -> Option<String> {
    let shares = report.slos.iter().filter_map(|slo| Some((&slo.pool, slo.span_coverage_ratio?)));
    let few: BTreeMap<&PoolName, f64> =
        shares.filter(|(_, share)| *share < FULLY_WATCHED).collect();
    (!few.is_empty()).then(|| {
        format!(
            "In these pools only some of the period's requests had a span, and SLOs on spans speak for those alone: {}.",
            pools_with_shares(few.into_iter())
        )
    })
}

/// Says so where Prometheus's interval has a share in wide bounds.
pub fn wide_bounds(period: &Period, mut budgets: impl Iterator<Item = Bounded>) -> Option<String> {
    let interval = period
        .prometheus_interval_seconds
        .filter(|_| budgets.any(|left| left.upper - left.lower > WIDE_BOUNDS))?;
    Some(format!(
        "Some bounds are wide. Their thresholds lie between two buckets, and Prometheus scraped every {}, which is read in steps of {}. \
         A threshold on a bucket bound is exact.",
        span(interval),
        span(interval.max(STEP.as_secs_f64())),
    ))
}

impl<'a> SloView<'a> {
    fn new(history: &'a SloHistory, report: &HistoryReport, dates: &Dates) -> Self {
        let (result, (tone, verdict)) = (&history.result, verdict(history.result.verdict));
        let plain = |value: String| Estimate { value, bounds: None };
        let mut before = Estimate::of(history.previous.attainment_ratio, attainment);
        if history.previous.attainment_ratio.is_some()
            && history.previous.coverage_ratio < FULLY_WATCHED
        {
            before.bounds = Some(format!("{} watched", percent(history.previous.coverage_ratio)));
        }
        let incident = |each| incident(each, history.indicator, report.period.history_ends, dates);
        Self {
            history,
            pool: visible(&history.pool.pool),
            name: visible(&history.slo),
            promise: promise(
                history.indicator,
                history.threshold_seconds,
                &history.terms,
                history.objective_ratio,
            ),
            description: history.description.as_deref().map(sentence),
            runbook_url: history
                .runbook_url
                .as_deref()
                .filter(|url| url.starts_with("http"))
                .map(visible),
            verdict,
            tone,
            figures: [
                plain(format!("{}%", as_configured(history.objective_ratio * 100.0))),
                Estimate::of(result.attainment_ratio, attainment),
                Estimate::of(result.error_budget_remaining_ratio, budget_left),
                before,
                plain(percent(history.coverage_ratio)),
            ],
            evidence: evidence(history, result),
            without_exclusions: (history.excluded.events > 0.0)
                .then(|| without_exclusions(history)),
            incidents: history.incidents.iter().map(incident).collect(),
        }
    }

    /// Whether there is more to say than its row does.
    pub fn has_details(&self) -> bool {
        self.history.without_exclusions.events > 0.0
    }

    /// What was left of the whole period's budget at the end of each day, up to the last that was watched.
    pub fn burn_down(&self) -> Vec<Bounded> {
        let (days, mut bad) = (&self.history.days, Bounded::default());
        let budget = (1.0 - self.history.objective_ratio) * self.history.result.events;
        let known = days
            .iter()
            .rposition(|day| day.coverage_ratio > 0.0 || day.events > 0.0)
            .filter(|_| budget > 0.0);
        let left = days.iter().take(known.map_or(0, |last| last + 1)).map(|day| {
            bad.add_weighted(day.bad_events, 1.0 / budget);
            bad.complement()
        });
        left.collect()
    }
}

fn bad_of(indicator: Indicator, bad: Bounded, events: f64) -> String {
    let is_uncertain = bad.upper > events + 0.5
        || (events - events.round()).abs() > 1e-3 && indicator != Indicator::Availability;
    let (bad, all) =
        (Estimate::of(Some(bad), amount(indicator)).inline(), amount(indicator)(events));
    let all = if is_uncertain { format!("about {all}") } else { all };
    match indicator {
        Indicator::Availability => format!("{bad} down in {all}"),
        _ => format!("{bad} bad of {all} events"),
    }
}

fn evidence(history: &SloHistory, result: &Attainment) -> String {
    if result.events <= 0.0 {
        return "There were no events outside the exclusions.".to_owned();
    }
    let allowed =
        amount(history.indicator)(((1.0 - history.objective_ratio) * result.events + 1e-6).floor());
    format!(
        "{}; the objective allows {allowed}.",
        bad_of(history.indicator, result.bad_events, result.events)
    )
}

fn without_exclusions(history: &SloHistory) -> String {
    let whole = &history.without_exclusions;
    format!(
        "Excluded: {}. Without the exclusions, the verdict is {}, with an attainment of {} and {}.",
        bad_of(history.indicator, history.excluded.bad_events, history.excluded.events),
        verdict(whole.verdict).1,
        Estimate::of(whole.attainment_ratio, attainment).inline(),
        match whole.error_budget_remaining_ratio.map_or(1.0, |left| left.estimate) {
            left @ 0.0.. => format!("{} of the budget left", percent(left)),
            left => format!("{} the budget spent", times(1.0 - left)),
        },
    )
}

fn incident(
    incident: &IncidentReport,
    indicator: Indicator,
    history_ends: f64,
    dates: &Dates,
) -> [String; 6] {
    let lasted = span(incident.to.unwrap_or(history_ends) - incident.from);
    let cost = amount(indicator)(incident.bad_events);
    let cause = match incident.cause.as_str() {
        "down" => "No server was up",
        "stall" => "An engine stalled",
        "queue" => "Requests queued",
        "prefill" => "Prefill was slow",
        "first_token" => "First tokens were late",
        "decode" => "Decode was slow",
        "output_length" => "Answers were longer",
        "delivery" => "Delivery was slow",
        "slow_replica" => "A replica was far slower than its peers",
        _ => "Not known",
    };
    let evidence = incident.evidence.as_deref().map(|text| format!(": {text}")).unwrap_or_default();
    let unnamed: Vec<&str> = incident
        .targets
        .iter()
        .map(String::as_str)
        .filter(|name| !evidence.contains(name))
        .collect();
    let servers =
        if unnamed.is_empty() { String::new() } else { format!(" ({})", unnamed.join(", ")) };
    [
        dates.minute(incident.from),
        if incident.to.is_some() { lasted } else { format!("{lasted} so far") },
        visible(&incident.severity),
        if indicator == Indicator::Availability {
            format!("{cost} down")
        } else {
            format!("{cost} bad")
        },
        if incident.budget_ratio < 10.0 {
            percent(incident.budget_ratio)
        } else {
            format!("{}×", whole(incident.budget_ratio))
        },
        sentence(&format!("{cause}{servers}{evidence}")),
    ]
}
