//! How often a stream is scraped. That is in no series, and changes with Prometheus's configuration.

use std::time::Duration;

use crate::core::time::{HOUR, MINUTE, Time};

/// The gaps on each side that have a say. Their median follows a change at once, and ignores a hole.
const NEIGHBOURS: usize = 2;

#[derive(Clone, Debug, Default)]
pub(super) struct Cadence {
    /// The latest scrapes, in order.
    times: Vec<Time>,
}

impl Cadence {
    /// Takes scrapes in order. They may overlap those that it knows.
    pub fn extend(&mut self, times: impl Iterator<Item = Time>) {
        let mut times = times.peekable();
        let Some(&first) = times.peek() else { return };
        self.times.truncate(self.times.partition_point(|time| *time < first));
        self.times.extend(times);
    }

    /// Keeps only what the intervals after this time depend on.
    pub fn forget_before(&mut self, time: Time) {
        let older = self.times.partition_point(|each| *each < time);
        self.times.drain(..older.saturating_sub(2 * NEIGHBOURS + 1));
    }

    /// How long after a scrape at this time the next is due.
    pub fn at(&self, time: Time) -> Duration {
        let width = 2 * NEIGHBOURS + 2;
        let place = self.times.partition_point(|each| *each <= time).saturating_sub(1);
        let first = place.saturating_sub(NEIGHBOURS).min(self.times.len().saturating_sub(width));
        let near = &self.times[first..self.times.len().min(first + width)];
        let mut gaps: Vec<Duration> = near.array_windows().map(|[a, b]| b.since(*a)).collect();
        gaps.sort_unstable();
        gaps.get(gaps.len().saturating_sub(1) / 2).map_or(MINUTE, |median| HOUR.min(*median))
    }

    pub fn last_scrape(&self) -> Option<Time> {
        self.times.last().copied()
    }

    pub fn latest(&self) -> Duration {
        self.last_scrape().map_or(MINUTE, |time| self.at(time))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn times(seconds: &[u32]) -> impl Iterator<Item = Time> {
        seconds.iter().map(|&each| Time::from_seconds(each.into()))
    }

    #[test]
    fn it_follows_a_change_and_ignores_a_hole() {
        let seconds = [0, 15, 30, 45, 600, 615, 630, 645, 765, 885, 1_005, 1_125];
        let mut cadence = Cadence::default();
        cadence.extend(times(&seconds));
        let intervals: Vec<u64> = times(&seconds).map(|time| cadence.at(time).as_secs()).collect();
        assert_eq!(intervals, [15, 15, 15, 15, 15, 15, 15, 120, 120, 120, 120, 120]);
    }

    #[test]
    fn it_learns_a_longer_interval_from_one_scrape_at_a_time() {
        let mut cadence = Cadence::default();
        cadence.extend(times(&[0, 15, 30, 45, 60, 75]));
        let learnt = [195, 315, 435].map(|second| {
            cadence.forget_before(Time::from_seconds(second.into()));
            cadence.extend(times(&[second]));
            cadence.latest().as_secs()
        });
        assert_eq!(learnt, [15, 15, 120]);
    }
}
