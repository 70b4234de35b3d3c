//! What is to be said in the log.

use std::collections::BTreeSet;

use crate::core::notice::Notice;
use crate::core::report::Unmatched;
use crate::core::time::Time;
use crate::core::window::SLOT;

/// Not every caller takes them.
const MAX_WAITING: usize = 20_000;

pub(super) struct Log {
    waiting: Vec<Notice>,
    /// The alerts and congestion that were last announced, and when they were looked at.
    troubles: BTreeSet<String>,
    looked: Time,
    /// What was last said to match nothing.
    unmatched: BTreeSet<String>,
}

impl Log {
    pub fn new(now: Time) -> Self {
        Self {
            waiting: Vec::new(),
            troubles: BTreeSet::new(),
            looked: now,
            unmatched: BTreeSet::new(),
        }
    }

    /// These were announced by an earlier process.
    pub fn resume(&mut self, troubles: BTreeSet<String>) {
        self.troubles = troubles;
    }

    pub fn add(&mut self, notices: impl IntoIterator<Item = Notice>) {
        let room = MAX_WAITING.saturating_sub(self.waiting.len());
        self.waiting.extend(notices.into_iter().take(room));
    }

    /// Whether it is time to look for changes, as it is once a slot.
    pub fn is_due(&self, now: Time) -> bool {
        now.since(self.looked) >= SLOT
    }

    pub fn tell_changes(&mut self, now: Time, active: BTreeSet<String>, unmatched: &[Unmatched]) {
        let before = &self.troubles;
        let began = active.difference(before).map(|it| Notice::warn(format!("{it} began")));
        let ended = before.difference(&active).map(|it| Notice::info(format!("{it} ended")));
        let new = unmatched.iter().filter(|each| !self.unmatched.contains(&each.claim()));
        self.waiting.extend(began.chain(ended).chain(new.map(|it| Notice::warn(it.to_string()))));
        (self.troubles, self.looked) = (active, now);
        self.unmatched = unmatched.iter().map(Unmatched::claim).collect();
    }

    pub fn take(&mut self) -> Vec<Notice> {
        std::mem::take(&mut self.waiting)
    }
}
