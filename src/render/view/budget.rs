//! An error budget in its own unit: time down, or bad events.
//!
//! A share of what was watched says little after a few minutes. So what is spent is set against what
//! a whole period allows.

use super::words::{Estimate, as_configured, known, number, percent, span, whole};
use crate::core::report::SloReport;
use crate::core::settings::Indicator;
use crate::core::time::duration_label;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// Even the bounds leave nothing of what a whole period allows.
    Overspent,
    /// The time that was watched has missed the objective. The whole period may yet meet it.
    OffTrack,
    /// The bounds allow for both, or there are too few bad events to tell.
    Uncertain,
    Met,
    NoEvents,
}

impl Standing {
    pub fn of(slo: &SloReport) -> Self {
        let (Some(left), Some(spent)) = (slo.error_budget_remaining_ratio, slo.spent()) else {
            return Self::NoEvents;
        };
        if left.lower >= 0.0 {
            Self::Met
        } else if left.upper >= 0.0 {
            Self::Uncertain
        } else if slo.allowance().is_some_and(|allowance| spent.lower > allowance) {
            Self::Overspent
        } else if spent.estimate.round() >= f64::from(slo.min_bad_events) {
            Self::OffTrack
        } else {
            Self::Uncertain
        }
    }
}

/// Availability counts seconds.
pub fn amount(indicator: Indicator) -> fn(f64) -> String {
    if indicator == Indicator::Availability { span } else { whole }
}

/// As [`amount`], but a quiet pool may be allowed less than one event.
pub fn allowed(indicator: Indicator) -> fn(f64) -> String {
    if indicator == Indicator::Availability {
        span
    } else {
        |events| if events < 10.0 { number(events) } else { whole(events) }
    }
}

pub fn unit(indicator: Indicator) -> &'static str {
    if indicator == Indicator::Availability { "of downtime" } else { "bad events" }
}

/// `30 days`.
pub fn period(slo: &SloReport) -> String {
    let period = std::time::Duration::try_from_secs_f64(slo.period_seconds).unwrap_or_default();
    let label = duration_label(period);
    label
        .strip_suffix('d')
        .filter(|days| *days != "1")
        .map_or(label.clone(), |days| format!("{days} days"))
}

/// `So far about 4.2% of its events were bad, against an objective of 99% good.`
pub fn share_bad(slo: &SloReport) -> String {
    let allowed = 1.0 - slo.objective_ratio;
    let bad = slo.error_budget_remaining_ratio.map(|left| (1.0 - left.estimate) * allowed);
    let what = match slo.indicator {
        Indicator::Availability => "the time was downtime",
        _ => "its events were bad",
    };
    let (bad, objective) = (known(bad, percent), as_configured(100.0 * slo.objective_ratio));
    format!("So far about {bad} of {what}, against an objective of {objective}% good.")
}

/// `It has spent 100 s of the 43 min of downtime allowed in 30 days.`
pub fn sentence(slo: &SloReport) -> String {
    let (Some(spent), Some(allowance)) = (slo.spent(), slo.allowance()) else {
        return String::new();
    };
    let (amount, unit) = (amount(slo.indicator), unit(slo.indicator));
    let spent = Estimate::of(Some(spent), amount).marked();
    format!(
        "It has spent {spent} of the {} {unit} allowed in {}.",
        allowed(slo.indicator)(allowance),
        period(slo)
    )
}
