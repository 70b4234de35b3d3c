//! The circumstances of one scrape.

use std::time::Duration;

use crate::core::time::Time;

#[derive(Clone, Copy, Debug)]
pub struct ScrapeContext {
    pub now: Time,
    /// What the wall clock reads at `now`.
    pub wall: Time,
    pub watching_since: Time,
    pub interval: Duration,
}

impl ScrapeContext {
    pub(super) fn our_time(&self, unix_seconds: f64) -> Time {
        Time::from_seconds(unix_seconds - self.wall.seconds() + self.now.seconds())
    }
}
