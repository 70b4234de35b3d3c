//! Samples to a snapshot, by one table for each kind of engine. Nothing outside knows their names.

mod catalogue;
mod counts;
mod dialect;
mod draft;
mod kind;
mod names;
mod process;
mod reader;
mod refusal;
mod snapshot;
#[cfg(test)]
mod tests;
mod vllm;

pub use catalogue::{Catalogue, Role};
pub use counts::{Counter, Counts, Family};
pub use dialect::{Appearance, Dialect, Release, UptimeLeak, Version};
pub use kind::{EngineKind, Feature, Gauge, LabelNames, Metric, Prefix, ServerMetric};
pub use names::{dialect_named, layout};
pub use process::{Arrivals, Engine, Load, Process, Responses};
pub use reader::{MAX_ENGINES, MAX_LABEL_BYTES, MAX_LABELS, MAX_PAGE_BUCKETS, PageReader};
pub use snapshot::Snapshot;
pub use vllm::CustomBuckets;
