//! Streamed chat requests over HTTP: once for the `probe` command, or all day for the daemon.

mod models;
mod prober;
mod reply;
mod routes;
mod standing;
mod transport;

pub use prober::{Outcome, Plan, Prober};
pub use standing::{Probed, StandingProbes};
