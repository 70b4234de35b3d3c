//! Makes a history in memory from what Prometheus has.

use std::time::Duration;

use super::Question;
use crate::app::backfill::{Backfill, Piece};
use crate::app::{Error, progress};
use crate::config::PrometheusConfig;
use crate::core::review::Stretch;
use crate::core::series::STEP;
use crate::core::settings::Settings;
use crate::core::time::HOUR;
use crate::core::window::TimeRange;
use crate::io::clock::wall_clock;
use crate::io::prometheus::{self, Backoff, Problem};
use crate::io::store::{Database, ReadError};
use crate::render::view::words::percent;

const MOST_FAILURES: u32 = 6;

/// A server that is busy gets some more tries. One that has never answered is more likely the wrong one.
pub fn patiently<T>(
    has_answered: bool,
    mut work: impl FnMut() -> Result<T, Problem>,
) -> Result<T, Error> {
    let mut backoff = Backoff::default();
    loop {
        let problem = match work() {
            Ok(done) => return Ok(done),
            Err(problem) => problem,
        };
        let may_pass = matches!(problem, Problem::Passing(..))
            || (has_answered && matches!(problem, Problem::NoReply(_)));
        if !may_pass || backoff.failures() >= MOST_FAILURES {
            return Err(Error::failed(problem));
        }
        let pause = backoff.after(&problem);
        tracing::warn!("{problem}; trying again in {:.0} s", pause.as_secs_f64());
        std::thread::sleep(pause);
    }
}

/// Also gives the longest interval at which any server was scraped.
pub fn history(
    config: &PrometheusConfig,
    settings: &Settings,
    question: &Question,
) -> Result<(Database, Duration), Error> {
    let (now, inquiry) = (wall_clock(), &question.inquiry);
    inquiry
        .choose_slos(settings)
        .and(inquiry.frame(&settings.calendar, now))
        .map_err(ReadError::from)?;
    let mut server = prometheus::Database::new(config).map_err(Error::failed)?;
    let newest = patiently(false, || server.newest_hour(now))?;
    let is_open_ended = matches!(inquiry.stretch, Stretch::Last(_) | Stretch::Between(_, None));
    let ends = newest.filter(|_| is_open_ended).map_or(now, |hour| hour.to.min(now));
    let frame = inquiry.frame(&settings.calendar, ends).map_err(ReadError::from)?;
    let wanted = if question.compares { frame.whole() } else { frame.range };
    // The last sample is somewhere in that hour, and the period ends with it.
    let range = TimeRange { from: wanted.from - HOUR, to: ends.min(wanted.to + 2 * STEP) };

    let settings = Settings {
        retention: settings.retention.max(range.length() + 24 * HOUR),
        ..settings.clone()
    };
    let begun =
        patiently(true, || Backfill::begin(config, &settings, (range, 0), &Default::default()))?;
    let mut backfill = begun.filter(|_| range.from < range.to).ok_or_else(|| match newest {
        Some(_) => Error::failed(format!(
            "{} has series of an engine, but none for this time; `check --prometheus.url` says how far back they go",
            config.server()
        )),
        None => Error::failed(server.no_series()),
    })?;
    let (bar, mut heartbeat) = (
        progress::bar(Some(1_000), "Reading Prometheus {bar:30} {percent}%"),
        progress::Heartbeat::new(),
    );
    let mut database = Database::in_memory().map_err(Error::failed)?;
    while !backfill.is_done() {
        let Piece { until, save } = patiently(true, || backfill.next_piece())?;
        database.save(until, save).map_err(Error::failed)?;
        bar.set_position((1e3 * backfill.progress()) as u64);
        heartbeat.beat(&bar, || format!("{} of the time is read", percent(backfill.progress())));
    }
    Ok((database, backfill.interval))
}
