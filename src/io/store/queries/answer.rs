//! Answers the core's questions, from the tables and from what has yet to be written to them.

use std::collections::HashMap;

use rusqlite::{Connection, Result};

use super::load::{WantedLedger, read, read_ledgers};
use crate::core::history::{Additions, CURVE_SLOT, Origin, Question, Recount, TALLY_RESOLUTIONS};
use crate::core::slo::Ledger;
use crate::core::time::{DAY, Time};
use crate::core::window::{Additive, SLOT, Slot};
use crate::io::store::tables::*;

/// A recount holds every slot of its period, so they are made a few at a time.
const RECOUNTS_AT_ONCE: usize = 64;

/// For each question its ledger, and how many events were recounted for that. Those are added to
/// `unwritten`. Without a connection, `unwritten` is all the history there is.
pub fn answer(
    connection: Option<&Connection>,
    unwritten: &mut Additions,
    questions: &[Question],
    now: Time,
) -> Result<Vec<(Ledger, f64)>> {
    let mut recounted = Vec::with_capacity(questions.len());
    for questions in questions.chunks(RECOUNTS_AT_ONCE) {
        let recounts = recount(connection, unwritten, questions, now)?;
        for (Question { pool, definition, .. }, recount) in questions.iter().zip(recounts) {
            let unseen = recount.map(Recount::unseen).unwrap_or_default();
            for (when, tally) in &unseen {
                let ledger = unwritten.pool(pool).ledger(definition);
                ledger.of(Origin::Recounted).at(*when, SLOT).add(tally);
            }
            recounted.push(unseen.iter().map(|(_, tally)| tally.events).sum());
        }
    }

    let wanted = questions.iter().map(|Question { pool, definition, period, .. }| WantedLedger {
        pool,
        definition,
        period: *period,
        is_complete: true,
    });
    let mut ledgers = match connection {
        Some(connection) => read_ledgers(connection, &wanted.collect::<Vec<_>>(), now)?,
        None => vec![Ledger::default(); questions.len()],
    };
    for (Question { pool, definition, .. }, ledger) in questions.iter().zip(&mut ledgers) {
        let Some(pool) = unwritten.0.get(pool) else { continue };
        if let Some(additions) = pool.ledgers.get(definition) {
            additions.add_to(ledger, now);
        }
        if definition.has_curves() {
            ledger.coverage.add_all(&pool.coverage);
        }
    }
    Ok(ledgers.into_iter().zip(recounted).collect())
}

/// For each question that curves can answer, a recount that has been shown all its curves and tallies.
fn recount(
    connection: Option<&Connection>,
    unwritten: &Additions,
    questions: &[Question],
    now: Time,
) -> Result<Vec<Option<Recount>>> {
    let mut recounts: Vec<_> =
        questions.iter().map(|each| Recount::new(&each.definition)).collect();
    let start =
        Recount::start(now, questions.iter().map(|each| each.period).max().unwrap_or_default());
    let (mut by_pool, mut by_ledger) = (HashMap::<i64, Vec<usize>>::new(), HashMap::new());
    for (place, Question { pool, definition, .. }) in questions.iter().enumerate() {
        let Some(recount) = &mut recounts[place] else { continue };
        if let Some(pool) = unwritten.0.get(pool) {
            recount.add_unwritten(pool, definition, start);
        }
        by_pool.entry(pool_id(pool)).or_default().push(place);
        by_ledger.insert(ledger_id(pool, definition), place);
    }
    let Some(connection) = connection.filter(|_| !by_pool.is_empty()) else { return Ok(recounts) };

    let (start, pools) = (start.whole_seconds(), id_list(by_pool.keys()));
    let indicators = id_list(recounts.iter().flatten().flat_map(Recount::needs));
    let clause = "WHERE slot >= ? AND +pool IN (SELECT value FROM json_each(?))
                  AND +indicator IN (SELECT value FROM json_each(?))";
    for (table, length) in [(&DAILY_CURVES, DAY), (&HOURLY_CURVES, CURVE_SLOT)] {
        read(connection, table, clause, (start, &pools, &indicators), |row| {
            let (indicator, when, curve) = (row.indicator.parse().ok()?, row.when(), row.curve()?);
            for &place in by_pool.get(&row.pool)? {
                recounts[place].as_mut()?.add_curve(
                    indicator,
                    Slot::of(when, length),
                    when,
                    &curve,
                );
            }
            Some(())
        })?;
    }
    let ledgers = id_list(by_ledger.keys());
    let clause = "WHERE slot >= ? AND +ledger IN (SELECT value FROM json_each(?))";
    for (table, resolution) in TALLIES.iter().zip(TALLY_RESOLUTIONS).skip(1) {
        let start = start.max((now - resolution.needed_for - CURVE_SLOT).whole_seconds());
        read(connection, table, clause, (start, &ledgers), |row| {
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
