//! Reads forward through time, a chunk at a time, in bounded memory.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::answer::Problem;
use super::queries::Database;
use super::targets;
use crate::core::engine::Role;
use crate::core::series::{Chunk, Columns, Event, Planned, Roster, STEP, Wanted, What};
use crate::core::time::{DAY, HOUR, MINUTE, Time};
use crate::core::window::{Periods, TimeRange};

/// How far before its start a reader looks for each server's baseline.
pub const LEAD_IN: Duration = MINUTE.saturating_mul(15);
/// A server that has been down for longer than this at the start is not found.
pub const DOWN_FOR_AT_MOST: Duration = DAY.saturating_mul(7);
/// Of the time just past, every scrape is read, since the short burn windows still hold it.
const RECENT: Duration = HOUR;
const PAGES_OF_A_CHUNK: usize = 3_000;
const PULSE_SCRAPES_OF_A_CHUNK: usize = 40_000;
const PAGES_OF_A_QUERY: usize = 1_200;
const INSTANCES_OF_A_QUERY: usize = 64;
/// After so many chunks without a refusal, larger ones are tried again.
const CHUNKS_TO_REGROW: u32 = 50;

pub struct Reader {
    pub database: Database,
    pub roster: Roster,
    /// Up to here everything has been read, except what came late.
    pub position: Time,
    /// The times at which every scrape is wanted.
    pub sharp: Periods,
    has_begun: bool,
    /// How many times the size of a chunk is halved, since a larger one was refused.
    halvings: u32,
    chunks_since_refusal: u32,
}

impl Reader {
    /// Its first events are each server's last scrape up to `from`.
    pub fn new(database: Database, from: Time) -> Self {
        let sharp = Periods::from_iter([TimeRange { from: from - LEAD_IN, to: from + STEP }]);
        Self {
            database,
            roster: Roster::new(from),
            position: from - LEAD_IN,
            sharp,
            has_begun: false,
            halvings: 0,
            chunks_since_refusal: 0,
        }
    }

    /// The longest at which any server is scraped.
    pub fn interval(&self) -> Option<Duration> {
        self.roster.intervals().max()
    }

    /// The events of the next chunk, which ends by `until`. After a problem, nothing has moved.
    pub fn read(&mut self, until: Time, now: Time) -> Result<Vec<Event>, Problem> {
        let mut length = if self.has_begun { self.chunk_length(now) } else { LEAD_IN + STEP };
        loop {
            let range = TimeRange {
                from: self.position,
                to: ((self.position + length).floor(STEP)).min(until),
            };
            match self.read_chunk(range, now) {
                Ok(Some(events)) => {
                    (self.position, self.has_begun) = (range.to, true);
                    self.chunks_since_refusal += 1;
                    self.halvings = self.halvings.saturating_sub(u32::from(
                        self.chunks_since_refusal.is_multiple_of(CHUNKS_TO_REGROW),
                    ));
                    return Ok(events);
                }
                Ok(None) => {}
                Err(Problem::TooLarge(why)) if self.share(PAGES_OF_A_QUERY) == 1 => {
                    return Err(Problem::Lasting(why));
                }
                Err(Problem::TooLarge(why)) => {
                    tracing::debug!("asking Prometheus for less at a time: {why}");
                    (self.halvings, self.chunks_since_refusal) = (self.halvings + 1, 0);
                }
                Err(problem) => return Err(problem),
            }
            length = (range.length() / 2).max(STEP);
        }
    }

    fn share(&self, amount: usize) -> usize {
        (amount >> self.halvings).max(1)
    }

    fn chunk_length(&self, now: Time) -> Duration {
        let is_recent = self.position + STEP > now - RECENT;
        let rate = |least: Duration| {
            self.roster.intervals().map(|each| 1.0 / each.max(least).as_secs_f64()).sum::<f64>()
        };
        let pages = PAGES_OF_A_CHUNK as f64 / rate(if is_recent { Duration::ZERO } else { STEP });
        let longest =
            if is_recent { RECENT + STEP } else { DAY.min((now - RECENT).since(self.position)) };
        let seconds = pages
            .min(PULSE_SCRAPES_OF_A_CHUNK as f64 / rate(Duration::ZERO))
            .min(longest.as_secs_f64());
        Duration::from_secs(self.share(seconds as usize) as u64).max(STEP)
    }

    /// `None` if it would hold too many pages.
    fn read_chunk(&mut self, range: TimeRange, now: Time) -> Result<Option<Vec<Event>>, Problem> {
        let (database, mut roster, mut pulse) =
            (&self.database, self.roster.clone(), Columns::default());
        if database.catalogue.is_empty() {
            return Ok(Some(Vec::new()));
        }
        if !self.has_begun {
            let mut earlier = Columns::default();
            earlier.add(
                database.servers(TimeRange::trailing(
                    range.from,
                    DOWN_FOR_AT_MOST / (1 << self.halvings),
                ))?,
                &database.catalogue,
            );
            roster.learn(&earlier);
        }
        let overlap = 3 * self.interval().unwrap_or(MINUTE) + MINUTE;
        let wider =
            TimeRange { from: range.from - overlap, to: now.min(range.to + overlap).max(range.to) };
        pulse.add(
            database.raw(
                &database.of_engines(&[&Role::SIGNS[..], &[Role::Router]].concat(), None),
                wider,
            )?,
            &database.catalogue,
        );
        roster.learn(&pulse);
        for instances in Vec::from_iter(roster.instances()).chunks(self.share(INSTANCES_OF_A_QUERY))
        {
            pulse.add(database.raw(&database.of_servers(instances), wider)?, &database.catalogue);
        }

        let mut sharp = self.sharp.clone();
        sharp.add(TimeRange::trailing(now, RECENT));
        let mut planned = roster
            .plan(Chunk { range, pulse: &pulse, sharp: &sharp, now }, |labels, time| {
                database.was_scraping(labels, time)
            })?;
        if planned.wanted.len() > 2 * PAGES_OF_A_CHUNK && range.length() > STEP {
            return Ok(None);
        }
        for places in self.batches(&planned) {
            self.read_details(&mut planned, &places, &pulse)?;
        }
        let mut events = roster.finish(&self.roster, planned, now);
        for event in &mut events {
            if let What::Listed(listed) = &mut event.what {
                listed.iter_mut().for_each(|target| targets::label(target, self.database.config()));
            }
        }
        self.roster = roster;
        Ok(Some(events))
    }

    /// The places of the wanted pages, in groups that one query fetches.
    fn batches(&self, planned: &Planned) -> Vec<Vec<usize>> {
        let mut groups = BTreeMap::<Option<Time>, BTreeMap<&str, Vec<usize>>>::new();
        for (place, wanted) in planned.wanted.iter().enumerate() {
            let group = groups
                .entry((!wanted.is_stepped).then(|| wanted.step_ends().floor(3 * STEP)))
                .or_default();
            group.entry(wanted.stream().label("instance")).or_default().push(place);
        }
        let mut batches = Vec::new();
        for group in groups.into_values() {
            let instances: Vec<Vec<usize>> = group.into_values().collect();
            let most = instances.iter().map(Vec::len).max().unwrap_or(1);
            let at_once =
                (self.share(PAGES_OF_A_QUERY) / most).clamp(1, self.share(INSTANCES_OF_A_QUERY));
            for mut places in instances.chunks(at_once).map(<[_]>::concat) {
                places.sort_by_key(|&place| planned.wanted[place].at());
                batches.extend(places.chunks(self.share(PAGES_OF_A_QUERY)).map(Vec::from));
            }
        }
        batches
    }

    /// The places are in the order of time.
    fn read_details(
        &self,
        planned: &mut Planned,
        places: &[usize],
        pulse: &Columns,
    ) -> Result<(), Problem> {
        let wanted: Vec<&Wanted> = places.iter().map(|&place| &planned.wanted[place]).collect();
        let (Some(first), Some(last)) = (wanted.first(), wanted.last()) else { return Ok(()) };
        let instances: BTreeSet<&str> =
            wanted.iter().map(|each| each.stream().label("instance")).collect();
        let selector = self.database.of_engines(&[Role::Detail], Some(&Vec::from_iter(instances)));
        let series = if first.is_stepped {
            self.database.last_of_steps(
                &selector,
                TimeRange { from: first.step_ends() - STEP, to: last.step_ends() },
                STEP,
            )?
        } else {
            self.database.raw(
                &selector,
                TimeRange {
                    from: first.at() - first.interval() / 4,
                    to: last.at() + last.interval() / 4,
                },
            )?
        };
        let mut details = Columns::default();
        details.add(series, &self.database.catalogue);
        planned.read(places, pulse, &details);
        Ok(())
    }
}
