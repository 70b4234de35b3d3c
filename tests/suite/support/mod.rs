//! What the tests share.

pub mod generated;
pub mod recordings;
pub mod tools;
