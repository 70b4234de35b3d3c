//! What a client sees of a streamed Chat Completions request: bytes and elapsed times in, figures out.

mod chunk;
mod delivery;
mod history;
mod meter;
mod prompt;
mod request;
mod summary;
mod verdict;

pub use chunk::error_message;
pub use history::ProbeHistory;
pub use meter::{MAX_CHOICES, MAX_EVENT_BYTES, MAX_STREAM_BYTES, StreamMeter};
pub use prompt::{Prompt, filler_words, prompt};
pub use request::{ChatRequest, UsageLevel};
pub use summary::summarize;
pub use verdict::is_slow;

pub use super::report::{Measurement, ProbeFailure, ProbeReason, PromptTier};

/// One request of a standing probe.
#[derive(Clone, Debug)]
pub struct ProbeResult {
    pub probe: String,
    /// The model that was asked for, once it is known.
    pub model: Option<String>,
    pub measurement: Measurement,
}
