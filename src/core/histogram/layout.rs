//! Where a histogram's buckets begin and end.

use std::sync::{Arc, OnceLock};

use super::grid::Grid;
use super::range::ValueRange;
use crate::core::stored::Dictionary;

/// The finite upper bounds of the buckets, ascending. A last bucket up to `+Inf` is implied.
#[derive(Clone, Debug)]
pub struct Layout(Arc<Buckets>);

#[derive(Debug)]
struct Buckets {
    bounds: Arc<[f64]>,
    /// Made when first needed, and shared by every pool that has this layout.
    grids: OnceLock<Box<[OnceLock<Arc<Grid>>]>>,
}

impl Layout {
    /// `None` unless the bounds are finite and strictly ascending.
    pub fn new(bounds: &[f64]) -> Option<Self> {
        let valid = bounds.iter().all(|b| b.is_finite()) && bounds.is_sorted_by(|a, b| a < b);
        valid.then(|| Self(Arc::new(Buckets { bounds: bounds.into(), grids: OnceLock::new() })))
    }

    pub fn bounds(&self) -> &[f64] {
        &self.0.bounds
    }

    pub(super) fn to_stored(&self, dictionary: &mut Dictionary) -> u32 {
        dictionary.add_buckets(&self.0.bounds)
    }

    /// The index of the bucket that holds this value.
    pub(super) fn index_of(&self, value: f64) -> usize {
        self.bounds().partition_point(|&bound| bound < value)
    }

    pub(super) fn range(&self, index: usize) -> ValueRange {
        let below = index.checked_sub(1).and_then(|below| self.bounds().get(below));
        ValueRange {
            low: below.map_or(0.0, |bound| bound.max(0.0)),
            high: self.bounds().get(index).map_or(f64::INFINITY, |bound| bound.max(0.0)),
        }
    }

    pub(super) fn grid(&self, index: usize) -> Arc<Grid> {
        let Buckets { bounds, grids } = &*self.0;
        let grids = grids.get_or_init(|| vec![OnceLock::new(); bounds.len() + 1].into());
        let make = || Arc::new(Grid::new(self.range(index)));
        grids.get(index).map_or_else(make, |grid| Arc::clone(grid.get_or_init(make)))
    }
}

impl PartialEq for Layout {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.bounds() == other.bounds()
    }
}
