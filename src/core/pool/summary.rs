//! A pool's part of the report, and the one state and diagnosis that sum it up.

use std::sync::Arc;

use super::{Pool, Replicas};
use crate::core::health::{RECENT, diagnose};
use crate::core::report::{Cause, Diagnosis, Figures, PoolReport, PoolState};
use crate::core::settings::{EventSource, Settings};
use crate::core::time::Time;

impl Pool {
    /// A stall hides every latency, and a slow server explains a slow probe, so they go first.
    pub fn diagnosis(
        &self,
        now: Time,
        replicas: &mut Replicas,
        delivery: Option<String>,
    ) -> Option<Diagnosis> {
        if let Some(stall) = replicas.stall() {
            return Some(stall);
        }
        if let Some(mut diagnosis) = diagnose(|range| self.measurements.within(range).totals, now) {
            replicas.name_standout(&mut diagnosis);
            return Some(diagnosis);
        }
        delivery.map(|evidence| Diagnosis { cause: Cause::Delivery, evidence, target: None })
    }

    /// `has_stall` tells of an engine that is stalled behind a target that is up.
    fn state(
        &self,
        now: Time,
        fleet_is_known: bool,
        congested: bool,
        has_stall: bool,
    ) -> PoolState {
        let targets = self.target_counts.states;
        match self.is_available(fleet_is_known) {
            Some(false) if targets.stalled > 0 => PoolState::Stalled,
            Some(false) => PoolState::Down,
            None => PoolState::Unknown,
            _ if congested => PoolState::Congested,
            _ if targets.down > 0 || has_stall => PoolState::Degraded,
            _ if targets.up > 0 && self.is_idle(now) => PoolState::Idle,
            _ if targets.up > 0 => PoolState::Serving,
            _ if targets.starting > 0 => PoolState::Starting,
            _ if targets.sleeping > 0 => PoolState::Sleeping,
            _ => PoolState::Empty,
        }
    }

    /// Its congestion and alerts, in words for the log.
    pub fn troubles(&self, now: Time) -> Vec<String> {
        let name = &self.name.pool;
        let mut troubles = Vec::new();
        if self.congestion(now).congested {
            troubles.push(format!("congestion in pool {name}"));
        }
        for (slo, _) in self.objectives.ledgers_of_slos() {
            let (verdict, slo) = (self.alerts.state(&slo.name).verdict(slo), &slo.name);
            for (severity, _) in verdict.named().into_iter().filter(|(_, active)| *active) {
                troubles.push(format!("{severity} alert on SLO {slo} of pool {name}"));
            }
        }
        troubles
    }

    /// The figures that a probe's timings are set beside.
    pub fn recent_figures(&self, now: Time) -> Option<Figures> {
        self.measurements.figures(now, &[RECENT]).pop()
    }

    /// `delivery` is a probe's evidence that delivery is to blame.
    pub fn report(
        &self,
        now: Time,
        settings: &Settings,
        fleet_is_known: bool,
        mut replicas: Replicas,
        delivery: Option<String>,
    ) -> PoolReport {
        let congestion = self.congestion(now);
        PoolReport {
            name: Arc::clone(&self.name),
            state: self.state(
                now,
                fleet_is_known,
                congestion.congested,
                replicas.stall().is_some(),
            ),
            expected: self.expected,
            targets: self.target_counts.states,
            requests_running: replicas.load().running,
            requests_waiting: replicas.load().waiting,
            kv_cache_usage_ratio: replicas.load().kv_cache_usage,
            congestion,
            diagnosis: self.diagnosis(now, &mut replicas, delivery),
            figures: self.measurements.figures(now, &settings.windows),
            slos: self.objectives.report(now, &self.alerts, |events| match events.source {
                EventSource::Spans => self.spans.as_ref().is_none_or(|spans| spans.are_too_few()),
                _ => replicas.lack(events.indicator),
            }),
            spans: self.spans.as_ref().map(|spans| spans.report(now, &settings.windows)),
            trend: self.measurements.trend(now),
        }
    }
}
