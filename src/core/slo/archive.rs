//! A ledger's older slots, which are most of its memory, packed without loss.

use serde::{Deserialize, Serialize};

use super::Tally;
use crate::core::bounded::Bounded;
use crate::core::time::Time;
use crate::core::window::{Additive, Share, TimeRange, When};

/// How many slots are packed together.
pub(super) const BLOCK_SLOTS: usize = 32;

#[derive(Clone, Debug, Default)]
pub(super) struct Archive(Vec<Block>);

#[derive(Clone, Debug)]
struct Block {
    /// From the start of its slots to their end.
    range: TimeRange,
    sum: Tally,
    slots: Box<[u8]>,
}

/// Small numbers take few bytes, so each is told by how it differs from another.
#[derive(Serialize, Deserialize)]
struct PackedSlot {
    millis_since_last_slot: i64,
    millis: i64,
    events: Count,
    requests: Count,
    lower: Count,
    /// The estimate and the upper bound, unless they equal the lower one.
    higher: Option<(Count, Count)>,
}

#[derive(Serialize, Deserialize)]
enum Count {
    Whole(u64),
    Other(f64),
}

impl Count {
    fn of(count: f64) -> Self {
        if count as u64 as f64 == count { Self::Whole(count as u64) } else { Self::Other(count) }
    }

    fn get(self) -> f64 {
        match self {
            Self::Whole(count) => count as f64,
            Self::Other(count) => count,
        }
    }
}

impl Block {
    fn of(slots: &[(TimeRange, Tally)]) -> Option<Self> {
        let range = slots.iter().map(|(range, _)| *range).reduce(TimeRange::hull)?;
        let (mut sum, mut bytes, mut last) = (Tally::default(), Vec::new(), range.from);
        for (TimeRange { from, to }, tally) in slots {
            let Bounded { lower, estimate, upper } = tally.bad;
            let slot = PackedSlot {
                millis_since_last_slot: from.millis().wrapping_sub(last.millis()),
                millis: to.millis().wrapping_sub(from.millis()),
                events: Count::of(tally.events),
                requests: Count::of(tally.requests),
                lower: Count::of(lower),
                higher: ([estimate, upper] != [lower; 2])
                    .then(|| (Count::of(estimate), Count::of(upper))),
            };
            (bytes, last) = (postcard::to_extend(&slot, bytes).ok()?, *to);
            sum.add(tally);
        }
        Some(Self { range, sum, slots: bytes.as_slice().into() })
    }

    fn slots(&self) -> impl Iterator<Item = (TimeRange, Tally)> {
        let (mut rest, mut last) = (&self.slots[..], self.range.from.millis());
        std::iter::from_fn(move || {
            let slot: PackedSlot;
            (slot, rest) = postcard::take_from_bytes(rest).ok()?;
            let from = last.wrapping_add(slot.millis_since_last_slot);
            last = from.wrapping_add(slot.millis);
            let lower = slot.lower.get();
            let (estimate, upper) = slot.higher.map_or((lower, lower), |(a, b)| (a.get(), b.get()));
            let bad = Bounded { lower, estimate, upper };
            let tally = Tally { events: slot.events.get(), bad, requests: slot.requests.get() };
            Some((TimeRange { from: Time::from_millis(from), to: Time::from_millis(last) }, tally))
        })
    }
}

impl Archive {
    pub fn add(&mut self, slots: &[(TimeRange, Tally)]) {
        self.0.reserve_exact(1);
        self.0.extend(Block::of(slots));
    }

    pub fn forget_before(&mut self, time: Time) {
        self.0.retain(|block| block.range.to > time);
    }

    pub fn slots(&self) -> impl Iterator<Item = (When, Tally)> {
        self.0.iter().flat_map(Block::slots).map(|(range, tally)| (When::during(range), tally))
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
            let mut visit_during = |range, tally: &Tally| {
                When::during(range)
                    .share_in(window)
                    .into_iter()
                    .for_each(|share| visit(tally, share));
            };
            if block.range.from > window.from
                && block.range.to <= window.to
                && may_join(block.range)
            {
                visit_during(block.range, &block.sum);
            } else {
                block.slots().for_each(|(range, tally)| visit_during(range, &tally));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_slot_comes_back_to_the_bit() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut slot = |hour: i64| {
            let from =
                Time::from_millis(1_800_000_000_000 + hour * 3_600_000 + rng.i64(-9_000..9_000));
            let range = TimeRange { from, to: from.shifted(rng.i64(0..3_700_000)) };
            let [events, requests, lower, estimate, upper] =
                [(); 5].map(|()| [0.0, 7.0, 1e19, 1e30, rng.f64() * 1e6][rng.usize(..5)]);
            (range, Tally { events, bad: Bounded { lower, estimate, upper }, requests })
        };
        let slots: Vec<_> = (0..500).map(&mut slot).collect();
        assert_eq!(Block::of(&slots).unwrap().slots().collect::<Vec<_>>(), slots);
    }
}
