//! Sums over trailing time, in bounded memory.

mod additive;
mod coverage;
mod periods;
mod range;
mod slots;
mod timeline;

pub use additive::Additive;
pub use coverage::Coverage;
pub use periods::Periods;
pub use range::{Share, TimeRange, When};
pub use slots::{Slot, Slots};
pub use timeline::{SLOT, Timeline};
