//! One pool's deltas to its figures, SLOs and health.

mod alerts;
mod distributions;
mod figures;
mod judging;
mod measurements;
mod objectives;
mod pool_ledger;
mod replica_means;
mod replicas;
mod saving;
mod spans;
mod summary;
mod target_counts;
mod unbroken;

use std::sync::Arc;
use std::time::Duration;

use super::delta::{Content, Measure};
use super::engine::{Family, Tier};
use super::exclusion::Exclusion;
use super::health;
use super::histogram::{Estimator, Trust};
use super::history::{Covered, PoolTimes};
use super::labels::{Labels, MODEL_NAME};
use super::probe::Measurement;
use super::report::{Congestion, PoolName, StateCounts};
use super::settings::{CongestionLimits, EventSource, Indicator, Settings, Slo};
use super::slo::{Stream, Tally};
use super::target::{Presence, Standing};
use super::time::{DAY, SECOND, Time};
use super::window::{SLOT, TimeRange, When};
use alerts::Alerts;
use enum_map::EnumMap;
use measurements::Measurements;
use objectives::Objectives;
pub use replica_means::ReplicaMeans;
pub use replicas::Replicas;
use spans::Spans;
pub use spans::Traced;
use target_counts::TargetCounts;
use unbroken::Unbroken;

/// For how long a pool is still exported after its last target has gone.
const LINGER: Duration = DAY;

pub struct Pool {
    name: Arc<PoolName>,
    target_counts: TargetCounts,
    measurements: Measurements,
    /// Present while spans are received.
    spans: Option<Box<Spans>>,
    objectives: Objectives,
    alerts: Alerts,
    unbroken: Unbroken,
    times: PoolTimes,
    estimators: EnumMap<Family, Estimator>,
    watched_until: Time,
    expected: bool,
    probed: bool,
    /// Whether all its labels are still pool labels.
    current: bool,
    limits: CongestionLimits,
    /// What the history has already, and so is not booked.
    covered: Covered,
}

/// The labels of the pool that a server of this model, with these labels, belongs to.
pub fn pool_labels(model: &str, labels: &Labels, settings: &Settings) -> Labels {
    let chosen = labels
        .iter()
        .filter(|(name, value)| settings.pool_labels.contains(name) && !value.is_empty());
    let chosen = chosen.map(|(name, value)| (name.clone(), value.clone()));
    chosen.chain([(MODEL_NAME.to_owned(), model.to_owned())]).collect()
}

impl Pool {
    pub fn new(labels: Labels, now: Time) -> Self {
        Self {
            name: Arc::new(PoolName { pool: String::new(), labels }),
            target_counts: TargetCounts::default(),
            measurements: Measurements::default(),
            spans: None,
            objectives: Objectives::default(),
            alerts: Alerts::default(),
            unbroken: Unbroken::default(),
            times: PoolTimes { last_wanted: now, ..PoolTimes::default() },
            estimators: EnumMap::from_fn(|family: Family| match family.indicator() {
                Some(_) => Estimator::default(),
                None => Estimator::rough(),
            }),
            watched_until: now,
            expected: false,
            probed: false,
            current: true,
            limits: CongestionLimits::default(),
            covered: Covered::default(),
        }
    }

    pub fn leaving_out(self, covered: Covered) -> Self {
        Self { covered, ..self }
    }

    /// As if its last target had gone long ago.
    pub fn dormant(mut self) -> Self {
        self.times.last_wanted = self.times.last_wanted - LINGER;
        self
    }

    /// Applies the settings, and names the SLOs whose history starts afresh.
    pub fn configure(
        &mut self,
        settings: &Settings,
        slos: &[Arc<Slo>],
        probes: &[String],
    ) -> Vec<String> {
        self.name = Arc::new(PoolName::new(self.name.labels.clone(), &settings.pool_labels));
        let labels = &self.name.labels;
        let is_this = |entry: &Labels| {
            entry
                .get(MODEL_NAME)
                .is_some_and(|model| pool_labels(model, entry, settings) == *labels)
        };
        self.expected = settings.expect.iter().any(is_this);
        self.current = is_this(labels);
        self.spans = settings.receives_spans.then(|| self.spans.take().unwrap_or_default());
        self.probed = !probes.is_empty();
        let labels = self.name.all_labels();
        self.limits = settings.congestion_limits(&labels);
        self.objectives.select(slos, &labels, probes)
    }

    /// Takes each exclusion's times. Call it after [`Self::configure`].
    pub fn exclude(&mut self, exclusions: &[(Exclusion, Vec<TimeRange>)], now: Time) {
        self.objectives.exclude(exclusions, &self.name.all_labels(), now);
    }

    pub fn name(&self) -> &Arc<PoolName> {
        &self.name
    }

    pub fn is_wanted(&self) -> bool {
        self.expected || self.probed || !self.target_counts.is_empty()
    }

    pub fn is_exported(&self, now: Time) -> bool {
        self.current && (self.is_wanted() || now.since(self.times.last_wanted) < LINGER)
    }

    pub fn last_wanted(&self) -> Time {
        self.times.last_wanted
    }

    pub fn is_available(&self, fleet_is_known: bool) -> Option<bool> {
        self.target_counts.is_available(self.expected, fleet_is_known)
    }

    pub fn has_targets(&self) -> bool {
        !self.target_counts.is_empty()
    }

    /// Whether it has servers of its own, now or in the past.
    pub fn is_served(&self) -> bool {
        self.has_targets() || self.times.covered_until.is_some()
    }

    pub fn slos(&self) -> impl Iterator<Item = &Slo> {
        self.objectives.ledgers_of_slos().map(|(slo, _)| slo)
    }

    /// Whether it is served, and none of its servers is meant to serve just now.
    pub fn is_resting(&self, fleet_is_known: bool) -> bool {
        self.is_served()
            && self.is_available(fleet_is_known) == Some(true)
            && self.count(Standing::Serving) == 0
    }

    pub fn count(&self, standing: Standing) -> u32 {
        self.target_counts.of(standing)
    }

    pub fn counts(&self, tier: Tier) -> bool {
        self.target_counts.counts(tier)
    }

    pub fn target_states(&self) -> StateCounts {
        self.target_counts.states
    }

    /// Takes in that a target came, changed or went.
    pub fn recount(
        &mut self,
        before: Option<Presence>,
        after: Option<Presence>,
        now: Time,
        fleet_is_known: bool,
    ) {
        self.watch(now, fleet_is_known);
        before.into_iter().for_each(|before| self.target_counts.count(before, -1));
        after.into_iter().for_each(|after| self.target_counts.count(after, 1));
    }

    /// Takes in that a frontend of its own does not list its model.
    pub fn note_frontend(&mut self, now: Time, fleet_is_known: bool) {
        self.watch(now, fleet_is_known);
        self.target_counts.note_frontend();
    }

    /// Books the time since the last call by the targets' present states.
    pub fn watch(&mut self, now: Time, fleet_is_known: bool) {
        let range = TimeRange { from: self.watched_until.max(now - Slo::MAX_PERIOD), to: now };
        self.watched_until = self.watched_until.max(now);
        if self.is_wanted() {
            self.times.last_wanted = self.times.last_wanted.max(now);
        }
        if range.from >= now || !self.is_exported(now) {
            return;
        }
        let available = self.is_available(fleet_is_known);
        self.unbroken.extend(available, range.from);
        self.objectives.cover(range, |each| match each.source {
            EventSource::Metrics => available.is_some(),
            EventSource::Probes => true,
            EventSource::Spans => false,
        });
        let Some(available) = available else { return };
        for TimeRange { mut from, to: end } in self.covered.availability.holes(range) {
            // A replay can pass hours at once. They go to slots of about the size for their age.
            while from < end {
                let rest = end.since(from);
                let range = TimeRange { from, to: if rest > SLOT { end - rest / 2 } else { end } };
                let seconds = Tally::all(range.length().as_secs_f64(), !available);
                self.objectives.book_where(
                    |each| each.indicator == Indicator::Availability,
                    When::during(range),
                    seconds,
                );
                from = range.to;
            }
        }
    }

    /// Leaves the time since the last call to [`Pool::watch`] unwatched.
    pub fn skip_to(&mut self, now: Time) {
        (self.watched_until, self.unbroken) = (self.watched_until.max(now), Unbroken::default());
    }

    pub fn book(&mut self, target: &Arc<str>, when: When, content: &Content) {
        if !self.covered.events.within(when.range).is_zero() {
            return;
        }
        match content {
            Content::Totals(totals) => {
                self.measurements.book(when, totals, &mut self.times.covered_until);
                let first_tokens = totals.first_tokens();
                if first_tokens + totals[Family::Itl].count + totals[Measure::OutputTokens].sum
                    > 0.0
                {
                    self.times.newest_sample = self.times.newest_sample.max(Some(when.range.to));
                }
                self.objectives.cover(when.range, |each| {
                    each.source == EventSource::Metrics && each.indicator != Indicator::Availability
                });
                if let Some(spans) = &mut self.spans
                    && let Some(range) =
                        spans.book_finishes(target, when, totals[Family::E2e].count)
                {
                    self.objectives.cover(range, |each| each.source == EventSource::Spans);
                }
            }
            Content::Samples(batch) => {
                let sketches = self.measurements.distributions.at(when);
                for (family, samples, trust) in batch {
                    // Narrowed bounds take time and room, so only latencies with SLOs get them.
                    let is_bounded = family.indicator().is_some();
                    let trust = if is_bounded || *trust == Trust::Unusable {
                        *trust
                    } else {
                        Trust::Plausible
                    };
                    let thresholds = self.objectives.thresholds(*family);
                    let over = self.estimators[*family].observe(
                        samples,
                        trust,
                        thresholds,
                        &mut sketches[*family],
                    );
                    let tallies =
                        over.into_iter().map(|bad| Tally::new(samples.count() as f64, bad));
                    self.objectives.book_latency(*family, when, tallies);
                }
            }
            Content::Responses { indicator, count, failed } => {
                self.objectives.book_where(
                    |each| each == Stream::usual(*indicator),
                    when,
                    Tally::new(*count, *failed),
                );
            }
            &Content::Requests(requests) => {
                let tally = Tally { requests, ..Tally::default() };
                self.objectives.book_where(|each| each.family().is_some(), when, tally);
            }
        }
    }

    pub fn book_probe(&mut self, probe: &str, measurement: &Measurement, now: Time) {
        let when = When::during(TimeRange::trailing(now, SECOND));
        self.objectives.book_probe(&self.name.all_labels(), probe, when, measurement.into());
    }

    pub fn book_spans(&mut self, requests: &[Traced], now: Time) {
        let Some(spans) = self.spans.as_mut().filter(|_| !requests.is_empty()) else { return };
        let when = When::during(TimeRange::trailing(now, SECOND));
        self.objectives.cover(spans.book(when, requests), |each| each.source == EventSource::Spans);
        let requests = requests.iter().map(|traced| &traced.request);
        self.objectives.book_requests(|slo| slo.terms.source == EventSource::Spans, when, requests);
    }

    pub fn end_spans(&mut self, now: Time) {
        self.spans.iter_mut().for_each(|spans| spans.end(now));
    }

    /// How far back its totals are needed.
    pub fn activity_horizon(&self, settings: &Settings) -> Duration {
        settings.longest_window().max(self.limits.window).max(health::LOOKBACK)
    }

    /// Call it once a slot.
    pub fn age(&mut self, now: Time, settings: &Settings) {
        // The delivery diagnosis reads quantiles of the last minutes, whatever the windows are.
        let window = settings.longest_window().max(health::RECENT);
        self.measurements.age(now, window, self.activity_horizon(settings));
        self.estimators.values_mut().for_each(Estimator::refresh);
        self.spans.iter_mut().for_each(|spans| spans.age(now, settings.longest_window()));
        self.objectives.age(now);
    }

    fn is_idle(&self, now: Time) -> bool {
        let is_fresh = |sample: Time| now.since(sample) <= self.limits.stale_after;
        !self.target_counts.has_work() && !self.times.newest_sample.is_some_and(is_fresh)
    }

    pub fn congestion(&self, now: Time) -> Congestion {
        if self.is_idle(now) {
            return Congestion::default();
        }
        let activity = self.measurements.within(TimeRange::trailing(now, self.limits.window));
        health::congestion(&activity, &self.limits)
    }
}
