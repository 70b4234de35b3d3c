//! A hung engine records no slow samples, so the only sign of it is work that does not move.

use std::time::Duration;

use crate::core::engine::{Counter, Dialect, Engine, Load};
use crate::core::stored;
use crate::core::time::Time;

#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    /// The token counters added up. Any change is progress, a restart's fall too.
    tokens: Option<u64>,
    /// The same for the cache's usage and queries, which a long prefill moves before any token.
    cache: Option<u32>,
    successes: Option<i64>,
    /// The requests that it holds.
    held: Option<f32>,
    finished: u64,
    /// Whether anything about it has been seen to change. One that never does may be a leftover.
    pub is_live: bool,
    pub last_moved: Option<Time>,
    /// Since when work has been outstanding with no progress.
    stuck_since: Option<Time>,
    /// How long that had lasted at the last page. Without a page there is no evidence.
    pub stuck_for: Duration,
}

fn changes<T: Copy + PartialEq>(known: &mut Option<T>, now: T) -> bool {
    known.replace(now).is_some_and(|before| before != now)
}

impl Progress {
    pub fn to_stored(self, key: u32) -> stored::Progress {
        stored::Progress {
            key,
            tokens: self.tokens,
            last_moved: self.last_moved.map(Time::millis),
            stuck_since: self.stuck_since.map(Time::millis),
            stuck_millis: self.stuck_for.as_millis() as u64,
            cache: self.cache,
            successes: self.successes,
            held: self.held,
            finished: self.finished,
            is_live: self.is_live,
        }
    }

    pub fn from_stored(stored: &stored::Progress) -> Self {
        Self {
            tokens: stored.tokens,
            cache: stored.cache,
            successes: stored.successes,
            held: stored.held,
            finished: stored.finished,
            is_live: stored.is_live,
            last_moved: stored.last_moved.map(Time::from_millis),
            stuck_since: stored.stuck_since.map(Time::from_millis),
            stuck_for: Duration::from_millis(stored.stuck_millis),
        }
    }

    pub fn observe(&mut self, engine: &Engine, dialect: &Dialect, now: Time) {
        let (counts, load) = (&engine.counts, engine.load);
        let counters = dialect.progress_counters.iter().map(|&counter| counts.counter(counter));
        let events = dialect.progress_families.iter().map(|&family| counts.samples(family));
        let mut moved =
            changes(&mut self.tokens, counters.chain(events).flatten().fold(0, u64::wrapping_add));
        let successes = (dialect.successes)(counts);
        moved |= self.successes.replace(successes).is_some_and(|before| successes > before);
        let finished = counts.finished();
        let held = if has_lost_its_gauges(engine, dialect) {
            let done = finished.saturating_sub(self.finished) as f32;
            (self.held.unwrap_or(0.0) - done).max(0.0)
        } else {
            let usage = (load.kv_cache_usage.unwrap_or(0.0) as f32).to_bits();
            let queries = counts.counter(Counter::CacheQueries).unwrap_or(0) as u32;
            let lacks_workers = load.is_ready == Some(false);
            let state = usage.wrapping_add(queries).wrapping_add(lacks_workers.into());
            // Getting workers back is progress, and losing them is none.
            moved |= changes(&mut self.cache, state) && !lacks_workers;
            // Time without workers is measured as a stall is.
            (load.in_flight() as f32).max(u8::from(lacks_workers).into())
        };
        self.is_live |= changes(&mut self.held, held) || moved;
        self.finished = finished;
        if moved {
            (self.last_moved, self.stuck_since) = (Some(now), None);
        }
        self.stuck_since = (held > 0.0 && !load.sleeping).then(|| self.stuck_since.unwrap_or(now));
        self.stuck_for = self.stuck_since.map_or(Duration::ZERO, |since| now.since(since));
    }
}

/// A host keeps the counters of an engine that has gone, and drops only its gauges.
pub fn has_lost_its_gauges(engine: &Engine, dialect: &Dialect) -> bool {
    let Load { running, accepted, is_ready, .. } = engine.load;
    dialect.engines_come_and_go() && running.or(accepted).is_none() && is_ready.is_none()
}
