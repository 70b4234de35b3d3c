//! What a sum proves about where samples lie inside their buckets.
//!
//! Put every sample at the bottom of its bucket, and the sum has some amount left over. At most
//! `left over / d` samples can then be `d` or more above their bucket's bottom. The same holds
//! from the top down.

use super::Samples;
use super::range::ValueRange;
use super::samples::Bucket;

/// Covers the rounding of the arithmetic in this file, relative to the sum.
const ROUNDING: f64 = 1e-12;
/// Ranks are bounded in runs that grow by this factor, so that a large bucket gives few limits.
const RUN_GROWTH: f64 = 1.4;
/// The most runs for one bucket.
const MAX_RUNS: usize = 6;

/// How far, in all, the samples can lie from the ends of their buckets.
#[derive(Clone, Copy, Debug)]
pub(super) struct Slack {
    above_lows: f64,
    /// Counts samples of the open bucket at its low end, so it is negative when they must be
    /// higher than that.
    below_highs: f64,
    has_open_bucket: bool,
}

impl Samples {
    /// Whether samples in these buckets can add up to this sum.
    pub fn sum_fits(&self) -> bool {
        Slack::of(self).is_some()
    }
}

impl Slack {
    /// Proves nothing beyond the buckets.
    pub const UNKNOWN: Self =
        Self { above_lows: f64::INFINITY, below_highs: f64::INFINITY, has_open_bucket: true };

    /// `None` if the buckets cannot hold the sum.
    pub fn of(samples: &Samples) -> Option<Self> {
        let (mut lows, mut highs, mut has_open_bucket) = (0.0, 0.0, false);
        for Bucket { range, count, .. } in samples.buckets() {
            has_open_bucket |= range.is_open();
            lows += count * range.low;
            highs += count * if range.is_open() { range.low } else { range.high };
        }
        let sum = samples.sum();
        let error = samples.sum_error() + ROUNDING * sum.abs();
        let (above_lows, below_highs) = (sum + error - lows, highs - (sum - error));
        let fits = sum.is_finite() && above_lows >= 0.0 && (has_open_bucket || below_highs >= 0.0);
        fits.then_some(Self { above_lows, below_highs, has_open_bucket })
    }

    /// The fewest and the most samples of the bucket that are over a threshold.
    pub fn over(&self, Bucket { range, count, .. }: Bucket, threshold: f64) -> (f64, f64) {
        if threshold >= range.high {
            return (0.0, 0.0);
        } else if threshold <= range.low && (range.low > 0.0 || threshold < 0.0) {
            return (count, count);
        }
        let most = (self.above_lows / (threshold - range.low)).floor().min(count);
        let fewest = if range.is_open() {
            // One sample can carry any excess alone.
            f64::from(self.largest_open(range.low, count) > threshold)
        } else if self.has_open_bucket {
            0.0
        } else {
            count - (self.below_highs / (range.high - threshold)).floor().min(count)
        };
        (fewest.min(most), most)
    }

    /// The least and the most that any one sample of a bucket can be, or values beyond its ends.
    pub fn reach(&self, range: ValueRange) -> [f64; 2] {
        let least = if self.has_open_bucket { range.low } else { range.high - self.below_highs };
        [least, range.low + self.above_lows]
    }

    /// Calls `limit(value, n)` for distinct sets of `n` samples that are at most `value`.
    pub fn ceilings(&self, Bucket { range, count, .. }: Bucket, mut limit: impl FnMut(f64, f64)) {
        runs(self.above_lows, range.high - range.low, count, |rise, n| limit(range.low + rise, n));
    }

    /// Calls `limit(value, n)` for distinct sets of `n` samples that are at least `value`.
    pub fn floors(&self, Bucket { range, count, .. }: Bucket, mut limit: impl FnMut(f64, f64)) {
        if range.is_open() {
            if self.below_highs < 0.0 {
                limit(self.largest_open(range.low, count), 1.0);
            }
        } else if !self.has_open_bucket {
            runs(self.below_highs, range.high - range.low, count, |drop, n| {
                limit(range.high - drop, n);
            });
        }
    }

    /// The least that the largest sample of the open bucket can be.
    fn largest_open(&self, low: f64, count: f64) -> f64 {
        low - self.below_highs / count
    }
}

/// The sample that is `rank`-th farthest from one end of its bucket is within `slack / rank` of
/// it. Calls `within(distance, n)` for runs of the ranks for which that is less than `width`.
fn runs(slack: f64, width: f64, count: f64, mut within: impl FnMut(f64, f64)) {
    if slack >= width * count {
        return;
    }
    let mut rank = (slack / width).floor() + 1.0;
    for run in 1..=MAX_RUNS {
        if rank > count {
            return;
        }
        let next = if run == MAX_RUNS { f64::INFINITY } else { (rank * RUN_GROWTH).ceil() };
        within(slack / rank, next.min(count + 1.0) - rank);
        rank = next;
    }
}
