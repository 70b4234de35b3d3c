//! Reads what a start needs, and the ledgers that memory is to hold.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use rusqlite::{Connection, Params, Result};
use tracing::warn;

use crate::core::history::{PoolCheckpoint, Stored, TALLY_RESOLUTIONS};
use crate::core::labels::Labels;
use crate::core::slo::{Definition, Ledger};
use crate::core::time::Time;
use crate::core::window::{Additive, TimeRange};
use crate::io::store::tables::*;

/// Visits the rows that a clause selects, and gives whether all were readable.
pub(super) fn read<R: Row>(
    connection: &Connection,
    table: &Table<R>,
    clause: &str,
    params: impl Params,
    visit: impl FnMut(R) -> Option<()>,
) -> Result<bool> {
    let unreadable = table.each(connection, clause, params, visit)?;
    if unreadable > 0 {
        let name = table.schema.name;
        warn!(
            "the store's table {name} is damaged; unreadable rows that are left out: {unreadable}"
        );
    }
    Ok(unreadable == 0)
}

pub fn read_head(connection: &Connection) -> Result<Option<HeadRow>> {
    let mut head = None;
    read(connection, &HEAD, "WHERE id = 1", [], |row| {
        head = Some(row);
        Some(())
    })?;
    Ok(head)
}

/// Also gives the time of the last checkpoint, if any pool was in it.
pub fn load(connection: &Connection, head: Option<&HeadRow>) -> Result<(Stored, Option<Time>)> {
    let mut stored = Stored::default();
    if load_targets(connection, &mut stored)? {
        stored.watching_since = head.and_then(|head| head.watching_since_ms).map(Time::from_millis);
    }
    read(connection, &RESTARTS, "ORDER BY number", [], |row| {
        stored.restarts.push(row.restart()?);
        Some(())
    })?;
    read(connection, &INCIDENTS, "WHERE to_ms IS NULL", [], |row| {
        stored.incidents.push(row.incident()?);
        Some(())
    })?;
    let Some((pools, saved)) = load_pools(connection)? else { return Ok((stored, None)) };
    read(connection, &ACTIVITY, "ORDER BY slot", [], |row| {
        let Some(pool) = pools.get(&row.pool) else { return Some(()) };
        let timeline = stored.activity.entry(pool.labels.clone()).or_default();
        timeline.at_age(row.when(), saved).add(&row.activity()?);
        Some(())
    })?;
    let mut wanted = Vec::new();
    for PoolCheckpoint { labels: pool, ledgers, .. } in pools.values() {
        wanted.extend(ledgers.iter().map(|each| WantedLedger {
            pool,
            definition: &each.definition,
            period: each.period,
            is_complete: each.is_complete,
        }));
    }
    let now = head.map_or(saved, |head| Time::from_millis(head.time_ms));
    let keys = wanted.iter().map(|each| (each.pool.clone(), each.definition.clone()));
    stored.ledgers = keys.zip(read_ledgers(connection, &wanted, now)?).collect();
    stored.checkpoint.pools = pools.into_values().collect();
    Ok((stored, Some(saved)))
}

/// Gives whether none was lost.
fn load_targets(connection: &Connection, stored: &mut Stored) -> Result<bool> {
    let mut baselines = HashMap::new();
    let has_baselines = read(connection, &BASELINES, "", [], |row| {
        baselines.insert(row.target, row.counters);
        Some(())
    })?;
    let has_targets = read(connection, &TARGETS, "", [], |row| {
        let baseline = baselines.remove(&row.id)?;
        stored.checkpoint.targets.push(row.target(baseline)?);
        Some(())
    })?;
    Ok(has_baselines && has_targets && baselines.is_empty())
}

/// The pools of the last checkpoint by their ids, and its time.
fn load_pools(connection: &Connection) -> Result<Option<(BTreeMap<i64, PoolCheckpoint>, Time)>> {
    let mut rows = Vec::new();
    read(connection, &POOLS, "", [], |row| {
        rows.push((row.used_until_ms, row.id, row.checkpoint()?));
        Some(())
    })?;
    let Some(saved) = rows.iter().map(|(used_until, ..)| *used_until).max() else {
        return Ok(None);
    };
    let current = rows.into_iter().filter(|(used_until, ..)| *used_until == saved);
    let mut pools: BTreeMap<i64, PoolCheckpoint> =
        current.map(|(_, id, pool)| (id, pool)).collect();
    read(connection, &LEDGERS, "WHERE used_until_ms = ?", [saved], |row| {
        let Some(pool) = pools.get_mut(&row.pool) else { return Some(()) };
        pool.ledgers.push(row.checkpoint()?);
        Some(())
    })?;
    read(connection, &SKETCHES, "", [], |row| {
        let Some(pool) = pools.get_mut(&row.pool) else { return Some(()) };
        pool.sketches.push((row.when(), row.sketches));
        Some(())
    })?;
    Ok(Some((pools, Time::from_millis(saved))))
}

pub(super) struct WantedLedger<'a> {
    pub pool: &'a Labels,
    pub definition: &'a Definition,
    pub period: Duration,
    /// Whether its tallies hold all that the curves do, and so cover their time too.
    pub is_complete: bool,
}

/// One for each that is wanted. `now` is no earlier than the last write.
pub(super) fn read_ledgers(
    connection: &Connection,
    wanted: &[WantedLedger<'_>],
    now: Time,
) -> Result<Vec<Ledger>> {
    let mut ledgers = vec![Ledger::default(); wanted.len()];
    let ids = wanted.iter().map(|each| ledger_id(each.pool, each.definition));
    let places: HashMap<i64, usize> = ids.zip(0..).collect();
    let start = now - wanted.iter().map(|each| each.period).max().unwrap_or_default();

    let (ids, mut from) = (id_list(places.keys()), None);
    for (level, (table, resolution)) in TALLIES.iter().zip(TALLY_RESOLUTIONS).enumerate().rev() {
        let finer = level.checked_sub(1).map(|finer| TALLY_RESOLUTIONS[finer].needed_for);
        let until =
            finer.map_or(i64::MAX, |age| (now - age).floor(resolution.slot).whole_seconds());
        let from = from.replace(until).unwrap_or(start.floor(resolution.slot).whole_seconds());
        let clause = "WHERE slot >= ? AND slot < ? AND +ledger IN (SELECT value FROM json_each(?))";
        read(connection, table, clause, (from, until, &ids), |row| {
            ledgers[*places.get(&row.ledger)?]
                .tallies
                .at_age(row.when(resolution.slot), now)
                .add(&row.tally());
            Some(())
        })?;
    }

    let mut covered: HashMap<i64, Vec<usize>> =
        places.iter().map(|(id, at)| (*id, vec![*at])).collect();
    for (place, each) in wanted.iter().enumerate() {
        if each.is_complete && each.definition.has_curves() {
            covered.entry(pool_id(each.pool)).or_default().push(place);
        }
    }
    read(connection, &COVERAGE, "WHERE to_ms > ?", [start.millis()], |row| {
        let [from, to] = [row.from_ms, row.to_ms].map(Time::from_millis);
        let owners = covered.get(&row.owner).into_iter().flatten();
        owners.for_each(|&place| ledgers[place].coverage.add(TimeRange { from, to }));
        Some(())
    })?;
    Ok(ledgers)
}
