//! Reading and changing the tables, on a connection that is already open.

mod answer;
mod expire;
mod load;
mod write;

pub use answer::answer;
pub use expire::expire;
pub use load::{load, read_head};
pub use write::write;
