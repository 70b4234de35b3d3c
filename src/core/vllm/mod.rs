//! Samples to a typed snapshot. The only place that knows vLLM's names, aliases and quirks.

mod buckets;
mod custom_buckets;
mod draft;
mod names;
mod reader;
mod snapshot;
#[cfg(test)]
mod tests;
mod version;

pub use custom_buckets::CustomBuckets;
pub use reader::{MAX_ENGINES, MAX_LABEL_BYTES, MAX_LABELS, MAX_PAGE_BUCKETS, PageReader};
pub use snapshot::{Counter, Counts, Engine, Family, Load, Process, Responses, Snapshot};
pub use version::{Flavor, Prefix};
