//! Stretches of time.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::core::time::Time;

/// The time after `from`, up to and including `to`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TimeRange {
    pub from: Time,
    pub to: Time,
}

impl TimeRange {
    /// The window of this length that ends at `to`.
    pub fn trailing(to: Time, length: Duration) -> Self {
        Self { from: to - length, to }
    }

    pub fn length(self) -> Duration {
        self.to.since(self.from)
    }

    /// Moves `covered_until` on to this range's end, and gives how much of the range was new.
    pub fn extend(self, covered_until: &mut Option<Time>) -> Duration {
        let from = covered_until.map_or(self.from, |until| until.max(self.from));
        *covered_until = Some(from.max(self.to));
        self.to.since(from)
    }

    pub fn hull(self, other: Self) -> Self {
        Self { from: self.from.min(other.from), to: self.to.max(other.to) }
    }

    pub fn overlap(self, other: Self) -> Duration {
        self.to.min(other.to).since(self.from.max(other.from))
    }
}

/// When something happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct When {
    pub range: TimeRange,
    /// Whether the range is so long that spreading the events evenly over it is a guess.
    pub is_gap: bool,
}

impl When {
    pub fn during(range: TimeRange) -> Self {
        Self { range, is_gap: false }
    }

    /// The time between two good pages, which is a gap when it is over three intervals.
    pub fn between_pages(from: Time, to: Time, interval: Duration) -> Self {
        let range = TimeRange { from: from.min(to), to };
        Self { range, is_gap: range.length() > interval.saturating_mul(3) }
    }
}
