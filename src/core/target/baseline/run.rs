//! The baseline of one run of a server process.

use std::time::Duration;

use super::ScrapeContext;
use super::failures::Failures;
use super::series::{Series, holds_the_past};
use crate::core::delta::{Content, Delta};
use crate::core::engine::{Counter, Counts, Dialect, Engine, Family, Process, Responses};
use crate::core::time::{HOUR, Time};
use crate::core::window::When;

/// How long the baseline of what has vanished is kept, so that its return is not counted twice.
pub const RETENTION: Duration = HOUR;

#[derive(Clone, Debug)]
pub(super) struct Run {
    pub started: Option<f64>,
    pub last_page: Time,
    /// Sorted by key.
    pub series: Vec<Series>,
    pub responses: Option<Responses>,
    pub had_responses: bool,
    pub failures: Failures,
}

/// How a page stands to a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Comparison {
    /// An engine's count is lower than it was.
    pub fell: bool,
    /// Something that the last page had is gone.
    pub lacks: bool,
    /// Both have engines, and none is the same.
    pub unrelated: bool,
}

/// A size to compare runs by.
fn work_done(counts: &Counts) -> u64 {
    counts.counter(Counter::GeneratedTokens).unwrap_or(0).max(counts.finished())
}

fn total(counts: impl Iterator<Item = u64>) -> u64 {
    counts.fold(0, u64::saturating_add)
}

pub(super) fn page_work(page: &Process) -> u64 {
    total(page.engines.iter().map(|engine| work_done(&engine.counts)))
}

impl Run {
    /// A run that had counted nothing at `since`.
    pub fn at_zero(started: Option<f64>, since: Time) -> Self {
        Self {
            started,
            last_page: since,
            series: Vec::new(),
            responses: None,
            had_responses: false,
            failures: Failures::default(),
        }
    }

    pub fn at_first_sight(page: Process, now: Time) -> Self {
        let engines = page.engines.into_iter();
        let first = |each| Series::at_first_sight(each, page.dialect, page.started.is_some(), now);
        let mut series: Vec<Series> = engines.map(first).collect();
        series.sort_by(|left, right| left.key.cmp(&right.key));
        series.shrink_to_fit();
        let (responses, had_responses) = (page.responses, page.responses.is_some());
        Self { series, responses, had_responses, ..Self::at_zero(page.started, now) }
    }

    /// The run that replaces this one, before its first page. What was running here is lost.
    pub fn successor(&self, page: &Process, since: Time) -> Self {
        let mut next = Self::at_zero(page.started, since);
        for engine in &page.engines {
            next.series_for(engine).running = self.find(engine).map_or(0.0, |old| old.running);
        }
        next
    }

    /// The same where only a falling count tells of the restart. An engine whose counts did not
    /// fall keeps its baseline if the start time is the same, or if they stand far above anything
    /// that a new process has reached.
    pub fn suspected_successor(&self, page: &Process) -> Self {
        let mut next = self.successor(page, self.last_page);
        let continues = |engine: &Engine| self.find(engine).filter(|old| !old.fell(&engine.counts));
        let fallen = page.engines.iter().filter(|engine| continues(engine).is_none());
        let requests =
            |counts: &Counts| counts.finished().max(counts.samples(Family::Ttft).unwrap_or(0));
        let fresh = fallen.map(|engine| requests(&engine.counts)).max().unwrap_or(0);
        let same_process = self.started.is_some() && page.started.is_some();
        let goes_on = |old: &&Series| same_process || requests(&old.counts) / 4 > fresh + 5;
        for engine in &page.engines {
            if let Some(old) = continues(engine).filter(goes_on) {
                *next.series_for(engine) = old.clone();
                next.responses = self.responses;
            }
        }
        next
    }

    fn position(&self, engine: &Engine) -> Result<usize, usize> {
        self.series.binary_search_by(|series| series.key.cmp(&engine.key))
    }

    pub fn find(&self, engine: &Engine) -> Option<&Series> {
        self.position(engine).ok().map(|index| &self.series[index])
    }

    /// A series that appears in a process which was already being read counts from zero.
    fn series_for(&mut self, engine: &Engine) -> &mut Series {
        let index = self.position(engine).unwrap_or_else(|index| {
            self.series.reserve_exact(1);
            self.series.insert(index, Series::at_zero(engine, self.last_page));
            index
        });
        &mut self.series[index]
    }

    /// The process as its last page had it.
    pub fn last_seen(&self, worker: &str, dialect: &'static Dialect) -> Process {
        let on_page = self.series.iter().filter(|series| series.seen == self.last_page);
        Process {
            dialect,
            worker: worker.into(),
            started: self.started,
            responses: self.responses.filter(|_| self.had_responses),
            engines: on_page.map(Series::last_seen).collect(),
        }
    }

    pub fn work(&self) -> u64 {
        total(self.series.iter().map(|series| work_done(&series.counts)))
    }

    pub fn compare(&self, page: &Process) -> Comparison {
        let known = || page.engines.iter().filter_map(|engine| Some((self.find(engine)?, engine)));
        // HTTP counts are sums of lines near the end of the page, so a cut lowers them too.
        let responses_gone = match (self.responses, page.responses) {
            (Some(before), Some(now)) => {
                now.served < before.served || now.server_errors < before.server_errors
            }
            (_, None) => self.had_responses,
            (None, Some(_)) => false,
        };
        // A server that has only ever failed has no other count that could fall.
        let only_responses = self.started.is_none() && page.responses.is_some() && self.work() == 0;
        let fell = (responses_gone && only_responses)
            || known().any(|(series, engine)| series.fell(&engine.counts));
        Comparison {
            fell,
            lacks: (responses_gone && !fell)
                || known().any(|(series, engine)| series.lacks(&engine.counts)),
            unrelated: known().next().is_none()
                && !self.series.is_empty()
                && !page.engines.is_empty(),
        }
    }

    pub fn advance(&mut self, page: Process, scrape: &ScrapeContext, deltas: &mut Vec<Delta>) {
        let finished = |run: &Self| total(run.series.iter().map(|series| series.counts.finished()));
        let finished_before = if self.responses.is_none() { finished(self) } else { 0 };
        let provisional = self.series.iter().any(|series| series.provisional);
        let model = page.engines.first().map(|engine| engine.model.clone());
        let engines = page.engines.into_iter();
        let errors = total(
            engines.map(|each| self.series_for(&each).advance(each, page.dialect, scrape, deltas)),
        );

        if let (Some(now), Some(model)) = (page.responses, model) {
            let is_past = self.responses.is_none()
                && (provisional || holds_the_past(now.served, finished_before, finished(self)));
            let before = self.responses.replace(now).unwrap_or_default();
            let server_errors = now.server_errors.saturating_sub(before.server_errors);
            let count = now.served.saturating_sub(before.served).saturating_add(server_errors);
            let failed = self.failures.count(count, server_errors, errors);
            let when = When::between_pages(self.last_page, scrape.now, scrape.interval);
            if !is_past {
                deltas.push(Delta {
                    model,
                    when,
                    content: Content::Responses { count: count as f64, failed },
                });
            }
        }
        self.had_responses = page.responses.is_some();
        (self.started, self.last_page) = (page.started, scrape.now);
        self.series.retain_mut(|series| {
            if series.seen < scrape.now {
                series.flush(deltas);
            }
            scrape.now.since(series.seen) <= RETENTION
        });
    }

    pub fn flush(&mut self, deltas: &mut Vec<Delta>) {
        self.series.iter_mut().for_each(|series| series.flush(deltas));
    }
}
