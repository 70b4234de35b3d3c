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
/// A rough model waits for as long as 24 deltas of one server take.
const SLOTS_PER_ROUGH_FIT: usize = 12;

#[derive(Debug)]
pub struct Model {
    pub layout: Layout,
    is_rough: bool,
    /// The buckets that held samples lately, ascending.
    known: Vec<LearntBucket>,
    recent: RecentDeltas,
    /// Set when deltas are best taken as log-normal around their own means.
    pub moving: Option<Moving>,
    /// Since the last fit.
    deltas: usize,
    slots: usize,
    pub surprises: usize,
}

impl Model {
    pub fn new(layout: Layout, is_rough: bool) -> Self {
        let (known, recent) = Default::default();
        Self { layout, is_rough, known, recent, moving: None, deltas: 0, slots: 0, surprises: 0 }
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
        if has_grown && self.is_rough && self.recent.len() == recent::DELTAS {
            self.shape_new_buckets();
        } else if has_grown || warming {
            self.fit();
        }
    }

    /// After many deltas, a new bucket is the far end of a tail. If it is more, surprises follow.
    fn shape_new_buckets(&mut self) {
        let shapes = steady::fit(&self.known, &[]).shapes;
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
        let has_waited =
            self.slots >= if self.is_rough { SLOTS_PER_ROUGH_FIT } else { SLOTS_PER_FIT };
        if (self.deltas >= DELTAS_PER_FIT && has_waited) || self.is_surprised() {
            self.known.retain(|known| known.count > FORGOTTEN);
            self.fit();
        }
    }

    /// The known buckets that hold these samples, each with its count.
    pub fn buckets(&self, samples: &Samples) -> impl Iterator<Item = (&LearntBucket, f64)> + Clone {
        let mut known = self.known.iter();
        samples.buckets().map_while(move |bucket| {
            Some((known.find(|known| known.index == bucket.index)?, bucket.count))
        })
    }

    fn fit(&mut self) {
        let mut counts = Vec::new();
        let deltas = self.recent.deltas(&self.known, &mut counts);
        let steady = steady::fit(&self.known, &deltas);
        let fading = FADING.powi(self.deltas.min(2 * recent::DELTAS) as i32);
        for (known, shape) in self.known.iter_mut().zip(steady.shapes) {
            known.take_shape(shape);
            known.count *= fading;
        }
        self.moving = moving::fit(&self.known, &deltas).filter(|m| m.evidence > steady.evidence);
        (self.deltas, self.slots, self.surprises) = (0, 0, 0);
    }
}
