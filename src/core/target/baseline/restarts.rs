//! Follows one server process through its restarts, and notices when an earlier one comes back.

use std::time::Duration;

use super::ScrapeContext;
use super::run::{Comparison, Run, page_work};
use crate::core::delta::Delta;
use crate::core::engine::{Appearance, Process};
use crate::core::exposition::Ending;
use crate::core::time::{HOUR, Time};
use crate::core::window::When;

/// How far a server's clock may be from ours.
const CLOCK_SLACK: Duration = Duration::from_secs(300);
/// Further pages for which a restart without a start time is held back.
const HELD_PAGES: u32 = 3;
/// Two returns to an earlier process within this many pages mean a load balancer.
pub(super) const FLIP_MEMORY: u32 = 20;
/// A start time that is worked out from the machine's uptime can move by so many seconds.
const START_WOBBLE: f64 = 10.0;
/// No server answers sooner than this after it has started.
const STARTING_TAKES: Duration = Duration::from_secs(10);
const REMEMBERED_STARTS: usize = 32;

#[derive(Clone, Debug)]
pub(super) struct ProcessBaseline {
    pub worker: Box<str>,
    pub current: Run,
    /// The run that a falling count suggests. Its deltas are held back, in case the old counts return.
    pub suspect: Option<Box<(Run, Vec<Delta>)>>,
    /// The run before, in case it answers again.
    pub earlier: Option<Box<Run>>,
    pub earlier_starts: Vec<f64>,
    /// Pages since the newest of these runs appeared.
    pub pages: u32,
    /// Whether a scrape has failed since the last page, and whether one did before the suspect's first.
    pub missed_scrape: bool,
    pub suspect_follows_outage: bool,
    /// The suspect has done more than a new process can have, so its past is not counted.
    pub suspect_is_too_old: bool,
    /// A page that adds far more than usual, and is held back in case the next one takes that back.
    pub leap: Option<Box<(Process, ScrapeContext)>>,
}

/// What a page is to a process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Step {
    Continues,
    /// It continues, but lacks families, so it is probably cut short.
    Incomplete,
    /// Counts fell, though the start time stands.
    Lags,
    /// A start time that we have not seen.
    NewStart,
    /// Counts fell, with no new start time to go by.
    Fell,
    /// An earlier process is back.
    Returns,
}

/// A proxy may print fewer digits than the server, but two starts are further apart than this.
fn same_start(left: f64, right: f64) -> bool {
    (left - right).abs() < 0.002
}

impl ProcessBaseline {
    /// Counts from zero only what began recently and while we watched, or is known to be new.
    pub fn begin(
        page: Process,
        known_absent_at: Option<Time>,
        scrape: &ScrapeContext,
        deltas: &mut Vec<Delta>,
    ) -> Self {
        // A start in our future is a clock that runs ahead, by no more than we have watched.
        let ahead = CLOCK_SLACK.min(scrape.now.since(scrape.watching_since));
        let is_recent = |start: Time| {
            start > (scrape.now - HOUR).max(scrape.watching_since) && start <= scrape.now + ahead
        };
        let since = match page.started.map(|started| scrape.our_time(started)) {
            Some(start) => is_recent(start).then(|| start.min(scrape.now - scrape.interval)),
            None => known_absent_at,
        };
        let worker = page.worker.clone();
        let run = since.map(|since| Run::at_zero(page.started, since.max(scrape.watching_since)));
        let current = Self::first_page(run, page, scrape, deltas);
        Self {
            worker,
            current,
            suspect: None,
            earlier: None,
            earlier_starts: Vec::new(),
            pages: 0,
            missed_scrape: false,
            suspect_follows_outage: false,
            suspect_is_too_old: false,
            leap: None,
        }
    }

    /// Counts the page in `run`, or without one takes it as a baseline.
    fn first_page(
        run: Option<Run>,
        page: Process,
        scrape: &ScrapeContext,
        deltas: &mut Vec<Delta>,
    ) -> Run {
        let run = run.filter(|run| !run.stride(&page, scrape.now).is_impossible());
        let Some(mut run) = run else { return Run::at_first_sight(page, scrape.now) };
        run.advance(page, scrape, deltas);
        run
    }

    pub fn newest(&self) -> &Run {
        self.suspect.as_ref().map_or(&self.current, |suspect| &suspect.0)
    }

    pub fn last_page(&self) -> Time {
        self.leap.as_ref().map_or(self.newest().last_page, |leap| leap.1.now)
    }

    fn only_wobbles(
        &self,
        page: &Process,
        [before, now]: [f64; 2],
        scrape: &ScrapeContext,
    ) -> bool {
        (before - now).abs() <= START_WOBBLE
            && scrape.our_time(now) + STARTING_TAKES < self.current.last_page
            && !self.current.compare(page).fell
            && !self.current.stride(page, scrape.now).is_a_leap()
            && !self.earlier_starts.iter().any(|&start| same_start(start, now))
    }

    fn follows_outage(&self, scrape: &ScrapeContext) -> bool {
        self.missed_scrape
            || When::between_pages(self.last_page(), scrape.now, scrape.interval).is_gap
    }

    pub fn classify(&self, page: &Process, ending: Ending, scrape: &ScrapeContext) -> Step {
        let same_process = match (self.current.started, page.started) {
            (Some(before), Some(now))
                if !same_start(before, now) && !self.only_wobbles(page, [before, now], scrape) =>
            {
                let seen = self.earlier_starts.iter().any(|&start| same_start(start, now));
                return if seen { Step::Returns } else { Step::NewStart };
            }
            (before, now) => before.is_some() && now.is_some(),
        };
        let step_from = |run: &Run| {
            let Comparison { fell, lacks, unrelated } = run.compare(page);
            let is_another = unrelated && !same_process;
            let lacks = lacks && !is_another && page.dialect.series_appear != Appearance::WhileUsed;
            match ending {
                // The page is whole, so its process is new and has yet to use those series.
                Ending::Marked if lacks && !same_process => Step::Fell,
                _ if lacks && (!fell || same_process || ending == Ending::Unterminated) => {
                    Step::Incomplete
                }
                _ if fell && same_process => Step::Lags,
                _ if fell || is_another => Step::Fell,
                _ => Step::Continues,
            }
        };
        let step = step_from(self.newest());
        let leaps = |factor: u64| {
            let (done, pages) = (self.newest().work(), u64::from(self.pages) + 1);
            page_work(page).saturating_sub(done) > (done / pages).saturating_mul(factor)
        };
        if self.suspect.is_some() {
            // After an outage, a new process may simply have outgrown a short-lived old one.
            let outgrown = step == Step::Continues && self.suspect_follows_outage && !leaps(4);
            if step_from(&self.current) == Step::Continues && !outgrown {
                return Step::Returns;
            }
        } else if let Some(earlier) = self.earlier.as_deref().filter(|_| page.started.is_none()) {
            // Past the hold, only a leap to just above the old counts is their return.
            let distance = earlier.work().saturating_sub(self.current.work());
            let lands_close = page_work(page).saturating_sub(earlier.work()) < distance / 4;
            let leapt = self.current.work() > 0 && leaps(10) && !self.follows_outage(scrape);
            if lands_close && leapt && step_from(earlier) == Step::Continues {
                return Step::Returns;
            }
        }
        match (step, self.current.started, page.started) {
            (Step::Fell, None, Some(_)) => Step::NewStart,
            _ => step,
        }
    }

    /// Books the page, and gives whether it makes a restart certain.
    pub fn advance(
        &mut self,
        step: Step,
        page: Process,
        scrape: &ScrapeContext,
        deltas: &mut Vec<Delta>,
    ) -> bool {
        let outage = self.follows_outage(scrape);
        (self.pages, self.missed_scrape) = (self.pages.saturating_add(1), false);
        if self.pages > FLIP_MEMORY {
            self.earlier = None;
        }
        let goes_on = matches!(step, Step::Continues | Step::Incomplete | Step::Lags);
        let requests = |page: &Process| self.newest().stride(page, scrape.now).requests;
        if self.leap.as_ref().is_some_and(|leap| goes_on && requests(&page) < requests(&leap.0)) {
            self.leap = None;
        }
        self.believe_leap(deltas);
        match step {
            _ if goes_on && self.newest().stride(&page, scrape.now).is_a_leap() => {
                self.leap = Some(Box::new((page, *scrape)));
                return false;
            }
            Step::Continues | Step::Incomplete | Step::Lags => self.go_on(page, scrape, deltas),
            Step::NewStart => {
                self.confirm(deltas);
                let last_page = self.current.last_page;
                let start = page.started.map_or(last_page, |started| scrape.our_time(started));
                let since = start.min(scrape.now - scrape.interval).max(last_page);
                let is_another = self.current.started.zip(page.started).is_none_or(|(old, new)| {
                    (old - new).abs() > START_WOBBLE || start + STARTING_TAKES >= last_page
                });
                let can_be_new = is_another && start >= last_page - CLOCK_SLACK;
                let run = can_be_new.then(|| self.current.successor(&page, since));
                self.current.flush(deltas);
                self.replace(Self::first_page(run, page, scrape, deltas));
                return true;
            }
            Step::Fell => {
                // Falling again at once is no restart. Given the time for one, it is a second.
                let had_time = scrape.interval > STARTING_TAKES && !self.suspect_is_too_old;
                let confirmed = (outage || had_time) && self.confirm(deltas);
                self.suspect_follows_outage = outage;
                self.current.flush(deltas);
                let (run, mut held) = (self.current.suspected_successor(&page), Vec::new());
                let life = run.stride(&page, scrape.now);
                self.suspect_is_too_old = !life.can_be_a_whole_life(outage);
                let run = Some(run).filter(|_| !self.suspect_is_too_old);
                let run = Self::first_page(run, page, scrape, &mut held);
                (self.suspect, self.pages) = (Some(Box::new((run, held))), 0);
                return confirmed;
            }
            Step::Returns => self.go_back(page, scrape, deltas),
        }
        let hold = if self.suspect_is_too_old { FLIP_MEMORY } else { HELD_PAGES };
        self.pages >= hold && self.confirm(deltas)
    }

    fn go_on(&mut self, page: Process, scrape: &ScrapeContext, deltas: &mut Vec<Delta>) {
        let (run, deltas) = match self.suspect.as_deref_mut() {
            Some((run, held)) => (run, held),
            None => (&mut self.current, deltas),
        };
        if run.stride(&page, scrape.now).is_impossible() {
            run.flush(deltas);
            *run = Run::at_first_sight(page, scrape.now);
        } else {
            run.advance(page, scrape, deltas);
        }
    }

    pub fn believe_leap(&mut self, deltas: &mut Vec<Delta>) {
        if let Some(leap) = self.leap.take() {
            self.go_on(leap.0, &leap.1, deltas);
        }
    }

    fn go_back(&mut self, page: Process, scrape: &ScrapeContext, deltas: &mut Vec<Delta>) {
        let same_run = |run: &Run| match (run.started, page.started) {
            (Some(before), Some(now)) => same_start(before, now),
            _ => true,
        };
        if self.suspect.take().is_some() && same_run(&self.current) {
            return self.current.advance(page, scrape, deltas);
        }
        let run = self.earlier.take().filter(|run| same_run(run)).map(|run| *run);
        self.current.flush(deltas);
        self.replace(Self::first_page(run, page, scrape, deltas));
    }

    fn replace(&mut self, run: Run) {
        let old = std::mem::replace(&mut self.current, run);
        if let Some(start) = old.started.filter(|start| !self.earlier_starts.contains(start)) {
            self.earlier_starts.insert(0, start);
            self.earlier_starts.truncate(REMEMBERED_STARTS);
        }
        (self.earlier, self.pages) = (Some(Box::new(old)), 0);
    }

    /// Takes a suspected restart as real, and gives whether there was one.
    pub fn confirm(&mut self, deltas: &mut Vec<Delta>) -> bool {
        let Some(suspect) = self.suspect.take() else { return false };
        let ((run, held), pages) = (*suspect, self.pages);
        deltas.extend(held);
        self.replace(run);
        self.pages = pages;
        true
    }

    /// Stops waiting for the next page to confirm the sums of the last.
    pub fn flush(&mut self, deltas: &mut Vec<Delta>) {
        match self.suspect.as_deref_mut() {
            Some((run, held)) => run.flush(held),
            None => self.current.flush(deltas),
        }
    }
}
