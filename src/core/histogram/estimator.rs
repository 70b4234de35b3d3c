//! Places the samples of a delta inside their buckets.

use super::bounds::Slack;
use super::{Samples, Sketch, Trust, cells};
use crate::core::report::Bounded;

/// Places the samples of one pool's distribution.
#[derive(Debug, Default)]
pub struct Estimator {
    shares: Vec<f32>,
}

impl Estimator {
    /// Call once a time slot.
    pub fn refresh(&mut self) {
        self.shares.clear();
    }

    /// Adds the samples to the sketch, and returns for each threshold how many are over it.
    pub fn observe(
        &mut self,
        samples: &Samples,
        trust: Trust,
        thresholds: &[f64],
        into: &mut Sketch,
    ) -> Vec<Bounded> {
        let slack = Slack::of(samples).filter(|_| trust == Trust::Confirmed);
        let slack = slack.unwrap_or(Slack::UNKNOWN);
        let mut over = vec![Bounded::default(); thresholds.len()];
        for bucket in samples.buckets() {
            let cells = cells::count(bucket.span);
            self.shares.clear();
            self.shares.resize(cells, 1.0 / cells as f32);
            into.add(bucket, &self.shares, &slack);
            for (over, &threshold) in over.iter_mut().zip(thresholds) {
                let (lower, upper) = if bucket.index < samples.layout().index_of(threshold)
                    || threshold >= bucket.span.high
                {
                    (0.0, 0.0)
                } else if bucket.index > samples.layout().index_of(threshold) {
                    (bucket.count, bucket.count)
                } else {
                    slack.over(bucket, threshold)
                };
                over.lower += lower;
                over.estimate += f64::midpoint(lower, upper);
                over.upper += upper;
            }
        }
        over
    }
}
