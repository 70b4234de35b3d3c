//! What the cheap series say of each scrape.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

use super::cadence::Cadence;
use super::column::{Column, Columns, Stream};
use crate::core::engine::{Origin, Role};
use crate::core::time::Time;

/// What is remembered of a stream.
#[derive(Clone, Debug)]
pub(super) struct Nature {
    pub cadence: Cadence,
    pub model: Option<Arc<str>>,
    pub origin: Option<Origin>,
    /// It had an engine's series by then.
    pub answered_by: Option<Time>,
}

#[derive(Clone, Debug)]
pub(super) struct Beat {
    pub at: Time,
    pub stream: Arc<Stream>,
    pub model: Option<Arc<str>>,
    pub origin: Option<Origin>,
    pub interval: Duration,
    pub result: Scraped,
    pub has_answered: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Scraped {
    Page(Signs),
    Failed,
    /// It failed alone, between two pages of one process, which proves no outage.
    Missed,
    /// It answered, without an engine's series.
    Bare,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Signs {
    pub tokens: f64,
    pub started: Option<f64>,
    held: f64,
    requests: f64,
    /// Differs when an engine or a model comes or goes, or loses its workers.
    pub engines: u64,
}

impl Signs {
    /// Whether the same engines have worked, or had nothing to do, since an earlier scrape.
    pub fn is_calm_since(&self, before: &Self) -> bool {
        let has_demand = self.held > 0.0 || self.requests > before.requests;
        (self.started, self.engines) == (before.started, before.engines)
            && self.requests >= before.requests
            && (self.tokens > before.tokens || (self.tokens == before.tokens && !has_demand))
    }
}

impl Beat {
    pub fn signs(&self) -> Option<&Signs> {
        if let Scraped::Page(signs) = &self.result { Some(signs) } else { None }
    }

    pub fn is_of_a_pod(&self) -> bool {
        !self.stream.label("pod").is_empty()
    }

    /// By then the next scrape is overdue.
    pub fn lapses(&self) -> Time {
        self.at + self.interval * 3 / 2
    }
}

impl Column {
    pub fn shows_an_engine(&self) -> bool {
        self.role.is_some_and(|role| Role::SIGNS.contains(&role))
    }
}

/// The scrapes of one stream, in order.
pub(super) fn beats(
    stream: &Arc<Stream>,
    Nature { cadence, model, origin, answered_by }: &mut Nature,
    pulse: &Columns,
) -> Vec<Beat> {
    let is_own = |column: &&Column| column.stream == *stream || !column.shows_an_engine();
    let columns: Vec<&Column> = pulse.of(stream).filter(is_own).collect();
    if columns.iter().any(|column| column.role == Some(Role::Router)) {
        return Vec::new();
    }
    let times = |wanted: fn(&Column) -> bool| {
        columns.iter().filter(move |it| wanted(it)).flat_map(|it| &it.points)
    };
    let (pages, ups) = (times(Column::shows_an_engine), times(|column| column.role.is_none()));
    let all: BTreeSet<Time> = pages.clone().chain(ups.clone()).map(|(at, _)| *at).collect();
    let longest = columns
        .iter()
        .filter(|it| it.role.is_none() || it.shows_an_engine())
        .max_by_key(|it| it.points.len());
    cadence.extend(longest.iter().flat_map(|it| &it.points).map(|(at, _)| *at));

    let answered: BTreeMap<_, _> = ups.map(|(at, up)| (*at, *up > 0.0)).collect();
    let mut beats = Vec::<Beat>::with_capacity(all.len());
    for at in all {
        let interval = cadence.at(at);
        let is_same_scrape = |last: &Beat| at <= last.at + interval.min(last.interval) / 4;
        let result = match signs(&columns, at, interval) {
            _ if beats.last().is_some_and(is_same_scrape) => continue,
            Some(signs) => Scraped::Page(signs),
            None if answered.get(&at) == Some(&false) => Scraped::Failed,
            // A host without its engines is no target any more.
            None if origin.is_some_and(Origin::is_only_a_host) => continue,
            None => Scraped::Bare,
        };
        beats.push(Beat {
            at,
            stream: Arc::clone(stream),
            model: model.clone(),
            origin: *origin,
            interval,
            result,
            has_answered: answered_by.is_some_and(|time| time <= at),
        });
    }
    beats
}

fn signs(columns: &[&Column], at: Time, interval: Duration) -> Option<Signs> {
    let (mut signs, mut engines, mut has_engine) = (Signs::default(), DefaultHasher::new(), false);
    for column in columns {
        let Some(value) = column.at(at, interval) else { continue };
        match column.role {
            Some(Role::Work) => signs.tokens += value,
            Some(Role::Held | Role::Accepted) => signs.held += value,
            Some(Role::Ready) => value.to_bits().hash(&mut engines),
            Some(Role::Requests) => signs.requests += value,
            Some(Role::StartTime) => signs.started = Some(value),
            _ => {}
        }
        if column.shows_an_engine() {
            column.label_text.hash(&mut engines);
            has_engine = true;
        }
    }
    has_engine.then(|| Signs { engines: engines.finish(), ..signs })
}
