//! A second fleet, which lives through the past to make history of it.

use std::collections::BTreeMap;

use super::targets::Targets;
use super::{Fleet, Input};
use crate::core::history::{Covered, Extent, Save};
use crate::core::labels::Labels;
use crate::core::series::{Event, SOURCE, STEP};
use crate::core::settings::Settings;
use crate::core::target::Source;
use crate::core::time::{MINUTE, Time};

/// A server's series may break off for hours, and its counters then tell what it did.
const REMEMBERED_SERVERS: usize = 1_000;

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
        let settings = Settings {
            scrape_interval: STEP,
            probes: Vec::new(),
            receives_spans: false,
            ..settings.clone()
        };
        let mut fleet = Fleet::new(settings, from.shifted(-offset));
        fleet.targets = Targets::with_room_for_absent(REMEMBERED_SERVERS);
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
