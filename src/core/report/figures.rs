//! A pool's derived figures over one window.

use serde::Serialize;

use crate::core::bounded::Quantile;
use crate::core::delta::Ratio;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Figures {
    pub window: String,
    /// How much of the window the pages cover. Rates are over this time.
    pub covered_seconds: f64,
    pub decode_seconds_per_token: Weightings,
    pub decode_tokens_per_second: Weightings,
    pub decode_weighting_ratio: Option<f64>,
    pub tokens_per_output_event: Option<f64>,
    pub single_token_request_ratio: Option<f64>,
    pub ttft_seconds: Distribution,
    pub itl_seconds: Distribution,
    pub tpot_seconds: Distribution,
    pub e2e_seconds: Distribution,
    pub queue_seconds: Distribution,
    pub prefill_seconds: Distribution,
    pub decode_seconds: Distribution,
    pub prompt_tokens: Distribution,
    pub output_tokens: Distribution,
    pub prefill_tokens_per_second: Option<f64>,
    pub output_tokens_per_second: Option<f64>,
    pub requests_per_second: Option<f64>,
    pub preemptions_per_second: Option<f64>,
    pub prompt_cached_ratio: Option<f64>,
    pub abandoned_request_ratio: Option<f64>,
}

/// One decode figure under each weighting.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Weightings {
    /// Every finished request of two or more tokens counts once.
    pub request: Option<f64>,
    /// Every token counts once, as it is generated.
    pub token: Option<f64>,
    /// Every token counts once, when its request finishes.
    pub token_finished: Option<f64>,
}

impl Weightings {
    pub fn of(request: Ratio, token: Ratio, token_finished: Ratio) -> Self {
        // A time per token of zero is a torn page, and has no reciprocal.
        let time = |ratio: Ratio| ratio.value().filter(|seconds| seconds.is_normal());
        Self { request: time(request), token: time(token), token_finished: time(token_finished) }
    }

    /// Each with its `weighting` label.
    pub fn named(&self) -> [(&'static str, Option<f64>); 3] {
        [("request", self.request), ("token", self.token), ("token_finished", self.token_finished)]
    }
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Distribution {
    /// The samples behind the mean. Fractional where the window's edge cuts a slot.
    pub count: f64,
    pub mean: Option<f64>,
    pub p50: Option<Quantile>,
    pub p90: Option<Quantile>,
    pub p95: Option<Quantile>,
    pub p99: Option<Quantile>,
}

impl Distribution {
    /// Each with its `stat` label.
    pub fn quantiles(&self) -> [(&'static str, Option<Quantile>); 4] {
        [("p50", self.p50), ("p90", self.p90), ("p95", self.p95), ("p99", self.p99)]
    }
}
