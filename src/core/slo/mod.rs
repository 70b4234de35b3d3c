//! Objectives: their events over time, their burn and budget, and when they alert.

mod alerts;
mod archive;
mod definition;
mod ledger;
mod tally;

use std::time::Duration;

use super::report::{Bounded, BurnWindow, SloReport};
use super::settings::Slo;
use super::time::{Time, duration_label};
pub use alerts::{AlertState, Moment, Pace, factor, too_low_to_page};
pub use definition::{Definition, Stream};
pub use ledger::{Events, Ledger, Seen};
pub use tally::Tally;

/// `counted` holds the events since this process started.
pub fn report(
    slo: &Slo,
    ledger: Events<'_>,
    counted: Tally,
    alert: AlertState,
    now: Time,
) -> SloReport {
    let window = |length: Duration| {
        let seen = ledger.over(now, length);
        BurnWindow {
            window: duration_label(length),
            events: seen.spread.events,
            bad_events: seen.spread.bad.estimate.min(seen.spread.events),
            burn_rate: seen.bad_share().map(|share| share.map(|share| share / slo.budget())),
            coverage_ratio: seen.coverage,
            burn_rate_threshold: factor(length, slo.period),
        }
    };
    let windows: Vec<BurnWindow> =
        alerts::WINDOWS.into_iter().chain([slo.period]).map(window).collect();
    SloReport {
        name: slo.name.clone(),
        indicator: slo.indicator,
        threshold_seconds: slo.threshold,
        terms: slo.terms.clone(),
        objective_ratio: slo.objective,
        period_seconds: slo.period.as_secs_f64(),
        min_bad_events: slo.min_bad_events,
        alerts: slo.alerts,
        labels: slo.labels.clone(),
        description: slo.description.clone(),
        runbook_url: slo.runbook_url.clone(),
        excluded: ledger.excluded.holds(now),
        events_total: counted.events,
        bad_events_total: counted.bad,
        error_budget_remaining_ratio: windows
            .last()
            .and_then(|period| period.burn_rate)
            .map(Bounded::complement),
        windows,
        history_since_timestamp_seconds: ledger.ledger.coverage.start().map(Time::seconds),
        source_missing: false,
        alert_active: alert.verdict(slo),
        alert_since_timestamp_seconds: None,
    }
}
