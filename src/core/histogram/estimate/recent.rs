//! The latest deltas whose sums can be used.

use std::collections::VecDeque;

use super::bucket::LearntBucket;
use crate::core::histogram::Samples;

/// Enough to tell a standard deviation within a tenth or so.
pub const DELTAS: usize = 48;

#[derive(Debug, Default)]
pub struct RecentDeltas {
    /// How many buckets each has, and its sum.
    deltas: VecDeque<(u32, f32)>,
    /// The buckets of each in turn: an index in the layout, and a count.
    counts: VecDeque<(u32, f32)>,
}

/// A delta, ready for fitting.
pub struct DeltaToFit<'a> {
    /// By the bucket's place among those known, ascending.
    pub counts: &'a [(usize, f64)],
    pub count: f64,
    pub sum: f64,
}

impl RecentDeltas {
    pub fn len(&self) -> usize {
        self.deltas.len()
    }

    pub fn push(&mut self, samples: &Samples, sum: f64) {
        if self.deltas.len() == DELTAS
            && let Some((buckets, _)) = self.deltas.pop_front()
        {
            self.counts.drain(..buckets as usize);
        }
        let buckets = samples.buckets().count();
        if self.counts.len() + buckets > self.counts.capacity() {
            self.counts.reserve_exact(4 * buckets);
        }
        self.counts
            .extend(samples.buckets().map(|bucket| (bucket.index as u32, bucket.count as f32)));
        self.deltas.reserve_exact(DELTAS - self.deltas.len());
        self.deltas.push_back((buckets as u32, sum as f32));
    }

    /// Oldest first, without those that hold a forgotten bucket. Their counts are put in `room`.
    pub fn deltas<'a>(
        &self,
        known: &[LearntBucket],
        room: &'a mut Vec<(usize, f64)>,
    ) -> Vec<DeltaToFit<'a>> {
        room.extend(self.counts.iter().map(|&(index, count)| {
            let place = known.binary_search_by_key(&(index as usize), |bucket| bucket.index);
            (place.unwrap_or(known.len()), f64::from(count))
        }));
        let mut rest = room.as_slice();
        let mut deltas = Vec::with_capacity(self.deltas.len());
        deltas.extend(self.deltas.iter().filter_map(|&(buckets, sum)| {
            let (counts, sum) = (rest.split_off(..buckets as usize)?, f64::from(sum));
            let delta = DeltaToFit { counts, count: counts.iter().map(|c| c.1).sum(), sum };
            counts.iter().all(|&(place, _)| place < known.len()).then_some(delta)
        }));
        deltas
    }
}
