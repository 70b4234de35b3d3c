//! What the tests share.

pub mod cluster;
pub mod dns;
pub mod generated;
pub mod recordings;
pub mod tools;
