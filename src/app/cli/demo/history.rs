//! The hours before the demo's start: simulated servers' pages, fed through the real core.

use std::time::Duration;

use super::cast::{HISTORY, Role};
use crate::core::engine::{PageReader, Snapshot};
use crate::core::failure::Failure;
use crate::core::fleet::{Fleet, Input};
use crate::core::settings::Settings;
use crate::core::target::Target;
use crate::core::time::Time;
use crate::sim::Simulator;

/// Until how many seconds before the start, and how often, pages are read. Older ones are sparse
/// so that the demo starts quickly.
const ERAS: [(f64, f64); 3] = [(3_900.0, 300.0), (300.0, 60.0), (0.0, 10.0)];

/// One server's pages, one for each of [`instants`].
pub type Pages = Vec<Result<Snapshot, Failure>>;

/// The seconds at which pages are read, each with the interval then in force.
fn instants() -> impl Iterator<Item = (f64, f64)> {
    let interval_after = |second: f64| {
        ERAS.into_iter().find(|(age, _)| second < HISTORY - age).map(|(_, interval)| interval)
    };
    std::iter::successors(
        interval_after(0.0).map(|interval| (0.0, interval)),
        move |(second, _)| interval_after(*second).map(|interval| (second + interval, interval)),
    )
}

/// Runs a new server up to the demo's start.
pub fn live_through(role: Role, server: &mut Simulator) -> Pages {
    let pages = instants().map(|(second, _)| {
        server.advance_to(second);
        role.direct(server);
        PageReader::read(server.page().as_bytes())
    });
    pages.collect()
}

/// A core that has watched these targets until `end`.
pub fn watch(settings: &Settings, watched: Vec<(Target, Pages)>, end: Time) -> Fleet {
    let began = end - Duration::from_secs_f64(HISTORY);
    let mut fleet = Fleet::new(settings.clone(), began);
    let targets = watched.iter().map(|(target, _)| target.clone()).collect();
    fleet.apply(began, Input::Targets { targets, sources: Vec::new() });

    let mut pages: Vec<_> =
        watched.into_iter().map(|(target, pages)| (target.id, pages.into_iter())).collect();
    let mut in_force = settings.scrape_interval;
    for (second, interval) in instants() {
        let now = began + Duration::from_secs_f64(second);
        let scrape_interval = Duration::from_secs_f64(interval);
        // Otherwise the core would take the time between two pages for a gap in watching.
        if scrape_interval != in_force {
            fleet.apply(now, Input::Settings(Settings { scrape_interval, ..settings.clone() }));
            in_force = scrape_interval;
        }
        for (target, pages) in &mut pages {
            if let Some(outcome) = pages.next() {
                fleet.apply(now, Input::Scrape { target: target.clone(), outcome, took: None });
            }
        }
        fleet.apply(now, Input::Tick { wall: now });
    }
    fleet.apply(end, Input::Settings(settings.clone()));
    // Nobody should read the past's changes of state as news.
    fleet.take_notices();
    fleet
}
