//! An SLO in words.

use super::budget::{self, Standing};
use super::finding::Tone;
use super::words::{
    Estimate, as_configured, counted, known, percent, sentence, span, threshold, times, visible,
};
use crate::core::report::{Bounded, BurnWindow, SloReport};
use crate::core::settings::{Indicator, Terms};

/// Restarts of the exporter leave less than this unwatched.
pub const FULLY_WATCHED: f64 = 0.98;
const MOSTLY_WATCHED: f64 = 0.5;

pub struct SloView {
    pub name: String,
    /// `99% of first tokens within 2.5 s`.
    pub promise: String,
    pub description: Option<String>,
    pub runbook_url: Option<String>,
    pub verdict: &'static str,
    pub tone: Tone,
    pub spent: Estimate,
    /// With its unit.
    pub allowance: String,
    /// Of the allowance.
    pub share_left: Option<Bounded>,
    /// What the budget is, and what it rests on.
    pub evidence: String,
    /// In the order of [`Self::WINDOWS`].
    pub burns: [Burn; 5],
}

pub struct Burn {
    pub rate: Estimate,
    /// `12% watched`, where most of the window was not.
    pub caveat: Option<String>,
}

impl SloView {
    /// The shortest window, for "now", and the long window of each alert.
    pub const WINDOWS: [&'static str; 5] = ["5m", "1h", "6h", "1d", "3d"];

    pub fn new(slo: &SloReport) -> Self {
        let ((tone, verdict), amount) = (verdict(slo), budget::amount(slo.indicator));
        let share_left =
            |(spent, allowance): (Bounded, f64)| spent.map(|spent| spent / allowance).complement();
        Self {
            name: visible(&slo.name),
            promise: promise(slo.indicator, slo.threshold_seconds, &slo.terms, slo.objective_ratio),
            description: slo.description.as_deref().map(sentence),
            runbook_url: slo.runbook_url.clone(),
            verdict,
            tone,
            spent: Estimate::of(slo.spent(), amount),
            allowance: known(slo.allowance(), budget::allowed(slo.indicator))
                + if slo.indicator == Indicator::Availability { " down" } else { " bad" },
            share_left: slo.spent().zip(slo.allowance()).map(share_left),
            evidence: slo.windows.last().map(|period| evidence(slo, period)).unwrap_or_default(),
            burns: Self::WINDOWS.map(|name| Burn::new(window(slo, name))),
        }
    }
}

impl Burn {
    fn new(window: Option<&BurnWindow>) -> Self {
        let patchy =
            window.filter(|each| each.burn_rate.is_some() && each.coverage_ratio < MOSTLY_WATCHED);
        Self {
            rate: Estimate::of(window.and_then(|each| each.burn_rate), times),
            caveat: patchy.map(|each| format!("{} watched", percent(each.coverage_ratio))),
        }
    }
}

pub fn window<'a>(slo: &'a SloReport, name: &str) -> Option<&'a BurnWindow> {
    slo.windows.iter().find(|each| each.window == name)
}

fn verdict(slo: &SloReport) -> (Tone, &'static str) {
    match Standing::of(slo) {
        _ if slo.alert_active.page => (Tone::Critical, "page"),
        _ if slo.alert_active.ticket => (Tone::Warning, "ticket"),
        _ if slo.alert_active.undecided => (Tone::Warning, "undecided"),
        _ if slo.excluded => (Tone::Quiet, "excluded"),
        _ if slo.source_missing => (Tone::Unknown, "no source"),
        Standing::Overspent => (Tone::Warning, "overspent"),
        Standing::OffTrack => (Tone::Warning, "off track"),
        Standing::Uncertain => (Tone::Unknown, "uncertain"),
        Standing::Met => (Tone::Good, "met"),
        Standing::NoEvents => (Tone::Quiet, "no events"),
    }
}

/// `99% of first tokens within 2.5 s`.
pub fn promise(indicator: Indicator, limit: Option<f64>, terms: &Terms, objective: f64) -> String {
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
        Indicator::Goodput => "of requests with",
    };
    let limit = limit.map(|limit| format!(" within {}", threshold(limit)));
    let each_limit = |(latency, &seconds): (&Indicator, &f64)| {
        let part = match latency {
            Indicator::Ttft => "a first token",
            Indicator::Tpot => "time per token",
            _ => "the whole answer",
        };
        format!(" {part} within {}", threshold(seconds))
    };
    let limits: Vec<String> = terms.limits_seconds.iter().map(each_limit).chain(limit).collect();
    let tier = terms.prompt_tier.map(|tier| format!(", for {tier} prompts")).unwrap_or_default();
    format!("{}% {events}{}{tier}", as_configured(objective * 100.0), limits.join(" and"))
}

fn evidence(slo: &SloReport, period: &BurnWindow) -> String {
    let watched = span(period.coverage_ratio * slo.period_seconds);
    let Some(left) = slo.error_budget_remaining_ratio else {
        return format!("no events in {watched} watched");
    };
    let basis = match slo.indicator {
        _ if period.coverage_ratio >= FULLY_WATCHED && left.estimate >= 0.0 => {
            format!("{} left", percent(left.estimate))
        }
        _ if period.coverage_ratio >= FULLY_WATCHED => "none left".to_owned(),
        Indicator::Availability => format!("{watched} watched"),
        _ => format!("going by {} in {watched}", counted(period.events.round() as usize, "event")),
    };
    format!("allowed in {}; {basis}", budget::period(slo))
}
