//! How many requests a server can have served in a given time. Counts are believed only when they
//! are possible.

use std::time::Duration;

use strum::IntoEnumIterator;

use crate::core::engine::{Counter, Counts, Family};

/// Tokens that weigh as much as one request here.
const TOKENS_PER_REQUEST: u64 = 1_000;
const SPEED_UP: f64 = 10.0;
/// Requests a second that need no second look after a quiet time, that a new process may have kept up
/// through an outage, and that no server reaches.
const CALM: f64 = 20.0;
const QUICK: f64 = 100.0;
const IMPOSSIBLE: f64 = 100_000.0;
/// Requests that a process may serve in its first moments.
const FIRST_FEW: f64 = 50.0;

/// The most that any count has grown, in requests.
pub(super) fn growth(page: &Counts, before: Option<&Counts>) -> u64 {
    let grown = |read: &dyn Fn(&Counts) -> Option<u64>| {
        read(page).unwrap_or(0).saturating_sub(before.and_then(read).unwrap_or(0))
    };
    let samples = |family: Family| {
        grown(&|counts| counts.samples(family))
            / if family == Family::Itl { TOKENS_PER_REQUEST } else { 1 }
    };
    let tokens = grown(&|counts| counts.counter(Counter::GeneratedTokens)) / TOKENS_PER_REQUEST;
    let finished = grown(&|counts| counts.counter(Counter::Finished));
    Family::iter().map(samples).fold(tokens.max(finished), u64::max)
}

/// Requests over a stretch of time, beside the requests a second of the time before.
#[derive(Clone, Copy)]
pub(super) struct Stride {
    pub requests: u64,
    pub time: Duration,
    pub pace: f64,
}

impl Stride {
    fn seconds(self) -> f64 {
        self.time.as_secs_f64().max(5.0)
    }

    /// Whether it wants the next page's word.
    pub fn is_a_leap(self) -> bool {
        self.requests as f64 > self.seconds() * (CALM + SPEED_UP * self.pace)
    }

    pub fn is_impossible(self) -> bool {
        self.requests as f64 > self.seconds() * IMPOSSIBLE
    }

    /// Whether this can be all that a process has done which began within the stretch. Without an
    /// outage, it has had only moments.
    pub fn can_be_a_whole_life(self, after_outage: bool) -> bool {
        let usual = self.seconds() * SPEED_UP * self.pace;
        self.requests as f64
            <= usual + if after_outage { self.seconds() * QUICK } else { FIRST_FEW }
    }

    /// The pace after it. One that has been high is remembered for some pages.
    pub fn next_pace(self) -> f64 {
        (self.requests as f64 / self.time.as_secs_f64().max(0.1)).max(0.9 * self.pace)
    }
}
