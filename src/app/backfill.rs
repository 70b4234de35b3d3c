//! Lives through a stretch of the past, from Prometheus.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use crate::config::PrometheusConfig;
use crate::core::fleet::past::PastFleet;
use crate::core::history::{Covered, Save};
use crate::core::labels::Labels;
use crate::core::series::STEP;
use crate::core::settings::Settings;
use crate::core::time::{DAY, Time};
use crate::core::window::TimeRange;
use crate::io::clock::wall_clock;
use crate::io::prometheus::{DOWN_FOR_AT_MOST, Database, LEAD_IN, Problem, Reader};

/// A piece ends after a day of the past, or after this much work.
const WORK_OF_A_PIECE: Duration = Duration::from_secs(3);

pub struct Backfill {
    reader: Reader,
    fleet: PastFleet,
    /// By the wall clock, and without the time before the first sample.
    pub range: TimeRange,
    /// Up to here, pieces have been given.
    given_until: Time,
    /// The longest at which any server was scraped.
    pub interval: Duration,
}

/// What the history gains, up to a time of its own clock.
pub struct Piece {
    pub until: Time,
    pub save: Save,
}

impl Backfill {
    /// `None` if Prometheus knows of no server in this time. The wall clock is `offset` ahead of the history's.
    pub fn begin(
        config: &PrometheusConfig,
        settings: &Settings,
        (range, offset): (TimeRange, i64),
        covered: &BTreeMap<Labels, Covered>,
    ) -> Result<Option<Self>, Problem> {
        let (mut database, searched) =
            (Database::new(config)?, TimeRange { from: range.from - DOWN_FOR_AT_MOST, ..range });
        database.find_names(searched)?;
        let Some(first) =
            database.outermost_hour(searched, false)?.filter(|hour| hour.from < range.to)
        else {
            return Ok(None);
        };
        // Before its first page, a server may have been starting.
        let from = range.from.max(first.from - LEAD_IN);
        let mut reader = Reader::new(database, from);
        // What reaches into covered time is left out, so the scrapes beside it must be short.
        for edge in
            covered.values().flat_map(|pool| pool.events.edges()).map(|edge| edge.shifted(offset))
        {
            reader.sharp.add(TimeRange { from: edge - STEP, to: edge + STEP });
        }
        let fleet = PastFleet::new(settings, from, offset, covered.clone());
        Ok(Some(Self {
            reader,
            fleet,
            range: TimeRange { from, ..range },
            given_until: from,
            interval: Duration::ZERO,
        }))
    }

    pub fn is_done(&self) -> bool {
        self.reader.position >= self.range.to
    }

    pub fn progress(&self) -> f64 {
        self.reader.position.since(self.range.from).div_duration_f64(self.range.length()).min(1.0)
    }

    /// After a problem it can be asked again.
    pub fn next_piece(&mut self) -> Result<Piece, Problem> {
        let (began, mut newest) = (Instant::now(), None);
        loop {
            let events = self.reader.read(self.range.to, wall_clock())?;
            self.interval = self.interval.max(self.reader.interval().unwrap_or_default());
            self.fleet.allow_for(self.interval);
            newest = events.last().map(|event| event.at).or(newest);
            events.into_iter().for_each(|event| self.fleet.apply(event));
            if self.is_done()
                || began.elapsed() >= WORK_OF_A_PIECE
                || self.reader.position >= self.given_until + DAY
            {
                break;
            }
        }
        self.given_until = newest.filter(|_| self.is_done()).unwrap_or(self.reader.position);
        let (until, save) = self.fleet.take_save(self.given_until);
        Ok(Piece { until, save })
    }
}
