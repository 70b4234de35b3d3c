//! What servers' spans tell. These series exist only while spans are received.

use super::{pool_labels, stats};
use crate::core::report::{Report, SpanFigures, SpansReport, TierFigures};
use crate::render::metrics::Kind::{Counter, Gauge};
use crate::render::metrics::family::{Rows, Section, family};
use crate::render::metrics::page::LabelText;

pub const OUTCOMES: Section<SpansReport> = Section {
    title: "Spans",
    labels: "None. Present when `otlp.listen_address` is set.",
    rows: |report| report.spans.iter().map(|spans| (LabelText::default(), spans)).collect(),
    families: &[family(
        Counter,
        "spans_total",
        &["outcome"],
        "Spans of requests that have arrived, by what became of them.",
        |spans, out| out.each(spans.spans_total.iter().map(|(it, count)| (it.into(), *count))),
    )],
};

pub const COVERAGE: Section<SpanFigures> = Section {
    title: "How many requests have spans",
    labels: "The pool labels and `window`.",
    rows: windows,
    families: &[family(
        Gauge,
        "span_coverage_ratio",
        &[],
        "The pool's counted spans over its scraped finishes. Under 1, some were sampled out or lost.",
        |figures, out| out.put(figures.coverage_ratio),
    )],
};

pub const TIERS: Section<TierFigures> = Section {
    title: "Figures by prompt size",
    labels: "The pool labels, `window` and `prompt_tier`. They are from spans.",
    rows: tiers,
    families: &[
        family(
            Gauge,
            "tier_ttft_seconds",
            &["stat"],
            "Time to the first token of each finished request of this prompt size.",
            |tier, out| stats(&tier.ttft_seconds, out),
        ),
        family(
            Gauge,
            "tier_tpot_seconds",
            &["stat"],
            "Time per output token of each such request with two or more tokens.",
            |tier, out| stats(&tier.tpot_seconds, out),
        ),
        family(
            Gauge,
            "tier_e2e_seconds",
            &["stat"],
            "Time from each such request's arrival to its last token.",
            |tier, out| stats(&tier.e2e_seconds, out),
        ),
        family(
            Gauge,
            "tier_requests_per_second",
            &[],
            "Finished requests of this prompt size whose spans were counted.",
            |tier, out| out.put(tier.requests_per_second),
        ),
    ],
};

fn windows(report: &Report) -> Rows<'_, SpanFigures> {
    let mut rows = Rows::new();
    for pool in &report.pools {
        let figures = pool.spans.iter().flat_map(|spans| &spans.figures);
        rows.extend(figures.map(|it| (pool_labels(&pool.name).with("window", &it.window), it)));
    }
    rows
}

fn tiers(report: &Report) -> Rows<'_, TierFigures> {
    let mut rows = Rows::new();
    for (labels, figures) in windows(report) {
        let labelled = |tier: &TierFigures| labels.with("prompt_tier", tier.prompt_tier.into());
        rows.extend(figures.tiers.iter().map(|tier| (labelled(tier), tier)));
    }
    rows
}
