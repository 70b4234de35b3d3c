//! How each SLO did over a stretch of the past. Serialized, this is `/api/v1/history`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{PoolName, TrendPoint};
use crate::core::bounded::Bounded;
use crate::core::settings::{Indicator, Terms};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HistoryReport {
    #[serde(flatten)]
    pub period: Period,
    /// The period before, which each SLO is compared with.
    pub previous: Interval,
    /// Sorted by pool, and then as configured.
    pub slos: Vec<SloHistory>,
}

/// The last hours or days of some pools, in even steps, for charts.
#[derive(Clone, Debug, Default)]
pub struct Retrospect {
    /// The end of the last step.
    pub until: f64,
    pub trends: BTreeMap<PoolName, Vec<TrendPoint>>,
    /// Their `days` are the steps.
    pub slos: Vec<SloHistory>,
}

/// What was asked about.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Period {
    pub from: f64,
    pub to: f64,
    pub timezone: String,
    /// The last time of which the history knows.
    pub history_ends: f64,
    /// Where the history was read from Prometheus just now: the longest interval at which that scraped.
    pub prometheus_interval_seconds: Option<f64>,
}

impl AsMut<Period> for HistoryReport {
    fn as_mut(&mut self) -> &mut Period {
        &mut self.period
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Interval {
    pub from: f64,
    pub to: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SloHistory {
    #[serde(flatten)]
    pub pool: PoolName,
    pub slo: String,
    pub description: Option<String>,
    pub runbook_url: Option<String>,
    pub indicator: Indicator,
    pub threshold_seconds: Option<f64>,
    #[serde(flatten)]
    pub terms: Terms,
    pub objective_ratio: f64,
    /// With excluded time left out.
    #[serde(flatten)]
    pub result: Attainment,
    pub coverage_ratio: f64,
    /// For an SLO on spans: the period's spans over its scraped finishes.
    pub span_coverage_ratio: Option<f64>,
    pub excluded: Excluded,
    /// As if nothing were excluded.
    pub without_exclusions: Attainment,
    pub previous: Previous,
    pub days: Vec<Day>,
    pub incidents: Vec<IncidentReport>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Attainment {
    pub events: f64,
    pub bad_events: Bounded,
    /// Both are absent without events.
    pub attainment_ratio: Option<Bounded>,
    pub error_budget_remaining_ratio: Option<Bounded>,
    pub verdict: Outcome,
}

/// From worst to best.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Outcome {
    Missed,
    /// The bounds lie on either side of the objective.
    Undecided,
    NoData,
    Met,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Excluded {
    pub events: f64,
    pub bad_events: Bounded,
    pub periods: Vec<ExcludedPeriod>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ExcludedPeriod {
    pub from: f64,
    pub to: f64,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Previous {
    pub attainment_ratio: Option<Bounded>,
    pub coverage_ratio: f64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Day {
    pub from: f64,
    pub events: f64,
    pub bad_events: Bounded,
    pub coverage_ratio: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct IncidentReport {
    /// When the trouble began.
    pub from: f64,
    pub alerted_at: f64,
    /// When the alert ended. Absent while it lasts.
    pub to: Option<f64>,
    /// `page` or `ticket`.
    pub severity: String,
    /// The estimate, within the report's period.
    pub bad_events: f64,
    /// Their share of that period's budget.
    pub budget_ratio: f64,
    /// `down`, a cause of the diagnosis, `slow_replica` or `unknown`.
    pub cause: String,
    pub evidence: Option<String>,
    pub targets: Vec<String>,
}
