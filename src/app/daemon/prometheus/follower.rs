//! Reads what Prometheus has scraped, as it comes.

use std::time::Duration;

use super::{News, Outbox, Status};
use crate::config::PrometheusConfig;
use crate::core::series::{Event, What};
use crate::core::time::{HOUR, MINUTE, SECOND, Time};
use crate::core::window::TimeRange;
use crate::io::clock::wall_clock;
use crate::io::prometheus::{Backoff, DOWN_FOR_AT_MOST, Database, Problem, Reader};
use crate::render::view::words::instant;

const FIND_NAMES_EVERY: Duration = MINUTE.saturating_mul(10);
/// How long a Prometheus that is behind is waited for. What it gives later is caught up from the counters.
const WAIT_FOR_SAMPLES: Duration = HOUR.saturating_mul(2);

pub(super) struct Follower {
    pub config: PrometheusConfig,
    pub outbox: Outbox,
    /// Both by the wall clock.
    pub followed_until: Option<Time>,
    pub started: Time,
}

struct State {
    reader: Reader,
    names_found: Option<Time>,
    has_listed: bool,
}

impl Follower {
    pub fn run(self) -> Option<()> {
        let (mut state, mut backoff) = (None, Backoff::default());
        loop {
            let pause = match self.poll(&mut state) {
                Ok((news, status, pause)) => {
                    backoff = Backoff::default();
                    self.outbox.send(news)?;
                    self.outbox.tell(status)?;
                    pause
                }
                Err(problem) => {
                    self.outbox.tell(Status::Following {
                        is_current: false,
                        problem: Some(problem.to_string()),
                    })?;
                    backoff.after(&problem)
                }
            };
            self.outbox.sleep(pause)?;
        }
    }

    /// Also gives how long to wait before the next.
    fn poll(&self, state: &mut Option<State>) -> Result<(News, Status, Duration), Problem> {
        let from = self
            .followed_until
            .map_or(self.started, |until| until.max(self.started - self.config.backfill.max(HOUR)));
        let State { reader, names_found, has_listed } = match state {
            Some(state) => state,
            None => state.insert(State {
                reader: Reader::new(Database::new(&self.config)?, from),
                names_found: None,
                has_listed: false,
            }),
        };
        let now = wall_clock();
        if reader.database.catalogue.is_empty()
            || names_found.is_none_or(|at| now.since(at) >= FIND_NAMES_EVERY)
        {
            reader
                .database
                .find_names(TimeRange { from: reader.position - DOWN_FOR_AT_MOST, to: now })?;
            *names_found = Some(now);
        }
        let mut events = reader.read(now, now)?;
        let is_booked = |event: &Event| {
            matches!(event.what, What::Scraped { .. })
                && self.followed_until.is_some_and(|until| event.at <= until)
        };
        events.retain(|event| !is_booked(event));
        // Whatever was listed before it began is not its own.
        if !std::mem::replace(has_listed, true)
            && !events.iter().any(|event| matches!(event.what, What::Listed(_)))
        {
            events.push(Event { at: now, what: What::Listed(Vec::new()) });
        }

        let (is_current, interval) = (reader.position >= now, reader.interval());
        let newest = reader.roster.newest_scrape();
        if let Some(newest) = newest.filter(|_| is_current) {
            reader.position = newest.max(now - WAIT_FOR_SAMPLES);
        }
        let patience = interval.unwrap_or_default() * 3 + 3 * MINUTE + 30 * SECOND;
        let problem = match newest {
            _ if reader.database.catalogue.is_empty() => {
                Some(reader.database.no_series().to_string())
            }
            Some(newest) if is_current && now.since(newest) > patience => Some(format!(
                "{} is behind: its newest scrape of any server is from {}",
                self.config.server(),
                instant(newest.seconds())
            )),
            _ => None,
        };
        let shortest = reader.roster.intervals().min().filter(|_| problem.is_none());
        let pause =
            shortest.map_or(5 * SECOND, |interval| (interval / 3).clamp(SECOND, 10 * SECOND));
        Ok((
            News::Followed { events, interval },
            Status::Following { is_current, problem },
            if is_current { pause } else { Duration::ZERO },
        ))
    }
}
