//! Spreads the samples of one delta over their buckets' cells, so that they add up to its sum.

use std::ops::Range;

use smallvec::SmallVec;

use super::bucket::LearntBucket;
use super::model::Model;
use super::moving::Hump;
use crate::core::histogram::Samples;
use crate::core::histogram::bounds::Slack;
use crate::core::histogram::grid::Moments;
use crate::core::histogram::math::{self, Miss};

/// Tilting stops this many standard deviations from the sum. The discount covers the rest.
const NEAR_ENOUGH: f64 = 1.5;
/// A sum this many standard deviations from its prediction suggests that traffic has changed.
const SURPRISING: f64 = 4.0;
/// The discount is never sharper than this share of a value, or it would fall between cells.
const SHARPEST_DISCOUNT: f64 = 0.012;
/// Cells blur a hump whose standard deviation is under this many of them.
const TOO_NARROW: f64 = 0.8;
const IMPOSSIBLE: f32 = -1e30;

/// One delta, placed.
#[derive(Debug, Default)]
pub struct Placement {
    /// One for each of the delta's buckets.
    pub parts: SmallVec<[Part; 12]>,
    weights: Vec<f32>,
    shares: Vec<f32>,
}

#[derive(Debug)]
pub struct Part {
    cells: Range<usize>,
    moments: Moments,
    /// Set if the samples are a hump well inside the bucket.
    hump: Option<InnerHump>,
}

/// Unlike cells, this can be as narrow as the traffic is.
#[derive(Clone, Copy, Debug)]
struct InnerHump {
    /// The standard deviation of such samples in general.
    width: f64,
    /// Of these samples, given their sum.
    placed: Moments,
}

impl Placement {
    /// Returns whether the sum was a surprise.
    pub fn place(&mut self, model: &Model, samples: &Samples, sum: Option<(f64, Slack)>) -> bool {
        let mean = sum.map(|(sum, _)| sum / samples.count() as f64);
        let moving = model.moving.zip(sum).map(|(moving, (sum, _))| {
            (moving.spread, Hump::of(model.buckets(samples), sum, moving.has_outliers))
        });
        self.begin(model, samples, moving);
        let (Some((sum, slack)), Some(mean)) = (sum, mean) else {
            self.tilt(model, samples, 0.0);
            return false;
        };
        let (mut total, mut surprised) = (Moments::default(), None);
        let tilt = math::solve(20.0 / mean, |tilt| {
            total = self.tilt(model, samples, tilt);
            let by = total.mean - sum;
            surprised.get_or_insert(by * by > SURPRISING.powi(2) * total.variance);
            (by * by > NEAR_ENOUGH.powi(2) * total.variance)
                .then_some(Miss { by, slope: total.variance })
        });
        let left = sum - total.mean;
        let buckets = model.buckets(samples).zip(samples.buckets());
        for (part, ((known, _), bucket)) in self.parts.iter_mut().zip(buckets) {
            // A value is as likely as it is that the other samples make up for it.
            let Moments { mean, variance } = part.moments;
            let others = (total.variance - variance).max(0.0) + (SHARPEST_DISCOUNT * mean).powi(2);
            let (centre, sharpness) = ((mean + left) as f32, (0.5 / others) as f32);
            let [least, most] = slack.reach(bucket.range).map(|end| end as f32);
            let grid = &known.grid;
            let shares = &mut self.shares[part.cells.clone()];
            let cells = self.weights[part.cells.clone()].iter().zip(&grid.values);
            let edges = grid.edges.iter().zip(&grid.edges[1..]);
            for ((share, (weight, x)), (&from, &to)) in shares.iter_mut().zip(cells).zip(edges) {
                let weight = weight + tilt * x - sharpness * (x - centre).powi(2);
                *share = if (from > most) | (to < least) { IMPOSSIBLE } else { weight };
            }
            grid.normalize(shares);

            let learnt = moving
                .filter(|(_, hump)| hump.holds(known))
                .map_or(known.shape.variance, |(spread, _)| (spread * mean).powi(2));
            let inside = (mean - bucket.range.low).min(bucket.range.high - mean);
            if 4.0 * learnt < inside * inside {
                let part_of_sum = variance / total.variance;
                let variance = learnt * (1.0 - part_of_sum).max(1e-6);
                let placed = Moments { mean: mean + left * part_of_sum, variance };
                part.hump = Some(InnerHump { width: learnt.sqrt(), placed });
            }
        }
        surprised == Some(true)
    }

    /// Which part of a bucket's samples is in each of its cells.
    pub fn shares(&self, part: &Part) -> &[f32] {
        &self.shares[part.cells.clone()]
    }

    /// Which part of a bucket's samples is over a threshold.
    pub fn share_over(&self, part: &Part, known: &LearntBucket, threshold: f64) -> f64 {
        match part
            .hump
            .filter(|hump| hump.width < TOO_NARROW * known.grid.width_at(hump.placed.mean))
        {
            Some(InnerHump { placed, .. }) => {
                math::normal_below(((placed.mean - threshold) / placed.variance.sqrt()) as f32)
                    .into()
            }
            None => known.grid.share_over(self.shares(part), threshold),
        }
    }

    /// Lays out what is expected of the delta: the learnt shapes, or a spread around its mean.
    fn begin(&mut self, model: &Model, samples: &Samples, moving: Option<(f64, Hump)>) {
        let hump = moving.map(|(spread, hump)| {
            let variance = spread.max(SHARPEST_DISCOUNT).powi(2);
            ((hump.level - 0.5 * variance) as f32, (0.5 / variance) as f32, hump)
        });
        self.weights.reserve(model.buckets(samples).map(|(known, _)| known.grid.flat.len()).sum());
        for (known @ LearntBucket { grid, shape, .. }, _) in model.buckets(samples) {
            let start = self.weights.len();
            if let Some((centre, sharpness, _)) = hump.filter(|(.., hump)| hump.holds(known)) {
                self.weights.extend_from_slice(&grid.flat);
                for (weight, log) in self.weights[start..].iter_mut().zip(&grid.logs) {
                    *weight -= sharpness * (log - centre).powi(2);
                }
            } else {
                self.weights.extend_from_slice(&shape.weights);
            }
            let cells = start..self.weights.len();
            self.parts.push(Part { cells, moments: Moments::default(), hump: None });
        }
        self.shares.extend_from_slice(&self.weights);
    }

    /// Multiplies each cell's share by `e^(tilt x)`, and returns the moments of the sum.
    fn tilt(&mut self, model: &Model, samples: &Samples, tilt: f32) -> Moments {
        let mut total = Moments::default();
        for (part, (LearntBucket { grid, .. }, count)) in
            self.parts.iter_mut().zip(model.buckets(samples))
        {
            let shares = &mut self.shares[part.cells.clone()];
            let cells = self.weights[part.cells.clone()].iter().zip(&grid.values);
            for (share, (weight, x)) in shares.iter_mut().zip(cells) {
                *share = weight + tilt * x;
            }
            part.moments = grid.normalize(shares);
            total.add(count, part.moments);
        }
        total
    }
}
