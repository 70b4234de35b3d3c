//! Reads what a start needs, and the ledgers that memory is to hold.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use rusqlite::{Connection, Result};

use super::slots::{TallyReader, read};
use crate::core::history::{PoolCheckpoint, Stored};
use crate::core::labels::Labels;
use crate::core::slo::{Definition, Ledger};
use crate::core::time::{DAY, Time};
use crate::core::window::{Additive, TimeRange};
use crate::io::store::tables::*;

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
    let mut stored = Stored {
        filled_until: head.and_then(|head| head.filled_until_ms).map(Time::from_millis),
        ..Stored::default()
    };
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
            cuts: Arc::default(),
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
    read(connection, &LEDGERS, "WHERE used_until_ms IS NULL", [], |row| {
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
    pub cuts: Arc<[Time]>,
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

    ledgers.iter_mut().zip(wanted).for_each(|(ledger, wanted)| ledger.set_cuts(&wanted.cuts));
    let edges = places.iter().map(|(id, place)| (*id, &*wanted[*place].cuts)).collect();
    let reader = TallyReader { connection, now, edges, for_burn_windows: true };
    reader.read(TimeRange { from: start, to: now + DAY }, |id, when, tally| {
        places.get(&id).into_iter().for_each(|&place| ledgers[place].add(when, tally, now));
    })?;

    let mut covered: HashMap<i64, Vec<usize>> =
        places.iter().map(|(id, at)| (*id, vec![*at])).collect();
    for (place, each) in wanted.iter().enumerate() {
        if each.is_complete && each.definition.has_curves() {
            covered
                .entry(curves_id(each.pool, each.definition.events.source))
                .or_default()
                .push(place);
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
