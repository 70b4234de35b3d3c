//! What latency SLOs cannot see: stalls, congestion, and which phase is to blame for a rise.

mod congestion;
mod diagnosis;
mod rise;
mod stall;

pub use congestion::congestion;
pub use diagnosis::{LOOKBACK, RECENT, diagnose, standout};
pub use stall::Progress;
