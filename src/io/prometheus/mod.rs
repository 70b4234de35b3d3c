//! Reads vLLM's series through Prometheus's query API, which Thanos, Mimir and VictoriaMetrics have too.
//!
//! All of it blocks, and asks one query at a time.

mod answer;
mod backoff;
mod client;
mod queries;
mod reader;
mod targets;

pub use answer::{Problem, series_in};
pub use backoff::Backoff;
pub use queries::Database;
pub use reader::{DOWN_FOR_AT_MOST, LEAD_IN, Reader};
