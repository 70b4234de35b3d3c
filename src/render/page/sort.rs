//! The order of the list of targets.

use std::cmp::Ordering;
use std::fmt;

use crate::render::view::Row;

/// The list's columns from the left, as a query names them.
const KEYS: [&str; 8] =
    ["name", "state", "pool", "running", "waiting", "kv_cache", "first_token", "per_token"];
const FIRST_FIGURE: usize = 3;

/// Words sort from A, states from the worst, and figures from the highest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sort {
    pub column: usize,
    pub is_reversed: bool,
}

impl Sort {
    /// `waiting`, or `-waiting` for the reverse.
    pub fn parse(text: &str) -> Option<Self> {
        let key = text.strip_prefix('-').unwrap_or(text);
        Some(Self { column: KEYS.iter().position(|each| *each == key)?, is_reversed: key != text })
    }

    pub fn is_descending(self) -> bool {
        (self.column >= FIRST_FIGURE) != self.is_reversed
    }

    /// What is unknown comes last either way.
    pub fn apply(self, rows: &mut [Row]) {
        let figure = |row: &Row| row.figures.get(self.column.checked_sub(FIRST_FIGURE)?)?.value;
        let compare = |left: &Row, right: &Row| match self.column {
            0 => left.name.cmp(&right.name),
            1 => (left.tone, left.state).cmp(&(right.tone, right.state)),
            2 => left.pool.cmp(&right.pool),
            _ => figure(left).partial_cmp(&figure(right)).unwrap_or(Ordering::Equal),
        };
        rows.sort_by(|left, right| {
            let order =
                if self.is_descending() { compare(right, left) } else { compare(left, right) };
            figure(left).is_none().cmp(&figure(right).is_none()).then(order)
        });
    }
}

impl fmt::Display for Sort {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}{}", if self.is_reversed { "-" } else { "" }, KEYS[self.column])
    }
}
