//! Questions about the past, as folds over its rows: how each SLO did, and which thresholds would
//! have been met. All times here are by the wall clock.

mod account;
mod incidents;
mod inquiry;
mod suggest;

pub use account::Account;
pub use inquiry::{Frame, Inquiry, MAX_DAILY_FIGURES, MAX_DAYS, Moment, Refusal, Stretch};
pub use suggest::{Distribution, Trial};
