//! Each SLO's definition, events, burn and verdict.

use super::pool_labels;
use crate::core::report::{Bounded, BurnWindow, PoolReport, Report, SloReport};
use crate::render::metrics::Kind::{Counter, Gauge};
use crate::render::metrics::family::{Rows, Section, family};
use crate::render::metrics::page::{LabelText, Samples};

pub const BUDGETS: Section<SloReport> = Section {
    title: "SLO events and budgets",
    labels: "The pool labels and `slo`.",
    rows: |report| slos(report).map(|(labels, _, slo)| (labels, slo)).collect(),
    families: &[
        family(
            Counter,
            "events_total",
            &[],
            "Events that the SLO has judged since the exporter started.",
            |slo, out| out.put(slo.events_total),
        ),
        family(
            Counter,
            "bad_events_total",
            &[],
            "Best estimate of the bad events since the exporter started.",
            |slo, out| out.put(slo.bad_events_total.estimate),
        ),
        family(
            Counter,
            "bad_events_bound_total",
            &["bound"],
            "What bad_events_total is known to lie between.",
            |slo, out| bounds(Some(slo.bad_events_total), out),
        ),
        family(
            Gauge,
            "error_budget_remaining_ratio",
            &[],
            "1 minus the burn rate over the period. Negative once the budget is overspent.",
            |slo, out| out.put(slo.error_budget_remaining_ratio.map(|left| left.estimate)),
        ),
        family(
            Gauge,
            "error_budget_remaining_bound_ratio",
            &["bound"],
            "What error_budget_remaining_ratio is known to lie between.",
            |slo, out| bounds(slo.error_budget_remaining_ratio, out),
        ),
        family(
            Gauge,
            "error_budget_spent_events",
            &[],
            "Best estimate of the bad events in the period. For availability, seconds down.",
            |slo, out| out.put(slo.spent().map(|spent| spent.estimate)),
        ),
        family(
            Gauge,
            "error_budget_allowed_events",
            &[],
            "The bad events that a whole period allows, if the time not watched has the same traffic as the rest.",
            |slo, out| out.put(slo.allowance()),
        ),
        family(
            Gauge,
            "objective_ratio",
            &[],
            "The share of events that must be good.",
            |slo, out| out.put(slo.objective_ratio),
        ),
        family(
            Gauge,
            "threshold_seconds",
            &[],
            "The latency above which an event is bad.",
            |slo, out| out.put(slo.threshold_seconds),
        ),
        family(
            Gauge,
            "period_seconds",
            &[],
            "The time that the error budget spans.",
            |slo, out| out.put(slo.period_seconds),
        ),
        family(
            Gauge,
            "min_bad_events",
            &[],
            "The fewest bad events that can raise an alert.",
            |slo, out| out.put(slo.min_bad_events),
        ),
        family(
            Gauge,
            "history_since_timestamp_seconds",
            &[],
            "When this definition was first tracked in this pool.",
            |slo, out| out.put(slo.history_since_timestamp_seconds),
        ),
        family(
            Gauge,
            "source_missing",
            &[],
            "1 when a target of the pool lacks the metric that the SLO needs, though it has \
             finished requests, or because its engine never gives it.",
            |slo, out| out.put(slo.source_missing),
        ),
        family(
            Gauge,
            "excluded",
            &[],
            "1 while an exclusion is in force, so that the SLO spends no budget and raises no alert.",
            |slo, out| out.put(slo.excluded),
        ),
    ],
};

pub const WINDOWS: Section<BurnWindow> = Section {
    title: "SLO windows",
    labels: "The pool labels, `slo`, and `window`: 5m, 30m, 1h, 2h, 6h, 1d, 3d and the period.",
    rows: window_rows,
    families: &[
        family(
            Gauge,
            "window_events",
            &[],
            "Events in the window. They add across pools and clusters.",
            |window, out| out.put(window.events),
        ),
        family(
            Gauge,
            "window_bad_events",
            &[],
            "Best estimate of the bad events in the window. They add across pools and clusters.",
            |window, out| out.put(window.bad_events),
        ),
        family(
            Gauge,
            "burn_rate",
            &[],
            "Share of bad events over (1 - objective). At 1 the budget lasts exactly the period. \
             Absent without events.",
            |window, out| out.put(window.burn_rate.map(|burn| burn.estimate)),
        ),
        family(
            Gauge,
            "burn_rate_bound",
            &["bound"],
            "What burn_rate is known to lie between.",
            |window, out| bounds(window.burn_rate, out),
        ),
        family(
            Gauge,
            "burn_rate_threshold",
            &[],
            "The burn rate that alerts, for the long window of each pair.",
            |window, out| out.put(window.burn_rate_threshold),
        ),
        family(
            Gauge,
            "window_coverage_ratio",
            &[],
            "How much of the window has been watched or caught up.",
            |window, out| out.put(window.coverage_ratio),
        ),
    ],
};

pub const VERDICTS: Section<SloReport> = Section {
    title: "SLO verdicts",
    labels: "The pool labels, `slo`, and the SLO's own `labels`.",
    rows: verdict_rows,
    families: &[
        family(
            Gauge,
            "info",
            &["indicator"],
            "Always 1. Names what the SLO measures.",
            |slo, out| out.with(&[slo.indicator.into()], true),
        ),
        family(
            Gauge,
            "alert_active",
            &["severity", "indicator"],
            "1 while the SLO's burn calls for an alert of this severity.",
            |slo, out| {
                for (severity, active) in slo.alert_active.named() {
                    out.with(&[severity, slo.indicator.into()], active);
                }
            },
        ),
    ],
};

pub const DESCRIPTIONS: Section<SloReport> = Section {
    title: "SLO descriptions",
    labels: "The pool labels and `slo`.",
    rows: |report| {
        let described =
            slos(report).filter(|(.., slo)| slo.description.is_some() || slo.runbook_url.is_some());
        described.map(|(labels, _, slo)| (labels, slo)).collect()
    },
    families: &[family(
        Gauge,
        "description_info",
        &["description", "runbook_url"],
        "Always 1. Present for an SLO that has a description or a runbook.",
        |slo, out| {
            out.with(
                &[&slo.description, &slo.runbook_url]
                    .map(|text| text.as_deref().unwrap_or_default()),
                true,
            )
        },
    )],
};

pub(super) fn slos(report: &Report) -> impl Iterator<Item = (LabelText, &PoolReport, &SloReport)> {
    report.pools.iter().flat_map(|pool| {
        let labels = pool_labels(&pool.name);
        pool.slos.iter().map(move |slo| (labels.with("slo", &slo.name), pool, slo))
    })
}

fn window_rows(report: &Report) -> Rows<'_, BurnWindow> {
    let mut rows = Rows::new();
    for (labels, _, slo) in slos(report) {
        rows.extend(slo.windows.iter().map(|each| (labels.with("window", &each.window), each)));
    }
    rows
}

fn verdict_rows(report: &Report) -> Rows<'_, SloReport> {
    let rows = slos(report).map(|(labels, pool, slo)| {
        // A label given twice would make Prometheus refuse the whole page.
        let own = slo.labels.iter().filter(|(name, _)| !pool.name.labels.contains_key(*name));
        (own.fold(labels, |text, (name, value)| text.with(name, value)), slo)
    });
    rows.collect()
}

fn bounds(value: Option<Bounded>, out: &mut Samples) {
    if let Some(Bounded { lower, upper, .. }) = value {
        out.each([("lower", lower), ("upper", upper)]);
    }
}
