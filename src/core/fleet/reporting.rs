//! The fleet as one report.

use std::collections::HashMap;
use std::sync::Arc;

use super::Fleet;
use super::pools::{PoolId, PoolMembership};
use crate::core::engine::Load;
use crate::core::pool::{Pool, Replicas};
use crate::core::report::{
    Condition, EngineReport, ExporterReport, PoolReport, ProbeReport, Replica, Report,
    SourceReport, StateCounts, TargetReport, Weightings,
};
use crate::core::settings::ProbeIdentity;
use crate::core::target::{Source, WatchedTarget};
use crate::core::time::Time;

impl Fleet {
    pub fn report(&self, now: Time) -> Report {
        let mut replicas: HashMap<PoolId, Replicas> = HashMap::new();
        let mut listed: Vec<&WatchedTarget> = self.targets.iter().collect();
        listed.sort_unstable_by_key(|target| &target.listing().name);
        let target_report = |target| self.target_report(target, now, &mut replicas);
        let targets: Vec<TargetReport> = listed.into_iter().map(target_report).collect();

        let (settings, is_known) = (self.pools.settings(), self.pools.fleet_is_known());
        let mut pools: Vec<PoolReport> = Vec::new();
        for (id, pool) in self.pools.exported(now) {
            let replicas = replicas.remove(&id).unwrap_or_default();
            pools.push(pool.report(
                now,
                settings,
                is_known,
                replicas,
                self.delivery(id, pool, now),
            ));
        }
        pools.sort_by(|left, right| left.name.cmp(&right.name));

        let (slos, unmatched) = self.pools.matches(now, self.wall(now));
        let mut report = Report {
            timestamp_seconds: now.seconds(),
            pools,
            discovery: self.sources.iter().map(|source| source_report(source, &targets)).collect(),
            targets,
            probes: settings
                .probes
                .iter()
                .filter_map(|probe| self.probe_report(probe, now))
                .collect(),
            spans: settings.receives_spans.then(|| self.spans.report()),
            slos,
            unmatched,
            exporter: ExporterReport {
                external_url: settings.external_url.clone(),
                calendar: settings.calendar.clone(),
                target_details: settings.target_details,
                ..Default::default()
            },
        };
        shift_timestamps(&mut report, self.wall(now).seconds() - now.seconds());
        report
    }

    fn target_report(
        &self,
        target: &WatchedTarget,
        now: Time,
        replicas: &mut HashMap<PoolId, Replicas>,
    ) -> TargetReport {
        let memberships = self.pools.memberships(target.listing());
        let mut pools = Vec::with_capacity(memberships.len());
        for membership in memberships {
            let replicas = replicas.entry(membership.pool).or_default();
            pools.extend(self.replica(target, membership, now, replicas));
        }
        TargetReport { pools, ..target.report(self.pools.settings()) }
    }

    pub(super) fn replica(
        &self,
        target: &WatchedTarget,
        membership: &PoolMembership,
        now: Time,
        replicas: &mut Replicas,
    ) -> Option<Replica> {
        let (settings, name) = (self.pools.settings(), &target.listing().name);
        let (mut load, mut engines) = (Load::default(), Vec::with_capacity(1));
        let scraped = target.last_scraped().unwrap_or(now);
        for (engine, stalled_for) in target.engines(&membership.model, settings) {
            if let Some(stuck) = stalled_for {
                replicas.add_stall(name, &engine.name, stuck);
            }
            load.add(engine.load);
            engines.push(EngineReport {
                engine: Arc::clone(&engine.name),
                stalled: stalled_for.is_some(),
                stalled_since_timestamp_seconds: stalled_for
                    .map(|stuck| (scraped - stuck).seconds()),
                sleeping: engine.load.sleeping,
                last_progress_timestamp_seconds: engine.last_progress.map(Time::seconds),
            });
        }
        let condition = target.condition(Some(&membership.model), settings);
        let mut outliers = membership.comparison.outliers();
        outliers.retain(|_| condition == Condition::Serving);
        let pool = self.pools.get(membership.pool)?;
        let mut replica = Replica {
            name: Arc::clone(pool.name()),
            condition,
            engines,
            requests_running: load.running,
            requests_waiting: load.waiting,
            kv_cache_usage_ratio: load.kv_cache_usage,
            ttft_seconds: None,
            decode_seconds_per_token: Weightings::default(),
            output_tokens_per_second: None,
            requests_per_second: None,
            shorter_windows: Vec::new(),
            outliers,
        };
        let samples = membership.means.fill(&mut replica, now, &settings.windows);
        if pool.counts(membership.presence.tier) {
            replicas.add(name, &replica, samples, target.missing(&membership.model));
        }
        Some(replica)
    }

    /// The evidence of the first probe of this pool that sees far worse than the pool records.
    pub(super) fn delivery(&self, id: PoolId, pool: &Pool, now: Time) -> Option<String> {
        let mut probes = self.pools.probes_of(id).peekable();
        probes.peek()?;
        let server = pool.recent_figures(now)?;
        probes.find_map(|name| self.probes.history(name)?.delivery(now, name, &server))
    }

    fn probe_report(&self, probe: &ProbeIdentity, now: Time) -> Option<ProbeReport> {
        let pool = self.pools.pool_of_probe(&probe.name);
        let excused = pool.is_some_and(|pool| pool.is_resting(self.pools.fleet_is_known()));
        let name = pool.map(|pool| Arc::clone(pool.name()));
        Some(ProbeReport {
            excused,
            ..self.probes.history(&probe.name)?.report(now, &probe.name, name)
        })
    }
}

fn source_report(source: &Source, targets: &[TargetReport]) -> SourceReport {
    let mut counts = StateCounts::default();
    let found = targets.iter().filter(|target| target.source.as_ref() == Some(&source.name));
    found.filter_map(|target| target.state).for_each(|state| *counts.get_mut(state) += 1);
    SourceReport {
        source: Arc::clone(&source.name),
        healthy: source.error.is_none(),
        error: source.error.clone(),
        targets: counts,
    }
}

/// Our time parts from the wall clock when that is stepped, and readers compare with the wall.
fn shift_timestamps(report: &mut Report, seconds: f64) {
    let shift =
        |timestamp: &mut f64| *timestamp = Time::from_seconds(*timestamp + seconds).seconds();
    for target in &mut report.targets {
        target.failing_since_timestamp_seconds.iter_mut().for_each(shift);
        for replica in &mut target.pools {
            replica.outliers.iter_mut().for_each(|each| shift(&mut each.since_timestamp_seconds));
            for engine in &mut replica.engines {
                engine.last_progress_timestamp_seconds.iter_mut().for_each(shift);
                engine.stalled_since_timestamp_seconds.iter_mut().for_each(shift);
            }
        }
    }
    for pool in &mut report.pools {
        pool.trend.iter_mut().for_each(|point| shift(&mut point.timestamp_seconds));
        let slowest = pool.spans.iter_mut().flat_map(|spans| &mut spans.slowest_requests);
        slowest.for_each(|request| shift(&mut request.timestamp_seconds));
        for slo in &mut pool.slos {
            slo.history_since_timestamp_seconds.iter_mut().for_each(shift);
            slo.alert_since_timestamp_seconds.iter_mut().for_each(shift);
        }
    }
    report.probes.iter_mut().flat_map(|probe| &mut probe.last_timestamp_seconds).for_each(shift);
    if let Some(spans) = &mut report.spans {
        spans.last_timestamp_seconds.iter_mut().for_each(shift);
        spans.unattributed.iter_mut().for_each(|each| shift(&mut each.last_timestamp_seconds));
    }
    shift(&mut report.timestamp_seconds);
}
