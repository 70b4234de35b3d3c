//! One server's snapshots to deltas and to a condition, which it returns as values. Knows no pool.

mod baseline;
mod checkpoint;
mod condition;
mod deletion;
mod demand;
mod engines;
mod listing;
mod observation;
mod progress;
mod watched;

pub use baseline::{LastPages, MAX_SERIES, RETENTION, ScrapeContext};
pub use checkpoint::{MAX_MODELS, TargetCheckpoint};
pub use listing::{Phase, Source, Target, TargetId, make_names_distinct};
pub use observation::{Observation, Presence, Standing};
pub use watched::WatchedTarget;
