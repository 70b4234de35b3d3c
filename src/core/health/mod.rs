//! What latency SLOs cannot see: congestion, a slow replica, and which phase is to blame for a rise.

mod congestion;
mod diagnosis;
mod outlier;
mod rise;

pub use congestion::congestion;
pub use diagnosis::{LOOKBACK, RECENT, diagnose, standout};
pub use outlier::{PeerComparison, compare_peers};
