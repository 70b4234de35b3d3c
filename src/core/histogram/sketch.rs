//! Samples gathered over some time: where they probably lie, and where they must.

use serde::{Deserialize, Serialize};

use super::bounds::Slack;
use super::layout::Span;
use super::marks::Marks;
use super::quantile;
use super::samples::Bucket;
use crate::core::report::Quantile;

/// Marks kept on each side of a bin while observing. Many such sketches are held at once.
const OBSERVED_MARKS: usize = 16;
/// The same after merging, which is for reading.
const MERGED_MARKS: usize = 64;
/// Only targets with ever new layouts get this far. Further buckets share one bin without bounds.
const MAX_BINS: usize = 512;
const ANYWHERE: Span = Span { low: 0.0, high: f64::INFINITY };

/// A distribution that can be merged with others, whatever their layouts.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Sketch {
    /// Ascending. They overlap when layouts differ.
    bins: Vec<Bin>,
}

/// The samples of one bucket.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Bin {
    pub span: Span,
    /// Samples that belong to the sketch.
    pub certain: f64,
    /// Samples of which any number may belong to it.
    pub doubtful: f64,
    /// The estimate: samples in each cell.
    pub cells: Box<[f32]>,
    pub limits: Option<Box<Limits>>,
}

/// What sums have proved about a bin's certain samples.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Limits {
    pub floors: Marks,
    pub negated_ceilings: Marks,
}

impl Sketch {
    /// Adds another sketch, each of its samples counting as `weight`.
    pub fn merge(&mut self, other: &Self, weight: f64) {
        if weight.is_nan() || weight <= 0.0 {
            return;
        }
        for from in &other.bins {
            let bin = self.add_estimate(from.span, &from.cells, weight);
            bin.certain += weight * from.certain;
            bin.doubtful += weight * from.doubtful;
            let Some(from) = &from.limits else { continue };
            let limits = bin.limits.get_or_insert_default();
            for (value, count) in from.floors.iter() {
                limits.floors.add(value, weight * count, MERGED_MARKS);
            }
            for (value, count) in from.negated_ceilings.iter() {
                limits.negated_ceilings.add(value, weight * count, MERGED_MARKS);
            }
        }
    }

    /// Adds samples of which an unknown part belongs here. The estimate takes `weight` of them,
    /// and the bounds hold for any part.
    pub fn merge_uncertain(&mut self, other: &Self, weight: f64) {
        for from in &other.bins {
            let bin = self.add_estimate(from.span, &from.cells, weight.max(0.0));
            bin.doubtful += from.certain + from.doubtful;
        }
    }

    /// The samples of rank ⌈qN⌉, or `None` for an empty sketch.
    pub fn quantiles<const N: usize>(&self, qs: [f64; N]) -> [Option<Quantile>; N] {
        quantile::read(&self.bins, qs)
    }

    /// Adds one bucket of a delta. `shares` says which part of it is thought to be in each cell.
    pub(super) fn add(&mut self, bucket: Bucket, shares: &[f32], slack: &Slack) {
        let bin = self.add_estimate(bucket.span, shares, bucket.count);
        bin.certain += bucket.count;
        slack.floors(bucket, |value, count| {
            bin.limits.get_or_insert_default().floors.add(value, count, OBSERVED_MARKS);
        });
        slack.ceilings(bucket, |value, count| {
            bin.limits.get_or_insert_default().negated_ceilings.add(-value, count, OBSERVED_MARKS);
        });
    }

    fn add_estimate(&mut self, span: Span, cells: &[f32], weight: f64) -> &mut Bin {
        let key = (span, cells.len());
        let place = self.bins.partition_point(|bin| (bin.span, bin.cells.len()) < key);
        if self.bins.get(place).is_none_or(|bin| (bin.span, bin.cells.len()) != key) {
            if self.bins.len() >= MAX_BINS && span != ANYWHERE {
                return self.add_estimate(ANYWHERE, &[], 0.0);
            }
            let cells = vec![0.0; cells.len()].into();
            self.bins.reserve_exact(1);
            self.bins.insert(place, Bin { span, certain: 0.0, doubtful: 0.0, cells, limits: None });
        }
        let bin = &mut self.bins[place];
        for (held, added) in bin.cells.iter_mut().zip(cells) {
            *held += weight as f32 * added;
        }
        bin
    }
}
