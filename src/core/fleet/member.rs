//! One listed target: its pages go to its baseline, and its deltas and state to its pools.

use std::sync::Arc;
use std::time::Duration;

use strum::IntoEnumIterator;

use super::memory::Memory;
use super::notice::Level;
use super::pools::{MAX_POOLS, PoolId, Pools};
use crate::core::baseline::{Body, Outcome, Visit};
use crate::core::engine::{Load, Snapshot};
use crate::core::failure::{Failure, Reason};
use crate::core::health::Progress;
use crate::core::labels::MODEL_NAME;
use crate::core::pool::{Indicators, Presence, ReplicaMeans};
use crate::core::report::{FailureCount, TargetState};
use crate::core::settings::{Indicator, Settings};
use crate::core::target::{Phase, Target};
use crate::core::time::Time;

/// The model of series that name none, on a target without a `model_name` label.
const UNNAMED_MODEL: &str = "unknown";

pub(super) struct Member {
    pub target: Target,
    pub memory: Memory,
    pub seats: Vec<Seat>,
    /// In the order of `memory.identity.progress`. Empty unless the last scrape succeeded.
    pub engines: Vec<EngineView>,
    pub state: Option<TargetState>,
    pub last_scrape: Option<Result<(), Failure>>,
    pub took: Option<Duration>,
    pub failures: Vec<FailureCount>,
    pub restarts: u64,
    /// Whether `memory` differs from what is stored.
    pub changed: bool,
}

/// A target's place in one pool.
pub(super) struct Seat {
    pub model: Arc<str>,
    pub pool: PoolId,
    pub means: ReplicaMeans,
    /// What its pages lack, though it has finished requests.
    pub missing: Indicators,
    /// What the pool's roster holds for it.
    presence: Option<Presence>,
}

pub(super) struct EngineView {
    pub model: Arc<str>,
    pub name: Arc<str>,
    pub load: Load,
}

impl Seat {
    fn present(&mut self, presence: Option<Presence>, pools: &mut Pools, now: Time) {
        let before = std::mem::replace(&mut self.presence, presence);
        if before != presence
            && let Some(pool) = pools.by_id.get_mut(&self.pool)
        {
            pool.watch(now, pools.fleet_is_known);
            before.into_iter().for_each(|before| pool.roster.count(before, -1));
            presence.into_iter().for_each(|presence| pool.roster.count(presence, 1));
        }
    }
}

impl Member {
    pub fn new(target: Target, memory: Memory) -> Self {
        Self {
            target,
            memory,
            seats: Vec::new(),
            engines: Vec::new(),
            state: None,
            last_scrape: None,
            took: None,
            failures: Vec::new(),
            restarts: 0,
            changed: true,
        }
    }

    pub fn is_tried(&self) -> bool {
        self.last_scrape.is_some() || self.target.phase == Phase::Pending
    }

    pub fn engines(&self) -> impl Iterator<Item = (&EngineView, &Progress)> {
        self.engines.iter().zip(self.memory.identity.progress.iter().map(|(_, progress)| progress))
    }

    fn labelled_model(&self) -> Option<&str> {
        self.target.labels.get(MODEL_NAME).map(String::as_str).filter(|model| !model.is_empty())
    }

    fn model_of(&self, on_page: Option<&Arc<str>>) -> Arc<str> {
        on_page.cloned().unwrap_or_else(|| self.labelled_model().unwrap_or(UNNAMED_MODEL).into())
    }

    /// Joins the pools that its models and labels call for, and leaves the others.
    pub fn take_seats(&mut self, pools: &mut Pools, now: Time) {
        let mut models = self.memory.identity.models.clone();
        if models.is_empty() {
            models.extend(self.labelled_model().map(Arc::from));
        }
        let mut old = std::mem::take(&mut self.seats);
        self.seats.reserve_exact(models.len());
        for model in models {
            let Some(pool) = pools.find_or_add(&model, &self.target.labels, now) else { continue };
            self.seats.push(match old.iter().position(|seat| seat.pool == pool) {
                Some(kept) => old.swap_remove(kept),
                None => {
                    let (means, missing) = Default::default();
                    Seat { model, pool, means, missing, presence: None }
                }
            });
        }
        old.iter_mut().for_each(|seat| seat.present(None, pools, now));
        self.update_state(pools, now);
    }

    /// Leaves its pools, with everything booked.
    pub fn leave(mut self, pools: &mut Pools, now: Time) -> Memory {
        self.settle(pools, now);
        self.seats.iter_mut().for_each(|seat| seat.present(None, pools, now));
        self.memory
    }

    pub fn settle(&mut self, pools: &mut Pools, now: Time) {
        let mut outcome = Outcome::default();
        self.memory.baseline.settle(&mut outcome);
        self.book(outcome, pools, now);
    }

    /// Takes a scrape in, and gives whether it showed a new process.
    pub fn scraped(
        &mut self,
        page: Result<Snapshot, Failure>,
        visit: &Visit,
        pools: &mut Pools,
    ) -> bool {
        let mut outcome = Outcome::default();
        let result = page.and_then(|page| self.read(page, visit, pools, &mut outcome));
        if let Err(failure) = &result {
            self.memory.baseline.miss(&mut outcome);
            self.engines.clear();
            match self.failures.iter_mut().find(|each| each.reason == failure.reason) {
                Some(known) => known.count += 1,
                None => self.failures.push(FailureCount { reason: failure.reason, count: 1 }),
            }
        }
        let reason_of =
            |result: &Result<(), Failure>| result.as_ref().err().map(|each| each.reason);
        let new_reason = self.last_scrape.as_ref().and_then(reason_of) != reason_of(&result);
        let (is_new_process, state_before) = (outcome.is_new_process, self.state);
        self.changed |= result.is_ok() || new_reason;
        self.last_scrape = Some(result);
        self.book(outcome, pools, visit.now);
        self.update_state(pools, visit.now);
        if new_reason && self.state == state_before {
            self.announce(pools);
        }
        is_new_process
    }

    fn read(
        &mut self,
        page: Snapshot,
        visit: &Visit,
        pools: &mut Pools,
        outcome: &mut Outcome,
    ) -> Result<(), Failure> {
        let mut models: Vec<Arc<str>> =
            page.engines().map(|each| self.model_of(each.model.as_ref())).collect();
        models.sort();
        models.dedup();
        self.memory.admit_models(&models, visit.now)?;
        let moves = !models.is_empty() && !self.seats.iter().map(|seat| &seat.model).eq(&models);
        let mut has_room =
            |model: &Arc<str>| pools.find_or_add(model, &self.target.labels, visit.now).is_some();
        if moves && !models.iter().all(&mut has_room) {
            let detail = format!("its model would add a pool past the limit of {MAX_POOLS}");
            return Err(Failure::new(Reason::TooManyPools, detail));
        }

        let (engines, progress) = self.view(&page, visit.now);
        let missing: Vec<Indicators> =
            models.iter().map(|model| self.missing(&page, model)).collect();
        self.memory.baseline.observe(page, visit, outcome)?;

        (self.engines, self.memory.identity.progress) = (engines, progress);
        self.memory.identity.answered = true;
        if !models.is_empty() {
            self.memory.identity.models = models;
        }
        if moves {
            self.take_seats(pools, visit.now);
        }
        self.seats.iter_mut().zip(missing).for_each(|(seat, missing)| seat.missing = missing);
        Ok(())
    }

    fn view(&self, page: &Snapshot, now: Time) -> (Vec<EngineView>, Vec<(Box<str>, Progress)>) {
        let known = &self.memory.identity.progress;
        let count = page.engines().count();
        let mut views = (Vec::<EngineView>::with_capacity(count), Vec::with_capacity(count));
        let engines = page
            .processes
            .iter()
            .flat_map(|all| all.engines.iter().map(|each| (all.dialect, each)));
        for (position, (dialect, engine)) in engines.enumerate() {
            let mut same_key = known.get(position).into_iter().chain(known);
            let before = same_key.find(|(key, _)| *key == engine.key);
            let mut progress = before.map(|(_, progress)| *progress).unwrap_or_default();
            progress.observe(engine, dialect, now);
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

    fn missing(&self, page: &Snapshot, model: &str) -> Indicators {
        let mut missing = Indicators::default();
        for process in &page.processes {
            let engines =
                process.engines.iter().filter(|each| *self.model_of(each.model.as_ref()) == *model);
            for engine in engines.filter(|engine| engine.counts.finished() > 0) {
                let lacking = Indicator::iter().filter(|&each| !process.offers(engine, each));
                lacking.for_each(|indicator| missing.insert(indicator));
            }
        }
        missing
    }

    fn book(&mut self, outcome: Outcome, pools: &mut Pools, now: Time) {
        self.changed |= !outcome.deltas.is_empty();
        if outcome.restarts > 0 {
            self.restarts += outcome.restarts;
            pools.notices.push(Level::Info, format!("target {} restarted", self.target.name));
        }
        for delta in outcome.deltas {
            let model = self.model_of(delta.model.as_ref());
            let seat = self.seats.iter_mut().find(|seat| seat.model == model);
            let id = seat.as_ref().map(|seat| seat.pool);
            if let (Some(seat), Body::Totals(totals)) = (seat, &delta.body) {
                seat.means.book(delta.when, totals, pools.settings.longest_window());
            }
            let id = id.or_else(|| pools.find_or_add(&model, &self.target.labels, now));
            if let Some(pool) = id.and_then(|id| pools.by_id.get_mut(&id)) {
                pool.book(delta.when, &delta.body);
            }
        }
    }

    /// Its state by the engines of one model, or by all.
    fn state_for(
        &self,
        model: Option<&str>,
        settings: &Settings,
        now: Time,
    ) -> Option<TargetState> {
        let identity = &self.memory.identity;
        let is_starting = self.target.source.is_some()
            && !identity.answered
            && now.since(identity.discovered) < settings.startup_grace;
        let engine_state = |(view, progress): (&EngineView, &Progress)| match (
            view.load.sleeping,
            progress.stall(settings.stall_after),
        ) {
            (true, _) => TargetState::Sleeping,
            (false, Some(_)) => TargetState::Stalled,
            (false, None) => TargetState::Up,
        };
        Some(match &self.last_scrape {
            Some(Ok(())) => {
                let engines =
                    self.engines().filter(|(view, _)| model.is_none_or(|m| *view.model == *m));
                engines.map(engine_state).min().unwrap_or(TargetState::Up)
            }
            Some(Err(failure)) if failure.reason == Reason::OutOfResources => return None,
            Some(Err(_)) if self.target.phase == Phase::Terminating => TargetState::Draining,
            _ if is_starting => TargetState::Starting,
            _ if self.is_tried() => TargetState::Down,
            _ => return None,
        })
    }

    pub fn update_state(&mut self, pools: &mut Pools, now: Time) {
        for index in 0..self.seats.len() {
            let model = &self.seats[index].model;
            let presence = Presence {
                state: self.state_for(Some(model), &pools.settings, now),
                tried: self.is_tried(),
                in_flight: self
                    .engines
                    .iter()
                    .any(|e| e.model == *model && e.load.in_flight() > 0.0),
            };
            self.seats[index].present(Some(presence), pools, now);
        }
        let state = self.state_for(None, &pools.settings, now);
        if std::mem::replace(&mut self.state, state) != state {
            self.announce(pools);
        }
    }

    fn announce(&self, pools: &mut Pools) {
        let failure = self.last_scrape.as_ref().and_then(|result| result.as_ref().err());
        let (level, state) = match (self.state, failure) {
            (Some(TargetState::Stalled), _) => (Level::Warn, "suspected to be stalled"),
            (Some(TargetState::Down), _) => (Level::Warn, "down"),
            (Some(state), _) => (Level::Info, state.into()),
            (None, Some(_)) => (Level::Warn, "not being scraped"),
            (None, None) => return,
        };
        let why = failure.map(|failure| format!(": {failure}")).unwrap_or_default();
        pools.notices.push(level, format!("target {} is {state}{why}", self.target.name));
    }
}
