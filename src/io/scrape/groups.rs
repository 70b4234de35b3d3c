//! Which servers are scraped at the same moment.
//!
//! What a scrape adds to is spread over hundreds of cache lines of its pool. Servers of one model
//! therefore go in small groups, of which only the first finds those lines cold.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use crate::core::fleet::MAX_POOLS;
use crate::io::sync::lock;

const SERVERS_OF_A_GROUP: u64 = 10;

/// How many servers of each model have been given a group.
#[derive(Default)]
pub struct Groups(Mutex<HashMap<Arc<str>, u64>>);

impl Groups {
    /// The number of the next server's group, among those of its model.
    pub fn join(&self, model: &Arc<str>) -> u64 {
        let mut counts = lock(&self.0);
        // Models come and go, and forgetting them costs only a few smaller groups.
        if counts.len() > MAX_POOLS {
            counts.clear();
        }
        let count = counts.entry(Arc::clone(model)).or_default();
        std::mem::replace(count, *count + 1) / SERVERS_OF_A_GROUP
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_model_fills_groups_of_its_own() {
        let (groups, models) = (Groups::default(), ["a", "b"].map(Arc::from));
        let joined: Vec<u64> = (0..42).map(|turn| groups.join(&models[turn % 2])).collect();
        assert_eq!(joined, [&[0; 20][..], &[1; 20], &[2; 2]].concat());
    }
}
