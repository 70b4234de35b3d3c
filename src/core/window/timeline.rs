//! Values by time, in slots that grow with age.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use super::{Additive, Share, TimeRange, When};
use crate::core::time::{DAY, HOUR, MINUTE, Time};

/// The length of the youngest slots.
pub const SLOT: Duration = Duration::from_secs(10);

/// The slot length of each tier, and the age at which a slot moves on to the next.
const TIERS: [(Duration, Duration); 4] = [
    (SLOT, MINUTE.saturating_mul(5)),
    (MINUTE, HOUR.saturating_mul(2)),
    (MINUTE.saturating_mul(10), DAY),
    (HOUR, Duration::MAX),
];
/// The part after the tiers. A gap stays whole there, so that its sums stay exact.
const GAPS: usize = TIERS.len();
const PARTS: usize = GAPS + 1;
const MAX_GAPS: usize = 32;

/// What happened in one slot or gap. The range is that of its events, and may be shorter or longer
/// than the slot in which it ends.
#[derive(Clone, Debug)]
struct Entry<T> {
    range: TimeRange,
    value: T,
}

#[derive(Clone, Debug, Default)]
pub struct Timeline<T> {
    /// The tiers, each in order of time, and then the gaps.
    parts: [VecDeque<Entry<T>>; PARTS],
    /// Times across which no slots are joined, in order.
    cuts: Option<Arc<[Time]>>,
}

impl<T: Additive> Timeline<T> {
    pub fn cuts(&self) -> &[Time] {
        self.cuts.as_deref().unwrap_or_default()
    }

    /// From now on, what ends before one of these times stays apart from what ends after it.
    pub fn set_cuts(&mut self, cuts: &Arc<[Time]>) {
        self.cuts = Some(Arc::clone(cuts)).filter(|cuts| !cuts.is_empty());
    }

    /// The value to add events of this time to.
    pub fn at(&mut self, when: When) -> &mut T {
        if when.is_gap { self.gap(when.range) } else { self.slot(0, when.range) }
    }

    /// The same for events of any age, which go straight to the slots of that age.
    pub fn at_age(&mut self, when: When, now: Time) -> &mut T {
        match self.tier_for(when, now) {
            Some(tier) => self.slot(tier, when.range),
            None => self.gap(when.range),
        }
    }

    /// `None` for a gap, until it is no longer than the slots of its age, and so no more of a guess.
    fn tier_for(&self, when: When, now: Time) -> Option<usize> {
        let tier = TIERS.iter().position(|(_, stay)| now.since(when.range.to) < *stay).unwrap_or(0);
        let is_guess = when.is_gap && (tier == 0 || when.range.length() > TIERS[tier].0);
        (!is_guess).then_some(tier)
    }

    fn slot(&mut self, tier: usize, range: TimeRange) -> &mut T {
        let (length, _) = TIERS[tier];
        let slot_of = |range: TimeRange| {
            (range.last_slot(length), self.cuts().partition_point(|cut| *cut < range.to))
        };
        let (slots, wanted) = (&self.parts[tier], slot_of(range));
        let mut known = slots.iter().map(|entry| slot_of(entry.range)).enumerate();
        let found = known.rfind(|(_, slot)| *slot <= wanted);
        let after = found.map(|(index, _)| index);
        let same = found.filter(|(_, slot)| *slot == wanted).and(after);
        self.entry(tier, same.ok_or(after.map_or(0, |index| index + 1)), range)
    }

    fn gap(&mut self, range: TimeRange) -> &mut T {
        let ends = |range: TimeRange| (range.from.floor(SLOT), range.to.floor(SLOT));
        let same = self.parts[GAPS].iter().position(|entry| ends(entry.range) == ends(range));
        if same.is_none() && self.parts[GAPS].len() >= MAX_GAPS {
            self.join_closest_gaps(range.to);
        }
        self.entry(GAPS, same.ok_or(self.parts[GAPS].len()), range)
    }

    /// The entry found at `Ok`, widened to the range, or a new one inserted at `Err`.
    fn entry(&mut self, part: usize, place: Result<usize, usize>, range: TimeRange) -> &mut T {
        let entries = &mut self.parts[part];
        let index = place.unwrap_or_else(|index| {
            // Doubling would leave up to half of a long history's memory unused.
            if entries.len() == entries.capacity() {
                entries.reserve_exact(entries.len() / 8 + 2);
            }
            entries.insert(index, Entry { range, value: T::default() });
            index
        });
        let entry = &mut entries[index];
        entry.range = entry.range.hull(range);
        &mut entry.value
    }

    /// Joins the two gaps that blur least for their age. The events still lie within the range.
    fn join_closest_gaps(&mut self, now: Time) {
        let gaps = &mut self.parts[GAPS];
        let blur = |&(first, second): &(usize, usize)| {
            let (first, second) = (gaps[first].range, gaps[second].range);
            let joined = first.hull(second);
            let widening = joined.length().saturating_sub(first.length().min(second.length()));
            widening.as_secs_f64() / (now.since(joined.to) + MINUTE).as_secs_f64()
        };
        let pairs =
            (0..gaps.len()).flat_map(|second| (0..second).map(move |first| (first, second)));
        let closest = pairs.min_by(|left, right| blur(left).total_cmp(&blur(right)));
        if let Some((first, second)) = closest
            && let Some(removed) = gaps.remove(second)
        {
            gaps[first].range = gaps[first].range.hull(removed.range);
            gaps[first].value.add(&removed.value);
        }
    }

    /// Drops what ended more than `horizon` ago, and moves the rest to the tiers for their age.
    pub fn age(&mut self, now: Time, horizon: Duration) {
        let expired = now - horizon;
        for (tier, (length, stay)) in TIERS.into_iter().enumerate() {
            let leaves = expired.max((now - stay).floor(length));
            while let Some(entry) = self.parts[tier].pop_front_if(|entry| entry.range.to <= leaves)
            {
                if entry.range.to > expired && tier + 1 < TIERS.len() {
                    self.slot(tier + 1, entry.range).add(&entry.value);
                }
            }
        }
        for gap in std::mem::take(&mut self.parts[GAPS]) {
            match self.tier_for(When { range: gap.range, is_gap: true }, now) {
                _ if gap.range.to <= expired => {}
                Some(tier) => self.slot(tier, gap.range).add(&gap.value),
                None => self.parts[GAPS].push_back(gap),
            }
        }
    }

    /// Takes this many of the oldest slots out of any tier but the first that has more. Also gives
    /// the age until which they would have stayed there.
    pub fn take_oldest(&mut self, count: usize) -> Option<(Vec<(TimeRange, T)>, Duration)> {
        let mut tiers = self.parts.iter_mut().zip(TIERS).skip(1);
        let (slots, (_, stay)) = tiers.find(|(slots, _)| slots.len() > count)?;
        let taken = slots.drain(..count).map(|Entry { range, value }| (range, value)).collect();
        slots.shrink_to_fit();
        Some((taken, stay))
    }

    /// Calls `visit` with each value that has a share in the window.
    pub fn visit(&self, window: TimeRange, mut visit: impl FnMut(&T, Share)) {
        for (part, entries) in self.parts.iter().enumerate() {
            let is_gap = part == GAPS;
            let recent =
                entries.iter().rev().take_while(|entry| is_gap || entry.range.to > window.from);
            for Entry { range, value } in recent {
                if let Some(share) = (When { range: *range, is_gap }).share_in(window) {
                    visit(value, share);
                }
            }
        }
    }

    /// When the oldest entry begins.
    pub fn start(&self) -> Option<Time> {
        self.parts.iter().flatten().map(|entry| entry.range.from).min()
    }

    pub fn iter(&self) -> impl Iterator<Item = (When, &T)> {
        self.parts.iter().enumerate().flat_map(|(part, entries)| {
            let is_gap = part == GAPS;
            entries.iter().map(move |entry| (When { range: entry.range, is_gap }, &entry.value))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::time::SECOND;

    impl Additive for f64 {
        fn add(&mut self, other: &f64) {
            *self += other;
        }
    }

    fn at(seconds: i64) -> Time {
        Time::from_millis(seconds * 1000)
    }

    /// The weighted sum of what is certain, and of what is a guess.
    fn sums(timeline: &Timeline<f64>, now: i64, length: Duration) -> [f64; 2] {
        let mut sums = [0.0; 2];
        timeline.visit(TimeRange::trailing(at(now), length), |value, share| {
            sums[usize::from(share.is_guess)] += value * share.weight;
        });
        sums
    }

    fn entries(timeline: &Timeline<f64>) -> usize {
        timeline.parts.iter().map(VecDeque::len).sum()
    }

    #[test]
    fn steady_events_fill_every_window_exactly_in_bounded_memory() {
        let mut timeline = Timeline::default();
        let end = 35 * 86_400 + 1_230;
        for now in (30..=end).step_by(30) {
            *timeline.at(When::between_pages(at(now - 30), at(now), 30 * SECOND)) += 30.0;
            timeline.age(at(now), 30 * DAY);
        }
        for length in [MINUTE, 5 * MINUTE, HOUR, 6 * HOUR, DAY, 3 * DAY, 30 * DAY] {
            let [sum, guess] = sums(&timeline, end, length);
            assert!((sum - length.as_secs_f64()).abs() < 1e-6 && guess == 0.0, "{length:?}: {sum}");
        }
        assert!(entries(&timeline) < 1_000);
    }

    #[test]
    fn a_window_that_holds_all_events_prorates_none() {
        let mut timeline = Timeline::default();
        *timeline.at(When::between_pages(at(7), at(9), SECOND)) += 3.0;
        assert_eq!(sums(&timeline, 66, MINUTE), [3.0, 0.0]);
        assert_eq!(sums(&timeline, 68, MINUTE), [1.5, 0.0]);
        assert_eq!(sums(&timeline, 69, MINUTE), [0.0, 0.0]);
    }

    #[test]
    fn a_gap_is_certain_only_in_a_window_that_holds_it_whole() {
        let mut timeline = Timeline::default();
        *timeline.at(When::between_pages(at(0), at(1_200), 5 * SECOND)) += 100.0;
        timeline.age(at(1_200), DAY);
        assert_eq!(sums(&timeline, 1_200, 5 * MINUTE), [0.0, 25.0]);
        assert_eq!(sums(&timeline, 1_200, HOUR), [100.0, 0.0]);
    }

    #[test]
    fn endless_gaps_lose_nothing_in_bounded_memory() {
        let mut timeline = Timeline::default();
        for index in 1..=500 {
            let now = at(index * 5_000);
            *timeline.at(When::between_pages(now - 4_000 * SECOND, now, SECOND)) += 1.0;
            timeline.age(now, 30 * DAY);
        }
        assert_eq!(sums(&timeline, 2_500_000, 30 * DAY), [500.0, 0.0]);
        assert_eq!(sums(&timeline, 2_500_000, 4_500 * SECOND), [1.0, 0.0]);
        assert_eq!(entries(&timeline), MAX_GAPS);
    }
}
