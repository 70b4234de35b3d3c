//! Quick approximations. Only estimates use them, never bounds.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

/// Newton's method is usually done in one to three steps.
const MAX_STEPS: usize = 12;

/// `e^x` for `x <= 0`, within 0.02%, and never under `e^-40`. Free of branches, to vectorize.
#[inline]
pub fn exp(x: f32) -> f32 {
    /// Adding this leaves the nearest whole number in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    let twos = if x > -40.0 { x } else { -40.0 } * LOG2_E;
    let shifted = twos + ROUNDER;
    let part = twos - (shifted - ROUNDER);
    let power = 1.0 + part * (0.693_28 + part * (0.242_21 + part * 0.055_01));
    f32::from_bits(power.to_bits().wrapping_add(shifted.to_bits() << 23))
}

/// The natural logarithm of a normal, positive `x`, within 0.000001. Free of branches, too.
#[inline]
pub fn ln(x: f32) -> f32 {
    // Takes out the power of two that leaves a factor nearest to 1.
    let twos = x.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()).cast_signed() >> 23;
    let rest = f32::from_bits(x.to_bits().wrapping_sub(twos.cast_unsigned() << 23));
    let t = (rest - 1.0) / (rest + 1.0);
    let square = t * t;
    twos as f32 * LN_2 + t * (2.0 + square * (2.0 / 3.0 + square * (0.4 + square * (2.0 / 7.0))))
}

/// The share of a standard normal distribution below `z`, within 0.0001.
#[inline]
pub fn normal_below(z: f32) -> f32 {
    let t = 1.0 / (1.0 + 0.332_67 * z.abs());
    let density = 0.398_942_3 * exp(-0.5 * z * z);
    let tail = density * t * (0.436_183_6 + t * (-0.120_167_6 + t * 0.937_298));
    if z > 0.0 { 1.0 - tail } else { tail }
}

/// The inverse of [`normal_below`], within 0.0005.
pub fn probit(share: f64) -> f64 {
    let t = (-2.0 * share.min(1.0 - share).max(1e-15).ln()).sqrt();
    let above = 2.515_517 + t * (0.802_853 + t * 0.010_328);
    let below = 1.0 + t * (1.432_788 + t * (0.189_269 + t * 0.001_308));
    (t - above / below).copysign(share - 0.5)
}

/// A rising function's value and slope at a point that is not near enough to its root.
pub struct Miss {
    pub by: f64,
    pub slope: f64,
}

/// Seeks the root of a rising function from 0, in steps of at first at most `reach`.
/// Returns the last point tried.
pub fn solve(mut reach: f64, mut try_at: impl FnMut(f32) -> Option<Miss>) -> f32 {
    let (mut at, mut low, mut high) = (0.0, f64::NEG_INFINITY, f64::INFINITY);
    for step in 1..=MAX_STEPS {
        let Some(miss) = try_at(at as f32).filter(|_| step < MAX_STEPS) else { break };
        *(if miss.by > 0.0 { &mut high } else { &mut low }) = at;
        let wanted = -miss.by / miss.slope;
        let next = at + wanted.max(-reach).min(reach);
        if wanted.abs() > reach {
            reach *= 4.0;
        }
        at = if low < next && next < high { next } else { low.midpoint(high) };
    }
    at as f32
}

/// The log likelihood of samples that fall into groups as often as these counts say.
pub fn count_evidence(counts: &[f64]) -> f64 {
    let total: f64 = counts.iter().sum();
    counts.iter().filter(|&&count| count > 0.0).map(|count| count * (count / total).ln()).sum()
}

/// A sum of logarithms, which takes one for many terms.
pub struct LogSum {
    sum: f64,
    product: f64,
}

impl Default for LogSum {
    fn default() -> Self {
        Self { sum: 0.0, product: 1.0 }
    }
}

impl LogSum {
    pub fn add(&mut self, factor: f64) {
        let product = self.product * factor;
        if (1e-200..1e200).contains(&product) {
            self.product = product;
        } else {
            *self = Self { sum: self.total() + factor.ln(), product: 1.0 };
        }
    }

    pub fn total(&self) -> f64 {
        self.sum + self.product.ln()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_quick_logarithm_is_as_near_as_it_says() {
        for step in 1..=100_000 {
            let x = step as f32 / 50_000.0;
            assert!((f64::from(super::ln(x)) - f64::from(x).ln()).abs() < 1e-6, "{x}");
        }
    }
}
