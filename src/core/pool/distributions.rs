//! A pool's recent distributions, and the curves that are read from those.

use std::collections::BTreeMap;
use std::time::Duration;

use enum_map::{Enum, EnumMap};
use prost::Message;

use crate::core::codes::Coded;
use crate::core::delta::Activity;
use crate::core::engine::Family;
use crate::core::histogram::{Curve, FrozenSketches, Sketch};
use crate::core::history::CURVE_SLOT;
use crate::core::slo::Stream;
use crate::core::stored;
use crate::core::time::Time;
use crate::core::window::{Additive, SLOT, Share, Slots, TimeRange, Timeline, When};

/// Samples wait for a next page, so a slot stays open for a while after its end.
const OPEN_FOR: Duration = SLOT.saturating_mul(2);
/// A curve is dear, so one is made of this many slots. A sketch of more would forget some bounds.
const SLOTS_OF_A_CURVE: usize = 9;
/// A slot with fewer gets its own curve, since its narrow bounds then correct the estimate.
const FEW_SAMPLES: f64 = 50.0;

#[derive(Default)]
struct Sketches(EnumMap<Family, Sketch>);

impl Additive for Sketches {
    fn add(&mut self, other: &Self) {
        self.0
            .values_mut()
            .zip(other.0.values())
            .for_each(|(ours, theirs)| ours.merge(theirs, 1.0));
    }
}

#[derive(Clone, Default)]
struct Frozen(FrozenSketches);

impl Frozen {
    fn of(sketches: &Sketches) -> Self {
        Self(FrozenSketches::of(sketches.0.as_slice()))
    }

    fn thaw_into(&self, sketches: &mut Sketches) {
        sketches
            .0
            .values_mut()
            .enumerate()
            .for_each(|(place, it)| self.0.thaw_into(place, it, 1.0));
    }
}

impl Additive for Frozen {
    fn add(&mut self, other: &Self) {
        if self.0.is_empty() {
            return self.clone_from(other);
        }
        let mut sum = Sketches::default();
        [&*self, other].into_iter().for_each(|each| each.thaw_into(&mut sum));
        *self = Self::of(&sum);
    }
}

#[derive(Default)]
pub(super) struct Distributions {
    open: Slots<Sketches>,
    closed: Timeline<Frozen>,
    /// The latencies of closed slots that no curve holds yet.
    uncurved: Slots<Sketches>,
    slots_since_curves: usize,
    unsaved: BTreeMap<Stream, Slots<Curve>>,
}

impl Distributions {
    /// A crash leaves totals without sketches. Quantiles then allow for those samples being anywhere.
    pub fn restore(activity: &Timeline<Activity>, sketches: &[(When, Vec<u8>)], now: Time) -> Self {
        let mut closed = Timeline::<Frozen>::default();
        for (when, bytes) in sketches {
            let mut slot = Sketches::default();
            for sketch in stored::Sketches::decode(&bytes[..]).unwrap_or_default().sketches {
                if let Some(family) = Family::from_code(sketch.family) {
                    slot.0[family].merge(&Sketch::from_stored(&sketch.bins), 1.0);
                }
            }
            closed.at_age(*when, now).add(&Frozen::of(&slot));
        }
        for (when, Activity { totals, .. }) in activity.iter().filter(|_| sketches.is_empty()) {
            let mut slot = Sketches::default();
            slot.0.iter_mut().for_each(|(it, own)| own.add_unknown(totals[it].count));
            closed.at_age(when, now).add(&Frozen::of(&slot));
        }
        Self { closed, ..Self::default() }
    }

    pub fn to_stored(&self) -> Vec<(When, Vec<u8>)> {
        let sketch = |(family, sketch): (Family, &Sketch)| stored::Sketch {
            family: family.code(),
            bins: sketch.to_stored(),
        };
        let encode = |(when, frozen): (When, &Frozen)| {
            let mut all = Sketches::default();
            frozen.thaw_into(&mut all);
            let sketches = all.0.iter().map(sketch).collect();
            (when, stored::Sketches { sketches }.encode_to_vec())
        };
        self.closed.iter().map(encode).collect()
    }

    /// Where the samples of this time go, by family.
    pub fn at(&mut self, when: When) -> &mut EnumMap<Family, Sketch> {
        &mut self.open.at(when, SLOT).0
    }

    fn close(&mut self, slots: &Slots<Sketches>) {
        for (_, when, sketches) in slots.iter() {
            self.closed.at(when).add(&Frozen::of(sketches));
            for (family, sketch) in &sketches.0 {
                if sketch.count() < FEW_SAMPLES {
                    self.add_curve(when, family, sketch);
                } else if family.indicator().is_some() {
                    self.uncurved.at(when, CURVE_SLOT).0[family].merge(sketch, 1.0);
                }
            }
            self.slots_since_curves += 1;
            if self.slots_since_curves >= SLOTS_OF_A_CURVE {
                self.make_curves();
            }
        }
    }

    fn make_curves(&mut self) {
        self.slots_since_curves = 0;
        for (_, when, sketches) in std::mem::take(&mut self.uncurved).iter() {
            sketches.0.iter().for_each(|(family, it)| self.add_curve(when, family, it));
        }
    }

    fn add_curve(&mut self, when: When, family: Family, sketch: &Sketch) {
        if let Some(indicator) = family.indicator().filter(|_| !sketch.is_empty()) {
            let curves = self.unsaved.entry(Stream::usual(indicator)).or_default();
            curves.at(when, CURVE_SLOT).add(&sketch.curve());
        }
    }

    pub fn age(&mut self, now: Time, horizon: Duration) {
        let ended = self.open.take_before(now - OPEN_FOR);
        self.close(&ended);
        self.closed.age(now, horizon);
    }

    pub fn take_unsaved(&mut self) -> BTreeMap<Stream, Slots<Curve>> {
        let open = std::mem::take(&mut self.open);
        self.close(&open);
        self.make_curves();
        std::mem::take(&mut self.unsaved)
    }

    /// For windows that end together, shortest first. A slot that several hold whole is merged once.
    pub fn sketches(&self, family: Family, windows: &[TimeRange]) -> impl Iterator<Item = Sketch> {
        let mut whole = Sketch::default();
        windows.iter().enumerate().map(move |(place, &window)| {
            let is_merged = |share: Share| {
                let shorter = windows[..place].last();
                shorter.and_then(|&it| When::during(share.inside).share_in(it)) == Some(share)
            };
            self.merge(family, window, &mut whole, |it| it.weight == 1.0 && !is_merged(it));
            let is_last = place + 1 == windows.len();
            let mut all = if is_last { std::mem::take(&mut whole) } else { whole.clone() };
            self.merge(family, window, &mut all, |share| share.weight < 1.0);
            all
        })
    }

    fn merge(
        &self,
        family: Family,
        window: TimeRange,
        into: &mut Sketch,
        is_wanted: impl Fn(Share) -> bool,
    ) {
        self.closed.visit(window, |slot, share| {
            if is_wanted(share) {
                slot.0.thaw_into(family.into_usize(), into, share.weight);
            }
        });
        for (_, when, slot) in self.open.iter() {
            if let Some(share) = when.share_in(window).filter(|share| is_wanted(*share)) {
                into.merge(&slot.0[family], share.weight);
            }
        }
    }
}
