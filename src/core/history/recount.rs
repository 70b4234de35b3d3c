//! Judges the past by a threshold that was not there at the time.
//!
//! In each slot, the curve less the tallies is what the threshold has never seen. So it does not
//! matter when a definition came and went, and a second recount finds nothing.

use std::time::Duration;

use super::{CURVE_SLOT, Origin, PoolAdditions};
use crate::core::bounded::Bounded;
use crate::core::histogram::Curve;
use crate::core::settings::Indicator;
use crate::core::slo::{Definition, Stream, Tally};
use crate::core::time::{DAY, Time};
use crate::core::window::{Additive, SLOT, Slot, Slots, TimeRange, When};

pub struct Recount {
    /// The streams whose curves hold its events.
    own: Vec<Stream>,
    threshold_nanos: u64,
    slots: Slots<Sides>,
    /// Up to here, curves may be by the day.
    daily_until: Option<Time>,
}

#[derive(Default)]
struct Sides {
    by_curves: Tally,
    /// By the hourly tallies, and by the shorter ones. They differ where a row was lost.
    by_tallies: [Tally; 2],
}

impl Additive for Sides {
    fn add(&mut self, other: &Self) {
        self.by_curves.add(&other.by_curves);
        self.by_tallies
            .iter_mut()
            .zip(&other.by_tallies)
            .for_each(|(ours, theirs)| ours.add(theirs));
    }
}

impl Recount {
    /// `None` for a definition that curves cannot answer.
    pub fn new(definition: &Definition) -> Option<Self> {
        let threshold_nanos = definition.threshold_nanos.filter(|_| definition.has_curves())?;
        let own = definition.events.curves();
        Some(Self { own, threshold_nanos, slots: Slots::default(), daily_until: None })
    }

    /// From when it needs curves and tallies. Both must begin with the same slot.
    pub fn start(now: Time, period: Duration) -> Time {
        (now - period).floor(DAY)
    }

    /// The streams whose curves it needs.
    pub fn needs(&self) -> impl Iterator<Item = Stream> {
        let of_gaps = self.own.contains(&Stream::usual(Indicator::Itl));
        self.own.iter().copied().chain(of_gaps.then(|| Stream::usual(Indicator::Ttft)))
    }

    pub fn add_curve(&mut self, stream: Stream, slot: Slot, when: When, curve: &Curve) {
        if self.needs().all(|needed| needed != stream) {
            return;
        }
        if slot.length > CURVE_SLOT {
            self.daily_until = self.daily_until.max(Some(slot.start + slot.length));
        }
        let requests = if stream.indicator == Indicator::Itl { 0.0 } else { curve.count() };
        self.slots.at(when, slot.length).by_curves.add(&if self.own.contains(&stream) {
            Tally { requests, ..Tally::new(curve.count(), curve.over(self.threshold_nanos)) }
        } else {
            Tally { requests, ..Tally::default() }
        });
    }

    /// `slot` is the length of its table's slots.
    pub fn add_tally(&mut self, origin: Origin, slot: Duration, when: When, tally: &Tally) {
        if origin != Origin::CarriedOver {
            self.slots.at(when, CURVE_SLOT).by_tallies[usize::from(slot < CURVE_SLOT)].add(tally);
        }
    }

    /// Adds the curves and tallies that have yet to be written.
    pub fn add_unwritten(&mut self, pool: &PoolAdditions, definition: &Definition, from: Time) {
        for (stream, curves) in &pool.curves {
            for (slot, when, curve) in curves.iter().filter(|(slot, ..)| slot.start >= from) {
                self.add_curve(*stream, slot, when, curve);
            }
        }
        for (origin, tallies) in pool.ledgers.get(definition).iter().flat_map(|all| &all.tallies) {
            for (_, when, tally) in tallies.iter() {
                self.add_tally(*origin, CURVE_SLOT, when, tally);
                self.add_tally(*origin, SLOT, when, tally);
            }
        }
    }

    /// The events that the curves hold and the tallies lack. Nothing says where in its slot each
    /// happened, so they count as gaps.
    pub fn unseen(mut self) -> Vec<(When, Tally)> {
        if let Some(until) = self.daily_until {
            self.slots.coarsen(DAY, until);
        }
        let unseen = |(slot, when, sides): (Slot, When, &Sides)| {
            let from = when.range.from.max(slot.gap_from.unwrap_or(slot.start));
            let when = When { range: TimeRange { from, ..when.range }, is_gap: true };
            Some((when, sides.difference()?))
        };
        self.slots.iter().filter_map(unseen).collect()
    }
}

impl Sides {
    fn difference(&self) -> Option<Tally> {
        let (all, [hourly, shorter]) = (self.by_curves, self.by_tallies);
        let seen = if shorter.events > hourly.events + 0.5 { shorter } else { hourly };
        let events = all.events - seen.events;
        let upper = (all.bad.upper - seen.bad.lower).min(events).max(0.0);
        let lower = (all.bad.lower - seen.bad.upper).min(upper).max(0.0);
        let bad = Bounded { lower, estimate: all.bad.estimate - seen.bad.estimate, upper };
        let requests = (all.requests - seen.requests).max(0.0);
        (events >= 1.0).then_some(Tally { events, bad: bad.in_order(), requests })
    }
}
