//! All the arithmetic. Nothing here does I/O or reads a clock: time is an argument.

pub mod bounded;
pub mod calendar;
pub mod codes;
pub mod delta;
pub mod engine;
pub mod exclusion;
pub mod exposition;
pub mod failure;
pub mod fleet;
pub mod health;
pub mod histogram;
pub mod history;
pub mod labels;
pub mod notice;
pub mod pool;
pub mod probe;
pub mod report;
pub mod review;
pub mod series;
pub mod settings;
pub mod slo;
pub mod stored;
pub mod target;
pub mod time;
pub mod window;
