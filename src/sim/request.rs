//! What really happened to each request, whatever the metrics say.

use super::metrics::{FinishReason, Finished};

/// What a simulator has seen end, in order for each engine.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Truth {
    pub requests: Vec<Request>,
    pub gaps: Vec<Gap>,
}

/// One request. Instants are seconds on the simulator's clock.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Request {
    pub arrived: f64,
    pub scheduled: Option<f64>,
    pub first_token: Option<f64>,
    pub ended: f64,
    pub prompt_tokens: u32,
    pub cached_tokens: u32,
    /// The tokens that were generated.
    pub output_tokens: u32,
    pub ending: Ending,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Finished(FinishReason),
    /// The client hung up, which leaves no finish in the metrics.
    Disconnected,
    /// Answered with this HTTP status, without reaching an engine.
    Refused(u16),
    /// In flight when the server restarted.
    Lost,
}

impl Request {
    pub fn ttft(&self) -> Option<f64> {
        Some(self.first_token? - self.arrived)
    }

    /// Its phases, if vLLM records a finish for it.
    pub fn finished(&self) -> Option<Finished> {
        let Ending::Finished(reason) = self.ending else { return None };
        let (scheduled, first_token) = (self.scheduled?, self.first_token?);
        Some(Finished {
            queue: scheduled - self.arrived,
            prefill: first_token - scheduled,
            decode: self.ended - first_token,
            prompt_tokens: self.prompt_tokens,
            cached_tokens: self.cached_tokens,
            output_tokens: self.output_tokens,
            reason,
        })
    }
}

/// The gap between output events that every decoding stream of an engine saw in one step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gap {
    pub ended: f64,
    pub seconds: f64,
    pub streams: u64,
    /// Of all those streams together.
    pub tokens: u64,
}
