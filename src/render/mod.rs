//! The ways in which a report is shown. Nothing here opens a file or a socket, or reads a clock.

pub mod history;
pub mod json;
pub mod metrics;
pub mod page;
pub mod probe;
pub mod runbooks;
pub mod text;
pub mod view;
