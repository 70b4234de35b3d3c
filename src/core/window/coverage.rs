//! Which times have been watched.

use std::ops::Deref;

use super::{Periods, TimeRange};
use crate::core::time::Time;

const MAX_RANGES: usize = 128;

/// Periods in bounded memory: the oldest holes close, and the total stays.
#[derive(Clone, Debug, Default)]
pub struct Coverage(Periods);

impl Deref for Coverage {
    type Target = Periods;

    fn deref(&self) -> &Periods {
        &self.0
    }
}

impl Coverage {
    pub fn add(&mut self, range: TimeRange) {
        self.0.add(range);
        if self.0.ranges().len() > MAX_RANGES {
            self.0.close_oldest_hole();
        }
    }

    pub fn add_all(&mut self, other: &Self) {
        other.ranges().for_each(|range| self.add(range));
    }

    pub fn forget_before(&mut self, time: Time) {
        self.0.forget_before(time);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn range(from: i64, to: i64) -> TimeRange {
        TimeRange { from: Time::from_millis(from * 1000), to: Time::from_millis(to * 1000) }
    }

    #[test]
    fn time_covered_twice_counts_once_and_catching_up_fills_a_hole() {
        let mut coverage = Coverage::default();
        for watched in [range(0, 10), range(5, 20), range(50, 60)] {
            coverage.add(watched);
        }
        assert_eq!(coverage.within(range(15, 100)).as_secs(), 15);
        coverage.add(range(18, 52));
        assert_eq!(coverage.within(range(15, 100)).as_secs(), 45);
    }

    #[test]
    fn endless_holes_keep_the_total_in_bounded_memory() {
        let mut coverage = Coverage::default();
        (0..1000).for_each(|index| coverage.add(range(10 * index, 10 * index + 3)));
        assert_eq!(coverage.within(range(0, 10_000)).as_secs(), 3000);
        assert_eq!(coverage.ranges().len(), MAX_RANGES);
    }
}
