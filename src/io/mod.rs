//! Everything that touches the outside: one module for each outside thing.

pub mod net;
pub mod process_metrics;
