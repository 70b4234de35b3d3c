//! The configuration: YAML to validated types.

pub mod address;
mod error;
mod load;
mod model;
pub mod request_file;
pub mod text;
pub mod value;
pub mod yaml;

pub use error::ConfigError;
pub use model::*;
