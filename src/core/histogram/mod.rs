//! Differences, bounds and estimates of bucketed distributions. Knows no engine.
//!
//! Two readings of a [`Histogram`] give the [`Samples`] between them. An [`Estimator`] places those
//! inside their buckets and adds them to a [`Sketch`], which answers for quantiles. Its [`Curve`]
//! answers for any threshold, and is what history keeps. Bounds rest on arithmetic alone, never on
//! what the estimator has learnt. `docs/estimator.md` explains both.

mod bin;
mod bounds;
mod cells;
mod cumulative;
mod curve;
mod estimate;
mod exact;
mod frozen;
mod grid;
mod layout;
mod marks;
mod math;
mod quantile;
mod range;
mod samples;
mod sketch;
#[cfg(test)]
mod tests;

pub use cumulative::Histogram;
pub use curve::{Curve, round_thresholds};
pub use estimate::Estimator;
pub use exact::ExactSamples;
pub use frozen::FrozenSketches;
pub use layout::Layout;
pub use samples::{Samples, Trust};
pub use sketch::Sketch;
