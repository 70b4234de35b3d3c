//! All the arithmetic. Nothing here does I/O or reads a clock: time is an argument.

pub mod exposition;
pub mod failure;
pub mod histogram;
pub mod labels;
pub mod probe;
pub mod record;
pub mod report;
pub mod settings;
pub mod target;
pub mod time;
pub mod vllm;
