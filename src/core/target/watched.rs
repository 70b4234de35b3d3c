//! One listed target: its pages go to its baseline, and what follows from them is returned.

use std::sync::Arc;
use std::time::Duration;

use strum::IntoEnumIterator;

use super::baseline::{LastPages, Outcome};
use super::condition::Evidence;
use super::deletion::Deletion;
use super::engines::{EngineStatus, Engines, Reading};
use super::{Observation, Phase, Presence, ScrapeContext, Standing, Target, TargetCheckpoint};
use crate::core::engine::{EngineKind, Feature, Snapshot, Tier};
use crate::core::failure::{Failure, Reason};
use crate::core::history::Restart;
use crate::core::notice::Notice;
use crate::core::report::{Condition, FailureCount, TargetReport, TargetState};
use crate::core::settings::{Indicator, Indicators, Settings};
use crate::core::time::Time;

pub struct WatchedTarget {
    listing: Target,
    checkpoint: TargetCheckpoint,
    /// Empty unless the last scrape succeeded.
    engines: Engines,
    /// For each of the checkpoint's models: what its pages lack, and will not get by being used.
    missing: Vec<Indicators>,
    state: Option<TargetState>,
    /// Absent before the first, and once it is too old to tell anything.
    last_scrape: Option<LastScrape>,
    failing_since: Option<Time>,
    is_tried: bool,
    deletion: Deletion,
    failures: Vec<FailureCount>,
    restarts: u64,
}

/// The last scrape that ended.
struct LastScrape {
    time: Time,
    took: Option<Duration>,
    outcome: Result<(), Failure>,
}

impl WatchedTarget {
    /// `checkpoint` is what is known of this address, and `discovered` counts if the server is new.
    pub fn new(listing: Target, mut checkpoint: TargetCheckpoint, discovered: Time) -> Self {
        checkpoint.resume_as(&listing, discovered);
        Self {
            listing,
            checkpoint,
            engines: Engines::default(),
            missing: Vec::new(),
            state: None,
            last_scrape: None,
            failing_since: None,
            is_tried: false,
            deletion: Deletion::default(),
            failures: Vec::new(),
            restarts: 0,
        }
    }

    pub fn listing(&self) -> &Target {
        &self.listing
    }

    pub fn checkpoint(&self) -> &TargetCheckpoint {
        &self.checkpoint
    }

    pub fn into_checkpoint(self) -> TargetCheckpoint {
        self.checkpoint
    }

    pub fn is_tried(&self) -> bool {
        self.is_tried || self.listing.phase == Phase::Pending
    }

    pub fn is_starting(&self) -> bool {
        self.state == Some(TargetState::Starting)
    }

    pub fn last_scraped(&self) -> Option<Time> {
        self.last_scrape.as_ref().map(|last| last.time)
    }

    /// When its last scrape ceases to say what it is doing.
    pub fn evidence_expires(&self, settings: &Settings) -> Option<Time> {
        self.last_scraped().map(|time| time + settings.evidence_lasts())
    }

    /// Makes its condition unknown until a scrape ends.
    pub fn expire(&mut self, settings: &Settings, now: Time) -> Observation {
        (self.last_scrape, self.engines) = (None, Engines::default());
        self.review(settings, now)
    }

    /// For an answer whose page we never saw.
    pub fn note_answer(&mut self) {
        self.checkpoint.identity.answered = true;
    }

    /// Takes a new name, labels or phase.
    pub fn relist(&mut self, listing: Target) {
        self.checkpoint.identity.name = Arc::clone(&listing.name);
        self.listing = listing;
    }

    /// Looks at its state again, after time has passed or the settings or its listing have changed.
    pub fn review(&mut self, settings: &Settings, now: Time) -> Observation {
        self.observation(Outcome::default(), settings, now)
    }

    /// Gives all that waits for a next page.
    pub fn settle(&mut self, settings: &Settings, now: Time) -> Observation {
        let mut outcome = Outcome::default();
        self.checkpoint.baseline.settle(&mut outcome);
        self.observation(outcome, settings, now)
    }

    /// Gives its last deltas, and what to remember in case it returns.
    pub fn leave(mut self, settings: &Settings, now: Time) -> (Observation, TargetCheckpoint) {
        let mut last = self.settle(settings, now);
        last.presence.clear();
        last.notices.push(Notice::info(format!("target {} has gone", self.listing.name)));
        self.checkpoint.departed = Some(now);
        (last, self.checkpoint)
    }

    pub fn is_cut_short(&self, page: &Snapshot, scrape: &ScrapeContext) -> bool {
        self.checkpoint.baseline.is_cut_short(page, scrape)
    }

    pub fn scraped(
        &mut self,
        page: Result<Snapshot, Failure>,
        took: Option<Duration>,
        scrape: &ScrapeContext,
        settings: &Settings,
    ) -> Observation {
        let mut outcome = Outcome::default();
        let page = match (page, self.kind()) {
            (Err(failure), Some(kind)) => kind.excuse(failure),
            (page, _) => page,
        };
        let result = page.and_then(|page| self.read(page, scrape, settings, &mut outcome));
        self.deletion.scraped(self.listing.phase, result.is_ok(), scrape.wall);
        if let Err(failure) = &result {
            self.checkpoint.baseline.miss(&mut outcome);
            self.engines = Engines::default();
            match self.failures.iter_mut().find(|each| each.reason == failure.reason) {
                Some(known) => known.count += 1,
                None => self.failures.push(FailureCount { reason: failure.reason, count: 1 }),
            }
        }
        let reason = |target: &Self| target.failure().map(|failure| failure.reason);
        let (reason_before, state_before) = (reason(self), self.state);
        self.failing_since = self.failing_since.or(Some(scrape.now)).filter(|_| result.is_err());
        self.last_scrape = Some(LastScrape { time: scrape.now, took, outcome: result });
        self.is_tried = true;
        let mut seen = self.observation(outcome, settings, scrape.now);
        if reason(self) != reason_before && self.state == state_before {
            seen.notices.extend(self.announcement());
        }
        seen
    }

    pub fn failure(&self) -> Option<&Failure> {
        self.last_scrape.as_ref()?.outcome.as_ref().err()
    }

    fn model_of(&self, on_page: Option<&Arc<str>>) -> Arc<str> {
        on_page.cloned().unwrap_or_else(|| self.listing.default_model().into())
    }

    /// Sorted and distinct.
    pub fn models_on(&self, page: &Snapshot) -> Vec<Arc<str>> {
        let mut models: Vec<Arc<str>> =
            page.engines().map(|each| self.model_of(each.model.as_ref())).collect();
        models.sort();
        models.dedup();
        models
    }

    fn read(
        &mut self,
        page: Snapshot,
        scrape: &ScrapeContext,
        settings: &Settings,
        outcome: &mut Outcome,
    ) -> Result<(), Failure> {
        let models = self.models_on(&page);
        self.checkpoint.admit_models(&models, scrape.now)?;
        let follows_silence = self.failure().is_some_and(Failure::is_silence);
        let reading = Reading { now: scrape.now, follows_silence, settings };
        let (watch, engines) =
            self.checkpoint.identity.watch.after(&page, |model| self.model_of(model), reading);
        let missing = models.iter().map(|model| self.missing_from(&page, model)).collect();
        let (kind, tier, has_engines) = (page.kind, page.tier, !models.is_empty());
        self.checkpoint.baseline.observe(page, scrape, outcome)?;

        let identity = &mut self.checkpoint.identity;
        (self.engines, identity.watch, identity.answered) = (engines, watch, true);
        identity.kind = Some(kind);
        // Only an engine's series show a worker.
        if has_engines || tier != Tier::Alone {
            identity.tier = tier;
        }
        if outcome.is_stale {
            self.engines.mark_stale();
        }
        if has_engines || self.engines.come_and_go() {
            (identity.models, self.missing) = (models, missing);
        }
        Ok(())
    }

    fn missing_from(&self, page: &Snapshot, model: &str) -> Indicators {
        let mut missing = Indicators::default();
        for (process, engine) in page.engines_by_process() {
            if *self.model_of(engine.model.as_ref()) == *model {
                let is_due = |feature: Feature| feature.is_due(engine);
                let lacking = Indicator::iter().filter(|&each| {
                    !process.offers(engine, each)
                        && (Feature::behind(each).is_some_and(is_due)
                            || page.kind.never_gives(each))
                });
                lacking.for_each(|indicator| missing.insert(indicator));
            }
        }
        missing
    }

    fn observation(&mut self, outcome: Outcome, settings: &Settings, now: Time) -> Observation {
        let mut notices = Vec::new();
        if outcome.restarts > 0 {
            self.restarts += outcome.restarts;
            notices.push(Notice::info(format!("target {} restarted", self.listing.name)));
        }
        let state = self.presence(None, settings, now).state;
        if std::mem::replace(&mut self.state, state) != state {
            notices.extend(self.announcement());
        }
        let models = &self.checkpoint.identity.models;
        let labelled = self.listing.labelled_model().filter(|_| models.is_empty()).map(Arc::from);
        let is_here = |model: &Arc<str>| self.evidence(Some(model), settings) != Evidence::NoEngine;
        let presence = models.iter().cloned().chain(labelled).filter(is_here).map(|model| {
            let presence = self.presence(Some(&model), settings, now);
            (model, presence)
        });
        let presence: Vec<_> = presence.collect();
        let deltas = outcome.deltas.into_iter();
        let deltas =
            deltas.map(|each| (self.model_of(each.model.as_ref()), each.when, each.content));
        Observation {
            unlisted: self.unlisted(&presence),
            presence,
            deltas: deltas.collect(),
            tier: self.checkpoint.identity.tier,
            notices,
            restart: outcome.last_pages.map(|pages| self.restart(pages, now)),
        }
    }

    fn kind(&self) -> Option<&'static EngineKind> {
        self.checkpoint.identity.kind.or_else(|| self.listing.labelled_kind())
    }

    fn tier(&self) -> Tier {
        let is_frontend = self.kind().is_some_and(EngineKind::is_a_frontend);
        if is_frontend { Tier::Frontend } else { self.checkpoint.identity.tier }
    }

    fn unlisted(&self, presence: &[(Arc<str>, Presence)]) -> Vec<Arc<str>> {
        if self.tier() != Tier::Frontend {
            return Vec::new();
        }
        let labelled = self.listing.labelled_model().map(Arc::from);
        let known = self.checkpoint.models_seen().cloned().chain(labelled);
        known.filter(|model| presence.iter().all(|(listed, _)| listed != model)).collect()
    }

    fn restart(&self, pages: LastPages, time: Time) -> Restart {
        let Target { id: url, name, labels, source, .. } = self.listing.clone();
        let (dictionary, pages) = pages.encode();
        Restart { time, url, name, source, labels: Arc::unwrap_or_clone(labels), dictionary, pages }
    }

    /// Those of one model, each with the length of its stall.
    pub fn engines<'a>(
        &'a self,
        model: &'a str,
        settings: &'a Settings,
    ) -> impl Iterator<Item = (&'a EngineStatus, Option<Duration>)> {
        self.engines
            .of(Some(model))
            .map(|engine| (engine, self.engines.stalled_for(engine, settings)))
    }

    /// The indicators that its pages cannot give for a model.
    pub fn missing(&self, model: &str) -> Indicators {
        let mut all = self.checkpoint.identity.models.iter().zip(&self.missing);
        all.find(|(each, _)| ***each == *model).map(|(_, missing)| *missing).unwrap_or_default()
    }

    fn evidence(&self, model: Option<&str>, settings: &Settings) -> Evidence {
        match self.last_scrape.as_ref().map(|last| &last.outcome) {
            Some(Ok(())) => self.engines.evidence(model, settings),
            Some(Err(failure)) => Evidence::of_failure(failure, self.may_be_in_a_step(settings)),
            None => Evidence::Nothing,
        }
    }

    fn may_be_in_a_step(&self, settings: &Settings) -> bool {
        let failures = self.failing_since.zip(self.last_scraped());
        self.checkpoint.identity.kind.is_some_and(|kind| kind.scrapes_wait_for_steps)
            && failures.is_some_and(|(first, last)| last.since(first) < settings.stall_after)
    }

    /// By the engines of one model, or by all.
    pub fn condition(&self, model: Option<&str>, settings: &Settings) -> Condition {
        self.evidence(model, settings).condition()
    }

    fn presence(&self, model: Option<&str>, settings: &Settings, now: Time) -> Presence {
        let (identity, evidence) = (&self.checkpoint.identity, self.evidence(model, settings));
        let is_starting = self.listing.source.is_some()
            && !identity.answered
            && now.since(identity.discovered) < settings.startup_grace;
        let state = match (self.failure(), evidence) {
            (Some(failure), _) if failure.reason == Reason::OutOfResources => None,
            (Some(_), _) if self.deletion.excuses_failure() => Some(TargetState::Draining),
            _ if is_starting => Some(TargetState::Starting),
            (Some(_), _) => Some(TargetState::Down),
            _ if self.listing.phase == Phase::Pending => Some(TargetState::Down),
            (None, Evidence::Nothing) => None,
            (None, Evidence::DemandWithoutProgress) => Some(TargetState::Stalled),
            (None, Evidence::NoWorkers) => Some(TargetState::Down),
            (None, Evidence::Asleep) => Some(TargetState::Sleeping),
            (None, _) => Some(TargetState::Up),
        };
        let standing = match (state, evidence.condition()) {
            (Some(TargetState::Starting | TargetState::Sleeping | TargetState::Draining), _) => {
                Standing::Excused
            }
            (_, Condition::Serving) => Standing::Serving,
            (_, Condition::Stalled | Condition::Unreachable) => Standing::Failing,
            _ if self.listing.phase == Phase::Pending => Standing::Failing,
            _ if self.is_tried => Standing::Unknown,
            _ => Standing::Awaited,
        };
        let in_flight = self.engines.of(model).any(|engine| engine.load.in_flight() > 0.0);
        Presence {
            state,
            standing,
            tried: self.is_tried(),
            in_flight,
            has_worked: self.engines.of(model).any(|engine| engine.last_progress.is_some()),
            tier: self.tier(),
            is_identified: self.kind().is_some(),
        }
    }

    fn announcement(&self) -> Option<Notice> {
        let (notice, state): (fn(String) -> Notice, &str) = match (self.state, self.failure()) {
            (Some(TargetState::Stalled), _) => (Notice::warn, "suspected to be stalled"),
            (Some(TargetState::Down), None) if self.last_scrape.is_some() => {
                (Notice::warn, "down: it answers, but has no workers")
            }
            (Some(TargetState::Down), _) => (Notice::warn, "down"),
            (Some(state), _) => (Notice::info, state.into()),
            (None, Some(_)) => (Notice::warn, "not being scraped"),
            (None, None) if self.is_tried => {
                (Notice::warn, "not being scraped: no scrape has ended of late")
            }
            (None, None) => return None,
        };
        let why = self
            .failure()
            .map(|failure| format!(": {}", failure.explanation()))
            .unwrap_or_default();
        Some(notice(format!("target {} is {state}{why}", self.listing.name)))
    }

    /// Without its pools, which it does not know.
    pub fn report(&self, settings: &Settings) -> TargetReport {
        TargetReport {
            name: Arc::clone(&self.listing.name),
            url: Arc::clone(&self.listing.id),
            source: self.listing.source.clone(),
            engine_kind: self.checkpoint.identity.kind.map(|kind| kind.id),
            state: self.state,
            condition: self.condition(None, settings),
            is_tried: self.is_tried,
            up: self.last_scrape.as_ref().map(|last| last.outcome.is_ok()),
            failure: self.failure().cloned(),
            failing_since_timestamp_seconds: self.failing_since.map(Time::seconds),
            scrape_duration_seconds: self
                .last_scrape
                .as_ref()
                .and_then(|last| Some(last.took?.as_secs_f64())),
            scrape_failures_total: self.failures.clone(),
            restarts_total: self.restarts,
            pools: Vec::new(),
        }
    }
}
