//! A report put into words and ranked worst first, so that the page, the text and notifications say the same.
//!
//! Every string made here has been through [`words::visible`].

pub mod budget;
pub mod dates;
mod figures;
mod finding;
mod findings;
mod notices;
mod overview;
mod pool;
pub mod probe;
mod remedy;
mod row;
mod runbook;
pub mod slo;
pub mod spans;
mod story;
pub mod target;
mod trouble;
pub mod words;

pub use figures::{FiguresView, LatencyRow};
pub use finding::{Finding, Tone};
pub use overview::Overview;
pub use pool::{Members, PoolView};
pub use remedy::Remedy;
pub use row::Row;
pub use runbook::Runbook;
pub use slo::SloView;
pub use story::Story;
pub use trouble::Trouble;
