//! Reading and changing the tables, on a connection that is already open.

mod answer;
mod expire;
mod holes;
mod load;
mod past;
mod recount;
mod report;
mod retrospect;
mod slots;
mod span_coverage;
mod suggest;
mod write;

pub use answer::answer;
pub use expire::expire;
pub use holes::Holes;
pub use load::{load, read_head};
pub use past::{Past, ReadError};
pub use write::write;
