//! How a server's counts behave. This is all that the rest of the core knows of an engine.

use super::{Counter, Family};

/// One way of running an engine, such as behind one of its frontends.
#[derive(Debug)]
pub struct Dialect {
    /// Stored, so it never changes.
    pub name: &'static str,
    pub describe: fn(Version) -> String,

    /// Families that are only booked from pages on which their counts agree.
    pub advance_together: &'static [Family],
    /// Families to which each finished request adds one sample. The first list counts whose first
    /// family is on the page, else the last.
    pub fed_by_each_finish: &'static [&'static [Family]],
    /// Whether an answer of at most one token adds a zero to TPOT.
    pub tpot_has_zeros: bool,
    pub uptime_leak: Option<UptimeLeak>,

    /// A change in any of these proves that the engine works, as one in its cache does.
    pub progress_counters: &'static [Counter],
    pub progress_families: &'static [Family],

    pub series_appear: Appearance,
}

impl Dialect {
    /// Whether a page may have no engine, or only the counters of one that has gone.
    pub fn engines_come_and_go(&self) -> bool {
        self.series_appear == Appearance::WhileUsed
    }
}

/// A request that ends early can have an unset timestamp, which puts the machine's uptime into sums.
#[derive(Debug)]
pub struct UptimeLeak {
    pub added_to: Family,
    pub taken_from: Family,
    /// Whether any aborted or failed request may do it, rather than only one that shows in the sum.
    pub on_any_failure: bool,
}

/// When a series is on the page.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Appearance {
    /// From the process's start.
    AtStart,
    /// From its first use.
    OnFirstUse,
    /// While it is in use: it may go and come back.
    WhileUsed,
}

/// No series names the version, so this is a guess, and only for people.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Version {
    /// The newest release among those that introduced the page's names.
    pub at_least: Release,
    /// Whether series say which engine they are of.
    pub numbers_engines: bool,
}

/// In the engine's own numbering.
pub type Release = u8;
