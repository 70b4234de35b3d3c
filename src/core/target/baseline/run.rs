//! The baseline of one run of a server process.

use std::time::Duration;

use super::ScrapeContext;
use super::endings::{Endings, Sequences};
use super::failures::Failures;
use super::leaps::{self, Stride};
use super::series::{Series, holds_the_past};
use crate::core::bounded::Bounded;
use crate::core::delta::{Content, Delta};
use crate::core::engine::{self, Arrivals, Counts, Dialect, Engine, Family, Process, Responses};
use crate::core::settings::Indicator;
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
    /// Absent until a page with responses has been booked.
    pub endings: Option<Endings>,
    /// Requests a second, of late.
    pub pace: f64,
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

fn total(counts: impl Iterator<Item = u64>) -> u64 {
    counts.fold(0, u64::saturating_add)
}

pub(super) fn page_work(page: &Process) -> u64 {
    total(page.engines.iter().map(|engine| engine.counts.work()))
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
            endings: None,
            pace: 0.0,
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
        let endings = Some(Endings::default());
        let mut next = Self { endings, pace: self.pace, ..Self::at_zero(page.started, since) };
        for engine in &page.engines {
            next.series_for(engine).running = self.find(engine).map_or(0.0, |old| old.running);
        }
        next
    }

    /// The same where only a falling count tells of the restart. An engine whose counts did not
    /// fall keeps its baseline if they stand far above anything that a new process has reached.
    pub fn suspected_successor(&self, page: &Process) -> Self {
        let mut next = self.successor(page, self.last_page);
        let continues = |engine: &Engine| self.find(engine).filter(|old| !old.fell(&engine.counts));
        let fallen = page.engines.iter().filter(|engine| continues(engine).is_none());
        let requests =
            |counts: &Counts| counts.finished().max(counts.samples(Family::Ttft).unwrap_or(0));
        let fresh = fallen.map(|engine| requests(&engine.counts)).max().unwrap_or(0);
        let goes_on = |old: &&Series| requests(&old.counts) / 4 > fresh + 5;
        for engine in &page.engines {
            if let Some(old) = continues(engine).filter(goes_on) {
                *next.series_for(engine) = old.clone();
                (next.responses, next.endings) = (self.responses, None);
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
            arrivals: Arrivals::default(),
            engines: on_page.map(Series::last_seen).collect(),
        }
    }

    pub fn work(&self) -> u64 {
        total(self.series.iter().map(|series| series.counts.work()))
    }

    /// What the page would add to it.
    pub fn stride(&self, page: &Process, now: Time) -> Stride {
        let growth = |engine: &Engine| {
            leaps::growth(&engine.counts, self.find(engine).map(|old| &old.counts))
        };
        let responses = page
            .responses
            .zip(self.responses)
            .map_or(0, |(now, then)| now.all().saturating_sub(then.all()));
        let requests = total(page.engines.iter().map(growth)).max(responses);
        Stride { requests, time: now.since(self.last_page), pace: self.pace }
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
        self.pace = self.stride(&page, scrape.now).next_pace();
        let when = When::between_pages(self.last_page, scrape.now, scrape.interval);
        let finished_before = if self.responses.is_none() { self.finished() } else { 0 };
        let provisional = self.series.iter().any(|series| series.provisional);
        if page.responses.is_some() && self.endings.is_none() {
            let in_flight = self.series.iter().map(Series::in_flight).sum::<f64>() as u64;
            let unsent = self.finished().saturating_sub(self.responses.unwrap_or_default().all());
            self.endings = Some(Endings::at_first_sight(in_flight, unsent));
        }
        let is_lagging = self.compare(&page).fell;
        let counts_responses = page.responses.is_some_and(|all| all.all() > 0);
        let mut sequences = Sequences::default();
        for engine in page.engines {
            let series = self.series_for(&engine);
            let new = series.advance(engine, page.dialect, scrape, deltas);
            if !counts_responses && new.first_tokens > 0 {
                deltas.push(series.delta(when, Content::Requests(new.first_tokens as f64)));
            }
            sequences += new;
        }
        (self.started, self.last_page) = (page.started, scrape.now);

        if let Some(mut now) = page.responses {
            let is_past = self.responses.is_none()
                && (provisional || holds_the_past(now.served, finished_before, self.finished()));
            let before = self.responses.unwrap_or_default();
            if is_lagging {
                now.served = now.served.max(before.served);
                now.server_errors = now.server_errors.max(before.server_errors);
            }
            self.responses = Some(now);
            // While an engine's counts are held, its responses would seem to have none.
            if is_past || self.series.iter().any(|series| series.dip.is_some()) && now != before {
                self.endings = None;
            }
            if !is_past {
                self.book_responses(page.dialect, when, [before, now], sequences, deltas);
            }
        }
        self.had_responses = page.responses.is_some();
        self.series.retain_mut(|series| {
            if series.seen < scrape.now {
                series.flush(deltas);
            }
            scrape.now.since(series.seen) <= RETENTION
        });
    }

    fn finished(&self) -> u64 {
        total(self.series.iter().map(|series| series.counts.finished()))
    }

    fn book_responses(
        &mut self,
        dialect: &Dialect,
        when: When,
        [before, now]: [Responses; 2],
        mut sequences: Sequences,
        deltas: &mut Vec<Delta>,
    ) {
        let served = now.served.saturating_sub(before.served);
        let server_errors = now.server_errors.saturating_sub(before.server_errors);
        let count = served.saturating_add(server_errors);
        let failed = match dialect.endings {
            engine::Endings::Counted => {
                Bounded::exact(server_errors.saturating_add(sequences.errored).min(count) as f64)
            }
            _ => self.failures.count(count, server_errors, sequences),
        };
        let count = count as f64;
        // A model that generates nothing may count no first tokens.
        if self.series.iter().all(|each| each.counts.samples(Family::Ttft).unwrap_or(0) == 0) {
            sequences.first_tokens = sequences.finished;
        }
        let endings = self.endings.as_mut().filter(|_| dialect.endings != engine::Endings::Unknown);
        let mut contents =
            endings.map(|it| it.advance(when, served, sequences)).unwrap_or_default();
        if count + failed.upper > 0.0 {
            contents
                .push((when, Content::Responses { indicator: Indicator::Errors, count, failed }));
            contents.push((when, Content::Requests(count)));
        }
        self.give(contents, deltas);
    }

    /// Responses are only counted where all engines have one model.
    fn give(&self, contents: Vec<(When, Content)>, deltas: &mut Vec<Delta>) {
        let Some(series) = self.series.iter().max_by_key(|series| series.seen) else { return };
        let is_known = |(_, content): &(When, Content)| match content {
            Content::Responses { indicator, .. } => series.counts.can_judge_responses(*indicator),
            _ => true,
        };
        deltas
            .extend(contents.into_iter().filter(is_known).map(|(when, it)| series.delta(when, it)));
    }

    pub fn flush(&mut self, deltas: &mut Vec<Delta>) {
        self.series.iter_mut().for_each(|series| series.flush(deltas));
        let contents = self.endings.as_mut().map(Endings::flush).unwrap_or_default();
        self.give(contents, deltas);
    }
}
