//! The past from another source, and what the history has of it already.

use super::{Additions, Incident};
use crate::core::window::{Periods, TimeRange};

/// The times that one pool's history accounts for.
#[derive(Clone, Debug, Default)]
pub struct Covered {
    pub events: Periods,
    pub availability: Periods,
}

#[derive(Debug, Default)]
pub struct Filling {
    pub additions: Additions,
    /// All have ended.
    pub incidents: Vec<Incident>,
    /// Which source has been read, and for which time.
    pub read: Option<(String, TimeRange)>,
}

/// Stands for the exporter's own watching, among the sources.
pub const LIVE: &str = "live";
