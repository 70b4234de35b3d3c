//! What has been learnt of the traffic in one layout, and when to learn more.

use super::bucket::{LearntBucket, Shape};
use super::moving::{self, Moving};
use super::recent::{self, RecentDeltas};
use super::steady;
use crate::core::histogram::{Layout, Samples};

/// What each delta leaves of the counts before it.
const FADING: f64 = 0.99;
/// A bucket is forgotten once its count has faded to this.
const FORGOTTEN: f64 = 0.02;
/// A fit costs as much as placing some thirty deltas, so it waits for this many new ones...
const DELTAS_PER_FIT: usize = 24;
/// ...unless the sums of this many were far from what it predicted.
const SURPRISES_PER_FIT: usize = 2;
/// After this many deltas without such surprises, further ones teach little.
const DELTAS_TO_SKIM: usize = 32;
/// A large pool has those deltas at once, so it waits for this many slots too.
const SLOTS_PER_FIT: usize = 3;
/// As long as 24 deltas of one server take. Until then a fit only renews the numbers of the kind
/// that won last time, and a rough model makes none.
const SLOTS_PER_CONTEST: usize = 12;

#[derive(Debug)]
pub struct Model {
    pub layout: Layout,
    is_rough: bool,
    /// The buckets that held samples lately, ascending.
    known: Vec<LearntBucket>,
    recent: RecentDeltas,
    /// Set when deltas are best taken as log-normal around their own means.
    pub moving: Option<Moving>,
    choice: Option<steady::Choice>,
    slots_since_contest: usize,
    /// Since the last fit.
    deltas: usize,
    slots: usize,
    pub surprises: usize,
}

impl Model {
    pub fn new(layout: Layout, is_rough: bool) -> Self {
        let (known, recent, moving, choice) = Default::default();
        let (slots_since_contest, deltas, slots, surprises) = Default::default();
        Self {
            layout,
            is_rough,
            known,
            recent,
            moving,
            choice,
            slots_since_contest,
            deltas,
            slots,
            surprises,
        }
    }

    /// Takes in a delta. Afterwards all its buckets are known.
    pub fn learn(&mut self, samples: &Samples, sum: Option<f64>) {
        let known_before = self.known.len();
        for bucket in samples.buckets() {
            let place = self.known.partition_point(|known| known.index < bucket.index);
            if self.known.get(place).is_none_or(|known| known.index != bucket.index) {
                let logs = [bucket.range.low.ln(), bucket.range.high.max(f64::MIN_POSITIVE).ln()];
                let (grid, shape) = (self.layout.grid(bucket.index), Shape::default());
                self.known.reserve_exact(1);
                self.known.insert(
                    place,
                    LearntBucket {
                        index: bucket.index,
                        logs,
                        grid,
                        count: 0.0,
                        shape,
                        shares: Vec::new(),
                    },
                );
            }
            self.known[place].count += bucket.count;
        }
        self.deltas += 1;
        let mut warming = false;
        if let Some(sum) = sum {
            self.recent.push(samples, sum);
            let held = self.recent.len();
            warming = held < recent::DELTAS && self.deltas > held / 4;
        }
        let has_grown = self.known.len() > known_before;
        let can_wait = self.is_rough || self.deltas > DELTAS_PER_FIT;
        if has_grown && can_wait && self.recent.len() == recent::DELTAS {
            self.shape_new_buckets();
        } else if has_grown || warming {
            self.fit(true);
        }
    }

    /// After many deltas, a new bucket is the far end of a tail. If it is more, surprises follow.
    fn shape_new_buckets(&mut self) {
        let shapes = steady::fit(&self.known, &[], None).shapes;
        let new = self.known.iter_mut().zip(shapes).filter(|(known, _)| known.shares.is_empty());
        new.for_each(|(known, shape)| known.take_shape(shape));
    }

    /// Takes in only a delta's counts, if the learnt shapes place it well enough without its sum.
    pub fn skim(&mut self, samples: &Samples) -> bool {
        let is_settled = self.deltas >= DELTAS_TO_SKIM && !self.is_surprised();
        if !is_settled || self.buckets(samples).count() < samples.buckets().count() {
            return false;
        }
        let mut known = self.known.iter_mut();
        for bucket in samples.buckets() {
            if let Some(known) = known.find(|known| known.index == bucket.index) {
                known.count += bucket.count;
            }
        }
        self.deltas += 1;
        true
    }

    fn is_surprised(&self) -> bool {
        self.surprises >= SURPRISES_PER_FIT
    }

    pub fn refresh(&mut self) {
        self.slots += 1;
        self.slots_since_contest += 1;
        let is_contest = self.slots_since_contest >= SLOTS_PER_CONTEST || self.is_surprised();
        let has_waited = self.slots >= SLOTS_PER_FIT && (is_contest || !self.is_rough);
        if (self.deltas >= DELTAS_PER_FIT && has_waited) || self.is_surprised() {
            self.known.retain(|known| known.count > FORGOTTEN);
            self.fit(is_contest);
        }
    }

    /// The known buckets that hold these samples, each with its count.
    pub fn buckets(&self, samples: &Samples) -> impl Iterator<Item = (&LearntBucket, f64)> + Clone {
        let mut known = self.known.iter();
        samples.buckets().map_while(move |bucket| {
            Some((known.find(|known| known.index == bucket.index)?, bucket.count))
        })
    }

    fn fit(&mut self, is_contest: bool) {
        let mut counts = Vec::new();
        let deltas = self.recent.deltas(&self.known, &mut counts);
        if is_contest {
            (self.moving, self.choice, self.slots_since_contest) = (None, None, 0);
        }
        let mut steady_evidence = f64::NEG_INFINITY;
        if self.moving.is_none() {
            let steady = steady::fit(&self.known, &deltas, self.choice);
            self.known.iter_mut().zip(steady.shapes).for_each(|(it, shape)| it.take_shape(shape));
            (steady_evidence, self.choice) = (steady.evidence, steady.choice);
        }
        if is_contest || self.moving.is_some() {
            let moving = moving::fit(&self.known, &deltas, self.moving);
            self.moving = moving.filter(|moving| moving.evidence > steady_evidence);
        }
        let fading = FADING.powi(self.deltas.min(2 * recent::DELTAS) as i32);
        self.known.iter_mut().for_each(|known| known.count *= fading);
        (self.deltas, self.slots, self.surprises) = (0, 0, 0);
    }
}
