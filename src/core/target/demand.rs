//! Requests that keep reaching an API server while its engines do nothing. An engine that hangs
//! while idle never learns of them, so its gauges stay at zero.

use std::time::Duration;

use crate::core::engine::Arrivals;
use crate::core::stored;
use crate::core::time::Time;
use crate::core::window::{TimeRange, When};

/// Fewer may have been cancelled before they reached the engine.
const LEAST_REQUESTS: u64 = 3;

#[derive(Clone, Copy, Debug, Default)]
pub struct Demand {
    /// The counts when nothing was left unserved, and on the last page.
    counts: Option<[Arrivals; 2]>,
    /// From the first sign of an unserved request to the last.
    range: Option<TimeRange>,
}

/// The requests between two counts that have begun, and those that have ended.
fn unserved(settled: Arrivals, now: Arrivals) -> [u64; 2] {
    let harmless = now.harmless.saturating_sub(settled.harmless);
    [
        now.begun.saturating_sub(settled.begun).saturating_sub(harmless),
        now.ended.saturating_sub(settled.ended),
    ]
}

/// What the engines have done since the last page.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Service {
    /// One has made progress, or all sleep.
    Given,
    /// Requests are in hand, whose clients may wait for long before they give up.
    Awaited,
    None,
}

impl Demand {
    pub fn observe(
        &mut self,
        counts: Arrivals,
        service: Service,
        stall_after: Duration,
        now: Time,
    ) {
        let [settled, last] = self.counts.unwrap_or([counts; 2]);
        let ([begun, ended], before) = (unserved(settled, counts), unserved(settled, last));
        let are_waiting =
            begun.saturating_sub(ended) >= LEAST_REQUESTS && counts.harmless == last.harmless;
        if begun > before[0] || ended > before[1] || are_waiting {
            self.range =
                Some(TimeRange { from: self.range.map_or(now, |range| range.from), to: now });
        }
        let were_harmless = begun < before[0] && ended == 0;
        let has_restarted = counts.begun < last.begun || counts.ended < last.ended;
        self.range.take_if(|range| {
            let has_ceased = service == Service::None && now.since(range.to) > stall_after;
            service == Service::Given || has_restarted || were_harmless || has_ceased
        });
        self.counts = Some([if self.range.is_some() { settled } else { counts }, counts]);
    }

    /// For how long there has been demand, and no progress.
    pub fn unmet_for(&self) -> Duration {
        let is_enough = |[settled, last]: [Arrivals; 2]| {
            unserved(settled, last).iter().any(|&it| it >= LEAST_REQUESTS)
        };
        self.range
            .filter(|_| self.counts.is_some_and(is_enough))
            .map_or(Duration::ZERO, TimeRange::length)
    }

    pub fn to_stored(self) -> Option<stored::Demand> {
        let [settled, last] = self.counts?.map(|each| vec![each.begun, each.harmless, each.ended]);
        let when = When::during(self.range?).to_stored();
        Some(stored::Demand { settled, last, when, worker: None })
    }

    pub fn from_stored(stored: &stored::Demand) -> Self {
        let read = |counts: &[u64]| {
            counts.as_array().map(|&[begun, harmless, ended]| Arrivals { begun, harmless, ended })
        };
        let counts = read(&stored.settled).zip(read(&stored.last)).map(Into::into);
        Self { counts, range: Some(When::from_stored(&stored.when).range) }
    }
}
