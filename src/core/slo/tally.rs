//! Events, and how many of them were bad.

use crate::core::bounded::Bounded;
use crate::core::window::Additive;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tally {
    pub events: f64,
    pub bad: Bounded,
    /// Kept for latencies, since one request can bring many events.
    pub requests: f64,
}

impl Tally {
    pub fn new(events: f64, bad: Bounded) -> Self {
        Self { events, bad, requests: 0.0 }
    }

    /// Events that are all good or all bad.
    pub fn all(events: f64, bad: bool) -> Self {
        Self::new(events, Bounded::exact(if bad { events } else { 0.0 }))
    }

    pub(super) fn add_weighted(&mut self, other: &Self, weight: f64) {
        self.events += other.events * weight;
        self.bad.add_weighted(other.bad, weight);
        self.requests += other.requests * weight;
    }
}

impl Additive for Tally {
    fn add(&mut self, other: &Self) {
        self.add_weighted(other, 1.0);
    }
}
