//! One pool: its state, its figures and its SLOs.

use std::sync::Arc;

use serde::Serialize;
use strum::{Display, EnumIter, EnumMessage, IntoStaticStr};

use super::{Figures, PoolName, PoolSpans, SloReport, StateCounts};
use crate::core::settings::Indicator;

#[derive(Clone, Debug, Serialize)]
pub struct PoolReport {
    #[serde(flatten)]
    pub name: Arc<PoolName>,
    pub state: PoolState,
    pub expected: bool,
    pub targets: StateCounts,
    pub requests_running: Option<f64>,
    pub requests_waiting: Option<f64>,
    /// Of the fullest engine.
    pub kv_cache_usage_ratio: Option<f64>,
    pub congestion: Congestion,
    pub diagnosis: Option<Diagnosis>,
    /// One for each configured window, shortest first.
    pub figures: Vec<Figures>,
    pub slos: Vec<SloReport>,
    /// Absent unless spans are received.
    pub spans: Option<PoolSpans>,
    /// Up to an hour of means for small charts, oldest first and evenly spaced.
    pub trend: Vec<TrendPoint>,
}

impl PoolReport {
    pub fn is_in_maintenance(&self) -> bool {
        let has_availability = self.slos.iter().any(|slo| slo.indicator == Indicator::Availability);
        let mut deciding = self
            .slos
            .iter()
            .filter(|slo| !has_availability || slo.indicator == Indicator::Availability);
        !self.slos.is_empty() && deciding.all(|slo| slo.excluded)
    }
}

/// The one word that sums a pool up. The first that applies is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[derive(Display, EnumIter, EnumMessage, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum PoolState {
    /// No target is up, and one is suspected to be stalled.
    Stalled,
    /// No target is up, and one is unreachable or the pool is expected.
    Down,
    /// The exporter cannot tell: its targets have not been tried yet, or none can be read.
    Unknown,
    /// Past a congestion limit.
    Congested,
    /// Serving, but a target is down or an engine is suspected to be stalled.
    Degraded,
    /// No target is up, and one is loading its model.
    Starting,
    /// No target is up, and one is asleep.
    Sleeping,
    /// No target is left, as after a scale to zero.
    Empty,
    /// Up, with nothing in flight and no recent sample.
    Idle,
    /// Up, and working.
    Serving,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Congestion {
    pub congested: bool,
    /// Which limit is passed, with figures.
    pub reason: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Diagnosis {
    pub cause: Cause,
    /// A sentence, with the figures before and after.
    pub evidence: String,
    /// The name of a replica that stands out.
    pub target: Option<Arc<str>>,
}

/// The `cause` label. The doc comments are the reference page's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[derive(Display, EnumIter, EnumMessage, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Cause {
    /// The first token is late because requests wait to be scheduled.
    Queue,
    /// The first token is late because prompts take longer to process.
    Prefill,
    /// The first token is late, and the servers do not say whether queueing or prefill is to blame.
    FirstToken,
    /// The gaps between tokens are longer.
    Decode,
    /// Answers are longer.
    OutputLength,
    /// An engine has demand and makes no progress.
    Stall,
    /// A probe sees far worse timings than the server records: look at the parser or gateway.
    Delivery,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct TrendPoint {
    /// The end of the step.
    pub timestamp_seconds: f64,
    pub ttft_seconds: Option<f64>,
    pub itl_seconds: Option<f64>,
    pub request_weighted_seconds_per_token: Option<f64>,
    pub token_weighted_seconds_per_token: Option<f64>,
}
