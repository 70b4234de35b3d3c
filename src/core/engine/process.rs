//! One server process on a page, and its engines.

use super::{Dialect, Endings, Engine, Family};
use crate::core::settings::Indicator;

/// The series whose counts begin together.
#[derive(Clone, Debug)]
pub struct Process {
    pub dialect: &'static Dialect,
    /// Empty, unless the page has several workers, or a frontend's models.
    pub worker: Box<str>,
    /// Unix seconds, by the server's clock.
    pub started: Option<f64>,
    /// Absent until the first response, on servers without HTTP metrics, and where several models
    /// share them, since they do not name the model.
    pub responses: Option<Responses>,
    pub arrivals: Arrivals,
    pub engines: Vec<Engine>,
}

/// What the API server has seen of requests, whatever the engines have made of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Arrivals {
    /// Counted as they come, by servers that tell it.
    pub begun: u64,
    /// Answers to POSTs that asked no engine for work: 4xx ones, and those on other routes.
    pub harmless: u64,
    /// Other requests that have ended. Those that prove progress may be left out.
    pub ended: u64,
}

impl Process {
    /// Whether an SLO on this indicator can be computed from this engine.
    pub fn offers(&self, engine: &Engine, indicator: Indicator) -> bool {
        let has = |family: Family| engine.counts.histogram(family).is_some();
        match (indicator, Family::of(indicator)) {
            (Indicator::Errors, _) => self.responses.is_some(),
            (Indicator::Unanswered | Indicator::Incomplete, _) => {
                self.responses.is_some()
                    && self.dialect.endings != Endings::Unknown
                    && engine.counts.can_judge_responses(indicator)
            }
            // Only a bucket bound at one token says how many zeros there are to remove.
            (_, Some(Family::Tpot)) if self.dialect.tpot_has_zeros => {
                let tokens = engine.counts.histogram(Family::OutputTokens);
                has(Family::Tpot) && tokens.is_some_and(|all| all.layout().bounds().contains(&1.0))
            }
            (_, family) => family.is_none_or(has),
        }
    }
}

/// Answers to POSTs on inference routes, without the 4xx ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Responses {
    pub served: u64,
    pub server_errors: u64,
}

impl Responses {
    pub fn all(self) -> u64 {
        self.served.saturating_add(self.server_errors)
    }
}
