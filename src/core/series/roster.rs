//! The servers that the series have shown so far, and which streams see each.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use super::cadence::Cadence;
use super::column::{Columns, Stream};
use super::event::{Event, Planned, SOURCE, STEP, What};
use super::pulse::{Beat, Nature, beats};
use super::same_server::is_one_server;
use super::server::{Circumstances, Server};
use crate::core::target::{Target, TargetId};
use crate::core::time::{MINUTE, Time};
use crate::core::window::{Periods, TimeRange};

/// Remote write may deliver one scrape's series so far apart.
const STRAGGLING: Duration = Duration::from_secs(30);
/// In a database of several clusters, these tell whose Prometheus has stopped.
const PLACE: [&str; 2] = ["cluster", "prometheus"];

#[derive(Clone, Debug)]
pub struct Roster {
    streams: BTreeMap<Arc<Stream>, Known>,
    servers: BTreeMap<TargetId, Server>,
    /// Up to here, only each server's last scrape is wanted, as its baseline.
    opening: Time,
}

#[derive(Clone, Debug)]
struct Known {
    server: Option<TargetId>,
    nature: Nature,
}

/// A stretch of time to follow the servers through.
pub struct Chunk<'a> {
    pub range: TimeRange,
    /// Begins somewhat earlier, for what came late, and ends somewhat later, since later scrapes tell what one meant.
    pub pulse: &'a Columns,
    /// The times at which every scrape is wanted.
    pub sharp: &'a Periods,
    pub now: Time,
}

fn place(stream: &Stream) -> Vec<(&'static str, &str)> {
    PLACE
        .into_iter()
        .map(|name| (name, stream.label(name)))
        .filter(|(_, value)| !value.is_empty())
        .collect()
}

impl Roster {
    pub fn new(opening: Time) -> Self {
        Self { streams: BTreeMap::new(), servers: BTreeMap::new(), opening }
    }

    /// Takes note of the streams that have an engine's series.
    pub fn learn(&mut self, columns: &Columns) {
        for column in columns.all().filter(|column| column.shows_an_engine()) {
            let new = || Known {
                server: None,
                nature: Nature {
                    cadence: Cadence::default(),
                    model: None,
                    origin: column.origin,
                    answered_by: None,
                },
            };
            let nature =
                &mut self.streams.entry(Arc::clone(&column.stream)).or_insert_with(new).nature;
            nature.model = nature.model.take().or_else(|| column.model.as_deref().map(Arc::from));
            // Series that are found from before the start come without their samples.
            let first = column.points.first().map(|(at, _)| *at).unwrap_or_default();
            nature.answered_by = nature.answered_by.into_iter().chain([first]).min();
        }
    }

    pub fn instances(&self) -> BTreeSet<&str> {
        self.streams.keys().map(|stream| stream.label("instance")).collect()
    }

    /// One for each stream that has been seen to be scraped.
    pub fn intervals(&self) -> impl Iterator<Item = Duration> {
        self.streams
            .values()
            .filter(|known| known.server.is_some())
            .map(|known| known.nature.cadence.latest())
    }

    /// One for each stream that sees this target.
    pub fn intervals_of(&self, target: &str) -> Vec<Duration> {
        self.streams
            .values()
            .filter(|known| known.server.as_deref() == Some(target))
            .map(|known| known.nature.cadence.latest())
            .collect()
    }

    /// Of the listed servers.
    pub fn newest_scrape(&self) -> Option<Time> {
        self.servers
            .values()
            .filter(|server| server.is_listed)
            .filter_map(|server| Some(server.last.as_ref()?.at))
            .max()
    }

    fn listed(&self) -> BTreeMap<TargetId, Target> {
        self.servers
            .iter()
            .filter(|(_, server)| server.is_listed)
            .map(|(id, server)| (Arc::clone(id), server.target.clone()))
            .collect()
    }

    /// `was_scraping` asks the database whether anything with these labels was scraped throughout a time.
    pub fn plan<E>(
        &mut self,
        Chunk { range, pulse, sharp, now }: Chunk<'_>,
        mut was_scraping: impl FnMut(&[(&str, &str)], TimeRange) -> Result<bool, E>,
    ) -> Result<Planned, E> {
        let of_streams =
            self.streams.iter_mut().map(|(stream, known)| beats(stream, &mut known.nature, pulse));
        let all: Vec<Vec<Beat>> = of_streams.filter(|beats| !beats.is_empty()).collect();
        let mut asked = HashMap::new();
        // A server has gone if its scraper went on without it. Otherwise nobody knows.
        let mut gone = |last: &Beat, until: Time| {
            let neighbours =
                all.iter().filter(|beats| place(&beats[0].stream) == place(&last.stream));
            let from = last.at.max(range.from - 3 * last.interval);
            let witnessed =
                neighbours.filter_map(|beats| went_on(beats, from, last.interval, until)).min();
            let silence = 3 * last.interval.max(MINUTE);
            for end in [(from + silence).max(range.from), range.to]
                .into_iter()
                .filter(|end| witnessed.is_none() && (last.at + silence..=until).contains(end))
            {
                let key = (
                    place(&last.stream)
                        .into_iter()
                        .map(|(_, value)| value.to_owned())
                        .collect::<Vec<_>>(),
                    end,
                );
                if !asked.contains_key(&key) {
                    asked.insert(
                        key.clone(),
                        was_scraping(&place(&last.stream), TimeRange::trailing(end, silence))?,
                    );
                }
                if asked[&key] {
                    return Ok(Some(end.min(until.shifted(-2))));
                }
            }
            Ok(witnessed)
        };

        let circumstances =
            Circumstances { range, settled_until: now - MINUTE, opening: self.opening, sharp };
        let (mut planned, mut groups) = (Planned::default(), self.group(&all));
        for (id, server) in &mut self.servers {
            let beats = groups.remove(id).unwrap_or_default().concat();
            server.follow(&server.choose(beats), &circumstances, &mut planned, &mut gone)?;
        }
        self.forget(&all, range);
        Ok(planned)
    }

    /// The streams' scrapes by their servers. A stream stays with its server for as long as it can.
    fn group<'a>(&mut self, all: &'a [Vec<Beat>]) -> BTreeMap<TargetId, Vec<&'a [Beat]>> {
        let mut groups = BTreeMap::<TargetId, Vec<&[Beat]>>::new();
        let mut all: Vec<&[Beat]> = all.iter().map(Vec::as_slice).collect();
        all.sort_by_key(|beats| self.streams[&beats[0].stream].server.is_none());
        for beats in all {
            let (stream, known) = (&beats[0].stream, &self.streams[&beats[0].stream]);
            let fits = |id: &TargetId, was_one: bool| {
                groups.get(id).is_none_or(|others| {
                    others.iter().all(|other| is_one_server(other, beats, was_one))
                })
            };
            let by_name = (1..).map(|number| -> TargetId {
                let suffix = if number > 1 { format!("#{number}") } else { String::new() };
                format!("{SOURCE}:{}{suffix}", stream.name()).into()
            });
            let kept = known.server.clone().filter(|id| fits(id, true));
            let Some(id) =
                kept.or_else(|| groups.keys().cloned().chain(by_name).find(|id| fits(id, false)))
            else {
                continue;
            };
            self.servers.entry(Arc::clone(&id)).or_insert_with(|| Server::new(&id, stream.name()));
            self.streams
                .entry(Arc::clone(stream))
                .and_modify(|known| known.server = Some(Arc::clone(&id)));
            groups.entry(id).or_default().push(beats);
        }
        groups
    }

    /// Drops the streams that have ended, so that churn does not make the roster grow.
    fn forget(&mut self, all: &[Vec<Beat>], range: TimeRange) {
        let seen: BTreeSet<&Arc<Stream>> = all.iter().map(|beats| &beats[0].stream).collect();
        let is_awaited = |stream: &Arc<Stream>, id: &TargetId| {
            self.servers.get(id).is_some_and(|server| {
                server.is_listed && server.last.as_ref().is_some_and(|last| last.stream == *stream)
            })
        };
        self.streams.retain(|stream, known| {
            let cadence = &mut known.nature.cadence;
            let last = cadence.last_scrape();
            cadence.forget_before(last.unwrap_or(range.to) - 3 * cadence.latest() - 2 * STEP);
            seen.contains(stream)
                // Its interval may have been raised.
                || last.is_some_and(|last| range.to.since(last) < 2 * STEP)
                || known.server.as_ref().is_some_and(|id| is_awaited(stream, id))
        });
        let used: BTreeSet<&TargetId> =
            self.streams.values().flat_map(|known| &known.server).collect();
        self.servers.retain(|id, server| server.is_listed || used.contains(id));
    }

    /// The events of a plan whose pages have been read, in order. `before` is the roster before that plan.
    pub fn finish(
        &mut self,
        before: &Self,
        Planned { wanted, mut events, mut changes }: Planned,
        now: Time,
    ) -> Vec<Event> {
        for wanted in wanted {
            let Some((own, details)) = wanted.read else { continue };
            if let Some(server) = self.servers.get_mut(&wanted.target) {
                let is_newest = server.last.as_ref().is_some_and(|last| last.at == wanted.beat.at);
                if is_newest && details < server.details && now.since(wanted.beat.at) < STRAGGLING {
                    // It is read again next time.
                    let earlier = Some(Beat { at: wanted.beat.at.shifted(-1), ..wanted.beat });
                    (server.last, server.last_page) = (earlier.clone(), earlier);
                    continue;
                }
                server.details = details;
            }
            events.extend(own);
        }
        let (mut listed, mut lists) = (before.listed(), Vec::new());
        changes.sort_by_key(|(at, _)| *at);
        let first = changes.first().map_or(now, |(at, _)| *at);
        for together in changes.chunk_by(|left, right| left.0 == right.0 || right.0 < self.opening)
        {
            for (_, change) in together {
                match change {
                    Ok(target) => listed.insert(Arc::clone(&target.id), target.clone()),
                    Err(id) => listed.remove(id),
                };
            }
            let at = if together[0].0 < self.opening { first } else { together[0].0 };
            lists.push(Event { at, what: What::Listed(listed.values().cloned().collect()) });
        }
        lists.extend(events);
        lists.sort_by_key(|event| event.at);
        lists
    }
}

/// When a stream had been scraped without a break for two such intervals, between these times.
fn went_on(beats: &[Beat], from: Time, interval: Duration, until: Time) -> Option<Time> {
    let later = &beats[beats.partition_point(|beat| beat.at <= from)
        ..beats.partition_point(|beat| beat.at < until.max(from))];
    let mut runs = later.chunk_by(|left, right| right.at <= left.lapses());
    runs.find_map(|run| {
        run.iter().map(|beat| beat.at).find(|at| at.since(run[0].at) >= 2 * interval)
    })
}
