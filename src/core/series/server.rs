//! One server's scrapes, from however many streams, as one sequence.

use std::sync::Arc;
use std::time::Duration;

use super::event::{Event, Planned, SOURCE, STEP, Wanted, What, step_end};
use super::pulse::{Beat, Scraped};
use super::same_server::SKEW;
use crate::core::engine::{Origin, Snapshot};
use crate::core::failure::{Failure, Reason};
use crate::core::labels::{ENGINE_KIND, MODEL_NAME};
use crate::core::target::{Phase, Target, TargetId};
use crate::core::time::Time;
use crate::core::window::{Periods, TimeRange};

/// A first scrape with no more tokens than so many of the next ones bring is that of a new process.
const SCRAPES_OF_A_NEW_PROCESS: usize = 5;

/// A failed scrape stands for its whole interval, and a minute of downtime is enough to page.
const LONGEST_OUTAGE_OF_ONE_SCRAPE: Duration = Duration::from_secs(40);

#[derive(Clone, Debug)]
pub(super) struct Server {
    pub target: Target,
    pub is_listed: bool,
    /// The last scrape of the stream whose labels it has.
    labelled_by: Option<Beat>,
    /// The last scrape that was passed on, and the last that had a page.
    pub last: Option<Beat>,
    pub last_page: Option<Beat>,
    has_lapsed: bool,
    /// Whether the last step was calm. If not, a stall may end at any scrape of the next.
    was_calm: bool,
    /// How many details that page had.
    pub details: usize,
}

/// What all servers share in one stretch of time.
pub(super) struct Circumstances<'a> {
    pub range: TimeRange,
    /// Up to here, a scrape that is missing will not come late.
    pub settled_until: Time,
    /// Up to here, only each server's last scrape is wanted.
    pub opening: Time,
    /// Here every scrape is wanted.
    pub sharp: &'a Periods,
}

impl Server {
    pub fn new(id: &TargetId, name: &str) -> Self {
        let target = Target {
            id: Arc::clone(id),
            name: name.into(),
            labels: Arc::default(),
            source: Some(SOURCE.into()),
            phase: Phase::Running,
        };
        Self {
            target,
            is_listed: false,
            labelled_by: None,
            last: None,
            last_page: None,
            has_lapsed: false,
            was_calm: false,
            details: 0,
        }
    }

    /// Lists it with the labels of this scrape, unless those of a stream that still sees it stand.
    fn list(&mut self, beat: &Beat, planned: &mut Planned) {
        let pod =
            |beat: &Beat| Some(beat.stream.label("pod").to_owned()).filter(|pod| !pod.is_empty());
        if let Some(earlier) = self.labelled_by.as_ref().filter(|_| self.is_listed) {
            let is_another_pod = pod(earlier).zip(pod(beat)).is_some_and(|(old, new)| old != new);
            if earlier.stream == beat.stream {
                self.labelled_by = Some(beat.clone());
                return;
            } else if !is_another_pod && beat.at <= earlier.at + 3 * earlier.interval {
                return;
            }
        }
        let model = beat.model.as_ref().map(|model| (MODEL_NAME.to_owned(), model.to_string()));
        // It may have died before we began, and so never give us a page.
        let kind = beat.origin.map(|origin| (ENGINE_KIND.to_owned(), origin.kind().id.to_owned()));
        let labels = kind.into_iter().chain(beat.stream.0.clone()).chain(model);
        self.target.labels = Arc::new(labels.collect());
        (self.is_listed, self.labelled_by) = (true, Some(beat.clone()));
        planned.changes.push((beat.at.shifted(-1), Ok(self.target.clone())));
    }

    /// Those of its streams' scrapes that are new, and that tell something.
    pub fn choose(&self, mut beats: Vec<Beat>) -> Vec<Beat> {
        beats.sort_by_key(|beat| (beat.at, beat.signs().is_none()));
        let (mut chosen, mut last_page) = (Vec::<Beat>::new(), self.last_page.clone());
        for beat in beats {
            let other = last_page.as_ref().filter(|page| page.stream != beat.stream);
            let is_contradicted = other.is_some_and(|page| match beat.signs().zip(page.signs()) {
                Some((ours, theirs)) => ours.tokens < theirs.tokens && beat.at <= page.at + SKEW,
                None => beat.at <= page.lapses(),
            });
            if !is_contradicted
                && chosen.last().or(self.last.as_ref()).is_none_or(|last| last.at < beat.at)
            {
                last_page = beat.signs().map(|_| beat.clone()).or(last_page);
                chosen.push(beat);
            }
        }
        self.confirmed(&chosen)
    }

    /// Some scrapes mean nothing until the next is known. They are read again with that.
    fn confirmed(&self, beats: &[Beat]) -> Vec<Beat> {
        let confirm = |(place, beat): (usize, &Beat)| {
            let before = beats[..place].last().or(self.last.as_ref()).and_then(Beat::signs);
            let next = beats.get(place + 1).filter(|next| next.at <= beat.at + 3 * beat.interval);
            let may_be_alone = before.is_some() && beat.interval > LONGEST_OUTAGE_OF_ONE_SCRAPE;
            let after = next.and_then(Beat::signs).filter(|_| may_be_alone);
            let went_on = after.zip(before).is_some_and(|(now, then)| now.is_calm_since(then));
            // A pod fails a last scrape as it is deleted, and a scrape's series may come after its `up`.
            let (result, needs_a_next) = match beat.result {
                Scraped::Failed if went_on => (Scraped::Missed, false),
                Scraped::Failed => (beat.result, may_be_alone || beat.is_of_a_pod()),
                result => (result, result == Scraped::Bare),
            };
            (next.is_some() || !needs_a_next).then(|| Beat { result, ..beat.clone() })
        };
        beats.iter().enumerate().filter_map(confirm).collect()
    }

    /// Passes its chosen scrapes on. `gone` says when a silence, from a scrape up to a time, proved that it had gone.
    pub fn follow<E>(
        &mut self,
        beats: &[Beat],
        circumstances: &Circumstances<'_>,
        planned: &mut Planned,
        gone: &mut impl FnMut(&Beat, Time) -> Result<Option<Time>, E>,
    ) -> Result<(), E> {
        let opening = circumstances.opening.min(circumstances.range.to);
        let skipped = beats.partition_point(|beat| beat.at <= opening).saturating_sub(1);
        let mut rest = &beats[skipped..];
        let due = &rest[..rest.partition_point(|beat| beat.at <= circumstances.range.to)];
        for step in due.chunk_by(|left, right| step_end(left.at) == step_end(right.at)) {
            let is_calm = self.is_calm(step);
            let was_calm = std::mem::replace(&mut self.was_calm, is_calm);
            let is_stepped = was_calm && is_calm && is_whole(step, circumstances);
            for (place, beat) in step.iter().enumerate() {
                self.pass_silence(beat.at, circumstances, planned, gone)?;
                self.list(beat, planned);
                let target = Arc::clone(&self.target.id);
                if let Some(outcome) = without_series(beat) {
                    if beat.has_answered && beat.at <= circumstances.opening {
                        let what = What::HasAnswered(Arc::clone(&target));
                        planned.events.push(Event { at: beat.at, what });
                    }
                    let what = What::Scraped { target, interval: beat.interval, outcome };
                    planned.events.push(Event { at: beat.at, what });
                } else if beat.result == Scraped::Missed {
                    planned.events.push(Event { at: beat.at, what: What::Lapsed(target) });
                } else if !is_stepped || place + 1 == step.len() {
                    let is_from_zero = self.last_page.is_none()
                        && beat.at > circumstances.opening
                        && looks_new(rest);
                    planned.wanted.push(Wanted {
                        target,
                        beat: beat.clone(),
                        is_stepped,
                        is_from_zero,
                        read: None,
                    });
                }
                self.last_page = beat.signs().map(|_| beat.clone()).or(self.last_page.take());
                (self.last, self.has_lapsed, rest) = (Some(beat.clone()), false, &rest[1..]);
            }
        }
        self.pass_silence(circumstances.range.to, circumstances, planned, gone)
    }

    /// Whether the same engines worked, or had nothing to do, all through this step.
    fn is_calm(&self, step: &[Beat]) -> bool {
        let goes_on = |(before, beat): (&Beat, &Beat)| {
            beat.at <= before.at + 3 * before.interval
                && beat
                    .signs()
                    .zip(before.signs())
                    .is_some_and(|(now, then)| now.is_calm_since(then))
        };
        self.last.is_some() && self.last.iter().chain(step).zip(step).all(goes_on)
    }

    fn pass_silence<E>(
        &mut self,
        until: Time,
        circumstances: &Circumstances<'_>,
        planned: &mut Planned,
        gone: &mut impl FnMut(&Beat, Time) -> Result<Option<Time>, E>,
    ) -> Result<(), E> {
        let Some(last) = self.last.as_ref().filter(|_| self.is_listed) else { return Ok(()) };
        let patience: Duration = last.interval * 3;
        if until <= last.at + patience {
            return Ok(());
        }
        if !self.has_lapsed && last.lapses() <= circumstances.settled_until {
            self.has_lapsed = true;
            planned
                .events
                .push(Event { at: last.lapses(), what: What::Lapsed(Arc::clone(&self.target.id)) });
        }
        // If a server that is down went and came back, it would be excused as starting.
        let lingers = last.result == Scraped::Failed && !last.is_of_a_pod();
        let earliest = if lingers { last.at + STEP } else { last.at };
        let time = gone(last, until)?.map(|time| time.max(earliest));
        if let Some(time) = time.filter(|time| *time < until.shifted(-1)) {
            (self.is_listed, self.last_page) = (false, None);
            planned.changes.push((time, Err(Arc::clone(&self.target.id))));
        }
        Ok(())
    }
}

/// Whether a query for the step's last sample gives the last of these scrapes, and nothing finer is wanted.
fn is_whole(step: &[Beat], Circumstances { range, sharp, .. }: &Circumstances<'_>) -> bool {
    let whole = TimeRange::trailing(step_end(step[0].at), STEP);
    let is_inside =
        whole.from >= range.from && whole.to <= range.to && sharp.within(whole).is_zero();
    // Where a scrape was left out for another stream's, the step's last is not known.
    let last = &step[step.len() - 1];
    let is_last =
        whole.to < last.at + last.interval || step.iter().all(|beat| beat.stream == last.stream);
    is_inside && is_last
}

/// The outcome of a scrape that has no engine's series.
fn without_series(beat: &Beat) -> Option<Result<Snapshot, Failure>> {
    match beat.result {
        Scraped::Page(_) | Scraped::Missed => None,
        Scraped::Failed => Some(Err(Failure::new(
            Reason::Unknown,
            "Prometheus could not scrape it; its Targets page says why",
        ))),
        Scraped::Bare => Some(beat.origin.and_then(Origin::bare_page).ok_or_else(|| {
            Failure::new(
                Reason::NoEngineMetrics,
                "Prometheus scraped it, and got none of an engine's series",
            )
        })),
    }
}

fn looks_new(beats: &[Beat]) -> bool {
    let signs: Vec<_> =
        beats.iter().map_while(Beat::signs).take(SCRAPES_OF_A_NEW_PROCESS).collect();
    let most = signs
        .array_windows()
        .map(|[before, after]| after.tokens - before.tokens)
        .fold(0.0, f64::max);
    signs.first().is_some_and(|first| {
        first.started.is_none()
            && most > 0.0
            && first.tokens <= most * SCRAPES_OF_A_NEW_PROCESS as f64
    })
}
