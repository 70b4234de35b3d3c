//! A database's series back to the scrapes that they came from. All times here are by the wall clock.
//!
//! A few cheap series, read whole, are each server's *pulse*: they say when it was scraped, and where
//! it began, ended or stood still. Only there are its other series needed whole too. Elsewhere the
//! last scrape of each [`STEP`] will do, since counters lose nothing in between.

mod cadence;
mod column;
mod event;
mod pulse;
mod roster;
mod same_server;
mod server;

pub use column::{Columns, Series, Stream};
pub use event::{Event, Planned, SOURCE, STEP, Wanted, What};
pub use roster::{Chunk, Roster};
