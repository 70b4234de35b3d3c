//! The program: wiring, signals and the command line.

mod backfill;
pub mod cli;
pub mod daemon;
mod error;
mod flags;
mod logging;
mod progress;
mod runtime;

pub use error::Error;
pub use flags::{DEFAULT_LISTEN_ADDRESS, Flags};
pub use runtime::block_on;
