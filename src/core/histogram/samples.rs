//! What a histogram observed between two readings.

use super::Layout;
use super::layout::ValueRange;
use crate::core::stored::{self, Dictionary};

/// How far the sum of some [`Samples`] can be believed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumIter)]
pub enum Trust {
    /// The sum narrows the bounds.
    Confirmed,
    /// The sum guides the estimate only.
    Plausible,
    /// Only the buckets count.
    Unusable,
}

/// One delta: how many samples fell in each bucket, and their sum.
#[derive(Clone, Debug)]
pub struct Samples {
    layout: Layout,
    /// The index and count of each bucket that holds anything, ascending.
    counts: Vec<(usize, u64)>,
    sum: f64,
    /// The most by which rounding can have moved `sum`.
    sum_error: f64,
}

/// A bucket that holds at least one sample.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bucket {
    pub index: usize,
    pub range: ValueRange,
    pub count: f64,
}

impl Samples {
    pub(super) fn new(layout: Layout, counts: Vec<(usize, u64)>, sum: f64, sum_error: f64) -> Self {
        Self { layout, counts, sum, sum_error }
    }

    pub fn count(&self) -> u64 {
        self.count_through(usize::MAX)
    }

    pub fn sum(&self) -> f64 {
        self.sum
    }

    /// `None` unless `bound` is a bucket bound.
    pub fn count_at_most(&self, bound: f64) -> Option<u64> {
        let index = self.layout.index_of(bound);
        (self.layout.bounds().get(index) == Some(&bound)).then(|| self.count_through(index))
    }

    /// Takes up to this many samples out of the bucket that holds 0.
    pub fn remove_zeros(&mut self, count: u64) {
        let zero_bucket = self.layout.index_of(0.0);
        self.counts.retain_mut(|(index, held)| {
            if *index == zero_bucket {
                *held = held.saturating_sub(count);
            }
            *held > 0
        });
    }

    /// The caller adds the family and the trust.
    pub fn to_stored(&self, dictionary: &mut Dictionary) -> stored::Samples {
        let first = self.counts.first().map_or(0, |&(index, _)| index);
        let mut counts = Vec::new();
        for &(index, count) in &self.counts {
            counts.resize(index - first, 0);
            counts.push(count);
        }
        stored::Samples {
            buckets: self.layout.to_stored(dictionary),
            first: first as u32,
            counts,
            sum: self.sum,
            sum_error: (self.sum_error as f32).next_up(),
            ..Default::default()
        }
    }

    pub fn from_stored(stored: &stored::Samples, layout: Layout) -> Self {
        let counts = (stored.first as usize..).zip(stored.counts.iter().copied());
        let counts = counts.filter(|&(_, count)| count > 0).collect();
        Self::new(layout, counts, stored.sum, stored.sum_error.into())
    }

    pub(super) fn layout(&self) -> &Layout {
        &self.layout
    }

    pub(super) fn sum_error(&self) -> f64 {
        self.sum_error
    }

    pub(super) fn buckets(&self) -> impl Iterator<Item = Bucket> + Clone {
        self.counts.iter().map(|&(index, count)| Bucket {
            index,
            range: self.layout.range(index),
            count: count as f64,
        })
    }

    fn count_through(&self, last: usize) -> u64 {
        let counts = self.counts.iter().take_while(|&&(index, _)| index <= last);
        counts.fold(0, |total, &(_, count)| total.saturating_add(count))
    }
}
