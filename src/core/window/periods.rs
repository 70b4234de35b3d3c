//! A set of times.

use std::time::Duration;

use smallvec::SmallVec;

use super::{Share, TimeRange};
use crate::core::time::Time;

/// Ranges in order, with a hole between each two.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Periods(SmallVec<[TimeRange; 1]>);

impl FromIterator<TimeRange> for Periods {
    fn from_iter<I: IntoIterator<Item = TimeRange>>(ranges: I) -> Self {
        let mut periods = Self::default();
        ranges.into_iter().for_each(|range| periods.add(range));
        periods
    }
}

impl Periods {
    pub fn add(&mut self, range: TimeRange) {
        let first = self.0.partition_point(|known| known.to < range.from);
        let end = self.0.partition_point(|known| known.from <= range.to).max(first);
        let joined = self.0[first..end].iter().fold(range, |joined, known| joined.hull(*known));
        match &mut self.0[first..end] {
            [only] => *only = joined,
            _ => {
                self.0.drain(first..end);
                self.0.insert(first, joined);
            }
        }
    }

    /// Moves the oldest range up to the next, which keeps the total.
    pub(super) fn close_oldest_hole(&mut self) {
        if let [oldest, next, ..] = &mut self.0[..] {
            next.from = next.from - oldest.length();
            self.0.remove(0);
        }
    }

    /// The parts that are inside a window.
    pub fn inside(&self, window: TimeRange) -> impl Iterator<Item = TimeRange> {
        let later = &self.0[self.0.partition_point(|range| range.to <= window.from)..];
        later
            .iter()
            .take_while(move |range| range.from < window.to)
            .map(move |range| range.cut_to(window))
    }

    /// The parts of a window that are not inside.
    pub fn holes(&self, window: TimeRange) -> impl Iterator<Item = TimeRange> {
        let (mut from, end) = (window.from, TimeRange { from: window.to, to: window.to });
        let holes = self.inside(window).chain([end]).map(move |next| TimeRange {
            from: std::mem::replace(&mut from, next.to),
            to: next.from,
        });
        holes.filter(|hole| hole.from < hole.to)
    }

    pub fn within(&self, window: TimeRange) -> Duration {
        self.inside(window).map(TimeRange::length).sum()
    }

    /// The parts of a share that are outside these periods, and inside them. A part is a guess.
    pub fn split(&self, share: Share) -> [Option<Share>; 2] {
        let range =
            TimeRange { from: share.inside.from.min(share.inside.to.shifted(-1)), ..share.inside };
        let part = |part: f64| {
            (part > 0.0).then_some(Share {
                weight: share.weight * part,
                is_guess: share.is_guess || part < 1.0,
                ..share
            })
        };
        let inside =
            if self.is_empty() { 0.0 } else { self.within(range).div_duration_f64(range.length()) };
        [1.0 - inside, inside].map(part)
    }

    pub fn holds(&self, time: Time) -> bool {
        self.inside(TimeRange { from: time, to: time.shifted(1) }).next().is_some()
    }

    pub fn ranges(&self) -> impl ExactSizeIterator<Item = TimeRange> {
        self.0.iter().copied()
    }

    /// Each beginning and end, in order.
    pub fn edges(&self) -> impl Iterator<Item = Time> {
        self.0.iter().flat_map(|range| [range.from, range.to])
    }

    pub fn start(&self) -> Option<Time> {
        self.0.first().map(|range| range.from)
    }

    pub(super) fn forget_before(&mut self, time: Time) {
        self.0.retain(|range| range.to > time);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
