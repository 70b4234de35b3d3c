//! One target.

use std::sync::Arc;

use serde::Serialize;
use strum::{Display, EnumIter, EnumMessage, IntoStaticStr};

use super::{PoolName, Weightings};
use crate::core::failure::{Failure, Reason};
use crate::core::settings::Indicator;

#[derive(Clone, Debug, Serialize)]
pub struct TargetReport {
    pub name: Arc<str>,
    pub url: Arc<str>,
    pub source: Option<Arc<str>>,
    /// Absent until it has answered.
    pub engine_kind: Option<&'static str>,
    /// Absent until a configured target has been tried, and while we cannot scrape.
    pub state: Option<TargetState>,
    pub condition: Condition,
    /// Whether any scrape of it has ended.
    #[serde(skip)]
    pub is_tried: bool,
    /// Whether the last scrape gave a good page. Absent before the first, and when none has ended of late.
    pub up: Option<bool>,
    /// Why the last scrape failed.
    pub failure: Option<Failure>,
    /// Since when no scrape has given a good page.
    pub failing_since_timestamp_seconds: Option<f64>,
    pub scrape_duration_seconds: Option<f64>,
    /// Only the reasons that have occurred.
    pub scrape_failures_total: Vec<FailureCount>,
    pub restarts_total: u64,
    /// Usually one. None for a target that has never answered and has no `model_name` label.
    pub pools: Vec<Replica>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct FailureCount {
    pub reason: Reason,
    pub count: u64,
}

/// A target's part in one pool. Its figures are means over the longest figure window.
#[derive(Clone, Debug, Serialize)]
pub struct Replica {
    #[serde(flatten)]
    pub name: Arc<PoolName>,
    /// By its engines of this pool's model.
    pub condition: Condition,
    /// Empty while the target does not answer.
    pub engines: Vec<EngineReport>,
    pub requests_running: Option<f64>,
    pub requests_waiting: Option<f64>,
    pub kv_cache_usage_ratio: Option<f64>,
    pub ttft_seconds: Option<f64>,
    pub decode_seconds_per_token: Weightings,
    pub output_tokens_per_second: Option<f64>,
    pub requests_per_second: Option<f64>,
    /// For each figure window but the longest.
    #[serde(skip)]
    pub shorter_windows: Vec<ReplicaLatencies>,
    pub outliers: Vec<Outlier>,
}

#[derive(Clone, Copy, Debug)]
pub struct ReplicaLatencies {
    pub ttft_seconds: Option<f64>,
    /// Token-weighted.
    pub seconds_per_token: Option<f64>,
}

/// A latency in which a replica is far slower than the rest of its pool.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Outlier {
    /// `ttft` or `tpot`.
    pub indicator: Indicator,
    pub since_timestamp_seconds: f64,
    /// Both are of the latest requests.
    pub mean_seconds: f64,
    pub peers_mean_seconds: f64,
}

#[derive(Clone, Debug, Serialize)]
pub struct EngineReport {
    pub engine: Arc<str>,
    /// A suspicion: it has had demand for `stall_after`, and has made no progress.
    pub stalled: bool,
    pub stalled_since_timestamp_seconds: Option<f64>,
    pub sleeping: bool,
    /// Absent until it has been seen to make progress.
    pub last_progress_timestamp_seconds: Option<f64>,
}

/// The `state` label. The doc comments are the reference page's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[derive(Display, EnumIter, EnumMessage, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum TargetState {
    /// It answers, and an engine can work.
    Up,
    /// It answers, but it has demand and none of its engines makes progress.
    Stalled,
    /// It answers, and every engine is asleep.
    Sleeping,
    /// Its last scrape failed.
    Down,
    /// It was discovered within `health.startup_grace`, and has yet to answer.
    Starting,
    /// Its pod is being deleted, and it no longer answers.
    Draining,
}

/// The `condition` label. The doc comments are the reference page's text.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Display,
    EnumIter,
    EnumMessage,
    IntoStaticStr
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Condition {
    /// Its engine makes progress, or has no demand.
    Serving,
    /// It has had demand for `health.stall_after`, and has made no progress.
    Stalled,
    /// Nothing answers at its address, or a proxy says so with 502, 503 or 504.
    Unreachable,
    /// The exporter cannot tell: the fault is its own, or the answer is of no use.
    Unknown,
}

/// How many targets are in each state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct StateCounts {
    pub up: u32,
    pub stalled: u32,
    pub sleeping: u32,
    pub down: u32,
    pub starting: u32,
    pub draining: u32,
}

impl StateCounts {
    pub fn get(mut self, state: TargetState) -> u32 {
        *self.get_mut(state)
    }

    pub fn get_mut(&mut self, state: TargetState) -> &mut u32 {
        match state {
            TargetState::Up => &mut self.up,
            TargetState::Stalled => &mut self.stalled,
            TargetState::Sleeping => &mut self.sleeping,
            TargetState::Down => &mut self.down,
            TargetState::Starting => &mut self.starting,
            TargetState::Draining => &mut self.draining,
        }
    }
}
