//! The latest deltas whose sums can be used.

use std::collections::VecDeque;

use super::bucket::LearntBucket;
use crate::core::histogram::Samples;

/// Enough to tell a standard deviation within a tenth or so.
pub const DELTAS: usize = 48;

#[derive(Debug, Default)]
pub struct RecentDeltas(VecDeque<Kept>);

#[derive(Debug, Default)]
struct Kept {
    /// By the bucket's index in its layout.
    counts: Vec<(u32, f32)>,
    sum: f64,
}

/// A delta, ready for fitting.
pub struct DeltaToFit {
    /// By the bucket's place among those known.
    pub counts: Vec<(usize, f64)>,
    pub count: f64,
    pub sum: f64,
}

impl RecentDeltas {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn push(&mut self, samples: &Samples, sum: f64) {
        let oldest = if self.0.len() < DELTAS { None } else { self.0.pop_front() };
        let mut counts = oldest.unwrap_or_default().counts;
        counts.clear();
        counts.extend(samples.buckets().map(|bucket| (bucket.index as u32, bucket.count as f32)));
        self.0.push_back(Kept { counts, sum });
    }

    /// Oldest first, without those that hold a forgotten bucket.
    pub fn deltas(&self, known: &[LearntBucket]) -> Vec<DeltaToFit> {
        let place = |&(index, count): &(u32, f32)| {
            let place = known.binary_search_by_key(&(index as usize), |bucket| bucket.index);
            Some((place.ok()?, f64::from(count)))
        };
        let deltas = self.0.iter().filter_map(|kept| {
            let counts: Vec<_> = kept.counts.iter().map(place).collect::<Option<_>>()?;
            Some(DeltaToFit { count: counts.iter().map(|c| c.1).sum(), counts, sum: kept.sum })
        });
        deltas.collect()
    }
}
