//! One target's snapshots to deltas: first sight, restarts, torn pages and load balancers.
//!
//! A [`Baseline`] follows each process on the page. A process has a run for each time that it was
//! started, and a run has a series for each engine.

mod context;
mod dips;
mod endings;
mod failures;
mod growth;
mod last_pages;
mod leaps;
mod restarts;
mod run;
mod series;
mod storing;
mod tears;

use crate::core::delta::Delta;
use crate::core::engine::{MAX_ENGINES, Process, Snapshot};
use crate::core::failure::{Failure, Reason};
use crate::core::stored::{self, Dictionary};
use crate::core::time::Time;
pub use context::ScrapeContext;
pub use last_pages::LastPages;
use restarts::{FLIP_MEMORY, ProcessBaseline, Step};
pub use run::RETENTION;

/// Engines of one target, with those that vanished within [`RETENTION`].
pub const MAX_SERIES: usize = 2 * MAX_ENGINES;
/// Pages in a row that are refused for lacking families, before we take that as the new normal.
/// A process never drops a family, but without a start time it may be another process.
const PATIENCE_WITH_START: u32 = 20;
const PATIENCE_WITHOUT_START: u32 = 3;

/// What a page or its absence gives.
#[derive(Debug, Default)]
pub struct Outcome {
    pub deltas: Vec<Delta>,
    pub restarts: u64,
    /// The page is behind one that came before it, as from a cache.
    pub is_stale: bool,
    /// Set when a process is seen for the first time, since a crash would lose its counts.
    pub last_pages: Option<LastPages>,
}

#[derive(Clone, Debug, Default)]
pub struct Baseline {
    processes: Vec<ProcessBaseline>,
    pages_since_flip: Option<u32>,
    is_load_balancer: bool,
    incomplete_pages: u32,
}

impl Baseline {
    pub fn to_stored(&self, dictionary: &mut Dictionary) -> stored::Baseline {
        stored::Baseline {
            processes: self.processes.iter().map(|each| each.to_stored(dictionary)).collect(),
            pages_since_flip: self.pages_since_flip,
            is_load_balancer: self.is_load_balancer,
            incomplete_pages: self.incomplete_pages,
            ..Default::default()
        }
    }

    pub fn from_stored(stored: &stored::Baseline, dictionary: &Dictionary) -> Option<Self> {
        let processes =
            stored.processes.iter().map(|it| ProcessBaseline::from_stored(it, dictionary));
        let mut processes: Vec<ProcessBaseline> = processes.collect::<Option<_>>()?;
        processes.shrink_to_fit();
        Some(Self {
            processes,
            pages_since_flip: stored.pages_since_flip,
            is_load_balancer: stored.is_load_balancer,
            incomplete_pages: stored.incomplete_pages,
        })
    }

    /// Books a page wholly, or not at all. `outcome` may get older deltas even when it fails.
    pub fn observe(
        &mut self,
        snapshot: Snapshot,
        scrape: &ScrapeContext,
        outcome: &mut Outcome,
    ) -> Result<(), Failure> {
        let steps = self.steps(&snapshot, scrape);
        let any = |wanted: &[Step]| steps.iter().flatten().any(|(_, step)| wanted.contains(step));
        self.check_complete(any(&[Step::Incomplete]), &snapshot)?;
        self.check_size(&snapshot, scrape.now)?;
        outcome.is_stale = any(&[Step::Lags]);
        let was_load_balancer = self.is_load_balancer;
        self.count_flips(any(&[Step::Returns]), any(&[Step::Returns, Step::Fell, Step::NewStart]));
        if self.is_load_balancer && !was_load_balancer {
            self.flush(outcome);
        }

        let is_known = |step: &Option<(usize, Step)>| {
            matches!(step, Some((_, Step::Continues | Step::Incomplete | Step::Lags)))
        };
        let mut last_pages = snapshot
            .processes
            .first()
            .filter(|_| !steps.iter().all(is_known))
            .map(|first| LastPages::new(first.dialect, snapshot.ending, snapshot.tier));
        last_pages.iter_mut().for_each(|pages| pages.add(&self.processes, scrape));

        let booked = outcome.deltas.len();
        let last_page = self.processes.iter().map(|process| process.newest().last_page).max();
        for (page, step) in snapshot.processes.into_iter().zip(steps) {
            if let Some((index, step)) = step {
                let restarted =
                    self.processes[index].advance(step, page, scrape, &mut outcome.deltas);
                outcome.restarts += u64::from(restarted);
            } else {
                // A worker that the last page lacked has begun since.
                let absent_at = last_page.filter(|_| !page.worker.is_empty());
                self.processes.reserve_exact(1);
                self.processes.push(ProcessBaseline::begin(
                    page,
                    absent_at,
                    scrape,
                    &mut outcome.deltas,
                ));
            }
        }
        for gone in self.processes.iter_mut().filter(|each| each.last_page() < scrape.now) {
            gone.believe_leap(&mut outcome.deltas);
            gone.flush(&mut outcome.deltas);
            outcome.restarts += u64::from(gone.confirm(&mut outcome.deltas));
        }
        self.processes.retain(|each| scrape.now.since(each.last_page()) <= RETENTION);

        if !self.is_load_balancer {
            last_pages.iter_mut().for_each(|pages| pages.add(&self.processes, scrape));
            outcome.last_pages = last_pages;
            return Ok(());
        }
        self.flush(outcome);
        outcome.deltas.truncate(booked);
        outcome.restarts = 0;
        let detail = "this URL answers from several processes in turn, as a load balancer does; \
                      scrape each server at its own address";
        Err(Failure::new(Reason::LoadBalancer, detail))
    }

    pub fn last_page(&self) -> Option<Time> {
        self.processes.iter().map(ProcessBaseline::last_page).max()
    }

    /// Whether the reply lacks metrics that the last one had, as one that was cut between lines does.
    pub fn is_cut_short(&self, snapshot: &Snapshot, scrape: &ScrapeContext) -> bool {
        self.steps(snapshot, scrape).iter().flatten().any(|(_, step)| *step == Step::Incomplete)
    }

    /// For each process on the page that is known: its place, and what the page is to that.
    fn steps(&self, snapshot: &Snapshot, scrape: &ScrapeContext) -> Vec<Option<(usize, Step)>> {
        let classify = |page: &Process| {
            let index = self.place_of(page)?;
            Some((index, self.processes[index].classify(page, snapshot.ending, scrape)))
        };
        snapshot.processes.iter().map(classify).collect()
    }

    fn place_of(&self, page: &Process) -> Option<usize> {
        self.processes.iter().position(|process| process.worker == page.worker)
    }

    fn check_complete(&mut self, incomplete: bool, snapshot: &Snapshot) -> Result<(), Failure> {
        let has_start = snapshot.processes.iter().any(|page| page.started.is_some());
        let patience = if has_start { PATIENCE_WITH_START } else { PATIENCE_WITHOUT_START };
        if incomplete && self.incomplete_pages < patience {
            self.incomplete_pages += 1;
            return Err(Failure::new(
                Reason::Truncated,
                "the reply lacks metrics that the last one had",
            ));
        }
        self.incomplete_pages = 0;
        Ok(())
    }

    fn check_size(&self, snapshot: &Snapshot, now: Time) -> Result<(), Failure> {
        let unknown = |page: &Process| {
            let run = self.place_of(page).map(|index| self.processes[index].newest());
            page.engines
                .iter()
                .filter(|engine| run.and_then(|run| run.find(engine)).is_none())
                .count()
        };
        let series = self.processes.iter().flat_map(|process| &process.newest().series);
        let kept = series.filter(|series| now.since(series.seen) <= RETENTION).count();
        if kept + snapshot.processes.iter().map(unknown).sum::<usize>() <= MAX_SERIES {
            return Ok(());
        }
        let detail = format!("the target has had more than {MAX_SERIES} label sets within an hour");
        Err(Failure::new(Reason::TooManySeries, detail))
    }

    fn count_flips(&mut self, returned: bool, switched: bool) {
        let since =
            self.pages_since_flip.map(|pages| pages + 1).filter(|&pages| pages < FLIP_MEMORY);
        let flipped = returned || (switched && self.is_load_balancer);
        self.is_load_balancer = match (flipped, since) {
            (true, Some(_)) => true,
            (false, None) => false,
            _ => self.is_load_balancer,
        };
        self.pages_since_flip = if flipped { Some(0) } else { since };
    }

    /// Notes a scrape that gave no page. A real restart leaves such a hole, and a load balancer none.
    pub fn miss(&mut self, outcome: &mut Outcome) {
        self.flush(outcome);
        self.processes
            .iter_mut()
            .for_each(|process| process.missed_scrape = !self.is_load_balancer);
    }

    /// Books the samples that wait for a next page, since none is coming soon.
    fn flush(&mut self, outcome: &mut Outcome) {
        self.processes.iter_mut().for_each(|process| process.flush(&mut outcome.deltas));
    }

    /// Books everything, a restart that is still held back too, since no next page may come at all.
    pub fn settle(&mut self, outcome: &mut Outcome) {
        self.processes.iter_mut().for_each(|process| process.believe_leap(&mut outcome.deltas));
        self.flush(outcome);
        for process in self.processes.iter_mut().filter(|_| !self.is_load_balancer) {
            outcome.restarts += u64::from(process.confirm(&mut outcome.deltas));
        }
    }
}
