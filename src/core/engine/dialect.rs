//! How a server's counts behave. This is all that the rest of the core knows of an engine.

use std::time::Duration;

use super::{Counter, Counts, Engine, Family};

/// One way of running an engine, such as behind one of its frontends.
#[derive(Debug)]
pub struct Dialect {
    /// Stored, so it never changes.
    pub name: &'static str,
    pub describe: fn(Version) -> String,

    /// Families that are only booked from pages on which their counts agree.
    pub advance_together: &'static [Family],
    /// Families to which each finished request adds one sample. The first list counts whose first
    /// family is on the page, else the last. Without a list, nothing vouches for a sum.
    pub fed_by_each_finish: &'static [&'static [Family]],
    /// Whether an answer of at most one token adds a zero to TPOT.
    pub tpot_has_zeros: bool,
    pub uptime_leak: Option<UptimeLeak>,
    pub endings: Endings,

    /// A change in any of these proves that the engine works, as one in its cache does.
    pub progress_counters: &'static [Counter],
    pub progress_families: &'static [Family],
    /// Requests that were served, less those that may only have been given up. Only a rise proves work.
    pub successes: fn(&Counts) -> i64,
    pub patience: fn(&Engine) -> Patience,

    pub series_appear: Appearance,
}

impl Dialect {
    /// Has no quirks, and no sign of progress.
    pub(super) const PLAIN: Self = Self {
        name: "",
        describe: |_| String::new(),
        advance_together: &[],
        fed_by_each_finish: &[],
        tpot_has_zeros: false,
        uptime_leak: None,
        endings: Endings::Unknown,
        progress_counters: &[],
        progress_families: &[],
        successes: |_| 0,
        patience: |_| Patience::USUAL,
        series_appear: Appearance::OnFirstUse,
    };

    /// Whether a page may have no engine, or only the counters of one that has gone.
    pub fn engines_come_and_go(&self) -> bool {
        self.series_appear == Appearance::WhileUsed
    }
}

/// What a server tells of requests that fail or are abandoned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Endings {
    /// They are what is left between its responses, first tokens, finishes and running requests.
    Inferred,
    /// It counts each request once, by how it ended.
    Counted,
    Unknown,
}

/// For how long an engine may have demand and show no progress.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Patience {
    /// Of the configured time.
    pub multiple: u32,
    pub at_least: Duration,
}

impl Patience {
    pub const USUAL: Self = Self { multiple: 1, at_least: Duration::ZERO };

    /// One or two requests that the engine is not known to work on may be a slow upload, or a long
    /// prefill that the page does not show.
    pub(super) fn with_few_accepted(worked_on: f64, accepted: Option<f64>) -> Self {
        let is_doubtful = worked_on <= 0.0 && matches!(accepted, Some(1.0..3.0));
        Self { multiple: if is_doubtful { 5 } else { 1 }, ..Self::USUAL }
    }

    pub fn given(self, stall_after: Duration) -> Duration {
        stall_after.saturating_mul(self.multiple).max(self.at_least)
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
