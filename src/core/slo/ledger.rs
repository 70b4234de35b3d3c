//! The good and bad events of one definition in one pool, over time.

use std::sync::Arc;
use std::time::Duration;

use super::Tally;
use super::archive::{Archive, BLOCK_SLOTS};
use crate::core::bounded::Bounded;
use crate::core::time::Time;
use crate::core::window::{Additive, Coverage, Periods, Share, TimeRange, Timeline, When};

#[derive(Clone, Debug, Default)]
pub struct Ledger {
    tallies: Timeline<Tally>,
    archive: Archive,
    /// The time that was watched or caught up.
    pub coverage: Coverage,
}

/// The events of one window. A *cut* slot is one of which only some part belongs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Seen {
    /// Without the cut ones.
    pub certain: Tally,
    /// With a share of them.
    pub spread: Tally,
    /// The cut ones, whole.
    cut: Tally,
    /// How much of the window was watched, and how much of it counts once exclusions are left out.
    pub coverage: f64,
    pub counted: f64,
}

impl Seen {
    pub fn add(&mut self, tally: &Tally, share: Share) {
        self.spread.add_weighted(tally, share.weight);
        if share.is_guess {
            self.cut.add(tally);
        } else {
            self.certain.add_weighted(tally, share.weight);
        }
    }

    pub fn bad_events(&self) -> Bounded {
        let (lower, upper) = (self.certain.bad.lower, self.certain.bad.upper + self.cut.bad.upper);
        Bounded { lower, estimate: self.spread.bad.estimate, upper }.in_order()
    }

    /// What an alert divides by. A cut gap's bad events prove nothing, but its good ones still count,
    /// or a few bad minutes after it would pass for the whole window.
    pub fn judged_events(&self) -> f64 {
        self.spread.events - (self.spread.bad.estimate - self.certain.bad.estimate)
    }

    /// At one extreme all of a cut gap's good events are inside the window; at the other, its bad ones.
    pub fn bad_share(&self) -> Option<Bounded> {
        let Self { certain, spread, cut, .. } = self;
        let share = |bad: f64, events: f64| if bad > 0.0 { (bad / events).min(1.0) } else { 0.0 };
        let estimate = share(spread.bad.estimate, spread.events);
        let lower = share(certain.bad.lower, certain.events + cut.events - cut.bad.lower);
        let upper = share(certain.bad.upper + cut.bad.upper, certain.events + cut.bad.upper);
        let bounds = Bounded { lower: lower.min(estimate), estimate, upper: upper.max(estimate) };
        (spread.events > 0.0).then_some(bounds)
    }
}

impl Ledger {
    /// For events that have just happened.
    pub fn book(&mut self, when: When, tally: &Tally) {
        self.tallies.at(when).add(tally);
    }

    /// For events of any age.
    pub fn add(&mut self, when: When, tally: &Tally, now: Time) {
        self.tallies.at_age(when, now).add(tally);
        self.pack();
    }

    fn pack(&mut self) {
        while let Some((slots, stay)) = self.tallies.take_oldest(BLOCK_SLOTS) {
            self.archive.add(slots, stay);
        }
    }

    /// From now on, what ends before one of these times stays apart from what ends after it.
    pub fn set_cuts(&mut self, cuts: &Arc<[Time]>) {
        self.tallies.set_cuts(cuts);
    }

    pub fn tallies(&self) -> impl Iterator<Item = (When, Tally)> {
        self.archive.slots().chain(self.tallies.iter().map(|(when, tally)| (when, *tally)))
    }

    pub fn age(&mut self, now: Time, period: Duration) {
        self.archive
            .age(now, now - period, |when, tally| self.tallies.at_age(when, now).add(tally));
        self.tallies.age(now, period);
        self.pack();
        self.coverage.forget_before(now - period);
    }

    fn visit(
        &self,
        window: TimeRange,
        may_join: impl Fn(TimeRange) -> bool,
        mut visit: impl FnMut(&Tally, Share),
    ) {
        self.tallies.visit(window, &mut visit);
        self.archive.visit(window, may_join, visit);
    }

    /// How much of the window that ends now it accounts for.
    pub fn coverage_ratio(&self, now: Time, length: Duration) -> f64 {
        self.coverage.within(TimeRange::trailing(now, length)).div_duration_f64(length).min(1.0)
    }
}

/// A ledger as one SLO reads it.
#[derive(Clone, Copy)]
pub struct Events<'a> {
    pub ledger: &'a Ledger,
    pub excluded: &'a Periods,
}

impl Events<'_> {
    /// Visits each slot.
    pub(super) fn visit(self, window: TimeRange, visit: impl FnMut(&Tally, Share)) {
        self.visit_joining(window, |_| false, visit);
    }

    fn visit_joining(
        self,
        window: TimeRange,
        may_join: impl Fn(TimeRange) -> bool,
        mut visit: impl FnMut(&Tally, Share),
    ) {
        if self.excluded.is_empty() {
            return self.ledger.visit(window, may_join, visit);
        }
        self.ledger.visit(window, may_join, |tally, share| {
            if let [Some(counted), _] = self.excluded.split(share) {
                visit(tally, counted);
            }
        });
    }

    pub(super) fn over(self, now: Time, length: Duration) -> Seen {
        let (window, coverage) =
            (TimeRange::trailing(now, length), self.ledger.coverage_ratio(now, length));
        let excluded: Duration =
            self.excluded.inside(window).map(|it| self.ledger.coverage.within(it)).sum();
        let mut seen = Seen {
            coverage,
            counted: coverage - excluded.div_duration_f64(length),
            ..Seen::default()
        };
        // A slot of no length at its start belongs to the instant before.
        let counts_whole = |it: TimeRange| {
            self.excluded.inside(TimeRange { from: it.from.shifted(-1), ..it }).next().is_none()
        };
        self.visit_joining(window, counts_whole, |tally, share| seen.add(tally, share));
        seen
    }
}
