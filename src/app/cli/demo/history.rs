//! The time before the demo's start: simulated servers' pages and spans, fed through the real core.

use std::time::Duration;

use super::cast::{HISTORY, Role};
use super::month::{CLOSE_WATCH, Month};
use super::spans;
use crate::app::Error;
use crate::core::engine::{PageReader, Snapshot};
use crate::core::failure::Failure;
use crate::core::fleet::{Fleet, Input};
use crate::core::history::Extent;
use crate::core::settings::Settings;
use crate::core::span::Batch;
use crate::core::target::Target;
use crate::core::time::{DAY, Time};
use crate::io::otlp::read_export;
use crate::io::store::Database;
use crate::sim::Simulator;

/// Until how many seconds before the start, and how often, pages are read. Older ones are sparse
/// so that the demo starts quickly.
const ERAS: [(f64, f64); 3] = [(3_900.0, 300.0), (300.0, 60.0), (0.0, 10.0)];

/// The seconds before the start in which spans were received.
const TRACED: f64 = ERAS[0].0;

/// One server's pages, one for each instant of the month, and then for each of [`instants`].
/// Those of the last hour come with the spans since the one before.
pub type Pages = Vec<(Result<Snapshot, Failure>, Vec<Batch>)>;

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
pub fn live_through(
    name: &str,
    role: Role,
    model: &str,
    seed: u64,
    month: &Month,
) -> (Simulator, Pages) {
    let mut sampled = role.server(model, seed, month.began().seconds() - seed as f64);
    let mut pages: Pages =
        month.live_through(&mut sampled).into_iter().map(|page| (page, Vec::new())).collect();
    let mut tracer = spans::named(name);
    let mut server = role.server(model, seed, month.end.seconds());
    server.metrics = sampled.metrics;
    pages.extend(instants().map(|second| {
        server.advance_to(second);
        role.direct(&mut server);
        let mut requests = server.take_truth().requests;
        requests.retain(|_| second > HISTORY - TRACED);
        let parts = read_export(&tracer.export(&requests).into()).unwrap_or_default();
        let batches = parts.into_iter().map(|part| part.batch).collect();
        (PageReader::read(server.page().as_bytes()), batches)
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
    let mut past = Settings { probes: Vec::new(), receives_spans: false, ..settings.clone() };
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
            if let Some((outcome, batches)) = pages.next() {
                batches.into_iter().for_each(|batch| fleet.apply(now, Input::Spans(batch)));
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
        past.receives_spans = end.since(now).as_secs_f64() <= TRACED;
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
