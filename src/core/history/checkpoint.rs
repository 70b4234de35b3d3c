//! What a start needs in order to go on where the last process stopped.

use std::sync::Arc;
use std::time::Duration;

use crate::core::labels::Labels;
use crate::core::slo::Definition;
use crate::core::stored::Dictionary;
use crate::core::time::Time;
use crate::core::window::When;

#[derive(Clone, Debug, Default)]
pub struct Checkpoint {
    pub targets: Vec<StoredTarget>,
    pub pools: Vec<PoolCheckpoint>,
}

#[derive(Clone, Debug)]
pub struct StoredTarget {
    pub url: Arc<str>,
    pub name: Arc<str>,
    pub discovered: Time,
    pub answered: bool,
    pub departed: Option<Time>,
    pub models: Vec<Arc<str>>,
    pub dictionary: Dictionary,
    /// An encoded `stored::Baseline`.
    pub baseline: Vec<u8>,
}

/// The first sight of a process since the checkpoint, with the last page of the one before it.
/// After a crash these pages are read again, so the write need hold nothing else.
#[derive(Clone, Debug)]
pub struct Restart {
    pub time: Time,
    pub url: Arc<str>,
    pub name: Arc<str>,
    pub source: Option<Arc<str>>,
    pub labels: Labels,
    pub dictionary: Dictionary,
    /// An encoded `stored::Pages`.
    pub pages: Vec<u8>,
}

#[derive(Clone, Debug, Default)]
pub struct PoolCheckpoint {
    pub labels: Labels,
    pub times: PoolTimes,
    /// Those in use.
    pub ledgers: Vec<LedgerCheckpoint>,
    /// Each an encoded `stored::Sketches`. They are large, so only a clean stop has them.
    pub sketches: Vec<(When, Vec<u8>)>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct PoolTimes {
    /// When it last had a target or a probe, or was expected.
    pub last_wanted: Time,
    pub newest_sample: Option<Time>,
    pub covered_until: Option<Time>,
}

#[derive(Clone, Debug)]
pub struct LedgerCheckpoint {
    pub definition: Definition,
    /// An SLO that uses it.
    pub slo: String,
    pub period: Duration,
    /// Whether its tallies hold all that the curves know of its period.
    pub is_complete: bool,
}
