//! Figures that cannot be known exactly.

use serde::{Deserialize, Serialize};

/// A best estimate, and what the truth is known to lie between.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bounded {
    pub lower: f64,
    pub estimate: f64,
    pub upper: f64,
}

impl Bounded {
    pub fn exact(value: f64) -> Self {
        Self { lower: value, estimate: value, upper: value }
    }

    /// Applies a function that keeps the order.
    pub fn map(self, function: impl Fn(f64) -> f64) -> Self {
        let Self { lower, estimate, upper } = self;
        Self { lower: function(lower), estimate: function(estimate), upper: function(upper) }
    }

    /// What is left of 1.
    pub fn complement(self) -> Self {
        Self { lower: 1.0 - self.upper, estimate: 1.0 - self.estimate, upper: 1.0 - self.lower }
    }

    /// With the estimate moved within the bounds, which rounding may also have crossed.
    pub fn in_order(self) -> Self {
        let (lower, upper) = (self.lower.min(self.upper), self.upper.max(self.lower));
        Self { lower, estimate: self.estimate.max(lower).min(upper), upper }
    }

    pub fn add_weighted(&mut self, other: Self, weight: f64) {
        self.lower += other.lower * weight;
        self.estimate += other.estimate * weight;
        self.upper += other.upper * weight;
    }
}

/// The sample of rank ⌈qN⌉: a best estimate, and what it is known to lie between.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Quantile {
    pub lower: f64,
    pub estimate: f64,
    pub upper: Option<f64>,
}
