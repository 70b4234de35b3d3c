//! What latency SLOs cannot see: congestion, and which phase is to blame for a rise.

mod congestion;
mod diagnosis;
mod rise;

pub use congestion::congestion;
pub use diagnosis::{LOOKBACK, RECENT, diagnose, standout};
