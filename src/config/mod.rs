//! The configuration: YAML to validated types.

pub mod address;
pub mod dates;
mod error;
pub mod inquiry;
pub mod limits;
mod listen_address;
mod load;
mod model;
pub mod request_file;
pub mod summary;
pub mod text;
pub mod value;
pub mod wildcards;
pub mod yaml;

pub use error::ConfigError;
pub use listen_address::ListenAddress;
pub use model::*;
