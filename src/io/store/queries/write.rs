//! Writes one save.

use std::collections::HashMap;

use rusqlite::{Connection, Result};

use crate::core::history::{Additions, CURVE_SLOT, Checkpoint, Restart, Save, TALLY_RESOLUTIONS};
use crate::core::settings::EventSource;
use crate::core::time::Time;
use crate::core::window::{Periods, TimeRange};
use crate::io::store::tables::*;

/// Call it within a transaction. Writing a save twice counts its additions twice.
pub fn write(connection: &Connection, head: &HeadRow, save: &Save) -> Result<()> {
    let now = Time::from_millis(head.time_ms);
    if let Some(checkpoint) = &save.checkpoint {
        write_targets(connection, checkpoint)?;
        write_pools(connection, checkpoint, now)?;
        RESTARTS.delete(connection, "WHERE number > 0", [])?;
    }
    write_restarts(connection, &save.restarts)?;
    let mut incidents = INCIDENTS.writer(connection)?;
    save.incidents.iter().try_for_each(|each| incidents.put(&IncidentRow::new(each)))?;
    add_tallies(connection, &save.additions, now)?;
    add_curves_and_activity(connection, &save.additions)?;
    add_means(connection, &save.additions)?;
    add_coverage(connection, save)?;
    let is_kept = |text: &str| {
        connection.prepare_cached("SELECT 1 FROM configuration WHERE text = ?")?.exists([text])
    };
    if let Some(text) = &save.configuration
        && !is_kept(text)?
    {
        CONFIGURATION
            .writer(connection)?
            .put(&ConfigurationRow { id: 1, text: text.to_string() })?;
    }
    HEAD.writer(connection)?.put(head)
}

fn write_targets(connection: &Connection, checkpoint: &Checkpoint) -> Result<()> {
    let mut sorted: Vec<_> = checkpoint.targets.iter().map(|it| (target_id(&it.url), it)).collect();
    sorted.sort_unstable_by_key(|(id, _)| *id);
    let ids = id_list(sorted.iter().map(|(id, _)| id));
    TARGETS.delete(connection, "WHERE id NOT IN (SELECT value FROM json_each(?))", [&ids])?;
    BASELINES.delete(connection, "WHERE target NOT IN (SELECT value FROM json_each(?))", [&ids])?;
    let (mut targets, mut baselines) = (TARGETS.writer(connection)?, BASELINES.writer(connection)?);
    for (id, target) in sorted {
        targets.put(&TargetRow::new(target))?;
        baselines.put(&BaselineRow { target: id, counters: target.baseline.clone() })?;
    }
    Ok(())
}

fn write_pools(connection: &Connection, checkpoint: &Checkpoint, now: Time) -> Result<()> {
    SKETCHES.delete(connection, "WHERE number > 0", [])?;
    let (mut pools, mut ledgers) = (POOLS.writer(connection)?, LEDGERS.writer(connection)?);
    let (mut sketches, mut numbers) = (SKETCHES.writer(connection)?, 1..);
    let mut unused = HashMap::new();
    LEDGERS.each(connection, "WHERE used_until_ms IS NULL", [], |row| {
        unused.insert(row.id, row);
        Some(())
    })?;
    for pool in &checkpoint.pools {
        let row = PoolRow::new(pool, now);
        pools.put(&row)?;
        for ledger in &pool.ledgers {
            let row = LedgerRow::new(&pool.labels, ledger);
            if unused.remove(&row.id).as_ref() != Some(&row) {
                ledgers.put(&row)?;
            }
        }
        for ((when, bytes), number) in pool.sketches.iter().zip(&mut numbers) {
            sketches.put(&SketchRow::new(number, row.id, *when, bytes.clone()))?;
        }
    }
    unused
        .into_values()
        .try_for_each(|row| ledgers.put(&LedgerRow { used_until_ms: Some(now.millis()), ..row }))
}

fn write_restarts(connection: &Connection, restarts: &[Restart]) -> Result<()> {
    let written: i64 =
        connection.query_one("SELECT count(*) FROM restarts", [], |row| row.get(0))?;
    let mut table = RESTARTS.writer(connection)?;
    (written + 1..).zip(restarts).try_for_each(|(at, each)| table.put(&RestartRow::new(at, each)))
}

fn add_tallies(connection: &Connection, additions: &Additions, now: Time) -> Result<()> {
    let mut added = Vec::new();
    for (labels, pool) in &additions.0 {
        for (definition, ledger) in &pool.ledgers {
            let id = ledger_id(labels, definition);
            for (origin, tallies) in &ledger.tallies {
                added.extend(
                    tallies.iter().map(|(slot, when, tally)| (slot, id, *origin, when, tally)),
                );
            }
        }
    }
    // In the order of the key, each page is visited once.
    added.sort_unstable_by_key(|&(slot, id, ..)| (slot.start, id));
    for (table, resolution) in TALLIES.iter().zip(TALLY_RESOLUTIONS) {
        let (mut table, oldest) = (table.writer(connection)?, now - resolution.kept_for);
        for &(_, id, origin, when, tally) in added.iter().filter(|each| each.3.range.to > oldest) {
            table.add(TallyRow::new(id, origin, when, resolution.slot, tally), TallyRow::absorb)?;
        }
    }
    Ok(())
}

fn add_curves_and_activity(connection: &Connection, additions: &Additions) -> Result<()> {
    let (mut hourly, mut daily) =
        (HOURLY_CURVES.writer(connection)?, DAILY_CURVES.writer(connection)?);
    let (mut curves, mut activity) = (Vec::new(), Vec::new());
    for (labels, pool) in &additions.0 {
        let id = pool_id(labels);
        for (stream, all) in &pool.curves {
            curves.extend(all.iter().map(|(slot, when, curve)| (slot, id, *stream, when, curve)));
        }
        activity.extend(pool.activity.iter().map(|(slot, when, value)| (slot, id, when, value)));
    }
    curves.sort_unstable_by_key(|&(slot, id, ..)| (slot, id));
    for (slot, id, stream, when, curve) in curves {
        let table = if slot.length > CURVE_SLOT { &mut daily } else { &mut hourly };
        table.add(CurveRow::new(id, stream, when, slot.length, curve), CurveRow::absorb)?;
    }
    activity.sort_unstable_by_key(|&(slot, id, ..)| (slot, id));
    let mut table = ACTIVITY.writer(connection)?;
    let mut rows =
        activity.into_iter().map(|(_, id, when, value)| ActivityRow::new(id, when, value));
    rows.try_for_each(|row| table.add(row, ActivityRow::absorb))
}

fn add_means(connection: &Connection, additions: &Additions) -> Result<()> {
    let mut rows = Vec::new();
    for (labels, pool) in &additions.0 {
        let id = pool_id(labels);
        rows.extend(
            pool.means
                .iter()
                .map(|(slot, _, means)| MeansRow::new(slot.start.whole_seconds(), id, *means)),
        );
    }
    rows.sort_unstable_by_key(|row| (row.slot, row.pool));
    let mut table = MEANS.writer(connection)?;
    rows.into_iter().try_for_each(|row| table.add(row, MeansRow::absorb))
}

/// A stretch takes the place of those that it touches.
fn add_coverage(connection: &Connection, save: &Save) -> Result<()> {
    let mut added: Vec<(i64, &Periods)> =
        save.watched.iter().map(|(name, periods)| (source_id(name), periods)).collect();
    for (labels, pool) in &save.additions.0 {
        for source in [EventSource::Metrics, EventSource::Spans] {
            added.push((curves_id(labels, source), pool.coverage_of(source)));
        }
        added
            .extend(pool.ledgers.iter().map(|(each, it)| (ledger_id(labels, each), &*it.coverage)));
    }
    let Some(start) = added.iter().filter_map(|(_, all)| all.start()).min() else { return Ok(()) };
    let mut stored: HashMap<i64, Vec<CoverageRow>> = HashMap::new();
    COVERAGE.each(connection, "WHERE to_ms >= ?", [start.millis()], |row| {
        stored.entry(row.owner).or_default().push(row);
        Some(())
    })?;
    let mut table = COVERAGE.writer(connection)?;
    for (owner, coverage) in added {
        let rows = stored.entry(owner).or_default();
        for TimeRange { from, to } in coverage.ranges() {
            let (from_ms, to_ms) = (from.millis(), to.millis());
            let mut new = CoverageRow { to_ms, owner, from_ms };
            for old in rows.extract_if(.., |old| old.from_ms <= to_ms && old.to_ms >= from_ms) {
                COVERAGE.delete(connection, "WHERE to_ms = ? AND owner = ?", [old.to_ms, owner])?;
                (new.from_ms, new.to_ms) = (new.from_ms.min(old.from_ms), new.to_ms.max(old.to_ms));
            }
            table.put(&new)?;
            rows.push(new);
        }
    }
    Ok(())
}
