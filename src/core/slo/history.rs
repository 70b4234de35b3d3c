//! The ledger of good and bad events under one definition.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::core::bounded::Bounded;
use crate::core::settings::{Indicator, Slo};
use crate::core::time::Time;
use crate::core::window::{Additive, Coverage, TimeRange, Timeline};

/// What makes an event bad. A history belongs to this, and so outlives a change of the SLO's name,
/// objective or period.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Definition {
    pub indicator: Indicator,
    threshold_nanos: Option<u64>,
    /// SLOs on probes may select different probes of one pool, so each keeps its own events.
    probe_slo: Option<String>,
}

impl Definition {
    pub fn of(slo: &Slo) -> Self {
        Self {
            indicator: slo.indicator,
            threshold_nanos: slo.threshold.map(|seconds| (seconds * 1e9).round() as u64),
            probe_slo: slo.indicator.is_probe().then(|| slo.name.clone()),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub events: f64,
    pub bad: Bounded,
    /// Kept for `itl`, whose events are many to a request.
    pub first_tokens: f64,
}

impl Tally {
    pub fn new(events: f64, bad: Bounded) -> Self {
        Self { events, bad, first_tokens: 0.0 }
    }

    /// Events that are all good or all bad.
    pub fn all(events: f64, bad: bool) -> Self {
        Self::new(events, Bounded::exact(if bad { events } else { 0.0 }))
    }

    fn add_weighted(&mut self, other: &Self, weight: f64) {
        self.events += other.events * weight;
        self.bad.add_weighted(other.bad, weight);
        self.first_tokens += other.first_tokens * weight;
    }
}

impl Additive for Tally {
    fn add(&mut self, other: &Self) {
        self.add_weighted(other, 1.0);
    }
}

#[derive(Debug)]
pub struct History {
    pub definition: Definition,
    pub ledger: Timeline<Tally>,
    pub upkeep: Upkeep,
}

/// What is known of a ledger besides its events.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Upkeep {
    /// The time that was watched or caught up.
    coverage: Coverage,
    pub since: Option<Time>,
    /// The longest period that it has served, so that shortening one by mistake loses nothing.
    pub horizon: Duration,
    /// The SLO that used it last.
    pub slo_name: String,
}

/// The events of one window.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Seen {
    /// Without the gaps that the window's edge cuts.
    pub certain: Tally,
    /// With a share of them.
    pub spread: Tally,
    /// Those gaps, whole.
    cut_gaps: Tally,
    pub coverage: f64,
}

impl Seen {
    /// What an alert divides by. A cut gap's bad events prove nothing, but its good ones still count,
    /// or a few bad minutes after it would pass for the whole window.
    pub fn judged_events(&self) -> f64 {
        self.spread.events - (self.spread.bad.estimate - self.certain.bad.estimate)
    }

    /// At one extreme all of a cut gap's good events are inside the window; at the other, its bad ones.
    pub fn bad_share(&self) -> Option<Bounded> {
        let Self { certain, spread, cut_gaps, .. } = self;
        let share = |bad: f64, events: f64| if bad > 0.0 { (bad / events).min(1.0) } else { 0.0 };
        let estimate = share(spread.bad.estimate, spread.events);
        let lower = share(certain.bad.lower, certain.events + cut_gaps.events - cut_gaps.bad.lower);
        let upper =
            share(certain.bad.upper + cut_gaps.bad.upper, certain.events + cut_gaps.bad.upper);
        let bounds = Bounded { lower: lower.min(estimate), estimate, upper: upper.max(estimate) };
        (spread.events > 0.0).then_some(bounds)
    }
}

impl History {
    pub fn new(definition: Definition) -> Self {
        Self { definition, ledger: Timeline::default(), upkeep: Upkeep::default() }
    }

    pub fn cover(&mut self, range: TimeRange) {
        self.upkeep.coverage.add(range);
        self.upkeep.since =
            Some(self.upkeep.since.map_or(range.from, |since| since.min(range.from)));
    }

    pub fn age(&mut self, now: Time) {
        self.ledger.age(now, self.upkeep.horizon);
        self.upkeep.coverage.forget_before(now - self.upkeep.horizon);
        if self.is_empty() {
            self.upkeep.since = None;
        }
    }

    pub fn is_empty(&self) -> bool {
        self.upkeep.coverage.is_empty()
    }

    pub(super) fn over(&self, now: Time, length: Duration) -> Seen {
        let window = TimeRange::trailing(now, length);
        let coverage = self.upkeep.coverage.within(window).div_duration_f64(length).min(1.0);
        let mut seen = Seen { coverage, ..Seen::default() };
        self.ledger.visit(window, |tally, share| {
            seen.spread.add_weighted(tally, share.weight);
            if share.is_guess {
                seen.cut_gaps.add(tally);
            } else {
                seen.certain.add_weighted(tally, share.weight);
            }
        });
        seen
    }
}
