//! Deletes what is past its time, and joins old curves by the day.

use std::collections::BTreeMap;

use rusqlite::{Connection, Result};

use crate::core::histogram::Curve;
use crate::core::history::{ACTIVITY_SLOT, MEANS_KEPT_FOR, Retention, TALLY_RESOLUTIONS};
use crate::core::slo::Stream;
use crate::core::time::{DAY, Time};
use crate::core::window::Slots;
use crate::io::store::tables::*;

pub fn expire(connection: &Connection, retention: Retention, now: Time) -> Result<()> {
    // Curves and tallies go by whole days, or a recount would find events in one and not the other.
    let expired = (now - retention.history).floor(DAY);
    for (table, resolution) in TALLIES.iter().zip(TALLY_RESOLUTIONS) {
        let oldest = expired.max(now - resolution.kept_for - resolution.slot);
        table.delete(connection, "WHERE slot < ?", [oldest.whole_seconds()])?;
    }
    while join_oldest_day(connection, (now - retention.hourly_curves).floor(DAY))? {}
    DAILY_CURVES.delete(connection, "WHERE slot < ?", [expired.whole_seconds()])?;
    let oldest = now - retention.activity - ACTIVITY_SLOT;
    ACTIVITY.delete(connection, "WHERE slot < ?", [oldest.whole_seconds()])?;
    MEANS.delete(
        connection,
        "WHERE slot < ?",
        [expired.max(now - MEANS_KEPT_FOR).whole_seconds()],
    )?;
    COVERAGE.delete(connection, "WHERE to_ms < ?", [expired.millis()])?;
    INCIDENTS.delete(connection, "WHERE from_ms < ?1 AND to_ms < ?1", [expired.millis()])?;
    POOLS.delete(connection, "WHERE used_until_ms < ?", [expired.millis()])?;
    LEDGERS.delete(connection, "WHERE used_until_ms < ?", [expired.millis()])?;
    give_back_room(connection)
}

/// Gives whether there was a day of hourly curves before `until`.
fn join_oldest_day(connection: &Connection, until: Time) -> Result<bool> {
    let oldest = "SELECT CAST(min(slot) AS INTEGER) FROM curves_1h WHERE slot < ?";
    let oldest: Option<i64> =
        connection.query_one(oldest, [until.whole_seconds()], |row| row.get(0))?;
    let Some(oldest) = oldest else { return Ok(false) };
    let day_ends = [(Time::from_seconds(oldest as f64).floor(DAY) + DAY).whole_seconds()];
    let mut days: BTreeMap<(i64, Stream), Slots<Curve>> = BTreeMap::new();
    HOURLY_CURVES.each(connection, "WHERE slot < ?", day_ends, |row| {
        let (stream, curve) = (parse_stream(&row.indicator)?, row.curve()?);
        days.entry((row.pool, stream)).or_default().at(row.when(), DAY).add(&curve);
        Some(())
    })?;
    let mut daily = DAILY_CURVES.writer(connection)?;
    for ((pool, stream), curves) in days {
        for (_, when, curve) in curves.iter() {
            daily.add(CurveRow::new(pool, stream, when, DAY, curve), CurveRow::absorb)?;
        }
    }
    HOURLY_CURVES.delete(connection, "WHERE slot < ?", day_ends)?;
    Ok(true)
}

/// New rows soon fill a few free pages, and moving pages is more writing. So this waits for many.
fn give_back_room(connection: &Connection) -> Result<()> {
    let count = |name: &str| connection.pragma_query_value(None, name, |row| row.get::<_, i64>(0));
    if count("freelist_count")? > count("page_count")? / 8 {
        connection.pragma_query(None, "incremental_vacuum", |_| Ok(()))?;
    }
    Ok(())
}
