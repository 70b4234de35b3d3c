//! The samples of one bucket of a sketch: where they probably lie, and where they must.

use serde::{Deserialize, Serialize};

use super::layout::ValueRange;
use super::marks::Marks;

/// The samples of one bucket.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Bin {
    pub range: ValueRange,
    /// The estimate: samples in each cell.
    pub cells: Box<[f32]>,
    /// Samples that belong to the sketch.
    pub certain: Group,
    /// Samples of which any number may belong to it.
    pub doubtful: Group,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Group {
    pub count: f64,
    pub limits: Option<Box<Limits>>,
}

/// What sums have proved about some of a group's samples.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Limits {
    pub floors: Marks,
    pub negated_ceilings: Marks,
}

impl Group {
    pub fn merge(&mut self, other: &Self) {
        self.count += other.count;
        if let Some(theirs) = &other.limits {
            let ours = self.limits.get_or_insert_default();
            ours.floors.merge(&theirs.floors);
            ours.negated_ceilings.merge(&theirs.negated_ceilings);
        }
    }
}
