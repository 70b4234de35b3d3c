//! A hung engine records no slow samples, so the only sign of it is work that does not move.

use std::time::Duration;

use crate::core::engine::{Dialect, Engine};
use crate::core::stored;
use crate::core::time::Time;

#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    /// The token counters added up. Any change is progress, a restart's fall too.
    tokens: Option<u64>,
    pub last_moved: Option<Time>,
    /// Since when work has been outstanding with no token counter moving.
    stuck_since: Option<Time>,
    /// How long that had lasted at the last page. Without a page there is no evidence.
    stuck_for: Duration,
}

impl Progress {
    pub fn to_stored(self, key: u32) -> stored::Progress {
        stored::Progress {
            key,
            tokens: self.tokens,
            last_moved: self.last_moved.map(Time::millis),
            stuck_since: self.stuck_since.map(Time::millis),
            stuck_millis: self.stuck_for.as_millis() as u64,
        }
    }

    pub fn from_stored(stored: &stored::Progress) -> Self {
        Self {
            tokens: stored.tokens,
            last_moved: stored.last_moved.map(Time::from_millis),
            stuck_since: stored.stuck_since.map(Time::from_millis),
            stuck_for: Duration::from_millis(stored.stuck_millis),
        }
    }

    pub fn observe(&mut self, engine: &Engine, dialect: &Dialect, now: Time) {
        let counts = &engine.counts;
        let counters = dialect.progress_counters.iter().map(|&counter| counts.counter(counter));
        let events = dialect.progress_families.iter().map(|&family| counts.samples(family));
        let tokens = counters.chain(events).flatten().fold(0, u64::wrapping_add);
        if self.tokens.replace(tokens).is_some_and(|before| before != tokens) {
            (self.last_moved, self.stuck_since) = (Some(now), None);
        }
        let has_work = engine.load.in_flight() > 0.0 && !engine.load.sleeping;
        self.stuck_since = has_work.then(|| self.stuck_since.unwrap_or(now));
        self.stuck_for = self.stuck_since.map_or(Duration::ZERO, |since| now.since(since));
    }

    /// For how long the engine has been stalled, once that is `stall_after` or more.
    pub fn stall(&self, stall_after: Duration) -> Option<Duration> {
        Some(self.stuck_for).filter(|stuck| !stuck.is_zero() && *stuck >= stall_after)
    }
}
