//! A pool's part of the report, and the one state and diagnosis that sum it up.

use std::sync::Arc;
use std::time::Duration;

use super::Pool;
use crate::core::health::{diagnose, standout};
use crate::core::report::{Cause, Diagnosis, PoolReport, PoolState, Replica};
use crate::core::settings::{Indicator, Settings};
use crate::core::time::{Time, latency_text};

/// First tokens below which a replica's means say too little to single it out.
const LEAST_REPLICA_SAMPLES: f64 = 3.0;

/// A set of indicators.
#[derive(Clone, Copy, Debug, Default)]
pub struct Indicators(u16);

impl Indicators {
    pub fn insert(&mut self, indicator: Indicator) {
        self.0 |= 1 << indicator as u16;
    }

    fn contains(self, indicator: Indicator) -> bool {
        self.0 & 1 << indicator as u16 != 0
    }
}

/// What a pool's targets and probes tell of it, gathered for one report.
#[derive(Debug, Default)]
pub struct Members {
    running: Option<f64>,
    waiting: Option<f64>,
    kv_cache_usage: Option<f64>,
    missing: Indicators,
    /// Each stalled engine: its target, its name and for how long.
    pub stalls: Vec<(Arc<str>, Arc<str>, Duration)>,
    ttft: Vec<(Arc<str>, f64)>,
    time_per_token: Vec<(Arc<str>, f64)>,
    /// A probe's evidence that delivery is to blame.
    pub delivery: Option<String>,
}

/// Combines two figures, of which either may be unknown.
pub fn combine(left: Option<f64>, right: Option<f64>, both: fn(f64, f64) -> f64) -> Option<f64> {
    left.into_iter().chain(right).reduce(both)
}

impl Members {
    pub fn add(&mut self, target: &Arc<str>, replica: &Replica, samples: f64, missing: Indicators) {
        self.running = combine(self.running, replica.requests_running, std::ops::Add::add);
        self.waiting = combine(self.waiting, replica.requests_waiting, std::ops::Add::add);
        self.kv_cache_usage = combine(self.kv_cache_usage, replica.kv_cache_usage_ratio, f64::max);
        self.missing.0 |= missing.0;
        if samples >= LEAST_REPLICA_SAMPLES {
            let named = |figure: f64| (Arc::clone(target), figure);
            self.ttft.extend(replica.ttft_seconds.map(named));
            self.time_per_token.extend(replica.decode_seconds_per_token.token.map(named));
        }
    }

    fn stall(&self) -> Option<Diagnosis> {
        let (target, engine, stuck) = self.stalls.iter().max_by_key(|stall| (stall.2, &stall.0))?;
        let others = match self.stalls.len() - 1 {
            0 => String::new(),
            1 => " So has one more engine.".to_owned(),
            more => format!(" So have {more} more engines."),
        };
        let stuck = humantime::format_duration(Duration::from_secs(stuck.as_secs()));
        let evidence = format!(
            "Suspected stall: engine {engine} of {target} has had work outstanding and no new token \
             for {stuck}.{others}"
        );
        Some(Diagnosis { cause: Cause::Stall, evidence, target: Some(Arc::clone(target)) })
    }

    fn name_standout(&mut self, diagnosis: &mut Diagnosis) {
        let figures = match diagnosis.cause {
            Cause::Queue | Cause::Prefill => &mut self.ttft,
            Cause::Decode => &mut self.time_per_token,
            _ => return,
        };
        if let Some((target, figure, others)) = standout(std::mem::take(figures)) {
            let (figure, others) = (latency_text(figure), latency_text(others));
            diagnosis.evidence +=
                &format!(" {target} stands out: {figure}, against {others} elsewhere.");
            diagnosis.target = Some(target);
        }
    }
}

impl Pool {
    /// A stall hides every latency, and a slow server explains a slow probe, so they go first.
    fn diagnosis(&self, now: Time, members: &mut Members) -> Option<Diagnosis> {
        if let Some(stall) = members.stall() {
            return Some(stall);
        }
        if let Some(mut diagnosis) = diagnose(|range| self.measurements.within(range).totals, now) {
            members.name_standout(&mut diagnosis);
            return Some(diagnosis);
        }
        let evidence = members.delivery.take()?;
        Some(Diagnosis { cause: Cause::Delivery, evidence, target: None })
    }

    /// `has_stall` tells of an engine that is stalled behind a target that is up.
    pub fn state(
        &self,
        now: Time,
        fleet_is_known: bool,
        congested: bool,
        has_stall: bool,
    ) -> PoolState {
        let targets = self.roster.states;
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

    pub fn report(
        &self,
        now: Time,
        settings: &Settings,
        fleet_is_known: bool,
        mut members: Members,
    ) -> PoolReport {
        let congestion = self.congestion(now);
        let figures = |&window: &Duration| self.measurements.figures(now, window);
        PoolReport {
            name: Arc::clone(&self.name),
            state: self.state(
                now,
                fleet_is_known,
                congestion.congested,
                !members.stalls.is_empty(),
            ),
            expected: self.expected,
            targets: self.roster.states,
            requests_running: members.running,
            requests_waiting: members.waiting,
            kv_cache_usage_ratio: members.kv_cache_usage,
            congestion,
            diagnosis: self.diagnosis(now, &mut members),
            figures: settings.windows.iter().map(figures).collect(),
            slos: self.objectives.report(now, |indicator| members.missing.contains(indicator)),
            trend: self.measurements.trend(now),
        }
    }
}
