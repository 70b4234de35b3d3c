//! What a pool is called.

use serde::{Deserialize, Serialize};

use crate::core::labels::{Labels, MODEL_NAME, POOL};

/// What names a pool in every metric.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct PoolName {
    /// The values of the labels, joined with `/`.
    pub pool: String,
    /// `model_name`, and each other pool label that is not empty.
    pub labels: Labels,
}

impl PoolName {
    /// `order` has the pool labels after `model_name`. A pool of the past may have others too.
    pub fn new(labels: Labels, order: &[String]) -> Self {
        let others = labels.keys().filter(|name| *name != MODEL_NAME && !order.contains(name));
        let names = [MODEL_NAME].into_iter().chain(order.iter().chain(others).map(String::as_str));
        let mut values: Vec<&str> =
            names.map(|name| labels.get(name).map_or("", String::as_str)).collect();
        while values.pop_if(|value| value.is_empty()).is_some() {}
        Self { pool: values.join("/"), labels }
    }

    pub fn model(&self) -> &str {
        self.labels.get(MODEL_NAME).map_or("", String::as_str)
    }

    /// What a `match` selects on: the labels, and `pool`.
    pub fn all_labels(&self) -> Labels {
        let mut labels = self.labels.clone();
        labels.insert(POOL.to_owned(), self.pool.clone());
        labels
    }
}
