//! An SLO in words.

use super::words::{
    Estimate, as_configured, percent, sentence, span, threshold, times, visible, whole,
};
use super::{Finding, Tone};
use crate::core::report::{Bounded, BurnWindow, SloReport};
use crate::core::settings::{Alerts, Indicator};
use crate::core::time::duration_label;

pub struct SloView {
    pub name: String,
    /// `99% of first tokens within 2.5 s, over 30d`.
    pub promise: String,
    pub description: Option<String>,
    pub runbook_url: Option<String>,
    pub verdict: &'static str,
    pub tone: Tone,
    pub budget: Estimate,
    pub budget_ratio: Option<Bounded>,
    /// What the budget rests on: `3 bad of 1,200 in 2 h watched`.
    pub evidence: String,
    /// In the order of [`Self::WINDOWS`].
    pub burns: [Estimate; 5],
}

impl SloView {
    /// The shortest window, for "now", and the long window of each alert.
    pub const WINDOWS: [&'static str; 5] = ["5m", "1h", "6h", "1d", "3d"];

    pub fn new(slo: &SloReport) -> Self {
        let (tone, verdict) = verdict(slo);
        let promise = promise(slo.indicator, slo.threshold_seconds, slo.objective_ratio);
        let period = std::time::Duration::try_from_secs_f64(slo.period_seconds).unwrap_or_default();
        Self {
            name: visible(&slo.name),
            promise: format!("{promise}, over {}", duration_label(period)),
            description: slo.description.as_deref().map(sentence),
            runbook_url: slo.runbook_url.clone(),
            verdict,
            tone,
            budget: Estimate::of(slo.error_budget_remaining_ratio, percent),
            budget_ratio: slo.error_budget_remaining_ratio,
            evidence: slo.windows.last().map(|period| evidence(slo, period)).unwrap_or_default(),
            burns: Self::WINDOWS.map(|window| Estimate::of(burn(slo, window), times)),
        }
    }
}

fn burn(slo: &SloReport, window: &str) -> Option<Bounded> {
    slo.windows.iter().find(|each| each.window == window)?.burn_rate
}

/// Whether even the bounds leave nothing of the budget.
fn is_overspent(slo: &SloReport) -> bool {
    slo.error_budget_remaining_ratio.is_some_and(|left| left.upper < 0.0)
}

fn verdict(slo: &SloReport) -> (Tone, &'static str) {
    match slo.error_budget_remaining_ratio {
        _ if slo.alert_active.page => (Tone::Critical, "page"),
        _ if slo.alert_active.ticket => (Tone::Warning, "ticket"),
        _ if slo.alert_active.undecided => (Tone::Warning, "undecided"),
        _ if slo.excluded => (Tone::Quiet, "excluded"),
        _ if slo.source_missing => (Tone::Unknown, "no source"),
        _ if is_overspent(slo) => (Tone::Warning, "overspent"),
        Some(left) if left.lower < 0.0 => (Tone::Unknown, "uncertain"),
        Some(_) => (Tone::Good, "met"),
        None => (Tone::Quiet, "no events"),
    }
}

/// `99% of first tokens within 2.5 s`.
pub fn promise(indicator: Indicator, limit: Option<f64>, objective: f64) -> String {
    let events = match indicator {
        Indicator::Ttft => "of first tokens",
        Indicator::Tpot => "of requests' time per token",
        Indicator::Itl => "of output gaps",
        Indicator::E2e => "of whole requests",
        Indicator::Queue => "of queue times",
        Indicator::Errors => "of requests without error",
        Indicator::Unanswered => "of requests with a first token",
        Indicator::Incomplete => "of requests finished",
        Indicator::Availability => "of the time with a server up",
        Indicator::ProbeSuccess => "of probes without failure",
        Indicator::ProbeFirstOutput => "of probes' first outputs",
        Indicator::ProbeChunkGap => "of probes' longest gaps",
    };
    let limit = limit.map(|limit| format!(" within {}", threshold(limit)));
    format!("{}% {events}{}", as_configured(objective * 100.0), limit.unwrap_or_default())
}

fn evidence(slo: &SloReport, period: &BurnWindow) -> String {
    let watched = span(period.coverage_ratio * slo.period_seconds);
    match slo.indicator {
        _ if period.events <= 0.0 => format!("none in {watched} watched"),
        Indicator::Availability => format!("{} down in {watched} watched", span(period.bad_events)),
        _ => {
            let (bad, all) = (whole(period.bad_events), whole(period.events));
            format!("{bad} bad of {all} in {watched} watched")
        }
    }
}

/// What the reader should know of this SLO without reading its row.
pub fn finding(slo: &SloReport, pool: &str) -> Option<Finding> {
    let name = visible(&slo.name);
    let rates = || {
        let [now, hour] =
            ["5m", "1h"].map(|window| Estimate::of(burn(slo, window), times).inline());
        format!("Burn is {now} over 5m and {hour} over 1h.")
    };
    let is_missed_now = slo.alerts != Alerts::None
        && !slo.excluded
        && burn(slo, "5m").is_some_and(|burn| burn.lower > 1.0)
        && slo.windows.last().is_some_and(|all| all.bad_events >= f64::from(slo.min_bad_events));
    let (tone, title, claim, detail) = if slo.alert_active.page {
        (Tone::Critical, "Page", format!("is burning its {name} budget fast"), rates())
    } else if slo.alert_active.ticket {
        (Tone::Warning, "Ticket", format!("is burning its {name} budget"), rates())
    } else if slo.alert_active.undecided {
        let detail = format!("{} The estimate would page; the bounds do not prove it.", rates());
        (Tone::Warning, "Undecided", format!("may be burning its {name} budget"), detail)
    } else if slo.source_missing {
        let detail = "A target lacks the metric that it needs. The check command says which.";
        (Tone::Warning, "No source", format!("cannot measure {name}"), detail.to_owned())
    } else if is_overspent(slo) && is_missed_now {
        (Tone::Warning, "Overspent", format!("is missing its {name} objective"), rates())
    } else {
        return None;
    };
    Some(Finding {
        tone,
        title: format!("{title}: {name}"),
        claim: format!("{pool} {claim}"),
        detail,
    })
}
