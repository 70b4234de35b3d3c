//! Learns each bucket's mean and variance from sums.
//!
//! A delta's sum is about its counts times the buckets' means. Counts vary from one delta to the
//! next, so a linear regression tells the means apart, and what it leaves tells the variances.

use super::grid::Moments;
use super::math::LogSum;
use super::recent::DeltaToFit;

/// The prior variance of the term that lets a sum follow the level that its counts show.
const FOLLOWING_DOUBT: f64 = 0.1;
/// No sum is taken to be more exact than this share of itself.
const MIN_JITTER: f64 = 2e-4;

/// What is believed before the sums are seen.
#[derive(Clone)]
pub struct Belief {
    pub buckets: Vec<Moments>,
    /// The variance of the error in each bucket's mean.
    pub doubts: Vec<f64>,
    /// How far the samples of a delta move together, as a share of their values.
    pub jitter: f64,
}

pub struct Regression {
    /// The log likelihood of the sums, given the counts.
    pub evidence: f64,
    /// What to add to each bucket's mean. The last entry is the term for following the level.
    pub shifts: Vec<f64>,
    /// Of the shifts, row by row.
    covariance: Vec<f64>,
}

impl Belief {
    pub fn regress(&self, deltas: &[DeltaToFit]) -> Regression {
        let size = self.buckets.len() + 1;
        let (mut matrix, mut pulls) = (vec![0.0; size * size], vec![0.0; size]);
        let (mut misfit, mut logs) = (0.0, LogSum::default());
        self.each_sum(deltas, |terms, residual, variance| {
            misfit += residual * residual / variance;
            logs.add(variance);
            for &(row, amount) in terms {
                let weight = amount / variance;
                pulls[row] += weight * residual;
                for &(column, amount) in terms {
                    matrix[row * size + column] += weight * amount;
                }
            }
        });
        for (index, doubt) in self.doubts.iter().chain([&FOLLOWING_DOUBT]).enumerate() {
            matrix[index * size + index] += doubt.recip();
            logs.add(*doubt);
        }
        invert(&mut matrix, size, &mut logs);
        misfit += logs.total();
        let dot = |row: &[f64]| row.iter().zip(&pulls).map(|(a, b)| a * b).sum::<f64>();
        let shifts: Vec<f64> = matrix.chunks(size).map(dot).collect();
        Regression { evidence: 0.5 * (dot(&shifts) - misfit), shifts, covariance: matrix }
    }

    /// For each bucket, its part of the sums' squared errors: as seen, and as its variance
    /// predicts. Both are in deltas' worth of evidence.
    pub fn scatter(&self, deltas: &[DeltaToFit], fit: &Regression) -> Vec<[f64; 2]> {
        let mut scatter = vec![[0.0; 2]; self.buckets.len()];
        self.each_sum(deltas, |terms, mut residual, variance| {
            let mut unsure = 0.0;
            for &(row, amount) in terms {
                residual -= amount * fit.shifts[row];
                let covariances = terms.iter().map(|&(column, n)| n * fit.covariance(row, column));
                unsure += amount * covariances.sum::<f64>();
            }
            let surprise = (residual * residual + unsure) / variance;
            for &(place, count) in terms {
                let Some([seen, predicted]) = scatter.get_mut(place) else { continue };
                let part = count * self.buckets[place].variance / variance;
                *seen += part * surprise;
                *predicted += part;
            }
        });
        scatter
    }

    /// Visits each delta's terms, the part of its sum that is unexplained, and that's variance.
    fn each_sum(&self, deltas: &[DeltaToFit], mut visit: impl FnMut(&[(usize, f64)], f64, f64)) {
        let mut all = Moments::default();
        deltas
            .iter()
            .flat_map(|d| &d.counts)
            .for_each(|&(place, n)| all.add(n, self.buckets[place]));
        let usual = all.mean / deltas.iter().map(|delta| delta.count).sum::<f64>();
        let mut terms = Vec::new();
        for delta in deltas {
            let mut expected = Moments::default();
            delta.counts.iter().for_each(|&(place, n)| expected.add(n, self.buckets[place]));
            terms.clone_from(&delta.counts);
            // When a whole delta is slow, its samples are also high within their buckets. That
            // must not be put down to the buckets' means.
            if self.jitter > 0.0 {
                terms.push((self.buckets.len(), expected.mean - delta.count * usual));
            }
            let together = (self.jitter.max(MIN_JITTER) * delta.sum).powi(2);
            visit(&terms, delta.sum - expected.mean, expected.variance + together);
        }
    }
}

impl Regression {
    pub fn covariance(&self, row: usize, column: usize) -> f64 {
        self.covariance[row * self.shifts.len() + column]
    }
}

/// Inverts a positive definite matrix, and adds the logarithm of the determinant it had.
fn invert(matrix: &mut [f64], size: usize, logs: &mut LogSum) {
    let mut pivot_row = vec![0.0; size];
    for step in 0..size {
        pivot_row.copy_from_slice(&matrix[step * size..][..size]);
        let pivot = std::mem::replace(&mut pivot_row[step], 1.0);
        logs.add(pivot);
        pivot_row.iter_mut().for_each(|entry| *entry /= pivot);
        for (index, row) in matrix.chunks_mut(size).enumerate() {
            if index == step {
                row.copy_from_slice(&pivot_row);
            } else {
                let factor = std::mem::take(&mut row[step]);
                row.iter_mut().zip(&pivot_row).for_each(|(entry, by)| *entry -= factor * by);
            }
        }
    }
}
