//! What a pool is called.

use serde::Serialize;

use crate::core::labels::{Labels, POOL};

/// What names a pool in every metric.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct PoolName {
    /// The values of the labels, joined with `/`.
    pub pool: String,
    /// `model_name`, and each other pool label that is not empty.
    pub labels: Labels,
}

impl PoolName {
    /// What a `match` selects on: the labels, and `pool`.
    pub fn all_labels(&self) -> Labels {
        let mut labels = self.labels.clone();
        labels.insert(POOL.to_owned(), self.pool.clone());
        labels
    }
}
