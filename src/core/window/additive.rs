//! What can be summed over time.

use crate::core::histogram::Curve;

pub trait Additive: Default {
    fn add(&mut self, other: &Self);
}

impl Additive for Curve {
    fn add(&mut self, other: &Self) {
        Curve::add(self, other);
    }
}
