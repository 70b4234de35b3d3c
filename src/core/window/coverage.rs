//! Which times have been watched.

use std::time::Duration;

use super::TimeRange;
use crate::core::time::Time;

const MAX_RANGES: usize = 128;

/// Ranges in order, with a hole between each two.
#[derive(Clone, Debug, Default)]
pub struct Coverage(Vec<TimeRange>);

impl Coverage {
    pub fn add(&mut self, range: TimeRange) {
        let first = self.0.partition_point(|known| known.to < range.from);
        let end = self.0.partition_point(|known| known.from <= range.to).max(first);
        let joined = self.0[first..end].iter().fold(range, |joined, known| joined.hull(*known));
        match &mut self.0[first..end] {
            [only] => *only = joined,
            _ => drop(self.0.splice(first..end, [joined])),
        }
        if self.0.len() > MAX_RANGES {
            self.close_oldest_hole();
        }
    }

    /// Moves the oldest range up to the next, which keeps the total.
    fn close_oldest_hole(&mut self) {
        let oldest = self.0.remove(0);
        self.0[0].from = self.0[0].from - oldest.length();
    }

    pub fn within(&self, window: TimeRange) -> Duration {
        self.0.iter().map(|range| range.overlap(window)).sum()
    }

    pub fn add_all(&mut self, other: &Self) {
        other.ranges().for_each(|range| self.add(range));
    }

    pub fn ranges(&self) -> impl Iterator<Item = TimeRange> {
        self.0.iter().copied()
    }

    pub fn start(&self) -> Option<Time> {
        self.0.first().map(|range| range.from)
    }

    pub fn forget_before(&mut self, time: Time) {
        self.0.retain(|range| range.to > time);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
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
        assert_eq!(coverage.0.len(), MAX_RANGES);
    }
}
