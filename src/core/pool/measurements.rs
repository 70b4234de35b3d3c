//! A pool's recent totals and distributions, and the curves that are read from those.

use std::time::Duration;

use prost::Message;
use strum::{EnumCount, IntoEnumIterator};

use crate::core::codes::Coded;
use crate::core::delta::{Activity, Totals};
use crate::core::engine::Family;
use crate::core::histogram::Sketch;
use crate::core::history::{ACTIVITY_SLOT, CURVE_SLOT, MEANS_SLOT, Means, PoolAdditions};
use crate::core::slo::Stream;
use crate::core::stored;
use crate::core::time::Time;
use crate::core::window::{Additive, SLOT, Slots, TimeRange, Timeline, When};

/// Samples wait for a next page, so a slot stays open for a while after its end.
const OPEN_FOR: Duration = SLOT.saturating_mul(2);

#[derive(Clone, Default)]
struct Sketches([Sketch; Family::COUNT]);

impl Additive for Sketches {
    fn add(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(ours, theirs)| ours.merge(theirs, 1.0));
    }
}

#[derive(Default)]
pub(super) struct Measurements {
    activity: Timeline<Activity>,
    /// Samples that no curve holds yet.
    open: Slots<Sketches>,
    closed: Timeline<Sketches>,
    unsaved: PoolAdditions,
}

impl Measurements {
    /// A crash leaves totals without sketches. Quantiles then allow for those samples being anywhere.
    pub fn restore(activity: Timeline<Activity>, sketches: &[(When, Vec<u8>)], now: Time) -> Self {
        let mut closed = Timeline::<Sketches>::default();
        for (when, bytes) in sketches {
            let slot = closed.at_age(*when, now);
            for sketch in stored::Sketches::decode(&bytes[..]).unwrap_or_default().sketches {
                if let Some(family) = Family::from_code(sketch.family) {
                    slot.0[family as usize].merge(&Sketch::from_stored(&sketch.bins), 1.0);
                }
            }
        }
        for (when, Activity { totals, .. }) in activity.iter().filter(|_| sketches.is_empty()) {
            let slot = Family::iter().zip(&mut closed.at_age(when, now).0);
            slot.for_each(|(family, sketch)| sketch.add_unknown(totals[family].count));
        }
        Self { activity, closed, ..Self::default() }
    }

    pub fn stored_sketches(&self) -> Vec<(When, Vec<u8>)> {
        let sketch = |(family, sketch): (Family, &Sketch)| stored::Sketch {
            family: family.code(),
            bins: sketch.to_stored(),
        };
        let encode = |(when, all): (When, &Sketches)| {
            let sketches = Family::iter().zip(&all.0).map(sketch).collect();
            (when, stored::Sketches { sketches }.encode_to_vec())
        };
        self.closed.iter().map(encode).collect()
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

    /// Where the samples of this time go, by family.
    pub fn sketches_at(&mut self, when: When) -> &mut [Sketch; Family::COUNT] {
        &mut self.open.at(when, SLOT).0
    }

    fn close(&mut self, slots: &Slots<Sketches>) {
        for (_, when, sketches) in slots.iter() {
            self.closed.at(when).add(sketches);
            for (family, sketch) in Family::iter().zip(&sketches.0) {
                if let Some(indicator) = family.indicator().filter(|_| !sketch.is_empty()) {
                    let curves = self.unsaved.curves.entry(Stream::usual(indicator)).or_default();
                    curves.at(when, CURVE_SLOT).add(&sketch.curve());
                }
            }
        }
    }

    pub fn age(&mut self, now: Time, of_sketches: Duration, of_activity: Duration) {
        let ended = self.open.take_before(now - OPEN_FOR);
        self.close(&ended);
        self.closed.age(now, of_sketches);
        self.activity.age(now, of_activity);
    }

    pub fn take_unsaved(&mut self) -> PoolAdditions {
        let open = std::mem::take(&mut self.open);
        self.close(&open);
        std::mem::take(&mut self.unsaved)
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

    pub fn sketch(&self, family: Family, window: TimeRange) -> Sketch {
        let mut merged = Sketch::default();
        let open = self.open.iter().map(|(_, when, sketches)| (when, sketches));
        for (when, sketches) in self.closed.iter().chain(open) {
            if let Some(share) = when.share_in(window) {
                merged.merge(&sketches.0[family as usize], share.weight);
            }
        }
        merged
    }
}
