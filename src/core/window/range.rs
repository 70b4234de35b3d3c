//! Stretches of time.

use std::time::Duration;

use crate::core::stored;
use crate::core::time::Time;

/// The time after `from`, up to and including `to`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

    /// The start of the slot of this length in which it ends.
    pub fn last_slot(self, length: Duration) -> Time {
        (self.to - Duration::from_millis(1)).floor(length)
    }

    pub fn hull(self, other: Self) -> Self {
        Self { from: self.from.min(other.from), to: self.to.max(other.to) }
    }

    /// The part inside a window that it overlaps.
    pub fn cut_to(self, window: Self) -> Self {
        Self { from: self.from.max(window.from), to: self.to.min(window.to) }
    }

    pub fn shifted(self, millis: i64) -> Self {
        Self { from: self.from.shifted(millis), to: self.to.shifted(millis) }
    }

    pub fn overlap(self, other: Self) -> Duration {
        self.to.min(other.to).since(self.from.max(other.from))
    }
}

/// When something happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

    pub fn to_stored(self) -> stored::When {
        let Self { range, is_gap } = self;
        stored::When { from: range.from.millis(), to: range.to.millis(), is_gap }
    }

    pub fn from_stored(stored: &stored::When) -> Self {
        let [from, to] = [stored.from, stored.to].map(Time::from_millis);
        Self { range: TimeRange { from, to }, is_gap: stored.is_gap }
    }

    /// `None` if it is outside the window.
    pub fn share_in(self, window: TimeRange) -> Option<Share> {
        let Self { range, is_gap } = self;
        if range.from > window.to {
            return None;
        } else if range.from >= window.from && range.to > window.from && range.to <= window.to {
            return Some(Share { weight: 1.0, is_guess: false, inside: range });
        }
        let inside = range.overlap(window);
        let weight = || inside.div_duration_f64(range.length());
        (!inside.is_zero()).then(|| Share {
            weight: weight(),
            is_guess: is_gap,
            inside: range.cut_to(window),
        })
    }
}

/// How much of something belongs to a window.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Share {
    /// Below 1 where the window's edge cuts it.
    pub weight: f64,
    /// The edge cuts a gap, so any part of its events may be inside.
    pub is_guess: bool,
    pub inside: TimeRange,
}
