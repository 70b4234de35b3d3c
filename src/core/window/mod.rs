//! Sums over trailing time, in bounded memory.

mod coverage;
mod range;
mod timeline;

pub use coverage::Coverage;
pub use range::{TimeRange, When};
pub use timeline::{Additive, Entry, PARTS, SLOT, Share, Timeline};
