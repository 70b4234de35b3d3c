//! Values in slots of fixed lengths, as history keeps them.

use std::collections::BTreeMap;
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

#[derive(Clone, Debug)]
pub struct Slots<T>(BTreeMap<Slot, (TimeRange, T)>);

impl<T> Default for Slots<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T: Additive> Slots<T> {
    /// The value to add events of this time to.
    pub fn at(&mut self, when: When, length: Duration) -> &mut T {
        let entry = self.0.entry(Slot::of(when, length));
        let (range, value) = entry.or_insert_with(|| (when.range, T::default()));
        *range = range.hull(when.range);
        value
    }

    /// Oldest first.
    pub fn iter(&self) -> impl Iterator<Item = (Slot, When, &T)> {
        self.0.iter().map(|(slot, (range, value))| (*slot, slot.when(*range), value))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add_all(&mut self, other: &Self) {
        other.iter().for_each(|(slot, when, value)| self.at(when, slot.length).add(value));
    }

    /// Takes out the slots that start before a time.
    pub fn take_before(&mut self, time: Time) -> Self {
        let later = self.0.split_off(&Slot { start: time, length: Duration::ZERO, gap_from: None });
        Self(std::mem::replace(&mut self.0, later))
    }

    /// Joins what is shorter into slots of this length, as far as those end by `until`.
    pub fn coarsen(&mut self, length: Duration, until: Time) {
        let is_due = |slot: &Slot| slot.length < length && slot.start < until.floor(length);
        let due = Self(self.0.extract_if(.., |slot, _| is_due(slot)).collect());
        due.iter().for_each(|(_, when, value)| self.at(when, length).add(value));
    }
}
