//! What a target saw, for the fleet to apply to its pools.

use std::sync::Arc;

use crate::core::delta::Content;
use crate::core::history::Restart;
use crate::core::notice::Notice;
use crate::core::report::TargetState;
use crate::core::window::When;

#[derive(Debug, Default)]
#[must_use]
pub struct Observation {
    /// For each model that it serves now.
    pub presence: Vec<(Arc<str>, Presence)>,
    /// Each with its model.
    pub deltas: Vec<(Arc<str>, When, Content)>,
    pub notices: Vec<Notice>,
    /// Set when a process is seen for the first time, since a crash would lose its counts.
    pub restart: Option<Restart>,
}

/// What one target brings to one pool.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Presence {
    /// Absent while we cannot tell.
    pub state: Option<TargetState>,
    pub tried: bool,
    pub in_flight: bool,
}
