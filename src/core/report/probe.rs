//! What probes saw from the client's side.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;
use strum::{Display, EnumIter, EnumMessage, IntoStaticStr};

use super::PoolName;
pub use crate::core::prompt_tier::PromptTier;

/// One standing probe.
#[derive(Clone, Debug, Default, Serialize)]
pub struct ProbeReport {
    pub probe: String,
    /// Absent until the probe is tied to exactly one pool.
    pub pool: Option<Arc<PoolName>>,
    /// Its pool's own servers are starting, asleep or scaled to zero, so failures are to be expected.
    pub excused: bool,
    pub requests_total: u64,
    /// Holds every reason, so that a counter is seen at zero before it first rises.
    pub failures_total: BTreeMap<ProbeReason, u64>,
    pub last_timestamp_seconds: Option<f64>,
    /// The newest request, failed or not.
    pub last: Option<Measurement>,
    /// Each tier that has been seen, shortest first.
    pub tiers: Vec<TierReport>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct TierReport {
    /// Absent for requests whose usage the server did not report.
    pub prompt_tier: Option<PromptTier>,
    /// Over the successful requests of the last 180 s, 100 at most.
    #[serde(flatten)]
    pub figures: ProbeFigures,
    /// Every gap since the exporter started.
    pub chunk_gap_seconds: GapHistogram,
}

/// Several requests summed up: `max_` figures are the largest, and the others are means. Speeds
/// are total tokens over total time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct ProbeFigures {
    pub samples: u64,
    pub first_chunk_seconds: Option<f64>,
    pub first_output_seconds: Option<f64>,
    pub first_answer_seconds: Option<f64>,
    pub seconds_per_token: Option<f64>,
    pub mean_chunk_gap_seconds: Option<f64>,
    pub max_chunk_gap_seconds: Option<f64>,
    pub max_tokens_per_chunk: Option<f64>,
    pub prompt_tokens: Option<f64>,
    pub cached_tokens: Option<f64>,
    pub completion_tokens: Option<f64>,
    pub prefill_tokens_per_second: Option<f64>,
    pub decode_tokens_per_second: Option<f64>,
}

/// A Prometheus histogram. `count` is also its `+Inf` bucket.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct GapHistogram {
    pub buckets: Vec<GapBucket>,
    pub count: u64,
    pub sum: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct GapBucket {
    pub le: f64,
    /// Cumulative.
    pub count: u64,
}

impl Default for GapHistogram {
    fn default() -> Self {
        let bounds =
            [0.001, 0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.15, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0];
        Self { buckets: bounds.map(|le| GapBucket { le, count: 0 }).into(), count: 0, sum: 0.0 }
    }
}

impl GapHistogram {
    pub fn observe(&mut self, seconds: f64) {
        self.count += 1;
        self.sum += seconds;
        for bucket in self.buckets.iter_mut().filter(|bucket| seconds <= bucket.le) {
            bucket.count += 1;
        }
    }
}

/// One request. Serialized, this is a line of `probe --format json`; `docs/probes.md` defines each
/// key. A failed request keeps the clocks that had stopped before it failed.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Measurement {
    pub ok: bool,
    pub error: Option<String>,
    pub reason: Option<ProbeReason>,
    pub first_chunk_seconds: Option<f64>,
    pub first_output_seconds: Option<f64>,
    pub first_answer_seconds: Option<f64>,
    pub seconds_per_token: Option<f64>,
    pub mean_chunk_gap_seconds: Option<f64>,
    pub max_chunk_gap_seconds: Option<f64>,
    pub max_tokens_per_chunk: Option<u64>,
    pub prompt_tokens: Option<u64>,
    pub cached_tokens: Option<u64>,
    pub completion_tokens: Option<u64>,
    pub prompt_tier: Option<PromptTier>,
    pub prefill_tokens_per_second: Option<f64>,
    pub decode_tokens_per_second: Option<f64>,
    /// Chunks that carried output.
    pub output_chunks: u64,
    /// From sending the request to its end or failure.
    pub duration_seconds: f64,
    /// From the last output to that end.
    #[serde(skip)]
    pub closing_silence_seconds: Option<f64>,
    /// The most chunks of output that arrived as one burst.
    #[serde(skip)]
    pub largest_burst: u64,
    /// Seconds between the chunks that carried output.
    #[serde(skip)]
    pub gaps: Vec<f64>,
}

impl Measurement {
    /// Makes this the measurement of a failed request.
    pub fn failing(self, failure: ProbeFailure) -> Self {
        Self { ok: false, error: Some(failure.detail), reason: Some(failure.reason), ..self }
    }

    /// The prompt tokens that the server computed, counting all where it reports no cache hits.
    pub fn uncached_tokens(&self) -> Option<u64> {
        Some(self.prompt_tokens?.saturating_sub(self.cached_tokens.unwrap_or(0)))
    }
}

/// The `reason` label of a failed probe request. The doc comments are the reference page's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[derive(Display, EnumIter, EnumMessage, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ProbeReason {
    /// No reply: the name did not resolve, or the connection or its TLS handshake failed.
    Connect,
    /// The stream was not complete within the probe's `timeout`.
    Timeout,
    /// A key, password or certificate file could not be read.
    Credentials,
    /// The server answered 401 or 403.
    Unauthorized,
    /// The server does not serve the model, or lists none.
    UnknownModel,
    /// The prompt and its answer do not fit the model's context.
    PromptTooLong,
    /// The server answered with a redirect, or with another error status.
    HttpStatus,
    /// The reply is not a stream of Chat Completions chunks.
    NotStream,
    /// The stream carried an error event, or finished with `abort` or `error`.
    StreamError,
    /// The stream stopped without a finish reason.
    Truncated,
    /// The stream, or one of its events, is larger than the limit.
    TooLarge,
}

/// A reason, and a sentence for the operator.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{detail}")]
pub struct ProbeFailure {
    pub reason: ProbeReason,
    pub detail: String,
}

impl ProbeFailure {
    pub fn new(reason: ProbeReason, detail: impl Into<String>) -> Self {
        Self { reason, detail: detail.into() }
    }
}
