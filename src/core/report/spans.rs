//! What servers' spans tell of single requests.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter, EnumMessage, IntoEnumIterator, IntoStaticStr};

use super::Distribution;
use crate::core::prompt_tier::PromptTier;
use crate::core::settings::Indicator;
use crate::core::span::Origin;

/// With fewer spans than this for each scraped finish, they do not speak for a pool.
pub const LEAST_SPAN_COVERAGE: f64 = 0.5;

/// All spans since the exporter started.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SpansReport {
    /// Holds every outcome, so that a counter is seen at zero before it first rises.
    pub spans_total: BTreeMap<SpanOutcome, u64>,
    pub last_timestamp_seconds: Option<f64>,
    /// A few senders of the last minutes whose spans belong to no pool.
    pub unattributed: Vec<Stranger>,
}

impl Default for SpansReport {
    fn default() -> Self {
        let spans_total = SpanOutcome::iter().map(|outcome| (outcome, 0)).collect();
        Self { spans_total, last_timestamp_seconds: None, unattributed: Vec::new() }
    }
}

/// The `outcome` label of a request's span. The doc comments are the reference page's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[derive(Display, EnumIter, EnumMessage, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum SpanOutcome {
    /// It counts in its pool.
    Counted,
    /// It had arrived before, and counts once.
    Duplicate,
    /// Nothing ties it to a target or a pool.
    Unattributed,
    /// It cannot be true, or it lacks its ids or its duration.
    Invalid,
}

/// A sender that belongs to no pool, and what its spans say of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stranger {
    pub address: Option<String>,
    pub service_instance_id: Option<String>,
    pub service_name: Option<String>,
    pub model_name: Option<String>,
    /// The target that it was taken for, which is in no pool or in several.
    pub target: Option<String>,
    pub last_timestamp_seconds: f64,
}

impl Stranger {
    pub fn new(origin: Origin, target: Option<&str>, last_timestamp_seconds: f64) -> Self {
        Self {
            address: origin.address,
            service_instance_id: origin.instance_id,
            service_name: origin.service_name,
            model_name: origin.model_name,
            target: target.map(str::to_owned),
            last_timestamp_seconds,
        }
    }
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct PoolSpans {
    /// One for each configured window, shortest first.
    pub figures: Vec<SpanFigures>,
    /// Targets that finish requests and send no spans.
    pub silent_targets: Vec<Arc<str>>,
    /// Of the last 15 minutes: the three slowest by each of TTFT, TPOT and end-to-end time.
    pub slowest_requests: Vec<SlowRequest>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct SpanFigures {
    pub window: String,
    /// Counted spans over scraped finishes. Absent without finishes.
    pub coverage_ratio: Option<f64>,
    /// Each tier that has been seen, shortest first.
    pub tiers: Vec<TierFigures>,
}

#[derive(Clone, Debug, Serialize)]
pub struct TierFigures {
    pub prompt_tier: PromptTier,
    pub requests_per_second: Option<f64>,
    pub ttft_seconds: Distribution,
    pub tpot_seconds: Distribution,
    pub e2e_seconds: Distribution,
}

#[derive(Clone, Debug, Serialize)]
pub struct SlowRequest {
    /// The latencies by which it is among the slowest.
    pub slowest_by: Vec<Indicator>,
    /// When its span arrived.
    pub timestamp_seconds: f64,
    pub target: Option<Arc<str>>,
    pub trace_id: String,
    pub span_id: String,
    pub request_id: Option<String>,
    pub prompt_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub queue_seconds: Option<f64>,
    pub ttft_seconds: Option<f64>,
    pub tpot_seconds: Option<f64>,
    pub e2e_seconds: Option<f64>,
}

/// The port that takes spans.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ReceiverReport {
    pub listen_address: String,
    /// Why it is not listening there.
    pub error: Option<String>,
    /// Connections and exports that were refused.
    pub refused_total: u64,
    /// The last of those, if it is only minutes old.
    pub recent_refusal: Option<String>,
}
