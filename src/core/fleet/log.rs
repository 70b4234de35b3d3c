//! What is to be said in the log.

use std::collections::BTreeSet;

use crate::core::notice::Notice;
use crate::core::time::Time;
use crate::core::window::SLOT;

/// Not every caller takes them.
const MAX_WAITING: usize = 20_000;

pub(super) struct Log {
    waiting: Vec<Notice>,
    /// The alerts and congestion that were last announced, and when they were looked at.
    troubles: BTreeSet<String>,
    looked: Time,
}

impl Log {
    pub fn new(now: Time) -> Self {
        Self { waiting: Vec::new(), troubles: BTreeSet::new(), looked: now }
    }

    /// These were announced by an earlier process.
    pub fn resume(&mut self, troubles: BTreeSet<String>) {
        self.troubles = troubles;
    }

    pub fn add(&mut self, notices: impl IntoIterator<Item = Notice>) {
        let room = MAX_WAITING - self.waiting.len();
        self.waiting.extend(notices.into_iter().take(room));
    }

    /// The notices since the last call. Once a slot, they tell which troubles began and ended.
    pub fn take(&mut self, now: Time, troubles: impl FnOnce() -> BTreeSet<String>) -> Vec<Notice> {
        let mut notices = std::mem::take(&mut self.waiting);
        if now.since(self.looked) >= SLOT {
            let (before, active) = (&self.troubles, troubles());
            notices.extend(active.difference(before).map(|it| Notice::warn(format!("{it} began"))));
            notices
                .extend(before.difference(&active).map(|it| Notice::info(format!("{it} ended"))));
            (self.troubles, self.looked) = (active, now);
        }
        notices
    }
}
