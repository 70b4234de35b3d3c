//! The values that the store keeps in binary columns, as Protocol Buffers messages.
//!
//! These types are the format, and no arithmetic uses them. A field may be added under a new tag;
//! a tag is never changed or used again. Times are milliseconds on the core's clock, and families,
//! counters and measures go by the numbers in `core::codes`.

mod baseline;
mod dictionary;
mod figures;

pub use baseline::*;
pub use dictionary::Dictionary;
pub use figures::*;
