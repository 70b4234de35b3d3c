//! What the tests share.

pub mod browser;
pub mod client;
pub mod cluster;
pub mod dns;
pub mod exporter;
pub mod generated;
pub mod http;
pub mod otlp;
pub mod pages;
pub mod recordings;
pub mod remote_write;
pub mod server;
pub mod tools;
pub mod wait;
