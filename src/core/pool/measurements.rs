//! A pool's recent totals, beside its distributions.

use std::time::Duration;

use super::distributions::Distributions;
use crate::core::delta::{Activity, Totals};
use crate::core::history::{ACTIVITY_SLOT, MEANS_SLOT, Means, PoolAdditions};
use crate::core::time::Time;
use crate::core::window::{Additive, SLOT, TimeRange, Timeline, When};

#[derive(Default)]
pub(super) struct Measurements {
    activity: Timeline<Activity>,
    pub distributions: Distributions,
    unsaved: PoolAdditions,
}

impl Measurements {
    pub fn restore(activity: Timeline<Activity>, sketches: &[(When, Vec<u8>)], now: Time) -> Self {
        let distributions = Distributions::restore(&activity, sketches, now);
        Self { activity, distributions, ..Self::default() }
    }

    pub fn book(&mut self, mut when: When, totals: &Totals, covered_until: &mut Option<Time>) {
        self.unsaved.coverage.add(when.range);
        self.change(when, |activity| activity.totals.add(totals));
        let means = Means::of(totals);
        // Nothing says where on a chart the requests of a long gap belong.
        if !(means.is_empty() || when.is_gap && when.range.length() > MEANS_SLOT) {
            self.unsaved.means.at(When::during(when.range), MEANS_SLOT).add(&means);
        }
        let new = when.range.extend(covered_until);
        if when.is_gap && new < when.range.length() {
            // Other targets have covered the rest of this gap.
            when = When { range: TimeRange::trailing(when.range.to, new), is_gap: new > SLOT };
        }
        if !new.is_zero() {
            self.change(when, |activity| activity.covered_seconds += new.as_secs_f64());
        }
    }

    fn change(&mut self, when: When, change: impl Fn(&mut Activity)) {
        change(self.activity.at(when));
        change(self.unsaved.activity.at(when, ACTIVITY_SLOT));
    }

    pub fn age(&mut self, now: Time, of_sketches: Duration, of_activity: Duration) {
        self.distributions.age(now, of_sketches);
        self.activity.age(now, of_activity);
    }

    pub fn take_unsaved(&mut self) -> PoolAdditions {
        let curves = self.distributions.take_unsaved();
        PoolAdditions { curves, ..std::mem::take(&mut self.unsaved) }
    }

    /// Makes its totals unsaved, for a store that begins anew. That store gets no curve of events
    /// whose tallies are carried over.
    pub fn carry_over(&mut self) {
        self.take_unsaved();
        for (when, activity) in self.activity.iter() {
            self.unsaved.activity.at(when, ACTIVITY_SLOT).add(activity);
        }
    }

    pub fn start(&self) -> Option<Time> {
        self.activity.start()
    }

    pub fn within(&self, window: TimeRange) -> Activity {
        let mut sum = Activity::default();
        self.activity.visit(window, |activity, share| {
            sum.totals.add_weighted(&activity.totals, share.weight);
            sum.covered_seconds += activity.covered_seconds * share.weight;
        });
        sum
    }
}
