//! The time before the demo's start: simulated servers' pages, fed through the real core.

use std::time::Duration;

use super::cast::{HISTORY, Role};
use super::month::{CLOSE_WATCH, Month};
use crate::app::Error;
use crate::core::engine::{PageReader, Snapshot};
use crate::core::failure::Failure;
use crate::core::fleet::{Fleet, Input};
use crate::core::history::Extent;
use crate::core::settings::Settings;
use crate::core::target::Target;
use crate::core::time::{DAY, Time};
use crate::io::store::Database;
use crate::sim::Simulator;

/// Until how many seconds before the start, and how often, pages are read. Older ones are sparse
/// so that the demo starts quickly.
const ERAS: [(f64, f64); 3] = [(3_900.0, 300.0), (300.0, 60.0), (0.0, 10.0)];

/// One server's pages, one for each instant of the month, and then for each of [`instants`].
pub type Pages = Vec<Result<Snapshot, Failure>>;

/// The seconds of the last hours at which pages are read.
fn instants() -> impl Iterator<Item = f64> {
    std::iter::successors(Some(0.0), |second| {
        ERAS.into_iter()
            .find(|(age, _)| *second < HISTORY - age)
            .map(|(_, interval)| second + interval)
    })
    .skip(1)
}

/// A server that has run up to the demo's start.
pub fn live_through(role: Role, model: &str, seed: u64, month: &Month) -> (Simulator, Pages) {
    let mut sampled = role.server(model, seed, month.began().seconds() - seed as f64);
    let mut pages = month.live_through(&mut sampled);
    let mut server = role.server(model, seed, month.end.seconds());
    server.metrics = sampled.metrics;
    pages.extend(instants().map(|second| {
        server.advance_to(second);
        role.direct(&mut server);
        PageReader::read(server.page().as_bytes())
    }));
    (server, pages)
}

/// A core that has watched these targets until `end`, and its history.
pub fn watch(
    settings: &Settings,
    watched: Vec<(Target, Pages)>,
    month: &Month,
    end: Time,
) -> Result<(Fleet, Database), Error> {
    // The past had no probes.
    let past = Settings { probes: Vec::new(), ..settings.clone() };
    let (mut fleet, mut database) =
        (Fleet::new(past.clone(), month.began()), Database::in_memory().map_err(Error::failed)?);
    let targets = watched.iter().map(|(target, _)| target.clone()).collect();
    fleet.apply(month.began(), Input::Targets { targets, sources: Vec::new() });

    let mut pages: Vec<_> =
        watched.into_iter().map(|(target, pages)| (target.id, pages.into_iter())).collect();
    let last_hours = instants().map(|second| end - Duration::from_secs_f64(HISTORY - second));
    let mut times = month.instants.iter().copied().chain(last_hours).peekable();
    let mut in_force = settings.scrape_interval;
    while let Some(now) = times.next() {
        for (target, pages) in &mut pages {
            if let Some(outcome) = pages.next() {
                fleet.apply(now, Input::Scrape { target: target.clone(), outcome, took: None });
            }
        }
        // A tick fits the estimators anew, which takes most of the time.
        if in_force <= CLOSE_WATCH || now == now.floor(DAY) {
            fleet.apply(now, Input::Tick { wall: now });
        }
        // Otherwise the core would take the time until the next page for a gap in watching.
        let scrape_interval = times
            .peek()
            .map_or(settings.scrape_interval, |next| next.since(now).max(settings.scrape_interval));
        if std::mem::replace(&mut in_force, scrape_interval) != scrape_interval {
            fleet.apply(now, Input::Settings(Settings { scrape_interval, ..past.clone() }));
        }
        if now == now.floor(DAY) || fleet.save_is_urgent() {
            let answers =
                database.save(now, fleet.take_save(Extent::Checkpoint)).map_err(Error::failed)?;
            answers.into_iter().for_each(|answer| fleet.apply(now, Input::Answer(answer)));
        }
    }
    fleet.apply(end, Input::Settings(settings.clone()));
    // Nobody should read the past's changes of state as news.
    fleet.take_notices();
    Ok((fleet, database))
}
