//! Samples to a snapshot, by one table for each kind of engine. Nothing outside knows their names.

mod bare;
mod bounds;
mod catalogue;
mod counts;
mod dialect;
mod draft;
mod dynamo;
mod feature;
mod http;
mod kind;
mod llamacpp;
mod names;
mod parts;
mod process;
mod reader;
mod refusal;
mod series;
mod sglang;
mod snapshot;
#[cfg(test)]
mod tests;
mod trtllm;
mod vllm;

pub use catalogue::{Catalogue, Origin, Role};
pub use counts::{Counter, Counts, Family};
pub use dialect::{Appearance, Dialect, Endings, Patience, Release, UptimeLeak, Version};
pub use feature::{Feature, Support};
pub use kind::{
    EngineKind, Gauge, Grouping, LabelNames, Mark, Metric, Prefix, ServerMetric, WantedBound,
};
pub use names::{KINDS, dialect_named, kind_with_id, layout};
pub use parts::Part;
pub use process::{Arrivals, Process, Responses};
pub use reader::{MAX_ENGINES, MAX_LABEL_BYTES, MAX_LABELS, MAX_PAGE_BUCKETS, PageReader};
pub use series::{Engine, Load};
pub use snapshot::{Snapshot, Tier};
