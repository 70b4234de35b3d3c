//! The fleet as one report.

use std::collections::HashMap;
use std::ops::Add;
use std::sync::Arc;

use super::Fleet;
use super::member::{Member, Seat};
use super::pools::PoolId;
use crate::core::pool::{Members, combine};
use crate::core::report::{
    EngineReport, ExporterReport, PoolReport, Replica, Report, SourceReport, StateCounts,
    TargetReport, Weightings,
};
use crate::core::target::Source;
use crate::core::time::Time;
use crate::core::window::TimeRange;

impl Fleet {
    pub fn report(&self, now: Time) -> Report {
        let mut members: HashMap<PoolId, Members> = HashMap::new();
        let mut listed: Vec<&Member> = self.members.listed.values().map(Box::as_ref).collect();
        listed.sort_unstable_by(|left, right| left.target.name.cmp(&right.target.name));
        let targets: Vec<TargetReport> = listed
            .into_iter()
            .map(|member| self.target_report(member, now, &mut members))
            .collect();

        let settings = &self.pools.settings;
        let mut pools: Vec<PoolReport> = Vec::new();
        for (id, pool) in self.pools.exported(now) {
            let mut members = members.remove(&id).unwrap_or_default();
            members.delivery = self.probes.delivery(id, &self.pools, now);
            pools.push(pool.report(now, settings, self.pools.fleet_is_known, members));
        }
        pools.sort_by(|left, right| left.name.cmp(&right.name));

        let mut report = Report {
            timestamp_seconds: now.seconds(),
            pools,
            discovery: self.sources.iter().map(|source| source_report(source, &targets)).collect(),
            targets,
            probes: self.probes.report(&self.pools, now),
            exporter: ExporterReport {
                target_details: settings.target_details,
                ..Default::default()
            },
        };
        shift_timestamps(&mut report, self.wall(now).seconds() - now.seconds());
        report
    }

    fn target_report(
        &self,
        member: &Member,
        now: Time,
        members: &mut HashMap<PoolId, Members>,
    ) -> TargetReport {
        let replica =
            |seat: &Seat| self.replica(member, seat, now, members.entry(seat.pool).or_default());
        let mut pools = Vec::with_capacity(member.seats.len());
        pools.extend(member.seats.iter().filter_map(replica));
        TargetReport {
            name: Arc::clone(&member.target.name),
            url: Arc::clone(&member.target.id),
            source: member.target.source.clone(),
            state: member.state,
            up: member.last_scrape.as_ref().map(Result::is_ok),
            failure: member.last_scrape.clone().and_then(Result::err),
            scrape_duration_seconds: member.took.map(|took| took.as_secs_f64()),
            scrape_failures_total: member.failures.clone(),
            restarts_total: member.restarts,
            pools,
        }
    }

    fn replica(
        &self,
        member: &Member,
        seat: &Seat,
        now: Time,
        members: &mut Members,
    ) -> Option<Replica> {
        let settings = &self.pools.settings;
        let mut replica = Replica {
            name: Arc::clone(&self.pools.by_id.get(&seat.pool)?.name),
            engines: Vec::with_capacity(1),
            requests_running: None,
            requests_waiting: None,
            kv_cache_usage_ratio: None,
            ttft_seconds: None,
            decode_seconds_per_token: Weightings::default(),
            output_tokens_per_second: None,
            requests_per_second: None,
        };
        for (view, progress) in member.engines().filter(|(view, _)| view.model == seat.model) {
            let stall = progress.stall(settings.stall_after);
            let name = || Arc::clone(&view.name);
            members
                .stalls
                .extend(stall.map(|stuck| (Arc::clone(&member.target.name), name(), stuck)));
            replica.requests_running =
                combine(replica.requests_running, view.load.running, Add::add);
            replica.requests_waiting =
                combine(replica.requests_waiting, view.load.waiting, Add::add);
            replica.kv_cache_usage_ratio =
                combine(replica.kv_cache_usage_ratio, view.load.kv_cache_usage, f64::max);
            replica.engines.push(EngineReport {
                engine: name(),
                stalled: stall.is_some(),
                sleeping: view.load.sleeping,
                last_progress_timestamp_seconds: progress.last_moved.map(Time::seconds),
            });
        }
        let samples =
            seat.means.fill(&mut replica, TimeRange::trailing(now, settings.longest_window()));
        members.add(&member.target.name, &replica, samples, seat.missing);
        Some(replica)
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
    let engines = report
        .targets
        .iter_mut()
        .flat_map(|each| &mut each.pools)
        .flat_map(|each| &mut each.engines);
    let engines = engines.flat_map(|engine| &mut engine.last_progress_timestamp_seconds);
    let probes = report.probes.iter_mut().flat_map(|probe| &mut probe.last_timestamp_seconds);
    let pools = report.pools.iter_mut().flat_map(|pool| {
        let slos = pool.slos.iter_mut().flat_map(|slo| &mut slo.history_since_timestamp_seconds);
        slos.chain(pool.trend.iter_mut().map(|point| &mut point.timestamp_seconds))
    });
    for timestamp in engines.chain(probes).chain(pools).chain([&mut report.timestamp_seconds]) {
        *timestamp = Time::from_seconds(*timestamp + seconds).seconds();
    }
}
