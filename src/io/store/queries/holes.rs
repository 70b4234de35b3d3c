//! What the history lacks, for another source to fill. These times are by the exporter's clock.

use std::collections::{BTreeMap, HashMap};

use super::past::{Past, ReadError};
use super::slots::read;
use crate::core::history::{Covered, Incident, LIVE};
use crate::core::labels::Labels;
use crate::core::settings::{EventSource, Indicator};
use crate::core::window::{Periods, TimeRange};
use crate::io::store::tables::*;

#[derive(Debug, Default)]
pub struct Holes {
    /// The time that was watched live, and the time for which the source has been read.
    pub watched: Periods,
    pub read: Periods,
    pub covered: BTreeMap<Labels, Covered>,
    pub incidents: Vec<Incident>,
    /// How far the wall clock is ahead.
    pub offset: i64,
}

impl Past<'_> {
    pub fn holes(&self, source: &str, range: TimeRange) -> Result<Holes, ReadError> {
        let mut by_owner = self.coverage(range.shifted(self.offset))?;
        let mut take = |id: i64| {
            by_owner
                .remove(&id)
                .unwrap_or_default()
                .ranges()
                .map(|each| each.shifted(-self.offset))
                .collect::<Periods>()
        };
        let mut holes = Holes {
            watched: take(source_id(LIVE)),
            read: take(source_id(source)),
            offset: self.offset,
            ..Holes::default()
        };
        let mut pools = HashMap::new();
        read(self.connection, &POOLS, "", [], |row| {
            pools.insert(
                row.id,
                (row.checkpoint()?.labels, Covered { events: take(row.id), ..Covered::default() }),
            );
            Some(())
        })?;
        read(self.connection, &LEDGERS, "", [], |row| {
            let Some((_, covered)) = pools.get_mut(&row.pool) else { return Some(()) };
            let (own, events) = (take(row.id), row.checkpoint()?.definition.events);
            let periods = match (events.source, events.indicator) {
                (EventSource::Metrics, Indicator::Availability) => &mut covered.availability,
                (EventSource::Metrics, _) => &mut covered.events,
                _ => return Some(()),
            };
            own.ranges().for_each(|range| periods.add(range));
            Some(())
        })?;
        read(
            self.connection,
            &INCIDENTS,
            "WHERE to_ms IS NULL OR to_ms > ?",
            [range.from.millis()],
            |row| {
                holes.incidents.push(row.incident()?);
                Some(())
            },
        )?;
        Ok(Holes { covered: pools.into_values().collect(), ..holes })
    }
}
