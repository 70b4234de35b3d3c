//! History from another source. A second fleet lives through the past, and this one takes in what it
//! has booked. Neither books what the other has.

use std::collections::BTreeMap;

use super::{Fleet, Input};
use crate::core::history::{Covered, Extent, Filling, Save};
use crate::core::labels::Labels;
use crate::core::series::{Event, SOURCE, STEP, What};
use crate::core::settings::Settings;
use crate::core::target::{ScrapeContext, Source};
use crate::core::time::{MINUTE, Time};

impl Fleet {
    /// Takes an event whose time is by the wall clock, and may be long ago.
    pub(super) fn sampled(&mut self, Event { at, what }: Event) {
        match what {
            What::Listed(targets) => {
                self.apply(self.now, Input::Targets { targets, sources: self.sources.clone() })
            }
            What::Lapsed(target) => self.expire(&target, self.now),
            What::Scraped { target, interval, outcome } => {
                let at = self
                    .our_time(at)
                    .min(self.now)
                    .max(self.pools.seam().filled_until().unwrap_or_default());
                self.scraped(
                    &target,
                    outcome,
                    None,
                    ScrapeContext { interval, ..self.scrape_context(at) },
                );
            }
        }
    }

    fn our_time(&self, wall: Time) -> Time {
        wall.shifted(-self.now.offset_to(self.wall(self.now)))
    }

    /// By the wall clock: up to when a database's series have been booked, if that is where the last page came from.
    pub fn followed_until(&self) -> Option<Time> {
        let pages = self
            .targets
            .checkpoints()
            .filter_map(|(id, checkpoint)| Some((checkpoint.last_page()?, id)));
        let (newest, _) = pages
            .max()
            .filter(|(_, id)| id.split_once(':').is_some_and(|(source, _)| source == SOURCE))?;
        Some(newest.shifted(self.now.offset_to(self.wall(self.now))))
    }

    /// Leaves all events up to this time, by the wall clock, to another source.
    pub fn hand_over(&mut self, until: Time) {
        let until = self.our_time(until);
        self.pools.seam_mut().hand_over(until);
    }

    /// Call it when the store is asked what it covers, right after a checkpoint.
    pub fn begin_filling(&mut self) {
        self.pools.seam_mut().begin_filling();
    }

    /// Takes it into the next checkpoint, unless servers' counters have meanwhile caught up some of its time.
    pub fn fill(
        &mut self,
        Filling { additions, incidents, read }: Filling,
        reread_ledgers: bool,
    ) -> bool {
        let is_taken = self.pools.seam_mut().claim(&additions);
        if is_taken {
            self.pools.fill(additions, incidents, reread_ledgers, self.now);
            read.into_iter().for_each(|(source, range)| self.watched.add(source, range));
        }
        is_taken
    }

    pub fn watched_without_a_break_since(&self) -> Option<Time> {
        self.watched.unbroken_since()
    }
}

/// A fleet that lives through the past.
pub struct PastFleet {
    fleet: Fleet,
    /// How far the wall clock is ahead of the history's.
    offset: i64,
    last_tick: Time,
}

impl PastFleet {
    /// It books what ends after `from`, unless that is covered.
    pub fn new(
        settings: &Settings,
        from: Time,
        offset: i64,
        covered: BTreeMap<Labels, Covered>,
    ) -> Self {
        let settings = Settings { scrape_interval: STEP, probes: Vec::new(), ..settings.clone() };
        let mut fleet = Fleet::new(settings, from.shifted(-offset));
        fleet.pools.leave_out(covered);
        fleet.sources = vec![Source { name: SOURCE.into(), answered: true, error: None }];
        fleet.hand_over(from.shifted(-offset));
        let mut past = Self { fleet, offset, last_tick: from };
        past.tick(from);
        past
    }

    fn tick(&mut self, wall: Time) {
        self.last_tick = wall;
        self.fleet.apply(wall.shifted(-self.offset), Input::Tick { wall });
    }

    /// Events come in order, and by the wall clock.
    pub fn apply(&mut self, event: Event) {
        let at = event.at.max(self.last_tick);
        self.fleet.apply(at.shifted(-self.offset), Input::Sampled(event));
        if at >= self.last_tick + MINUTE {
            self.tick(at);
        }
    }

    /// Where the servers were scraped less often than each step.
    pub fn allow_for(&mut self, interval: std::time::Duration) {
        if interval > self.fleet.settings().scrape_interval.mul_f64(1.1) {
            let settings = Settings { scrape_interval: interval, ..self.fleet.settings().clone() };
            self.fleet.apply(self.fleet.now, Input::Settings(settings));
        }
    }

    /// All that it has booked since the last call, up to this time by the wall clock. No alert stays open in it.
    pub fn take_save(&mut self, until: Time) -> (Time, Save) {
        self.tick(until.max(self.last_tick));
        let now = self.fleet.now;
        self.fleet.settle(now);
        self.fleet.take_notices();
        let mut save = self.fleet.take_save(Extent::Checkpoint);
        save.incidents.extend(self.fleet.pools.open_incidents().cloned());
        save.incidents.iter_mut().for_each(|incident| incident.to = incident.to.or(Some(now)));
        save.additions.0.values_mut().for_each(|pool| pool.activity = Default::default());
        for question in std::mem::take(&mut save.questions) {
            self.fleet.apply(now, Input::Answer(question.left_open()));
        }
        (now, save)
    }
}
