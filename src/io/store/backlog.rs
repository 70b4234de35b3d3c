//! The changes that are not on disk yet, merged by key.
//!
//! However long the disk fails, this holds at most one value for each live record and one deletion
//! for each stored one.

use std::collections::{BTreeMap, HashSet};

use super::format::checksum;
use crate::core::record::{Change, ClockReading};

pub(super) struct Batch {
    pub clock: ClockReading,
    pub changes: BTreeMap<String, Option<Vec<u8>>>,
}

#[derive(Default)]
pub(super) struct Backlog {
    waiting: Option<Batch>,
    /// Hashes of the keys that may be on disk, and how many keys were deleted since they were read.
    stored: HashSet<u32>,
    deleted: usize,
}

impl Backlog {
    pub fn is_empty(&self) -> bool {
        self.waiting.is_none()
    }

    pub fn add(&mut self, clock: ClockReading, changes: impl IntoIterator<Item = Change>) {
        let mut merged = self.waiting.take().map(|batch| batch.changes).unwrap_or_default();
        for Change { key, value } in changes {
            if value.is_some() || self.stored.contains(&hash(&key)) {
                merged.insert(key, value);
            } else {
                merged.remove(&key);
            }
        }
        self.waiting = Some(Batch { clock, changes: merged });
    }

    /// Everything that waits. Even a write that reports failure may reach the disk.
    pub fn take(&mut self) -> Option<Batch> {
        let batch = self.waiting.take()?;
        self.stored.extend(batch.changes.keys().map(|key| hash(key)));
        self.deleted += batch.changes.values().filter(|value| value.is_none()).count();
        Some(batch)
    }

    /// Returns a batch that was not written. What has come since is newer.
    pub fn put_back(&mut self, failed: Batch) {
        if let Some(newer) = self.waiting.replace(failed) {
            let changes = newer.changes.into_iter().map(|(key, value)| Change { key, value });
            self.add(newer.clock, changes);
        }
    }

    /// Whether so many keys have gone that it is time for [`Self::know_stored`].
    pub fn is_stale(&self) -> bool {
        self.deleted > self.stored.len() / 2
    }

    /// Learns exactly which keys are on disk, and drops the deletions of others.
    pub fn know_stored<'a>(&mut self, keys: impl IntoIterator<Item = &'a String>) {
        self.stored = keys.into_iter().map(|key| hash(key)).collect();
        self.deleted = 0;
        if let Some(batch) = &mut self.waiting {
            batch.changes.retain(|key, value| value.is_some() || self.stored.contains(&hash(key)));
        }
    }
}

fn hash(key: &str) -> u32 {
    checksum(key, &[])
}

#[cfg(test)]
mod tests {
    use super::super::tests::{delete, put};
    use super::*;
    use crate::core::time::Time;

    fn at(millis: i64) -> ClockReading {
        ClockReading { time: Time::from_millis(millis), wall: Time::default(), boot: None }
    }

    fn changes(batch: Batch) -> Vec<Change> {
        batch.changes.into_iter().map(|(key, value)| Change { key, value }).collect()
    }

    #[test]
    fn newer_changes_win_over_a_failed_batch() {
        let mut backlog = Backlog::default();
        backlog.add(at(1), [put("a", "old"), put("b", "old"), put("c", "old")]);
        let failed = backlog.take().unwrap();
        backlog.add(at(2), [put("a", "new"), delete("b")]);
        backlog.put_back(failed);

        let batch = backlog.take().unwrap();
        assert_eq!(batch.clock, at(2));
        assert_eq!(changes(batch), [put("a", "new"), delete("b"), put("c", "old")]);
    }

    #[test]
    fn records_that_come_and_go_while_writes_fail_leave_nothing_behind() {
        let stored = ["pod 0".to_owned()];
        let mut backlog = Backlog::default();
        backlog.know_stored(&stored);
        for pod in 1..=1_000 {
            backlog.add(
                at(pod),
                [delete(&format!("pod {}", pod - 1)), put(&format!("pod {pod}"), "")],
            );
            if pod % 3 == 0 {
                backlog.know_stored(&stored);
                let failed = backlog.take().unwrap();
                backlog.put_back(failed);
            }
        }
        backlog.know_stored(&stored);
        assert_eq!(changes(backlog.take().unwrap()), [delete("pod 0"), put("pod 1000", "")]);
    }
}
