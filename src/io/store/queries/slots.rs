//! Reads the tables that are keyed by time.

use std::collections::{BTreeMap, HashMap, HashSet};

use rusqlite::{Connection, Params, Result};
use tracing::warn;

use crate::core::history::{Origin, TALLY_RESOLUTIONS};
use crate::core::slo::Tally;
use crate::core::time::{MINUTE, Time};
use crate::core::window::{TimeRange, When};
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

/// The slots that start in a stretch of time.
pub(super) const STARTING: &str = "WHERE slot >= ?1 AND slot < ?2";

/// The later slots whose gaps reach back into it.
pub(super) fn reaching_back(table: Schema) -> String {
    format!(
        "INDEXED BY {}_gaps WHERE gap_from != 0 AND slot >= ?2 AND gap_from < ?2 AND ?1 < ?2",
        table.name
    )
}

/// Events belong to the scrape that saw them. So a row that reaches only a little before its slot is inside it.
pub(super) fn settled_in(slot: i64, when: When) -> When {
    let start = Time::from_seconds(slot as f64);
    let from = if start.since(when.range.from) <= MINUTE {
        when.range.from.max(start)
    } else {
        when.range.from
    };
    When { range: TimeRange { from, ..when.range }, ..when }
}

/// Reads each event once, from the coarsest table that is sharp enough.
pub(super) struct TallyReader<'a> {
    pub connection: &'a Connection,
    /// No earlier than the last write.
    pub now: Time,
    /// The ledgers, each with the times, in order, at which it wants no slot to be cut.
    pub edges: HashMap<i64, &'a [Time]>,
    /// Whether the last day and hours are wanted as sharp as burn windows need them.
    pub for_burn_windows: bool,
}

type Visit<'a> = dyn FnMut(i64, When, &Tally) + 'a;

impl TallyReader<'_> {
    pub fn read(&self, range: TimeRange, mut visit: impl FnMut(i64, When, &Tally)) -> Result<()> {
        let coarsest = TALLIES.len() - 1;
        let slot = TALLY_RESOLUTIONS[coarsest].slot;
        let range = TimeRange { from: range.from.floor(slot), to: range.last_slot(slot) + slot };
        let ledgers = self.edges.keys().copied().collect();
        self.read_level(coarsest, range, &ledgers, &mut visit)?;
        self.read_rows(
            coarsest,
            &reaching_back(TALLIES[coarsest].schema),
            range,
            &ledgers,
            |_| true,
            &mut visit,
        )
    }

    fn read_level(
        &self,
        level: usize,
        mut range: TimeRange,
        ledgers: &HashSet<i64>,
        visit: &mut Visit<'_>,
    ) -> Result<()> {
        let slot = TALLY_RESOLUTIONS[level].slot;
        let mut cut: BTreeMap<Time, HashSet<i64>> = BTreeMap::new();
        if let Some(finer) = level.checked_sub(1) {
            let recent =
                (self.now - TALLY_RESOLUTIONS[finer].needed_for).floor(slot).max(range.from);
            if self.for_burn_windows && recent < range.to {
                self.read_level(finer, TimeRange { from: recent, ..range }, ledgers, visit)?;
                range.to = recent;
            }
            let kept =
                ((self.now - TALLY_RESOLUTIONS[finer].kept_for).floor(slot) + slot).max(range.from);
            for ledger in ledgers {
                let edges = self.edges.get(ledger).copied().unwrap_or_default();
                let edges = edges[edges.partition_point(|edge| *edge < kept)..]
                    .iter()
                    .take_while(|edge| **edge < range.to);
                for edge in edges.filter(|edge| edge.floor(slot) != **edge) {
                    cut.entry(edge.floor(slot)).or_default().insert(*ledger);
                }
            }
        }
        let is_whole = |row: &TallyRow| {
            cut.get(&Time::from_seconds(row.slot as f64)).is_none_or(|it| !it.contains(&row.ledger))
        };
        self.read_rows(level, STARTING, range, ledgers, is_whole, visit)?;
        cut.iter().try_for_each(|(&from, ledgers)| {
            self.read_level(level - 1, TimeRange { from, to: from + slot }, ledgers, visit)
        })
    }

    fn read_rows(
        &self,
        level: usize,
        clause: &str,
        range: TimeRange,
        ledgers: &HashSet<i64>,
        is_wanted: impl Fn(&TallyRow) -> bool,
        visit: &mut Visit<'_>,
    ) -> Result<()> {
        let clause = format!("{clause} AND +ledger IN (SELECT value FROM json_each(?3))");
        let params = (range.from.whole_seconds(), range.to.whole_seconds(), id_list(ledgers));
        let visit = |row: TallyRow| {
            let when = row.when(TALLY_RESOLUTIONS[level].slot);
            let is_settled = !self.for_burn_windows && row.origin()? == Origin::Counted;
            if is_wanted(&row) {
                visit(
                    row.ledger,
                    if is_settled { settled_in(row.slot, when) } else { when },
                    &row.tally(),
                );
            }
            Some(())
        };
        read(self.connection, &TALLIES[level], &clause, params, visit).map(drop)
    }
}
