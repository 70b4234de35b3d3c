//! The cells of one bucket, and shapes over them.
//!
//! A shape is a list of *weights*: for each cell the logarithm of its share, up to a constant.

use super::cells::{self, LANES};
use super::math::{self, Miss};
use super::range::ValueRange;

/// Keeps logarithms and squares of cell values finite in `f32`.
pub const SMALLEST: f64 = 1e-15;
const LARGEST: f64 = 1e15;
/// A shape that fills one cell still has this standard deviation, relative to its mean.
const CELL_SPREAD: f32 = 0.005;
/// Times that [`Grid::reshape`] corrects the variance.
const RESHAPINGS: usize = 2;

#[derive(Debug)]
pub struct Grid {
    /// One more than there are cells.
    pub edges: Box<[f32]>,
    /// The middle of each cell.
    pub values: Box<[f32]>,
    pub logs: Box<[f32]>,
    /// The weights of a shape that is even on a logarithmic axis.
    pub flat: Box<[f32]>,
}

/// Of one sample, or of the sum of several.
#[derive(Clone, Copy, Debug, Default)]
pub struct Moments {
    pub mean: f64,
    pub variance: f64,
}

impl Moments {
    pub fn add(&mut self, count: f64, each: Self) {
        self.mean += count * each.mean;
        self.variance += count * each.variance;
    }

    /// The variance of the logarithm, were the distribution log-normal.
    fn log_variance(self) -> f64 {
        (self.variance / self.mean.powi(2)).ln_1p()
    }
}

impl Grid {
    pub(super) fn new(range: ValueRange) -> Self {
        let count = cells::count(range);
        let edge = |cell| cells::edge(range, cell as f64 / count as f64).clamp(SMALLEST, LARGEST);
        let edges: Box<[f32]> = (0..=count).map(|cell| edge(cell) as f32).collect();
        let cells = || edges.array_windows();
        let values: Box<[f32]> = cells().map(|&[from, to]| from.midpoint(to)).collect();
        let logs = values.iter().map(|value| value.ln()).collect();
        let flat = cells().map(|[from, to]| ((to - from) / (to + from)).max(1e-9).ln()).collect();
        Self { edges, values, logs, flat }
    }

    pub fn least(&self) -> f64 {
        self.values.first().copied().map_or(SMALLEST, f64::from)
    }

    pub fn most(&self) -> f64 {
        self.values.last().copied().map_or(LARGEST, f64::from)
    }

    /// Of the cell that holds a value.
    pub fn width_at(&self, value: f64) -> f64 {
        let cell = self.edges.array_windows().find(|[_, to]| f64::from(*to) >= value);
        cell.map_or(0.0, |[from, to]| f64::from(to - from))
    }

    /// Turns weights into shares that add up to 1.
    pub fn normalize(&self, weights: &mut [f32]) -> Moments {
        let (weights, _) = weights.as_chunks_mut::<LANES>();
        let (values, _) = self.values.as_chunks::<LANES>();
        let larger = |a: f32, b: f32| if a > b { a } else { b };
        let mut peaks = [f32::MIN; LANES];
        for weights in &*weights {
            peaks = std::array::from_fn(|lane| larger(weights[lane], peaks[lane]));
        }
        let peak = peaks.into_iter().fold(f32::MIN, larger);
        for weight in weights.as_flattened_mut() {
            *weight = math::exp(*weight - peak);
        }
        let sum = |term: &dyn Fn(f32) -> f32| {
            let mut sums = [0.0; LANES];
            for (weights, values) in weights.iter().zip(values) {
                sums = std::array::from_fn(|lane| sums[lane] + weights[lane] * term(values[lane]));
            }
            sums.iter().sum::<f32>()
        };
        let scale = sum(&|_| 1.0).recip();
        let mean = scale * sum(&|value| value);
        let variance = scale * sum(&|value| (value - mean).powi(2)) + (CELL_SPREAD * mean).powi(2);
        weights.as_flattened_mut().iter_mut().for_each(|weight| *weight *= scale);
        Moments { mean: mean.into(), variance: variance.into() }
    }

    /// The part of these shares that lies above a value.
    pub fn share_over(&self, shares: &[f32], value: f64) -> f64 {
        let value = value as f32;
        let cells = self.edges.array_windows().zip(shares).filter(|([_, to], _)| *to > value);
        let parts = cells.map(|([from, to], share)| share * ((to - value) / (to - from)).min(1.0));
        parts.sum::<f32>().into()
    }

    /// Bends a shape toward a mean and a variance, as far as the bucket has room.
    pub fn reshape(&self, weights: &mut [f32], wanted: Moments) {
        let mean = wanted.mean.max(1.003 * self.least()).min(0.997 * self.most());
        let goal = Moments { mean, ..wanted }.log_variance();
        let centre = mean.ln() as f32;
        let mut reached = self.lean_to(weights, mean, goal);
        for _ in 0..RESHAPINGS {
            if goal < 0.9 * reached {
                let sharpness = (0.5 / goal.max(1e-4) - 0.5 / reached).max(0.0) as f32;
                for (weight, log) in weights.iter_mut().zip(&self.logs) {
                    *weight -= sharpness * (log - centre).powi(2);
                }
            } else if goal > 1.1 * reached {
                let power = (reached / goal).max(0.4) as f32;
                for (weight, flat) in weights.iter_mut().zip(&self.flat) {
                    *weight = flat + power * (*weight - flat);
                }
            } else {
                return;
            }
            reached = self.lean_to(weights, mean, goal);
        }
    }

    /// Gives a shape this mean, and returns the log variance that it then has.
    fn lean_to(&self, weights: &mut [f32], mean: f64, mut log_variance: f64) -> f64 {
        let centre = mean.ln() as f32;
        let lean = |weights: &mut [f32], by: f32| {
            weights.iter_mut().zip(&self.logs).for_each(|(w, log)| *w += by * (log - centre));
        };
        let mut tried = weights.to_vec();
        let by = math::solve(log_variance.sqrt().recip(), |by| {
            tried.copy_from_slice(weights);
            lean(&mut tried, by);
            let reached = self.normalize(&mut tried);
            log_variance = reached.log_variance();
            let by = (reached.mean / mean).ln();
            (by * by > 0.003 * log_variance).then_some(Miss { by, slope: log_variance })
        });
        lean(weights, by);
        log_variance
    }
}
