//! What a histogram observed between two readings.

use smallvec::SmallVec;

use super::Layout;
use super::range::ValueRange;
use crate::core::packed;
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
    /// The index of the bucket that `counts` begins with. Those outside it are empty.
    first: u32,
    /// Packed, since they wait for the next page in every target.
    counts: SmallVec<[u8; 16]>,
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
    /// `counts` are those of the buckets from `first` on.
    pub(super) fn new(
        layout: Layout,
        first: usize,
        counts: &[u64],
        sum: f64,
        sum_error: f64,
    ) -> Self {
        let end = counts.iter().rposition(|&count| count > 0).map_or(0, |last| last + 1);
        let start = counts[..end].iter().take_while(|&&count| count == 0).count();
        let first = if start < end { first.saturating_add(start) as u32 } else { 0 };
        Self { layout, first, counts: packed::list(&counts[start..end]), sum, sum_error }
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
        let place = self.layout.index_of(0.0).checked_sub(self.first as usize);
        if let Some(place) = place.filter(|_| count > 0) {
            let mut counts = Vec::from_iter(self.counts());
            counts.get_mut(place).into_iter().for_each(|held| *held = held.saturating_sub(count));
            self.counts = packed::list(&counts);
        }
    }

    /// The caller adds the family and the trust.
    pub fn to_stored(&self, dictionary: &mut Dictionary) -> stored::Samples {
        stored::Samples {
            buckets: self.layout.to_stored(dictionary),
            first: self.first,
            counts: self.counts().collect(),
            sum: self.sum,
            sum_error: (self.sum_error as f32).next_up(),
            ..Default::default()
        }
    }

    pub fn from_stored(stored: &stored::Samples, layout: Layout) -> Self {
        Self::new(
            layout,
            stored.first as usize,
            &stored.counts,
            stored.sum,
            stored.sum_error.into(),
        )
    }

    pub(super) fn layout(&self) -> &Layout {
        &self.layout
    }

    pub(super) fn sum_error(&self) -> f64 {
        self.sum_error
    }

    pub(super) fn buckets(&self) -> impl Iterator<Item = Bucket> + Clone {
        let held = (self.first as usize..).zip(self.counts()).filter(|(_, count)| *count > 0);
        held.map(|(index, count)| Bucket {
            index,
            range: self.layout.range(index),
            count: count as f64,
        })
    }

    fn count_through(&self, last: usize) -> u64 {
        let buckets = last.saturating_add(1).saturating_sub(self.first as usize);
        self.counts().take(buckets).fold(0, u64::saturating_add)
    }

    fn counts(&self) -> impl Iterator<Item = u64> + Clone {
        packed::numbers(&self.counts)
    }
}
