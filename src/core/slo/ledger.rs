//! The good and bad events of one definition in one pool, over time.

use std::time::Duration;

use super::Tally;
use crate::core::bounded::Bounded;
use crate::core::time::Time;
use crate::core::window::{Additive, Coverage, TimeRange, Timeline};

#[derive(Clone, Debug, Default)]
pub struct Ledger {
    pub tallies: Timeline<Tally>,
    /// The time that was watched or caught up.
    pub coverage: Coverage,
}

/// The events of one window.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Seen {
    /// Without the gaps that the window's edge cuts.
    pub certain: Tally,
    /// With a share of them.
    pub spread: Tally,
    /// Those gaps, whole.
    cut_gaps: Tally,
    pub coverage: f64,
}

impl Seen {
    /// What an alert divides by. A cut gap's bad events prove nothing, but its good ones still count,
    /// or a few bad minutes after it would pass for the whole window.
    pub fn judged_events(&self) -> f64 {
        self.spread.events - (self.spread.bad.estimate - self.certain.bad.estimate)
    }

    /// At one extreme all of a cut gap's good events are inside the window; at the other, its bad ones.
    pub fn bad_share(&self) -> Option<Bounded> {
        let Self { certain, spread, cut_gaps, .. } = self;
        let share = |bad: f64, events: f64| if bad > 0.0 { (bad / events).min(1.0) } else { 0.0 };
        let estimate = share(spread.bad.estimate, spread.events);
        let lower = share(certain.bad.lower, certain.events + cut_gaps.events - cut_gaps.bad.lower);
        let upper =
            share(certain.bad.upper + cut_gaps.bad.upper, certain.events + cut_gaps.bad.upper);
        let bounds = Bounded { lower: lower.min(estimate), estimate, upper: upper.max(estimate) };
        (spread.events > 0.0).then_some(bounds)
    }
}

impl Ledger {
    pub fn age(&mut self, now: Time, period: Duration) {
        self.tallies.age(now, period);
        self.coverage.forget_before(now - period);
    }

    /// How much of the window that ends now it accounts for.
    pub fn coverage_ratio(&self, now: Time, length: Duration) -> f64 {
        self.coverage.within(TimeRange::trailing(now, length)).div_duration_f64(length).min(1.0)
    }

    pub(super) fn over(&self, now: Time, length: Duration) -> Seen {
        let mut seen = Seen { coverage: self.coverage_ratio(now, length), ..Seen::default() };
        self.tallies.visit(TimeRange::trailing(now, length), |tally, share| {
            seen.spread.add_weighted(tally, share.weight);
            if share.is_guess {
                seen.cut_gaps.add(tally);
            } else {
                seen.certain.add_weighted(tally, share.weight);
            }
        });
        seen
    }
}
