//! Shows recounts their curves and tallies.

use std::collections::HashMap;

use rusqlite::{Connection, Result};

use super::slots::{STARTING, read};
use crate::core::history::{Additions, CURVE_SLOT, Recount, TALLY_RESOLUTIONS};
use crate::core::labels::Labels;
use crate::core::slo::Definition;
use crate::core::time::{DAY, Time};
use crate::core::window::{Slot, TimeRange};
use crate::io::store::tables::*;

/// For each ledger that curves can answer, a recount of the slots in these whole days.
pub(super) fn recount(
    connection: Option<&Connection>,
    unwritten: &Additions,
    ledgers: &[(&Labels, &Definition)],
    days: TimeRange,
    now: Time,
) -> Result<Vec<Option<Recount>>> {
    let mut recounts: Vec<_> =
        ledgers.iter().map(|(_, definition)| Recount::new(definition)).collect();
    let (mut by_pool, mut by_ledger) = (HashMap::<i64, Vec<usize>>::new(), HashMap::new());
    for (place, (pool, definition)) in ledgers.iter().enumerate() {
        let Some(recount) = &mut recounts[place] else { continue };
        if let Some(pool) = unwritten.0.get(pool) {
            recount.add_unwritten(pool, definition, days.from);
        }
        by_pool.entry(pool_id(pool)).or_default().push(place);
        by_ledger.insert(ledger_id(pool, definition), place);
    }
    let Some(connection) = connection.filter(|_| !by_pool.is_empty()) else { return Ok(recounts) };

    let ([from, to], pools) =
        ([days.from, days.to].map(Time::whole_seconds), id_list(by_pool.keys()));
    let indicators = id_list(recounts.iter().flatten().flat_map(Recount::needs).map(stream_text));
    let clause = format!(
        "{STARTING} AND +pool IN (SELECT value FROM json_each(?3)) AND +indicator IN (SELECT value FROM json_each(?4))"
    );
    for (table, length) in [(&DAILY_CURVES, DAY), (&HOURLY_CURVES, CURVE_SLOT)] {
        read(connection, table, &clause, (from, to, &pools, &indicators), |row| {
            let (stream, when, curve) = (parse_stream(&row.indicator)?, row.when(), row.curve()?);
            for &place in by_pool.get(&row.pool)? {
                recounts[place].as_mut()?.add_curve(stream, Slot::of(when, length), when, &curve);
            }
            Some(())
        })?;
    }
    let (ledgers, clause) = (
        id_list(by_ledger.keys()),
        format!("{STARTING} AND +ledger IN (SELECT value FROM json_each(?3))"),
    );
    for (table, resolution) in TALLIES.iter().zip(TALLY_RESOLUTIONS).skip(1) {
        let from = from.max((now - resolution.needed_for - CURVE_SLOT).whole_seconds());
        read(connection, table, &clause, (from, to, &ledgers), |row| {
            let recount = recounts[*by_ledger.get(&row.ledger)?].as_mut()?;
            recount.add_tally(
                row.origin()?,
                resolution.slot,
                row.when(resolution.slot),
                &row.tally(),
            );
            Some(())
        })?;
    }
    Ok(recounts)
}
