//! What the tests share.

pub mod recordings;
