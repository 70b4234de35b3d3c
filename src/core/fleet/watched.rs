//! The time in which every source of targets was watched. Any other time is a hole, which Prometheus may fill.

use std::collections::BTreeMap;

use crate::core::history::LIVE;
use crate::core::time::Time;
use crate::core::window::{Periods, TimeRange};

#[derive(Default)]
pub(super) struct Watched {
    /// By the name of the source.
    unsaved: BTreeMap<String, Periods>,
    unbroken: Option<TimeRange>,
}

impl Watched {
    pub fn extend(&mut self, is_watching: bool, now: Time) {
        if let Some(before) = self.unbroken.filter(|before| is_watching && before.to < now) {
            self.add(LIVE.to_owned(), TimeRange { from: before.to, to: now });
        }
        self.unbroken =
            is_watching.then(|| TimeRange { from: self.unbroken_since().unwrap_or(now), to: now });
    }

    pub fn add(&mut self, source: String, range: TimeRange) {
        self.unsaved.entry(source).or_default().add(range);
    }

    pub fn unbroken_since(&self) -> Option<Time> {
        self.unbroken.map(|range| range.from)
    }

    pub fn take_unsaved(&mut self) -> Vec<(String, Periods)> {
        std::mem::take(&mut self.unsaved).into_iter().collect()
    }
}
