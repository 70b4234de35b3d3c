//! The core's one door: takes an input and a time, routes it to baselines and pools, gives a report.

mod gate;
mod member;
mod members;
mod memory;
mod notice;
mod pools;
mod probes;
mod reporting;
mod saved;

use std::collections::BTreeSet;
use std::time::Duration;

use super::baseline::Visit;
use super::engine::Snapshot;
use super::failure::Failure;
use super::probe::ProbeResult;
use super::report::TargetState;
use super::settings::Settings;
use super::target::{Source, Target, TargetId};
use super::time::Time;
use super::window::SLOT;
use members::Members;
pub use memory::MAX_MODELS;
pub use notice::{Level, Notice};
pub use pools::MAX_POOLS;
use pools::Pools;
use probes::Probes;
pub use saved::RestoreError;

pub enum Input {
    /// The whole list, configured targets first. Sent at the start and on each change.
    Targets {
        targets: Vec<Target>,
        sources: Vec<Source>,
    },
    Scrape {
        target: TargetId,
        outcome: Result<Snapshot, Failure>,
        took: Option<Duration>,
    },
    Probe(ProbeResult),
    /// A reload.
    Settings(Settings),
    /// Sent about once a second, with what the wall clock reads.
    Tick {
        wall: Time,
    },
    /// The process was paused, so the time since the last input was not watched.
    Resume,
}

pub struct Fleet {
    members: Members,
    pools: Pools,
    probes: Probes,
    sources: Vec<Source>,
    /// Whether any list of targets has come.
    has_list: bool,
    watching_since: Time,
    /// The time of the last input.
    now: Time,
    /// Our time and the wall clock's at the last tick.
    clocks: (Time, Time),
    aged: Time,
    save_is_urgent: bool,
    /// The alerts and congestion that were last announced, and when they were looked at.
    announced: (Time, BTreeSet<String>),
}

impl Fleet {
    pub fn new(settings: Settings, now: Time) -> Self {
        let mut fleet = Self::unconfigured(now);
        fleet.configure(settings, now);
        fleet
    }

    fn unconfigured(now: Time) -> Self {
        Self {
            members: Members::default(),
            pools: Pools::default(),
            probes: Probes::default(),
            sources: Vec::new(),
            has_list: false,
            watching_since: now,
            now,
            clocks: (now, now),
            aged: now - SLOT,
            save_is_urgent: false,
            announced: (now, BTreeSet::new()),
        }
    }

    pub fn apply(&mut self, now: Time, input: Input) {
        self.now = self.now.max(now);
        let now = self.now;
        match input {
            Input::Targets { targets, sources } => {
                self.members.replace(targets, &mut self.pools, now);
                (self.sources, self.has_list) = (sources, true);
                self.note_if_known(now);
            }
            Input::Scrape { target, outcome, took } => {
                let visit = self.visit(now);
                if let Some(member) = self.members.listed.get_mut(&target) {
                    member.took = took;
                    let is_first_try = !member.is_tried();
                    self.save_is_urgent |= member.scraped(outcome, &visit, &mut self.pools);
                    if is_first_try {
                        self.note_if_known(now);
                    }
                }
            }
            Input::Probe(result) => self.probes.record(result, &mut self.pools, now),
            Input::Settings(settings) => {
                self.pools.watch(now);
                self.configure(settings, now);
            }
            Input::Tick { wall } => {
                self.clocks = (now, wall);
                self.tick(now);
            }
            Input::Resume => self.pools.by_id.values_mut().for_each(|pool| pool.skip_to(now)),
        }
    }

    fn visit(&self, now: Time) -> Visit {
        let (wall, interval) = (self.wall(now), self.pools.settings.scrape_interval);
        Visit { now, wall, watching_since: self.watching_since, interval }
    }

    /// Whether this page of a target would be refused as cut short.
    pub fn is_cut_short(&self, now: Time, target: &str, page: &Snapshot) -> bool {
        let member = self.members.listed.get(target);
        member.is_some_and(|member| member.memory.baseline.is_cut_short(page, &self.visit(now)))
    }

    fn wall(&self, now: Time) -> Time {
        let (ours, wall) = self.clocks;
        wall + now.since(ours) - ours.since(now)
    }

    fn configure(&mut self, settings: Settings, now: Time) {
        // A newly expected pool may have targets that are yet to be found or tried.
        if settings.expect != self.pools.settings.expect {
            self.pools.fleet_is_known = false;
        }
        self.pools.configure(settings, now);
        for member in self.members.listed.values_mut() {
            member.take_seats(&mut self.pools, now);
        }
        self.probes.tie(&mut self.pools, now);
    }

    fn discovery_has_answered(&self) -> bool {
        self.has_list && self.sources.iter().all(|source| source.answered)
    }

    fn note_if_known(&mut self, now: Time) {
        if !self.pools.fleet_is_known
            && self.discovery_has_answered()
            && self.members.listed.values().all(|member| member.is_tried())
        {
            self.pools.watch(now);
            self.pools.fleet_is_known = true;
            self.probes.tie(&mut self.pools, now);
        }
    }

    fn tick(&mut self, now: Time) {
        self.pools.watch(now);
        self.note_if_known(now);
        for member in self.members.listed.values_mut() {
            if member.state == Some(TargetState::Starting) {
                member.update_state(&mut self.pools, now);
            }
        }
        if now.floor(SLOT) > self.aged {
            self.aged = now.floor(SLOT);
            self.pools.age(now);
            self.members.forget_absent(self.discovery_has_answered(), &mut self.pools, now);
            self.probes.tie(&mut self.pools, now);
        }
    }

    /// Books everything that waits for a next page. For a clean stop, and the end of a replay.
    pub fn settle(&mut self, now: Time) {
        self.now = self.now.max(now);
        self.tick(self.now);
        self.members.listed.values_mut().for_each(|member| member.settle(&mut self.pools, now));
    }

    /// The changes of state since the last call.
    pub fn take_notices(&mut self) -> Vec<Notice> {
        if self.now.since(self.announced.0) >= SLOT {
            self.announce_conditions();
        }
        std::mem::take(&mut self.pools.notices.0)
    }

    fn announce_conditions(&mut self) {
        let mut active = BTreeSet::new();
        for (_, pool) in self.pools.exported(self.now) {
            let name = &pool.name.pool;
            if pool.congestion(self.now).congested {
                active.insert(format!("congestion in pool {name}"));
            }
            for (slo, verdict) in pool.objectives.verdicts(self.now) {
                let severities = verdict.named().into_iter().filter(|(_, active)| *active);
                active.extend(
                    severities.map(|(severity, _)| {
                        format!("{severity} alert on SLO {slo} of pool {name}")
                    }),
                );
            }
        }
        let (_, before) = std::mem::replace(&mut self.announced, (self.now, active));
        for begun in self.announced.1.difference(&before) {
            self.pools.notices.push(Level::Warn, format!("{begun} began"));
        }
        for ended in before.difference(&self.announced.1) {
            self.pools.notices.push(Level::Info, format!("{ended} ended"));
        }
    }
}
