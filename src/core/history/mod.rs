//! What passes between the core and the store, as values. Knows nothing of SQLite.
//!
//! A [`Save`] goes out. Its [`Checkpoint`] replaces the last, and its [`Additions`] add to what is
//! there. A start gets [`Stored`] back, and an SLO that is new later gets an [`Answer`].

mod additions;
mod checkpoint;
mod filling;
mod incident;
mod means;
mod recount;
mod retention;
mod save;

pub use additions::{Additions, LedgerAdditions, Origin, PoolAdditions};
pub use checkpoint::{
    Checkpoint, LedgerCheckpoint, PoolCheckpoint, PoolTimes, Restart, StoredTarget,
};
pub use filling::{Covered, Filling, LIVE};
pub use incident::{Blame, Incident};
pub use means::Means;
pub use recount::Recount;
pub use retention::{
    ACTIVITY_SLOT, CURVE_SLOT, MEANS_KEPT_FOR, MEANS_SLOT, Resolution, Retention, TALLY_RESOLUTIONS,
};
pub use save::{Answer, Extent, Question, Save, Stored};
