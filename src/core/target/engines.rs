//! The engines on a server's last page, and whether they work.

use std::sync::Arc;
use std::time::Duration;

use super::condition::Evidence;
use super::demand::{Demand, Service};
use super::progress::{Progress, has_lost_its_gauges};
use crate::core::engine::{Load, Patience, Snapshot};
use crate::core::settings::Settings;
use crate::core::time::Time;

/// What is remembered from page to page.
#[derive(Clone, Debug, Default)]
pub struct Watch {
    /// Each engine of the last page, by key, in the page's order.
    pub progress: Vec<(Box<str>, Progress)>,
    /// Each process of the last page, by its worker.
    pub demand: Vec<(Box<str>, Demand)>,
}

pub struct EngineStatus {
    pub model: Arc<str>,
    pub name: Arc<str>,
    pub load: Load,
    pub last_progress: Option<Time>,
    /// Its process's place on the page.
    process: usize,
    has_only_counters: bool,
    /// For how long it has had demand and made no progress.
    stuck_for: Duration,
    quiet_for: Duration,
    patience: Patience,
}

impl EngineStatus {
    fn stalled_for(&self, settings: &Settings) -> Option<Duration> {
        let limit = self.patience.given(settings.stall_after);
        Some(self.stuck_for)
            .filter(|stuck| !stuck.is_zero() && *stuck >= limit && !self.lacks_workers())
    }

    /// A model whose last worker is still finishing its requests does not.
    fn lacks_workers(&self) -> bool {
        self.load.is_ready == Some(false) && !self.quiet_for.is_zero()
    }
}

#[derive(Default)]
pub struct Engines {
    all: Vec<EngineStatus>,
    /// Whether the page is that of a host, which may have none.
    come_and_go: bool,
    is_stale: bool,
}

/// How a page came.
pub struct Reading<'a> {
    pub now: Time,
    pub follows_silence: bool,
    pub settings: &'a Settings,
}

impl Watch {
    /// What is remembered after this page, and its engines.
    pub fn after(
        &self,
        page: &Snapshot,
        model_of: impl Fn(Option<&Arc<str>>) -> Arc<str>,
        Reading { now, follows_silence, settings }: Reading<'_>,
    ) -> (Self, Engines) {
        let count = page.engines().count();
        let demand = Vec::with_capacity(page.processes.len());
        let mut next = Self { progress: Vec::with_capacity(count), demand };
        let mut all = Vec::<EngineStatus>::with_capacity(count);
        for (place, process) in page.processes.iter().enumerate() {
            let (first, mut is_new) = (all.len(), Vec::new());
            for engine in &process.engines {
                let mut same_key = self.progress.get(all.len()).into_iter().chain(&self.progress);
                let before = same_key.find(|(key, _)| *key == engine.key).map(|(_, it)| *it);
                is_new.extend(follows_silence.then_some(before.is_none()));
                let mut progress = before.unwrap_or_default();
                progress.observe(engine, process.dialect, now);
                let (model, mut name) = (model_of(engine.model.as_ref()), Arc::clone(&engine.name));
                // Engines that differ only in labels unknown to us still need a series each.
                while all.iter().any(|other| other.name == name && other.model == model) {
                    name = format!("{name}#{}", all.len()).into();
                }
                all.push(EngineStatus {
                    model,
                    name,
                    load: engine.load,
                    last_progress: progress.last_moved,
                    process: place,
                    has_only_counters: has_lost_its_gauges(engine, process.dialect),
                    stuck_for: progress.stuck_for,
                    quiet_for: progress.last_moved.map_or(Duration::MAX, |moved| now.since(moved)),
                    patience: (process.dialect.patience)(engine),
                });
                next.progress.push((engine.key.clone(), progress));
            }
            let (engines, progress) = (&mut all[first..], &mut next.progress[first..]);
            // A server that comes back with a new model has restarted, whatever old series it still shows.
            if is_new.contains(&true) && !self.progress.is_empty() {
                progress
                    .iter_mut()
                    .zip(is_new)
                    .for_each(|((_, each), is_new)| each.is_live = is_new);
            }
            excuse_leftovers(engines, progress);
            let before = self.demand.iter().find(|(worker, _)| *worker == process.worker);
            let mut demand = before.map(|(_, it)| *it).unwrap_or_default();
            demand.observe(process.arrivals, service(engines), settings.stall_after, now);
            next.demand.push((process.worker.clone(), demand));
            let unmet = demand.unmet_for();
            for engine in engines.iter_mut().filter(|each| !each.load.sleeping) {
                engine.stuck_for = engine.stuck_for.max(unmet);
                if unmet >= settings.stall_after {
                    engine.patience.multiple = 1;
                }
            }
        }
        // One that went with requests in hand counts as stalled for as long as a successor may take to start.
        let patience = settings.stall_after.saturating_add(settings.startup_grace);
        // So does a model without workers beside one that has some, since it may have been retired.
        let serves_any = all.iter().any(|each| each.load.is_ready == Some(true));
        let may_have_gone =
            |each: &EngineStatus| each.has_only_counters || (serves_any && each.lacks_workers());
        all.retain(|each| !may_have_gone(each) || each.stuck_for <= patience);
        let come_and_go = page.processes.iter().any(|each| each.dialect.engines_come_and_go());
        (next, Engines { all, come_and_go, is_stale: false })
    }
}

fn service(engines: &[EngineStatus]) -> Service {
    if engines.iter().any(|each| each.quiet_for.is_zero())
        || engines.iter().all(|each| each.load.sleeping)
    {
        Service::Given
    } else if engines.iter().any(|each| each.load.accepted.is_some_and(|count| count > 0.0)) {
        Service::Awaited
    } else {
        Service::None
    }
}

/// A model whose series never change, beside one whose series do, holds no requests whatever its gauges say.
fn excuse_leftovers(engines: &mut [EngineStatus], progress: &[(Box<str>, Progress)]) {
    if engines.iter().all(|each| each.model == engines[0].model) {
        return;
    }
    let live = engines.iter().zip(progress).filter(|(_, (_, progress))| progress.is_live);
    let live: Vec<Arc<str>> = live.map(|(engine, _)| Arc::clone(&engine.model)).collect();
    for engine in engines.iter_mut().filter(|each| !live.is_empty() && !live.contains(&each.model))
    {
        (engine.load.running, engine.load.waiting, engine.stuck_for) = (None, None, Duration::ZERO);
    }
}

impl Engines {
    /// Those of one model, or all.
    pub fn of<'a>(
        &'a self,
        model: Option<&'a str>,
    ) -> impl Iterator<Item = &'a EngineStatus> + Clone {
        self.all.iter().filter(move |engine| model.is_none_or(|model| *engine.model == *model))
    }

    pub fn come_and_go(&self) -> bool {
        self.come_and_go
    }

    /// The page is behind an earlier one, so it shows no stall.
    pub fn mark_stale(&mut self) {
        self.is_stale = true;
    }

    pub fn stalled_for(&self, engine: &EngineStatus, settings: &Settings) -> Option<Duration> {
        engine.stalled_for(settings).filter(|_| !self.is_stale)
    }

    /// The engines of one process work in step, so one that is idle beside a stuck one proves nothing.
    pub fn evidence(&self, model: Option<&str>, settings: &Settings) -> Evidence {
        let of_process = |all: &[EngineStatus]| {
            let chosen = all.iter().filter(|each| model.is_none_or(|model| *each.model == *model));
            let awake = || chosen.clone().filter(|each| !each.load.sleeping);
            let is_stuck = awake().any(|each| each.stalled_for(settings).is_some())
                && awake().all(|each| each.quiet_for >= settings.stall_after);
            chosen.clone().next().map(|_| match awake().next() {
                None => Evidence::Asleep,
                Some(first) if first.lacks_workers() => Evidence::NoWorkers,
                Some(_) if is_stuck && self.is_stale => Evidence::StaleDemand,
                Some(_) if is_stuck => Evidence::DemandWithoutProgress,
                Some(_)
                    if awake().all(|each| {
                        each.has_only_counters && each.quiet_for >= settings.stall_after
                    }) =>
                {
                    Evidence::CountersOnly
                }
                Some(_) => Evidence::Working,
            })
        };
        let processes = self.all.chunk_by(|left, right| left.process == right.process);
        let without_any = if self.come_and_go { Evidence::NoEngine } else { Evidence::Working };
        processes.filter_map(of_process).min().unwrap_or(without_any)
    }
}
