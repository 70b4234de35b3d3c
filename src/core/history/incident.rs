//! One alert, from its beginning to its end. One that has not ended is also the alert's stored state.

use crate::core::labels::Labels;
use crate::core::slo::{Definition, Pace};
use crate::core::time::Time;

#[derive(Clone, Debug, PartialEq)]
pub struct Incident {
    /// When the trouble began, which is before the alert did.
    pub onset: Time,
    pub from: Time,
    pub to: Option<Time>,
    pub pool: Labels,
    pub slo: String,
    pub definition: Definition,
    pub pace: Pace,
    /// Whether it paged, rather than raised a ticket.
    pub is_page: bool,
    /// The pairs of windows that were firing last.
    pub pairs: u8,
    pub blame: Blame,
}

impl Incident {
    /// Whether both tell of one trouble.
    pub fn overlaps(&self, other: &Self) -> bool {
        let ends_after = |one: &Self, other: &Self| one.to.is_none_or(|to| to > other.from);
        (&self.pool, &self.slo, self.pace) == (&other.pool, &other.slo, other.pace)
            && ends_after(self, other)
            && ends_after(other, self)
    }

    pub fn is_same(&self, other: &Self) -> bool {
        (self.from, &self.pool, &self.slo, self.pace)
            == (other.from, &other.pool, &other.slo, other.pace)
    }
}

/// What was known of the cause when an alert began.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Blame {
    /// `down`, a cause of the diagnosis, or `slow_replica`.
    pub cause: Option<String>,
    pub evidence: Option<String>,
    /// The servers at fault.
    pub targets: Vec<String>,
}
