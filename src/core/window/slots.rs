//! Values in slots of fixed lengths, as history keeps them.

use std::time::Duration;

use super::{Additive, TimeRange, When};
use crate::core::time::Time;

/// Events belong to the slot in which their delta ends. So the same events meet in the same slot,
/// whichever shorter slots they have passed through.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot {
    pub start: Time,
    pub length: Duration,
    /// For a gap that reaches back into an earlier slot, the start of that one.
    pub gap_from: Option<Time>,
}

impl Slot {
    pub fn of(when: When, length: Duration) -> Self {
        let (first, start) = (when.range.from.floor(length), when.range.last_slot(length));
        Self { start, length, gap_from: (when.is_gap && first < start).then_some(first) }
    }

    /// When events of this slot happened, given their range.
    pub fn when(self, range: TimeRange) -> When {
        When { range, is_gap: self.gap_from.is_some() }
    }
}

/// In order. Most hold one or two, and nearly every new one is the last.
#[derive(Clone, Debug)]
pub struct Slots<T>(Vec<(Slot, TimeRange, T)>);

impl<T> Default for Slots<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Additive> Slots<T> {
    /// The value to add events of this time to.
    pub fn at(&mut self, when: When, length: Duration) -> &mut T {
        let slot = Slot::of(when, length);
        let place =
            self.0.binary_search_by_key(&slot, |(slot, ..)| *slot).unwrap_or_else(|place| {
                self.0.reserve_exact(usize::from(self.0.len() < 4));
                self.0.insert(place, (slot, when.range, T::default()));
                place
            });
        let (_, range, value) = &mut self.0[place];
        *range = range.hull(when.range);
        value
    }

    /// Oldest first.
    pub fn iter(&self) -> impl Iterator<Item = (Slot, When, &T)> {
        self.0.iter().map(|(slot, range, value)| (*slot, slot.when(*range), value))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add_all(&mut self, other: &Self) {
        other.iter().for_each(|(slot, when, value)| self.at(when, slot.length).add(value));
    }

    /// Takes out the slots that start before a time.
    pub fn take_before(&mut self, time: Time) -> Self {
        let count = self.0.partition_point(|(slot, ..)| slot.start < time);
        Self(self.0.drain(..count).collect())
    }

    /// Joins what is shorter into slots of this length, as far as those end by `until`.
    pub fn coarsen(&mut self, length: Duration, until: Time) {
        let is_due = |slot: &Slot| slot.length < length && slot.start < until.floor(length);
        let due = Self(self.0.extract_if(.., |(slot, ..)| is_due(slot)).collect());
        due.iter().for_each(|(_, when, value)| self.at(when, length).add(value));
    }
}
