//! A standing probe in words.

use super::finding::{Finding, Tone};
use super::row::{Figure, Row};
use super::runbook::Runbook;
use super::story::first_step;
use super::words::{sentence, span, token_time, visible, whole};
use crate::core::report::{ProbeFigures, ProbeReport, TierReport};
use crate::core::time::latency_text;

pub const COLUMNS: [&str; 5] =
    ["First chunk", "First output", "First answer", "Per token", "Longest gap"];

/// One for each prompt size that the probe has tried.
pub fn rows(probe: &ProbeReport, now: f64) -> Vec<Row<'_>> {
    let first = Row { remark: remark(probe, now), ..row(probe, probe.tiers.first()) };
    let rest = probe.tiers.iter().skip(1).map(|tier| row(probe, Some(tier)));
    [first].into_iter().chain(rest).collect()
}

fn row<'a>(probe: &'a ProbeReport, tier: Option<&TierReport>) -> Row<'a> {
    let figures = tier.map_or_else(ProbeFigures::default, |tier| tier.figures);
    let size = tier.and_then(|tier| tier.prompt_tier).map(|size| format!(" ({size})"));
    let (tone, state) = match &probe.last {
        Some(last) if last.ok => (Tone::Good, "ok"),
        Some(_) => (Tone::Warning, "failed"),
        None => (Tone::Unknown, "untried"),
    };
    Row {
        name: visible(&probe.probe) + &size.unwrap_or_default(),
        state,
        tone,
        pool: probe.pool.as_ref().map(|name| name.pool.as_str()),
        url: None,
        remark: String::new(),
        runbook: (tone == Tone::Warning).then(|| Runbook::Probe.link()),
        figures: [
            Figure::new(figures.first_chunk_seconds, latency_text),
            Figure::new(figures.first_output_seconds, latency_text),
            Figure::new(figures.first_answer_seconds, latency_text),
            Figure::new(figures.seconds_per_token, token_time),
            Figure::new(figures.max_chunk_gap_seconds, latency_text),
        ],
    }
}

fn remark(probe: &ProbeReport, now: f64) -> String {
    let Some(last) = probe.last_timestamp_seconds else { return String::new() };
    let failed = whole(probe.failures_total.values().sum::<u64>() as f64);
    let sent = whole(probe.requests_total as f64);
    let why = failure(probe).map(|why| why + " ").unwrap_or_default();
    format!("{why}Last tried {} ago; {failed} of {sent} failed.", span(now - last))
}

/// Why its newest request failed, if it did.
fn failure(probe: &ProbeReport) -> Option<String> {
    let last = probe.last.as_ref().filter(|last| !last.ok)?;
    let reason = last.reason.map(|reason| format!("{reason}: ")).unwrap_or_default();
    Some(sentence(&(reason + last.error.as_deref().unwrap_or_default())))
}

pub fn finding(probe: &ProbeReport) -> Option<Finding> {
    let claim = format!("Probe {} is failing", visible(&probe.probe));
    Some(
        Finding::notice(Tone::Warning, claim, failure(probe)?)
            .advise(first_step(Runbook::Probe))
            .see(Runbook::Probe),
    )
}
