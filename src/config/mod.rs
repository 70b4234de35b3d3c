//! The configuration: YAML to validated types.

mod model;

pub use model::*;
