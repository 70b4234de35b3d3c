//! Where a histogram's buckets begin and end.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// The finite upper bounds of the buckets, ascending. A last bucket up to `+Inf` is implied.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "StoredLayout", into = "StoredLayout")]
pub struct Layout(Arc<[f64]>);

/// As floats, bounds would be most of a stored baseline. Nearly all are short decimals.
#[derive(Serialize, Deserialize)]
enum StoredLayout {
    Thousandths(Vec<u64>),
    Floats(Vec<f64>),
}

impl From<Layout> for StoredLayout {
    fn from(Layout(bounds): Layout) -> Self {
        let thousandths: Vec<u64> = bounds.iter().map(|bound| (bound * 1e3 + 0.5) as u64).collect();
        if thousandths.iter().map(|&count| count as f64 / 1e3).eq(bounds.iter().copied()) {
            Self::Thousandths(thousandths)
        } else {
            Self::Floats(bounds.to_vec())
        }
    }
}

impl From<StoredLayout> for Layout {
    fn from(stored: StoredLayout) -> Self {
        Self(match stored {
            StoredLayout::Thousandths(counts) => counts.iter().map(|&n| n as f64 / 1e3).collect(),
            StoredLayout::Floats(bounds) => bounds.into(),
        })
    }
}

impl Layout {
    /// `None` unless the bounds are finite and strictly ascending.
    pub fn new(bounds: &[f64]) -> Option<Self> {
        let valid = bounds.iter().all(|b| b.is_finite()) && bounds.is_sorted_by(|a, b| a < b);
        valid.then(|| Self(bounds.into()))
    }

    pub fn bounds(&self) -> &[f64] {
        &self.0
    }

    /// The index of the bucket that holds this value.
    pub(super) fn index_of(&self, value: f64) -> usize {
        self.0.partition_point(|&bound| bound < value)
    }

    pub(super) fn range(&self, index: usize) -> ValueRange {
        let below = index.checked_sub(1).and_then(|below| self.0.get(below));
        ValueRange {
            low: below.map_or(0.0, |bound| bound.max(0.0)),
            high: self.0.get(index).map_or(f64::INFINITY, |bound| bound.max(0.0)),
        }
    }
}

impl PartialEq for Layout {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.0 == other.0
    }
}

/// The values that one bucket holds. Samples are never negative, and `high` may be infinite.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
pub(super) struct ValueRange {
    pub low: f64,
    pub high: f64,
}

impl ValueRange {
    pub fn is_open(self) -> bool {
        self.high.is_infinite()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_bounds_are_stored_exactly_and_short_decimals_in_few_bytes() {
        for (bounds, bytes) in [([0.075, 0.3, 2.5], 7), ([-1.0, 1e-4, 1e300], 26)] {
            let stored = postcard::to_stdvec(&Layout::new(&bounds).unwrap()).unwrap();
            assert_eq!(postcard::from_bytes::<Layout>(&stored).unwrap().bounds(), bounds);
            assert_eq!(stored.len(), bytes);
        }
    }
}
