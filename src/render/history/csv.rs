//! A report as one row for each pool and SLO.

use std::io::{self, Write};

use crate::core::report::{Bounded, HistoryReport, SloHistory};
use crate::core::settings::Indicator;
use crate::render::view::dates::Dates;
use crate::render::view::words::visible;

enum Column {
    Text(&'static str, fn(&SloHistory) -> String),
    Number(&'static str, fn(&SloHistory) -> Option<f64>),
    /// Three columns: the estimate, `_lower` and `_upper`.
    Bounds(&'static str, fn(&SloHistory) -> Option<Bounded>),
}

const COLUMNS: [Column; 20] = [
    Column::Text("pool", |it| it.pool.pool.clone()),
    Column::Text("slo", |it| it.slo.clone()),
    Column::Text("indicator", |it| it.indicator.to_string()),
    Column::Number("threshold_seconds", |it| it.threshold_seconds),
    Column::Number("objective_ratio", |it| Some(it.objective_ratio)),
    Column::Text("verdict", |it| it.result.verdict.to_string()),
    Column::Number("events", |it| Some(it.result.events)),
    Column::Bounds("bad_events", |it| Some(it.result.bad_events)),
    Column::Bounds("attainment_ratio", |it| it.result.attainment_ratio),
    Column::Bounds("error_budget_remaining_ratio", |it| it.result.error_budget_remaining_ratio),
    Column::Number("coverage_ratio", |it| Some(it.coverage_ratio)),
    Column::Bounds("previous_attainment_ratio", |it| it.previous.attainment_ratio),
    Column::Number("excluded_events", |it| Some(it.excluded.events)),
    Column::Bounds("excluded_bad_events", |it| Some(it.excluded.bad_events)),
    Column::Text("exclusion_reasons", |it| {
        distinct(it.excluded.periods.iter().map(|each| &each.reason))
    }),
    Column::Bounds("attainment_ratio_without_exclusions", |it| {
        it.without_exclusions.attainment_ratio
    }),
    Column::Text("verdict_without_exclusions", |it| it.without_exclusions.verdict.to_string()),
    Column::Number("incidents", |it| Some(it.incidents.len() as f64)),
    Column::Text("incident_causes", |it| distinct(it.incidents.iter().map(|each| &each.cause))),
    Column::Text("description", |it| it.description.clone().unwrap_or_default()),
];

/// These follow the period's two ends, since a script may go by a column's place.
const LATER_COLUMNS: [Column; 6] = [
    Column::Text("source", |it| it.terms.source.to_string()),
    Column::Text("prompt_tier", |it| {
        it.terms.prompt_tier.map(|it| it.to_string()).unwrap_or_default()
    }),
    Column::Number("ttft_limit_seconds", |it| {
        it.terms.limits_seconds.get(&Indicator::Ttft).copied()
    }),
    Column::Number("tpot_limit_seconds", |it| {
        it.terms.limits_seconds.get(&Indicator::Tpot).copied()
    }),
    Column::Number("e2e_limit_seconds", |it| it.terms.limits_seconds.get(&Indicator::E2e).copied()),
    Column::Number("span_coverage_ratio", |it| it.span_coverage_ratio),
];

fn distinct<'a>(texts: impl Iterator<Item = &'a String>) -> String {
    let texts: std::collections::BTreeSet<&str> = texts.map(String::as_str).collect();
    Vec::from_iter(texts).join("; ")
}

/// A spreadsheet would take text that begins like a formula for one.
fn text(text: &str) -> String {
    let text = visible(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text }
}

fn number(value: Option<f64>) -> String {
    value.map(|value| ((value * 1e9).round() / 1e9 + 0.0).to_string()).unwrap_or_default()
}

impl Column {
    fn headings(&self) -> Vec<String> {
        match self {
            Self::Text(name, _) | Self::Number(name, _) => vec![(*name).to_owned()],
            Self::Bounds(name, _) => {
                ["", "_lower", "_upper"].map(|end| format!("{name}{end}")).into()
            }
        }
    }

    fn cells(&self, slo: &SloHistory) -> Vec<String> {
        match self {
            Self::Text(_, read) => vec![text(&read(slo))],
            Self::Number(_, read) => vec![number(read(slo))],
            Self::Bounds(_, read) => read(slo)
                .map_or([None; 3], |it| [it.estimate, it.lower, it.upper].map(Some))
                .map(number)
                .into(),
        }
    }
}

pub fn write(report: &HistoryReport, out: &mut dyn Write) -> io::Result<()> {
    let (dates, mut rows) = (Dates::of(&report.period), csv::Writer::from_writer(Vec::new()));
    let ends = [report.period.from, report.period.to]
        .map(|end| dates.local(end).strftime("%FT%T%:z").to_string());
    rows.write_record(
        COLUMNS
            .iter()
            .flat_map(Column::headings)
            .chain(["from", "to"].map(String::from))
            .chain(LATER_COLUMNS.iter().flat_map(Column::headings)),
    )?;
    for slo in &report.slos {
        let cells = |column: &Column| column.cells(slo);
        let first = COLUMNS.iter().flat_map(cells).chain(ends.clone());
        rows.write_record(first.chain(LATER_COLUMNS.iter().flat_map(cells)))?;
    }
    out.write_all(&rows.into_inner().map_err(csv::IntoInnerError::into_error)?)
}
