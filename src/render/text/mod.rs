//! The report for a terminal: what the status page says, as plain lines.

mod table;

pub use table::Table;

use super::view::spans::{SlowRow, SpansView, TierRow};
use super::view::words::{Estimate, UNKNOWN, census, span, visible};
use super::view::{
    FiguresView, Finding, LatencyRow, Overview, PoolView, Row, SloView, probe, target,
};
use crate::core::report::{PoolReport, PoolState, Report, TrendPoint};
use crate::core::time::latency_text;

const LONGEST_WINDOW: usize = usize::MAX;
pub const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

pub fn report(report: &Report) -> String {
    let overview = Overview::new(report);
    let mut paragraphs = vec![summary(&overview)];
    for pool in &overview.pools {
        paragraphs.push(heading(pool));
        if let Some(figures) = pool.figures(LONGEST_WINDOW) {
            paragraphs.extend([decode(&figures), latencies(&figures), traffic(&figures)]);
        }
        if let Some(spans) = pool.spans(LONGEST_WINDOW) {
            paragraphs.extend([tiers(&spans), slowest(&spans)]);
        }
        paragraphs.extend([trends(&pool.report.trend), slos(&pool.slos())]);
    }
    let targets = target::rows(&report.targets, LONGEST_WINDOW, report.timestamp_seconds);
    paragraphs.extend([
        list("Probe", probe::COLUMNS, overview.probes()),
        list("Target", target::COLUMNS, targets),
        discovery(report),
    ]);
    paragraphs.retain(|lines| !lines.is_empty());
    paragraphs.iter().map(|lines| lines.join("\n") + "\n").collect::<Vec<_>>().join("\n")
}

fn summary(overview: &Overview) -> Vec<String> {
    let mut lines = vec![
        format!("{}.", overview.headline),
        format!("{}, at {}.", overview.extent(), overview.time()),
    ];
    lines.extend(overview.simulation_note());
    lines.extend(overview.notices.iter().flat_map(finding));
    lines
}

fn finding(finding: &Finding) -> impl Iterator<Item = String> {
    let mark = if finding.tone.needs_attention() { '!' } else { '-' };
    let since = finding.since.as_ref().map(|since| format!(" since {since}")).unwrap_or_default();
    let first =
        format!("{mark} {}{since}. {}", finding.title, finding.detail).trim_end().to_owned();
    [first].into_iter().chain(finding.advice.map(|advice| format!("  {advice}")))
}

fn heading(pool: &PoolView) -> Vec<String> {
    let mut lines =
        vec![format!("== {} ==", pool.name), format!("Status: {}", status(pool.report))];
    lines.extend(Some(pool.load().join("; ")).filter(|load| !load.is_empty()));
    lines.extend(pool.findings.iter().flat_map(finding));
    lines
}

/// Scripts look for `Status: CONGESTED`, so congestion comes first whatever else holds.
fn status(pool: &PoolReport) -> String {
    let state = match pool.state {
        PoolState::Stalled => "STALLED (suspected)".to_owned(),
        state => state.to_string().to_uppercase(),
    };
    if pool.congestion.congested && pool.state != PoolState::Congested {
        return format!("CONGESTED and {state}");
    }
    state
}

fn decode(figures: &FiguresView) -> Vec<String> {
    let mut table = Table::default();
    for row in &figures.decode {
        table.row([row.name, &row.time, &row.speed, row.meaning]);
    }
    let title = format!("Time per token, last {} ({} seen)", figures.window, figures.covered);
    let notes = figures.decode_notes.iter().map(|note| format!("  {note}"));
    [title].into_iter().chain(table.lines()).chain(notes).collect()
}

fn latencies(figures: &FiguresView) -> Vec<String> {
    let mut table = Table::default();
    table.row(["", "Samples", "Mean"].into_iter().chain(LatencyRow::QUANTILES));
    for row in figures.latencies() {
        estimates(&mut table, &[row.name, &row.samples, &row.mean], &row.quantiles.each_ref());
    }
    titled(format!("Latency, last {}, with bounds beneath", figures.window), &table)
}

/// A row that ends in estimates, and under it a row of their bounds.
fn estimates(table: &mut Table, labels: &[&str], figures: &[&Estimate]) {
    table.row(labels.iter().copied().chain(figures.iter().map(|each| each.value.as_str())));
    let bounds = figures.iter().map(|each| each.bounds.as_deref().unwrap_or_default());
    table.row(labels.iter().map(|_| "").chain(bounds));
}

fn traffic(figures: &FiguresView) -> Vec<String> {
    let mut table = Table::default();
    for pair in figures.traffic.chunks(2) {
        table.row(pair.iter().flat_map(|(name, value)| [*name, value, ""]));
    }
    titled(format!("Traffic, last {}", figures.window), &table)
}

fn tiers(spans: &SpansView) -> Vec<String> {
    let mut table = Table::default();
    let halves = TierRow::COLUMNS.map(|name| name.rsplit_once(' ').unwrap_or(("", name)));
    table.row([""].into_iter().chain(halves.map(|(latency, _)| latency)));
    table.row([""].into_iter().chain(halves.map(|(_, quantile)| quantile)));
    for row in &spans.tiers {
        table.row([row.name].into_iter().chain(row.figures.iter().map(String::as_str)));
    }
    let mut lines = titled(format!("By prompt size, last {}", spans.window), &table);
    lines.extend(spans.coverage.iter().map(|coverage| format!("  {coverage}")));
    lines
}

fn slowest(spans: &SpansView) -> Vec<String> {
    if spans.slowest.is_empty() {
        return Vec::new();
    }
    let mut table = Table::default();
    table.row(["Trace id"].into_iter().chain(SlowRow::COLUMNS));
    for row in &spans.slowest {
        let marked = |(text, is_slowest): &(String, bool)| {
            format!("{}{text}", if *is_slowest { "* " } else { "" })
        };
        table.row([row.trace_id.clone()].into_iter().chain(row.figures.iter().map(marked)));
        table.remark(&row.remark);
    }
    titled("Slowest requests, last 15m (* is among the three slowest)".to_owned(), &table)
}

fn trends(trend: &[TrendPoint]) -> Vec<String> {
    let [first, .., last] = trend else { return Vec::new() };
    let mut table = Table::default();
    table.row(sparkline("First token", trend.iter().map(|point| point.ttft_seconds)));
    table.row(sparkline("Inter-output", trend.iter().map(|point| point.itl_seconds)));
    let length = span(last.timestamp_seconds - first.timestamp_seconds);
    titled(format!("Mean latency over {length}"), &table)
}

fn sparkline(name: &str, values: impl Iterator<Item = Option<f64>> + Clone) -> [String; 3] {
    let Some(peak) = values.clone().flatten().reduce(f64::max) else {
        return [name.to_owned(), UNKNOWN.to_owned(), String::new()];
    };
    let bar = |value: f64| BARS[((value / peak * 7.0).round() as usize).min(7)];
    let bars = values.map(|value| value.map_or('·', bar)).collect();
    [name.to_owned(), bars, format!("peak {}", latency_text(peak))]
}

fn slos(slos: &[SloView]) -> Vec<String> {
    if slos.is_empty() {
        return Vec::new();
    }
    let mut table = Table::default();
    let burns = SloView::WINDOWS.map(|window| format!("Burn {window}"));
    table.row(["", "Verdict", "Budget spent"].into_iter().chain(burns.iter().map(String::as_str)));
    for slo in slos {
        let figures: Vec<&Estimate> =
            [&slo.spent].into_iter().chain(slo.burns.iter().map(|burn| &burn.rate)).collect();
        estimates(&mut table, &[&slo.name, slo.verdict], &figures);
        table.remark(match slo.share_left {
            Some(_) => format!("{}; {} {}", slo.promise, slo.allowance, slo.evidence),
            None => format!("{}; {}", slo.promise, slo.evidence),
        });
        slo.description.iter().chain(&slo.runbook_url).for_each(|text| table.remark(text));
    }
    titled("SLOs".to_owned(), &table)
}

fn list(noun: &str, columns: [&str; 5], rows: Vec<Row>) -> Vec<String> {
    if rows.is_empty() {
        return Vec::new();
    }
    let mut table = Table::default();
    table.row([noun, "State"].into_iter().chain(columns).chain(["Pool"]));
    for row in rows {
        let pool = row.pool.map_or_else(|| UNKNOWN.to_owned(), visible);
        let figures = row.figures.map(|figure| figure.text);
        table.row([row.name, row.state.to_owned()].into_iter().chain(figures).chain([pool]));
        table.remark(row.remark);
    }
    titled(format!("== {noun}s =="), &table)
}

fn discovery(report: &Report) -> Vec<String> {
    let mut table = Table::default();
    for source in &report.discovery {
        let health = if source.healthy { "healthy" } else { "unhealthy" };
        table.row([&visible(&source.source), health, &census(source.targets)]);
    }
    titled("== Discovery ==".to_owned(), &table)
}

/// Nothing at all for an empty table.
fn titled(title: String, table: &Table) -> Vec<String> {
    let mut lines = table.lines();
    if !lines.is_empty() {
        lines.insert(0, title);
    }
    lines
}
