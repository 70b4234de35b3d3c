//! Everything that touches the outside: one module for each outside thing.

pub mod clock;
pub mod discovery;
pub mod limits;
pub mod listen;
pub mod net;
pub mod otlp;
pub mod probe;
pub mod process_metrics;
pub mod prometheus;
pub mod recording;
pub mod scrape;
pub mod store;
pub mod sync;
pub mod web;
