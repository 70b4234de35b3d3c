//! Tells a span that was sent again from a new one.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use crate::core::time::{MINUTE, Time};

/// A collector gives up resending after five minutes, and vLLM after ten seconds.
pub const REMEMBERED_FOR: Duration = MINUTE.saturating_mul(6);
/// Just under what a table of 2^20 places holds, so that two take 18 MiB.
pub const REMEMBERED_SPANS: usize = 900_000;

/// Requests under one parent share a trace, so it takes both to tell a resend.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct SpanId {
    pub trace: u128,
    pub span: u64,
}

/// Knows the spans of the last six minutes, or the last 900,000 if those are fewer.
#[derive(Default)]
pub struct Resends {
    /// Hashes of ids. With 64 bits and a secret key, one span in 10^13 is taken for another.
    newer: HashSet<u64>,
    older: HashSet<u64>,
    newer_since: Time,
    key: RandomState,
}

impl Resends {
    /// Remembers the span, and gives whether it was known.
    pub fn is_resend(&mut self, id: SpanId, now: Time) -> bool {
        self.age(now);
        let hash = self.key.hash_one(id);
        self.older.contains(&hash) || !self.newer.insert(hash)
    }

    pub fn age(&mut self, now: Time) {
        if now.since(self.newer_since) >= REMEMBERED_FOR || self.newer.len() >= REMEMBERED_SPANS {
            std::mem::swap(&mut self.newer, &mut self.older);
            self.newer.clear();
            self.newer.shrink_to(self.older.len());
            self.newer_since = now;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_span_is_known_for_six_minutes_by_both_its_ids() {
        let (mut resends, start) = (Resends::default(), Time::from_millis(1_000_000));
        let mut is_resend = |trace, span, after: u32| {
            resends.is_resend(SpanId { trace, span }, start + MINUTE * after)
        };
        assert_eq!([is_resend(1, 1, 0), is_resend(1, 2, 5), is_resend(2, 1, 5)], [false; 3]);
        assert_eq!([is_resend(1, 1, 6), is_resend(1, 2, 11)], [true; 2]);
        assert!(!is_resend(1, 1, 12));
    }
}
