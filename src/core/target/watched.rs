//! One listed target: its pages go to its baseline, and what follows from them is returned.

use std::sync::Arc;
use std::time::Duration;

use strum::IntoEnumIterator;

use super::baseline::{LastPages, Outcome};
use super::progress::Progress;
use super::{Observation, Phase, Presence, ScrapeContext, Target, TargetCheckpoint};
use crate::core::engine::{Load, Snapshot};
use crate::core::failure::{Failure, Reason};
use crate::core::history::Restart;
use crate::core::labels::MODEL_NAME;
use crate::core::notice::Notice;
use crate::core::report::{FailureCount, TargetReport, TargetState};
use crate::core::settings::{Indicator, Indicators, Settings};
use crate::core::time::Time;

/// The model of series that name none, on a target without a `model_name` label.
const UNNAMED_MODEL: &str = "unknown";

pub struct WatchedTarget {
    listing: Target,
    checkpoint: TargetCheckpoint,
    /// In the order of the checkpoint's `progress`. Empty unless the last scrape succeeded.
    engines: Vec<EngineView>,
    /// For each of the checkpoint's models: what its pages lack, though it has finished requests.
    missing: Vec<Indicators>,
    state: Option<TargetState>,
    last_scrape: Option<Result<(), Failure>>,
    took: Option<Duration>,
    failures: Vec<FailureCount>,
    restarts: u64,
}

struct EngineView {
    model: Arc<str>,
    name: Arc<str>,
    load: Load,
}

/// One engine, as of the last page.
pub struct EngineStatus<'a> {
    pub name: &'a Arc<str>,
    pub load: Load,
    pub stalled_for: Option<Duration>,
    pub last_progress: Option<Time>,
}

impl WatchedTarget {
    /// `checkpoint` is what is known of this address, and `discovered` counts if the server is new.
    pub fn new(listing: Target, mut checkpoint: TargetCheckpoint, discovered: Time) -> Self {
        checkpoint.resume_as(&listing, discovered);
        Self {
            listing,
            checkpoint,
            engines: Vec::new(),
            missing: Vec::new(),
            state: None,
            last_scrape: None,
            took: None,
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
        self.last_scrape.is_some() || self.listing.phase == Phase::Pending
    }

    pub fn is_starting(&self) -> bool {
        self.state == Some(TargetState::Starting)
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
        let result = page.and_then(|page| self.read(page, scrape, &mut outcome));
        if let Err(failure) = &result {
            self.checkpoint.baseline.miss(&mut outcome);
            self.engines.clear();
            match self.failures.iter_mut().find(|each| each.reason == failure.reason) {
                Some(known) => known.count += 1,
                None => self.failures.push(FailureCount { reason: failure.reason, count: 1 }),
            }
        }
        let reason = |target: &Self| target.failure().map(|failure| failure.reason);
        let (reason_before, state_before) = (reason(self), self.state);
        (self.last_scrape, self.took) = (Some(result), took);
        let mut seen = self.observation(outcome, settings, scrape.now);
        if reason(self) != reason_before && self.state == state_before {
            seen.notices.extend(self.announcement());
        }
        seen
    }

    fn failure(&self) -> Option<&Failure> {
        self.last_scrape.as_ref()?.as_ref().err()
    }

    fn labelled_model(&self) -> Option<&str> {
        self.listing.labels.get(MODEL_NAME).map(String::as_str).filter(|model| !model.is_empty())
    }

    fn model_of(&self, on_page: Option<&Arc<str>>) -> Arc<str> {
        on_page.cloned().unwrap_or_else(|| self.labelled_model().unwrap_or(UNNAMED_MODEL).into())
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
        outcome: &mut Outcome,
    ) -> Result<(), Failure> {
        let models = self.models_on(&page);
        self.checkpoint.admit_models(&models, scrape.now)?;
        let (engines, progress) = self.view(&page, scrape.now);
        let missing = models.iter().map(|model| self.missing_from(&page, model)).collect();
        self.checkpoint.baseline.observe(page, scrape, outcome)?;

        let identity = &mut self.checkpoint.identity;
        (self.engines, identity.progress, identity.answered) = (engines, progress, true);
        if !models.is_empty() {
            (identity.models, self.missing) = (models, missing);
        }
        Ok(())
    }

    fn view(&self, page: &Snapshot, now: Time) -> (Vec<EngineView>, Vec<(Box<str>, Progress)>) {
        let known = &self.checkpoint.identity.progress;
        let count = page.engines().count();
        let mut views = (Vec::<EngineView>::with_capacity(count), Vec::with_capacity(count));
        for (position, (process, engine)) in page.engines_by_process().enumerate() {
            let mut same_key = known.get(position).into_iter().chain(known);
            let before = same_key.find(|(key, _)| *key == engine.key);
            let mut progress = before.map(|(_, progress)| *progress).unwrap_or_default();
            progress.observe(engine, process.dialect, now);
            let (model, mut name) =
                (self.model_of(engine.model.as_ref()), Arc::clone(&engine.name));
            // Engines that differ only in labels unknown to us still need a series each.
            while views.0.iter().any(|view| view.name == name && view.model == model) {
                name = format!("{name}#{position}").into();
            }
            views.0.push(EngineView { model, name, load: engine.load });
            views.1.push((engine.key.clone(), progress));
        }
        views
    }

    fn missing_from(&self, page: &Snapshot, model: &str) -> Indicators {
        let mut missing = Indicators::default();
        for (process, engine) in page.engines_by_process() {
            if engine.counts.finished() > 0 && *self.model_of(engine.model.as_ref()) == *model {
                let lacking = Indicator::iter().filter(|&each| !process.offers(engine, each));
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
        let state = self.state_for(None, settings, now);
        if std::mem::replace(&mut self.state, state) != state {
            notices.extend(self.announcement());
        }
        let models = &self.checkpoint.identity.models;
        let labelled = self.labelled_model().filter(|_| models.is_empty()).map(Arc::from);
        let presence = models.iter().cloned().chain(labelled).map(|model| {
            let presence = Presence {
                state: self.state_for(Some(&model), settings, now),
                tried: self.is_tried(),
                in_flight: self.engines(Some(&model), settings).any(|e| e.load.in_flight() > 0.0),
            };
            (model, presence)
        });
        let deltas = outcome.deltas.into_iter();
        let deltas =
            deltas.map(|each| (self.model_of(each.model.as_ref()), each.when, each.content));
        Observation {
            presence: presence.collect(),
            deltas: deltas.collect(),
            notices,
            restart: outcome.last_pages.map(|pages| self.restart(pages, now)),
        }
    }

    fn restart(&self, pages: LastPages, time: Time) -> Restart {
        let Target { id: url, name, labels, source, .. } = self.listing.clone();
        let (dictionary, pages) = pages.encode();
        Restart { time, url, name, source, labels, dictionary, pages }
    }

    /// Those of one model, or all.
    pub fn engines<'a>(
        &'a self,
        model: Option<&'a str>,
        settings: &'a Settings,
    ) -> impl Iterator<Item = EngineStatus<'a>> {
        let all = self.engines.iter().zip(&self.checkpoint.identity.progress);
        let chosen = all.filter(move |(view, _)| model.is_none_or(|model| *view.model == *model));
        chosen.map(|(view, (_, progress))| EngineStatus {
            name: &view.name,
            load: view.load,
            stalled_for: progress.stall(settings.stall_after),
            last_progress: progress.last_moved,
        })
    }

    /// The indicators that its pages cannot give for a model.
    pub fn missing(&self, model: &str) -> Indicators {
        let mut all = self.checkpoint.identity.models.iter().zip(&self.missing);
        all.find(|(each, _)| ***each == *model).map(|(_, missing)| *missing).unwrap_or_default()
    }

    /// Its state by the engines of one model, or by all.
    fn state_for(
        &self,
        model: Option<&str>,
        settings: &Settings,
        now: Time,
    ) -> Option<TargetState> {
        let identity = &self.checkpoint.identity;
        let is_starting = self.listing.source.is_some()
            && !identity.answered
            && now.since(identity.discovered) < settings.startup_grace;
        let engine_state = |engine: EngineStatus| match (engine.load.sleeping, engine.stalled_for) {
            (true, _) => TargetState::Sleeping,
            (false, Some(_)) => TargetState::Stalled,
            (false, None) => TargetState::Up,
        };
        Some(match &self.last_scrape {
            Some(Ok(())) => {
                self.engines(model, settings).map(engine_state).min().unwrap_or(TargetState::Up)
            }
            Some(Err(failure)) if failure.reason == Reason::OutOfResources => return None,
            Some(Err(_)) if self.listing.phase == Phase::Terminating => TargetState::Draining,
            _ if is_starting => TargetState::Starting,
            _ if self.is_tried() => TargetState::Down,
            _ => return None,
        })
    }

    fn announcement(&self) -> Option<Notice> {
        let (notice, state): (fn(String) -> Notice, &str) = match (self.state, self.failure()) {
            (Some(TargetState::Stalled), _) => (Notice::warn, "suspected to be stalled"),
            (Some(TargetState::Down), _) => (Notice::warn, "down"),
            (Some(state), _) => (Notice::info, state.into()),
            (None, Some(_)) => (Notice::warn, "not being scraped"),
            (None, None) => return None,
        };
        let why = self.failure().map(|failure| format!(": {failure}")).unwrap_or_default();
        Some(notice(format!("target {} is {state}{why}", self.listing.name)))
    }

    /// Without its pools, which it does not know.
    pub fn report(&self) -> TargetReport {
        TargetReport {
            name: Arc::clone(&self.listing.name),
            url: Arc::clone(&self.listing.id),
            source: self.listing.source.clone(),
            state: self.state,
            up: self.last_scrape.as_ref().map(Result::is_ok),
            failure: self.failure().cloned(),
            scrape_duration_seconds: self.took.map(|took| took.as_secs_f64()),
            scrape_failures_total: self.failures.clone(),
            restarts_total: self.restarts,
            pools: Vec::new(),
        }
    }
}
