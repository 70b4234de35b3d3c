//! The core's one door: routes each input, applies what targets return to pools, gives a report.

mod alerts;
mod filling;
mod gate;
mod log;
pub mod past;
mod pools;
mod probes;
mod reporting;
mod saving;
mod spans;
mod targets;
mod watched;

use std::time::Duration;

use self::log::Log;
pub use self::pools::MAX_POOLS;
use self::pools::Pools;
use self::probes::Probes;
use self::spans::Spans;
use self::targets::Targets;
use self::watched::Watched;
use super::engine::Snapshot;
use super::failure::Failure;
use super::history::{Answer, Restart};
use super::notice::Notice;
use super::probe::ProbeResult;
use super::series::{Event, What};
use super::settings::Settings;
use super::span::Batch;
use super::target::{ScrapeContext, Source, Target, TargetId, WatchedTarget};
use super::time::Time;
use super::window::SLOT;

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
    /// What a database knows of a target. Its own time counts, not that of the input.
    Sampled(Event),
    /// How the sources are doing, while their targets stay as they are.
    Sources(Vec<Source>),
    Probe(ProbeResult),
    Spans(Batch),
    /// A recording has ended, so a finish that has no span yet will get none.
    NoMoreSpans,
    /// From the store.
    Answer(Answer),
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
    targets: Targets,
    pools: Pools,
    probes: Probes,
    spans: Spans,
    sources: Vec<Source>,
    /// Whether any list of targets has come.
    has_list: bool,
    watching_since: Time,
    /// The time of the last input.
    now: Time,
    /// Our time and the wall clock's at the last tick.
    clocks: (Time, Time),
    aged: Time,
    /// Since the last save.
    restarts: Vec<Restart>,
    watched: Watched,
    log: Log,
}

impl Fleet {
    pub fn new(settings: Settings, now: Time) -> Self {
        let mut fleet = Self::unconfigured(now);
        fleet.configure(settings, now);
        fleet
    }

    fn unconfigured(now: Time) -> Self {
        Self {
            targets: Targets::default(),
            pools: Pools::default(),
            probes: Probes::default(),
            spans: Spans::default(),
            sources: Vec::new(),
            has_list: false,
            watching_since: now,
            now,
            clocks: (now, now),
            aged: now - SLOT,
            restarts: Vec::new(),
            watched: Watched::default(),
            log: Log::new(now),
        }
    }

    pub fn settings(&self) -> &Settings {
        self.pools.settings()
    }

    pub fn listed(&self) -> impl Iterator<Item = &Target> {
        self.targets.iter().map(WatchedTarget::listing)
    }

    pub fn apply(&mut self, now: Time, input: Input) {
        self.now = self.now.max(now);
        let now = self.now;
        match input {
            Input::Targets { targets, sources } => {
                for (target, seen) in self.targets.replace(targets, self.pools.settings(), now) {
                    self.pools.book(&target, seen.tier, seen.deltas, now);
                    self.pools.place(&target, &seen.presence, now);
                    self.log.add(seen.notices);
                }
                (self.sources, self.has_list) = (sources, true);
                self.note_if_known(now);
            }
            Input::Scrape { target, outcome, took } => {
                self.scraped(&target, outcome, took, self.scrape_context(now))
            }
            Input::Sampled(event) => self.sampled(event),
            Input::Sources(sources) => (self.sources, self.has_list) = (sources, true),
            Input::Probe(result) => {
                self.probes.record(&result, now);
                self.tie_probes(now);
                self.pools.book_probe(&result.probe, &result.measurement, now);
            }
            Input::Spans(batch) => self.spans.receive(batch, &self.targets, &mut self.pools, now),
            Input::NoMoreSpans => self.pools.end_spans(now),
            Input::Answer(answer) => self.log.add(self.pools.take_answer(answer, now)),
            Input::Settings(settings) => {
                self.pools.watch(now);
                self.configure(settings, now);
            }
            Input::Tick { wall } => {
                self.clocks = (now, wall);
                self.pools.follow_clock(now, wall);
                self.tick(now);
            }
            Input::Resume => {
                self.watched.extend(false, now);
                self.pools.skip_to(now);
            }
        }
    }

    /// Takes an event whose time is by the wall clock, and may be long ago.
    fn sampled(&mut self, Event { at, what }: Event) {
        match what {
            What::Listed(targets) => {
                self.apply(self.now, Input::Targets { targets, sources: self.sources.clone() })
            }
            What::HasAnswered(target) => {
                self.targets.get_mut(&target).into_iter().for_each(WatchedTarget::note_answer)
            }
            What::Lapsed(target) => self.expire(&target, self.now),
            What::Scraped { target, interval, outcome } => {
                let at = self
                    .our_time(at)
                    .min(self.now)
                    .max(self.pools.seam().filled_until().unwrap_or_default());
                self.scraped(
                    &target,
                    outcome,
                    None,
                    ScrapeContext { interval, ..self.scrape_context(at) },
                );
            }
        }
    }

    fn our_time(&self, wall: Time) -> Time {
        wall.shifted(-self.now.offset_to(self.wall(self.now)))
    }

    fn scraped(
        &mut self,
        id: &str,
        page: Result<Snapshot, Failure>,
        took: Option<Duration>,
        scrape: ScrapeContext,
    ) {
        let (now, settings) = (self.now, self.pools.settings());
        let Some(target) = self.targets.get_mut(id) else { return };
        let page = page.and_then(|page| {
            self.pools.check_room(target.listing(), &target.models_on(&page), now).map(|()| page)
        });
        let is_first_try = !target.is_tried();
        let mut seen = target.scraped(page, took, &scrape, settings);
        // A scrape of long ago has its counts, but says nothing of the present.
        if target.evidence_expires(settings).is_some_and(|time| time < now) {
            (seen.presence, seen.notices) = (target.expire(settings, now).presence, Vec::new());
        }
        self.pools.update(target.listing(), &seen.presence, now);
        self.pools.note_frontend(target.listing(), &seen.unlisted, now);
        self.pools.book(target.listing(), seen.tier, seen.deltas, now);
        self.log.add(seen.notices);
        self.restarts.extend(seen.restart);
        if is_first_try {
            self.note_if_known(now);
        }
    }

    fn scrape_context(&self, now: Time) -> ScrapeContext {
        let (wall, interval) = (self.wall(now), self.pools.settings().scrape_interval);
        ScrapeContext { now, wall, watching_since: self.watching_since, interval }
    }

    /// Whether this page of a target would be refused as cut short.
    pub fn is_cut_short(&self, now: Time, target: &str, page: &Snapshot) -> bool {
        let scrape = self.scrape_context(now);
        self.targets.get(target).is_some_and(|target| target.is_cut_short(page, &scrape))
    }

    fn wall(&self, now: Time) -> Time {
        let (ours, wall) = self.clocks;
        wall + now.since(ours) - ours.since(now)
    }

    fn configure(&mut self, settings: Settings, now: Time) {
        self.probes.configure(&settings.probes);
        self.pools.configure(settings, now);
        self.review_targets(now, |_| true);
        self.tie_probes(now);
        self.pools.end_stray_alerts(now);
    }

    /// Each from the moment at which its evidence ran out, which in a replay may be long ago.
    fn expire_evidence(&mut self, now: Time) {
        let expires = |target: &WatchedTarget| target.evidence_expires(self.pools.settings());
        let due = self
            .targets
            .iter()
            .filter_map(|it| Some((expires(it).filter(|at| *at < now)?, it.listing().id.clone())));
        let mut due: Vec<(Time, TargetId)> = due.collect();
        due.sort();
        due.into_iter().for_each(|(time, id)| self.expire(&id, time));
    }

    fn expire(&mut self, id: &str, time: Time) {
        let Some(target) = self.targets.get_mut(id) else { return };
        let seen = target.expire(self.pools.settings(), time);
        self.pools.update(target.listing(), &seen.presence, time);
        self.log.add(seen.notices);
    }

    fn review_targets(&mut self, now: Time, is_due: impl Fn(&WatchedTarget) -> bool) {
        for target in self.targets.iter_mut().filter(|target| is_due(target)) {
            let seen = target.review(self.pools.settings(), now);
            self.pools.place(target.listing(), &seen.presence, now);
            self.log.add(seen.notices);
        }
    }

    fn tie_probes(&mut self, now: Time) {
        self.pools.tie_probes(&self.probes.with_models(&self.pools.settings().probes), now);
    }

    fn discovery_has_answered(&self) -> bool {
        self.has_list && self.sources.iter().all(|source| source.answered)
    }

    fn note_if_known(&mut self, now: Time) {
        if !self.pools.fleet_is_known()
            && self.discovery_has_answered()
            && self.targets.iter().all(WatchedTarget::is_tried)
        {
            self.pools.know_fleet(now);
            self.tie_probes(now);
        }
    }

    fn tick(&mut self, now: Time) {
        self.expire_evidence(now);
        self.pools.watch(now);
        self.note_if_known(now);
        let are_sources_well =
            self.sources.iter().all(|source| source.answered && source.error.is_none());
        self.watched.extend(self.pools.fleet_is_known() && are_sources_well, now);
        self.review_targets(now, WatchedTarget::is_starting);
        if now.floor(SLOT) > self.aged {
            self.aged = now.floor(SLOT);
            self.pools.age(now);
            self.spans.age(now);
            self.pools.compare_replicas(now);
            self.targets.forget_absent(self.discovery_has_answered(), now);
            self.tie_probes(now);
            self.pools.end_stray_alerts(now);
        }
        self.judge(now);
    }

    /// Books everything that waits for a next page. For a clean stop, and the end of a replay.
    pub fn settle(&mut self, now: Time) {
        self.now = self.now.max(now);
        self.tick(self.now);
        for target in self.targets.iter_mut() {
            let seen = target.settle(self.pools.settings(), now);
            self.pools.update(target.listing(), &seen.presence, now);
            self.pools.book(target.listing(), seen.tier, seen.deltas, now);
            self.log.add(seen.notices);
        }
        self.judge(self.now);
    }

    /// The changes of state since the last call.
    pub fn take_notices(&mut self) -> Vec<Notice> {
        let (now, wall) = (self.now, self.wall(self.now));
        self.log.add(self.pools.take_notices());
        if self.log.is_due(now) {
            let troubles = self.pools.exported(now).flat_map(|(_, pool)| pool.troubles(now));
            self.log.tell_changes(now, troubles.collect(), &self.pools.matches(now, wall).1);
        }
        self.log.take()
    }
}
