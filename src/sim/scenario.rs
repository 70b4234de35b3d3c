//! What a simulated server is asked to do, and how fast it does it.

use fastrand::Rng;

use super::metrics::Shape;

#[derive(Clone, Debug)]
pub struct Scenario {
    pub seed: u64,
    /// Its start time is the Unix time of the simulator's second 0.
    pub shape: Shape,
    pub workload: Workload,
    pub speeds: Speeds,
    /// Whether to keep the [`Truth`](super::Truth), which grows until it is taken.
    pub keep_truth: bool,
}

impl Scenario {
    /// A healthy server under light chat traffic.
    pub fn new(model: &str, seed: u64) -> Self {
        Self {
            seed,
            shape: Shape::new(model),
            workload: Workload::default(),
            speeds: Speeds::default(),
            keep_truth: true,
        }
    }
}

/// Every `_share` is a probability for each request.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Workload {
    /// The mean of Poisson arrivals, for the whole server. Zero is idle.
    pub requests_per_second: f64,
    pub prompt_tokens: Lengths,
    /// Requests that find half of their prompt in the prefix cache.
    pub cache_hit_share: f64,
    pub output_tokens: Lengths,
    /// Answers of one token, such as a classifier's.
    pub one_token_share: f64,
    /// Clients that hang up part way through the answer.
    pub disconnect_share: f64,
    /// How long a client waits in the queue before it hangs up.
    pub patience: f64,
    /// Answered 400, without reaching an engine.
    pub client_error_share: f64,
    /// Answered 500, without reaching an engine.
    pub server_error_share: f64,
    /// Finished with `error` part way through the answer, after a 200.
    pub engine_error_share: f64,
}

impl Default for Workload {
    fn default() -> Self {
        Self {
            requests_per_second: 2.0,
            prompt_tokens: Lengths { median: 600.0, spread: 0.6 },
            cache_hit_share: 0.4,
            output_tokens: Lengths { median: 100.0, spread: 0.8 },
            one_token_share: 0.1,
            disconnect_share: 0.0,
            patience: f64::INFINITY,
            client_error_share: 0.0,
            server_error_share: 0.0,
            engine_error_share: 0.0,
        }
    }
}

/// A log-normal number of tokens.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lengths {
    pub median: f64,
    /// The standard deviation of the logarithm.
    pub spread: f64,
}

impl Lengths {
    pub fn exactly(tokens: u32) -> Self {
        Self { median: tokens.into(), spread: 0.0 }
    }

    pub(super) fn draw(self, rng: &mut Rng) -> u32 {
        let normal = (2.0 * exponential(rng)).sqrt() * libm::cos(std::f64::consts::TAU * rng.f64());
        ((self.median * libm::exp(self.spread * normal)).round() as u32).max(1)
    }
}

/// A draw with a mean of 1. `libm` gives the same bits on every platform, so a seed does too.
pub(super) fn exponential(rng: &mut Rng) -> f64 {
    -libm::log(1.0 - rng.f64())
}

/// A step lasts `step + step_per_sequence × decoding + prompt tokens / prefill_tokens_per_second`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Speeds {
    pub step: f64,
    pub step_per_sequence: f64,
    pub prefill_tokens_per_second: f64,
    /// Each step is longer or shorter by up to this share.
    pub jitter: f64,
    /// Requests beyond this many in one engine wait in its queue.
    pub max_sequences: usize,
    /// The most prompt tokens in one step. A longer prompt is cut into chunks.
    pub max_prefill_tokens: u32,
    pub speculation: Option<Speculation>,
}

impl Default for Speeds {
    fn default() -> Self {
        Self {
            step: 0.02,
            step_per_sequence: 0.0004,
            prefill_tokens_per_second: 8_000.0,
            jitter: 0.1,
            max_sequences: 32,
            max_prefill_tokens: 2_048,
            speculation: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Speculation {
    pub draft_tokens: u32,
    /// The chance that a draft token is accepted, if those before it were.
    pub acceptance: f64,
}
