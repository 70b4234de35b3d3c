//! Samples gathered over some time: where they probably lie, and where they must.

use super::bin::{Bin, Group};
use super::bounds::Slack;
use super::curve::Curve;
use super::quantile;
use super::range::ValueRange;
use super::samples::Bucket;
use crate::core::bounded::Quantile;
use crate::core::stored;

/// Only targets with ever new layouts get this far. Further buckets share one bin without bounds.
const MAX_BINS: usize = 512;
const ANYWHERE: ValueRange = ValueRange { low: 0.0, high: f64::INFINITY };

/// A distribution that can be merged with others, whatever their layouts.
#[derive(Clone, Debug, Default)]
pub struct Sketch {
    /// Ascending. They overlap when layouts differ.
    bins: Vec<Bin>,
    /// The place after the bin that was last added to. Bins come in order, so it is mostly the next.
    after_last: usize,
}

impl Sketch {
    /// Adds another sketch. A `weight` under 1 says that only about that part of its samples
    /// belongs here: the estimate takes that part, and the bounds hold whichever samples those are.
    pub fn merge(&mut self, other: &Self, weight: f64) {
        for from in &other.bins {
            let bin = self.add_estimate(from.range, from.cells.iter().copied(), weight.max(0.0));
            bin.group_at(weight).merge(&from.certain);
            bin.doubtful.merge(&from.doubtful);
        }
    }

    /// The samples of rank ⌈qN⌉, or `None` for an empty sketch.
    pub fn quantiles<const N: usize>(&self, qs: [f64; N]) -> [Option<Quantile>; N] {
        quantile::read(&self.bins, qs)
    }

    /// The samples that certainly belong to it.
    pub fn count(&self) -> f64 {
        self.bins.iter().map(|bin| bin.certain.count).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.bins.is_empty()
    }

    /// Of the samples that certainly belong to it.
    pub fn curve(&self) -> Curve {
        Curve::of(&self.bins)
    }

    /// Notes that up to this many samples are missing, which may have had any value.
    pub fn add_unknown(&mut self, count: f64) {
        if count > 0.0 {
            self.unbounded().doubtful.count += count;
        }
    }

    pub fn to_stored(&self) -> Vec<stored::Bin> {
        self.bins.iter().map(Bin::to_stored).collect()
    }

    pub fn from_stored(bins: &[stored::Bin]) -> Self {
        Self { bins: bins.iter().map(Bin::from_stored).collect(), after_last: 0 }
    }

    /// Adds one bucket of a delta. `shares` says which part of it is thought to be in each cell.
    pub(super) fn add(&mut self, bucket: Bucket, shares: &[f32], slack: &Slack) {
        let Group { count, limits } =
            &mut self.add_estimate(bucket.range, shares.iter().copied(), bucket.count).certain;
        *count += bucket.count;
        slack.floors(bucket, |value, n| limits.get_or_insert_default().floors.add(value, n));
        slack.ceilings(bucket, |value, n| {
            limits.get_or_insert_default().negated_ceilings.add(-value, n);
        });
    }

    pub(super) fn bins(&self) -> &[Bin] {
        &self.bins
    }

    pub(super) fn add_estimate(
        &mut self,
        range: ValueRange,
        cells: impl ExactSizeIterator<Item = f32>,
        weight: f64,
    ) -> &mut Bin {
        let key = (range, cells.len());
        let key_of = |bin: &Bin| (bin.range, bin.cells.len());
        let is_at = |place: &usize| self.bins.get(*place).is_some_and(|bin| key_of(bin) == key);
        let search = || self.bins.partition_point(|bin| key_of(bin) < key);
        let place = Some(self.after_last).filter(is_at).unwrap_or_else(search);
        let cells = cells.map(|cell| weight as f32 * cell);
        if is_at(&place) {
            self.bins[place].cells.iter_mut().zip(cells).for_each(|(held, added)| *held += added);
        } else if self.bins.len() >= MAX_BINS && range != ANYWHERE {
            return self.unbounded();
        } else {
            if self.bins.len() == self.bins.capacity() {
                self.bins.reserve_exact(4);
            }
            let (certain, doubtful) = Default::default();
            self.bins.insert(place, Bin { range, cells: cells.collect(), certain, doubtful });
        }
        self.after_last = place + 1;
        &mut self.bins[place]
    }

    fn unbounded(&mut self) -> &mut Bin {
        self.add_estimate(ANYWHERE, std::iter::empty(), 0.0)
    }
}
