//! Answers the core's questions, from the tables and from what has yet to be written to them.

use rusqlite::{Connection, Result};

use super::load::{WantedLedger, read_ledgers};
use super::recount::recount;
use crate::core::history::{Additions, Origin, Question, Recount};
use crate::core::slo::Ledger;
use crate::core::time::{DAY, Time};
use crate::core::window::{Additive, SLOT, TimeRange};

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
        let period = questions.iter().map(|each| each.period).max().unwrap_or_default();
        let days = TimeRange { from: Recount::start(now, period), to: now + DAY };
        let ledgers: Vec<_> = questions.iter().map(|each| (&each.pool, &each.definition)).collect();
        let recounts = recount(connection, unwritten, &ledgers, days, now)?;
        for (Question { pool, definition, .. }, recount) in questions.iter().zip(recounts) {
            let unseen = recount.map(Recount::unseen).unwrap_or_default();
            for (when, tally) in &unseen {
                let ledger = unwritten.pool(pool).ledger(definition);
                ledger.of(Origin::Recounted).at(*when, SLOT).add(tally);
            }
            recounted.push(unseen.iter().map(|(_, tally)| tally.events).sum());
        }
    }

    let wanted = questions.iter().map(|Question { pool, definition, period, cuts, .. }| {
        WantedLedger { cuts: cuts.clone(), pool, definition, period: *period, is_complete: true }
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
            ledger.coverage.add_all(pool.coverage_of(definition.events.source));
        }
    }
    Ok(ledgers.into_iter().zip(recounted).collect())
}
