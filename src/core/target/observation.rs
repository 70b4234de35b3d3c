//! What a target saw, for the fleet to apply to its pools.

use std::sync::Arc;

use crate::core::delta::Content;
use crate::core::engine::Tier;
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
    pub tier: Tier,
    /// The models that a frontend had or is labelled with, and does not list.
    pub unlisted: Vec<Arc<str>>,
    pub notices: Vec<Notice>,
    /// Set when a process is seen for the first time, since a crash would lose its counts.
    pub restart: Option<Restart>,
}

/// What one target brings to one pool.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Presence {
    /// Absent while we cannot tell.
    pub state: Option<TargetState>,
    pub standing: Standing,
    pub tried: bool,
    pub in_flight: bool,
    pub has_worked: bool,
    pub tier: Tier,
    /// Whether a page or a label has told what it runs.
    pub is_identified: bool,
}

/// What a target means for its pool's availability.
#[derive(Clone, Copy, Debug, PartialEq, Eq, enum_map::Enum)]
pub enum Standing {
    Serving,
    /// Stalled or unreachable.
    Failing,
    /// Starting, asleep or draining: it does not serve, and is not meant to.
    Excused,
    Unknown,
    /// A configured target that has yet to be tried.
    Awaited,
}
