//! Learns each bucket's mean and variance from sums.
//!
//! A delta's sum is about its counts times the buckets' means. Counts vary from one delta to the
//! next, so a linear regression tells the means apart, and what it leaves tells the variances.

use smallvec::SmallVec;

use super::recent::DeltaToFit;
use crate::core::histogram::grid::Moments;
use crate::core::histogram::math::LogSum;

/// The prior variance of the term that lets a sum follow the level that its counts show.
const FOLLOWING_DOUBT: f64 = 0.1;
/// No sum is taken to be more exact than this share of itself.
const MIN_JITTER: f64 = 2e-4;

/// A fit makes dozens of these.
type Row = SmallVec<[f64; 24]>;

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

/// One delta's sum, set beside what a belief expects of it.
struct Unexplained {
    residual: f64,
    /// One over the residual's variance.
    precision: f64,
    /// The amount of the term for following the level.
    following: f64,
}

impl Belief {
    /// `counts` are those of all the deltas, for each bucket.
    pub fn regress(&self, deltas: &[DeltaToFit], counts: &[f64]) -> Regression {
        let (last, size) = (self.buckets.len(), self.buckets.len() + 1);
        let mut matrix = vec![0.0; size * size];
        let pulls: &mut [f64] = &mut Row::from_elem(0.0, size);
        let (mut misfit, mut logs, usual) = (0.0, LogSum::default(), self.usual_mean(counts));
        for delta in deltas {
            let Unexplained { residual, precision, following } = self.unexplained(delta, usual);
            misfit += residual * residual * precision;
            logs.add(precision.recip());
            // The matrix is symmetric, so only its upper half is added up.
            for (first, &(place, count)) in delta.counts.iter().enumerate() {
                let (row, weight) = (&mut matrix[place * size..][..size], count * precision);
                pulls[place] += weight * residual;
                delta.counts[first..].iter().for_each(|&(column, n)| row[column] += weight * n);
                row[last] += weight * following;
            }
            pulls[last] += following * precision * residual;
            matrix[last * size + last] += following * precision * following;
        }
        for (index, doubt) in self.doubts.iter().chain([&FOLLOWING_DOUBT]).enumerate() {
            (0..index).for_each(|it| matrix[index * size + it] = matrix[it * size + index]);
            matrix[index * size + index] += doubt.recip();
            logs.add(*doubt);
        }
        invert(&mut matrix, size, &mut logs);
        misfit += logs.total();
        let dot = |row: &[f64]| row.iter().zip(&*pulls).map(|(a, b)| a * b).sum::<f64>();
        let shifts: Vec<f64> = matrix.chunks(size).map(dot).collect();
        Regression { evidence: 0.5 * (dot(&shifts) - misfit), shifts, covariance: matrix }
    }

    /// For each bucket, its part of the sums' squared errors: as seen, and as its variance
    /// predicts. Both are in deltas' worth of evidence.
    pub fn scatter(
        &self,
        deltas: &[DeltaToFit],
        counts: &[f64],
        fit: &Regression,
    ) -> Vec<[f64; 2]> {
        let (last, usual) = (self.buckets.len(), self.usual_mean(counts));
        let mut scatter = vec![[0.0; 2]; last];
        for delta in deltas {
            let Unexplained { mut residual, precision, following } = self.unexplained(delta, usual);
            residual -= following * fit.shifts[last];
            let mut unsure = following * following * fit.covariance(last, last);
            for (first, &(place, count)) in delta.counts.iter().enumerate() {
                residual -= count * fit.shifts[place];
                let row = &fit.covariance[place * (last + 1)..][..=last];
                let later: f64 = delta.counts[first + 1..].iter().map(|&(at, n)| n * row[at]).sum();
                unsure += count * (count * row[place] + 2.0 * (later + following * row[last]));
            }
            let surprise = (residual * residual + unsure) * precision;
            for &(place, count) in delta.counts {
                let [seen, predicted] = &mut scatter[place];
                let part = count * self.buckets[place].variance * precision;
                *seen += part * surprise;
                *predicted += part;
            }
        }
        scatter
    }

    fn usual_mean(&self, counts: &[f64]) -> f64 {
        let sums = counts.iter().zip(&self.buckets).map(|(count, bucket)| count * bucket.mean);
        sums.sum::<f64>() / counts.iter().sum::<f64>()
    }

    #[inline(always)]
    fn unexplained(&self, delta: &DeltaToFit, usual_mean: f64) -> Unexplained {
        let mut expected = Moments::default();
        delta.counts.iter().for_each(|&(place, n)| expected.add(n, self.buckets[place]));
        let together = (self.jitter.max(MIN_JITTER) * delta.sum).powi(2);
        // When a whole delta is slow, its samples are also high within their buckets. That
        // must not be put down to the buckets' means.
        let following = expected.mean - delta.count * usual_mean;
        Unexplained {
            residual: delta.sum - expected.mean,
            precision: (expected.variance + together).recip(),
            following: if self.jitter > 0.0 { following } else { 0.0 },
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
    let pivot_row: &mut [f64] = &mut Row::from_elem(0.0, size);
    for step in 0..size {
        pivot_row.copy_from_slice(&matrix[step * size..][..size]);
        let pivot = std::mem::replace(&mut pivot_row[step], 1.0);
        logs.add(pivot);
        pivot_row.iter_mut().for_each(|entry| *entry /= pivot);
        for (index, row) in matrix.chunks_mut(size).enumerate() {
            if index == step {
                row.copy_from_slice(pivot_row);
            } else {
                let factor = std::mem::take(&mut row[step]);
                row.iter_mut().zip(&*pivot_row).for_each(|(entry, by)| *entry -= factor * by);
            }
        }
    }
}
