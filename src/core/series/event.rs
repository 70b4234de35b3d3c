//! What happened to the servers, and the pages that are still to be fetched for it.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use super::column::{Columns, PageSource, Stream};
use super::pulse::Beat;
use crate::core::engine::Snapshot;
use crate::core::failure::Failure;
use crate::core::target::{Target, TargetId};
use crate::core::time::{MINUTE, Time};

/// The `source` label of the targets that are found here. It also begins their ids.
pub const SOURCE: &str = "prometheus";

/// The store keeps no shorter slots for long, so nothing is lost by reading no finer.
pub const STEP: Duration = MINUTE.saturating_mul(5);

#[derive(Debug)]
pub struct Event {
    pub at: Time,
    pub what: What,
}

#[derive(Debug)]
pub enum What {
    /// The whole list.
    Listed(Vec<Target>),
    /// `interval` is how long after the last it was due.
    Scraped { target: TargetId, interval: Duration, outcome: Result<Snapshot, Failure> },
    /// It answered before the first scrape that is passed on, so it is not starting.
    HasAnswered(TargetId),
    /// Its next scrape is overdue, so the last says nothing any more.
    Lapsed(TargetId),
}

/// A page, and where its details are.
#[derive(Debug)]
pub struct Wanted {
    pub(super) target: TargetId,
    pub(super) beat: Beat,
    /// Whether it is the last of a calm step, and stands for all of that step.
    pub is_stepped: bool,
    /// Whether it is the first of a process that has no start time to show that it is new.
    pub(super) is_from_zero: bool,
    /// Its events, once it is read, and how many details it had.
    pub(super) read: Option<(Vec<Event>, usize)>,
}

impl Wanted {
    pub fn at(&self) -> Time {
        self.beat.at
    }

    pub fn interval(&self) -> Duration {
        self.beat.interval
    }

    pub fn stream(&self) -> &Stream {
        &self.beat.stream
    }

    pub fn step_ends(&self) -> Time {
        step_end(self.beat.at)
    }
}

pub(super) fn step_end(time: Time) -> Time {
    time.shifted(-1).floor(STEP) + STEP
}

/// One stretch of time, as the pulse has it.
#[derive(Debug, Default)]
pub struct Planned {
    pub wanted: Vec<Wanted>,
    pub(super) events: Vec<Event>,
    /// A target that comes, or the id of one that goes.
    pub(super) changes: Vec<(Time, Result<Target, TargetId>)>,
}

impl Planned {
    /// Reads the wanted pages at these places.
    pub fn read(&mut self, places: &[usize], pulse: &Columns, details: &Columns) {
        let streams: Vec<Arc<Stream>> =
            places.iter().map(|&place| Arc::clone(&self.wanted[place].beat.stream)).collect();
        let mut sources = HashMap::new();
        for (&place, stream) in places.iter().zip(&streams) {
            let source = sources
                .entry(Arc::as_ptr(stream))
                .or_insert_with(|| PageSource::new(stream, pulse, details));
            let wanted = &mut self.wanted[place];
            let Beat { at, interval, .. } = wanted.beat;
            let times = [at, if wanted.is_stepped { wanted.step_ends() } else { at }];
            let event = |at: Time, outcome| {
                let interval = if wanted.is_stepped { interval.max(STEP) } else { interval };
                Event {
                    at,
                    what: What::Scraped { target: Arc::clone(&wanted.target), interval, outcome },
                }
            };
            let zero = wanted
                .is_from_zero
                .then(|| event(at.shifted(-1), source.page(times, interval, 0.0).0));
            let (page, details) = source.page(times, interval, 1.0);
            wanted.read = Some((zero.into_iter().chain([event(at, page)]).collect(), details));
        }
    }
}
