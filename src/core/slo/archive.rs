//! A ledger's closed slots, which are most of its memory, packed. Counts and bounds lose nothing.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Tally;
use crate::core::bounded::Bounded;
use crate::core::packed::Count;
use crate::core::time::{HOUR, Time};
use crate::core::window::{Additive, Share, TimeRange, When};

/// How many slots are packed together.
pub(super) const BLOCK_SLOTS: usize = 24;
/// The oldest slots are the most, and stay as they are for good, so their blocks grow to this.
const LASTING_BLOCK: Duration = HOUR.saturating_mul(72);

#[derive(Clone, Debug, Default)]
pub(super) struct Archive(Vec<Block>);

#[derive(Clone, Debug)]
struct Block {
    /// From the start of its slots to their end.
    range: TimeRange,
    /// When its slots are old enough to be joined into longer ones.
    due: Time,
    sum: Tally,
    /// Newest first, so that a window's reader can stop at its start.
    slots: Box<[u8]>,
}

/// Small numbers take few bytes, so times are told by how they differ from the last slot's.
#[derive(Serialize, Deserialize)]
struct PackedSlot {
    millis_before_last: i64,
    millis_longer_than_last: i64,
    events: Count,
    requests: Count,
    lower: Count,
    /// The estimate's place between the bounds, and the upper bound, unless all three are equal.
    higher: Option<(f32, Count)>,
}

fn millis(from: Time, to: Time) -> i64 {
    to.millis().wrapping_sub(from.millis())
}

impl Block {
    fn of(slots: &[(TimeRange, Tally)], stay: Duration) -> Option<Self> {
        let whole = slots.iter().map(|(range, _)| *range).reduce(TimeRange::hull)?;
        let mut last = TimeRange { from: whole.to, ..whole };
        let (mut sum, mut bytes) = (Tally::default(), Vec::new());
        for &(range, Tally { events, bad, requests }) in slots.iter().rev() {
            let place = (bad.estimate - bad.lower) / (bad.upper - bad.lower);
            let slot = PackedSlot {
                millis_before_last: millis(range.to, last.from),
                millis_longer_than_last: millis(range.from, range.to)
                    .wrapping_sub(millis(last.from, last.to)),
                events: Count::of(events),
                requests: Count::of(requests),
                lower: Count::of(bad.lower),
                higher: (bad.upper > bad.lower).then(|| (place as f32, Count::of(bad.upper))),
            };
            (bytes, last) = (postcard::to_extend(&slot, bytes).ok()?, range);
            sum.add(&Tally { events, bad, requests });
        }
        Some(Self { range: whole, due: whole.to + stay, sum, slots: bytes.as_slice().into() })
    }

    fn slots(&self) -> impl Iterator<Item = (When, Tally)> {
        let (mut rest, mut last) =
            (&self.slots[..], TimeRange { from: self.range.to, ..self.range });
        std::iter::from_fn(move || {
            let slot: PackedSlot;
            (slot, rest) = postcard::take_from_bytes(rest).ok()?;
            let to = last.from.shifted(slot.millis_before_last.wrapping_neg());
            let length = millis(last.from, last.to).wrapping_add(slot.millis_longer_than_last);
            last = TimeRange { from: to.shifted(length.wrapping_neg()), to };
            let lower = slot.lower.get();
            let (place, upper) = slot.higher.map_or((0.0, lower), |(at, upper)| (at, upper.get()));
            let bad =
                Bounded { lower, estimate: lower + f64::from(place) * (upper - lower), upper };
            let tally = Tally { events: slot.events.get(), bad, requests: slot.requests.get() };
            Some((When::during(last), tally))
        })
    }
}

impl Archive {
    /// They stay as they are until they are this old.
    pub fn add(&mut self, mut slots: Vec<(TimeRange, Tally)>, stay: Duration) {
        let Some(&(newest, _)) = slots.last() else { return };
        let has_room = |block: &Block| {
            block.due == block.range.to + Duration::MAX
                && block.range.hull(newest).length() < LASTING_BLOCK + HOUR
        };
        if stay == Duration::MAX
            && let Some(place) = self.0.iter().rposition(has_room)
        {
            let earlier = self.0.remove(place);
            slots.extend(earlier.slots().map(|(when, tally)| (when.range, tally)));
        }
        slots.sort_by_key(|(range, _)| range.to);
        self.0.reserve_exact(1);
        self.0.extend(Block::of(&slots, stay));
    }

    /// Drops what ended by `expired`, and hands back the slots that are due.
    pub fn age(&mut self, now: Time, expired: Time, mut take_back: impl FnMut(When, &Tally)) {
        self.0.retain(|block| block.range.to > expired);
        for block in self.0.extract_if(.., |block| block.due <= now) {
            block.slots().for_each(|(when, tally)| take_back(when, &tally));
        }
    }

    pub fn slots(&self) -> impl Iterator<Item = (When, Tally)> {
        self.0.iter().flat_map(|block| Vec::from_iter(block.slots()).into_iter().rev())
    }

    /// Visits each slot that has a share in the window. Where `may_join` allows it for their time,
    /// many that are wholly inside come as one.
    pub fn visit(
        &self,
        window: TimeRange,
        may_join: impl Fn(TimeRange) -> bool,
        mut visit: impl FnMut(&Tally, Share),
    ) {
        for block in self.0.iter().filter(|block| block.range.to > window.from) {
            let mut visit_at = |when: When, tally: &Tally| {
                when.share_in(window).into_iter().for_each(|share| visit(tally, share));
            };
            if block.range.from > window.from
                && block.range.to <= window.to
                && may_join(block.range)
            {
                visit_at(When::during(block.range), &block.sum);
            } else {
                let recent = block.slots().take_while(|(when, _)| when.range.to > window.from);
                recent.for_each(|(when, tally)| visit_at(when, &tally));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lasting_slots_are_gathered_in_long_blocks_and_others_are_not() {
        let at = |hours: i64| Time::from_millis(1_800_000_000_000 + hours * 3_600_000);
        let hour = |n: i64| (TimeRange { from: at(n), to: at(n + 1) }, Tally::all(n as f64, true));
        for (stay, blocks) in [(Duration::MAX, 3), (HOUR, 7)] {
            let mut archive = Archive::default();
            (0..7).for_each(|day| archive.add((24 * day..24 * day + 24).map(hour).collect(), stay));
            assert_eq!(archive.0.len(), blocks);
            assert!(archive.slots().map(|(when, it)| (when.range, it)).eq((0..168).map(hour)));
        }
    }

    #[test]
    fn times_counts_and_bounds_come_back_to_the_bit() {
        let mut rng = fastrand::Rng::with_seed(1);
        let slot = |hour: i64| {
            let from =
                Time::from_millis(1_800_000_000_000 + hour * 3_600_000 + rng.i64(-9_000..9_000));
            let range = TimeRange { from, to: from.shifted(rng.i64(0..3_700_000)) };
            let mut counts =
                [(); 5].map(|()| [0.0, 7.0, 1e19, 1e30, rng.f64() * 1e6][rng.usize(..5)]);
            counts[2..].sort_by(f64::total_cmp);
            let [events, requests, lower, estimate, upper] = counts;
            (range, Tally { events, bad: Bounded { lower, estimate, upper }, requests })
        };
        let slots: Vec<_> = (0..500).map(slot).collect();
        let block = Block::of(&slots, Duration::MAX).unwrap();
        assert_eq!(block.slots().count(), slots.len());
        for ((when, mut found), (range, tally)) in block.slots().zip(slots.into_iter().rev()) {
            assert!(
                (found.bad.estimate - tally.bad.estimate).abs()
                    <= 1e-7 * tally.bad.estimate + 1e-30 * tally.bad.upper
            );
            found.bad.estimate = tally.bad.estimate;
            assert_eq!((when.range, found), (range, tally));
        }
    }
}
