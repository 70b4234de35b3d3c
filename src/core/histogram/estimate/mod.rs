//! Estimates where samples lie inside their buckets.
//!
//! A [`Model`] learns from recent deltas, by a [`steady`] and a [`moving`] fit, and keeps the one
//! that explains them better. A [`Placement`] then bends that shape to each delta's own sum.

mod bucket;
mod model;
mod moving;
mod placement;
mod recent;
mod regression;
mod spline;
mod steady;

use smallvec::{SmallVec, smallvec};

use self::model::Model;
use self::placement::Placement;
use super::bounds::Slack;
use super::{Layout, Samples, Sketch, Trust, grid};
use crate::core::bounded::Bounded;

/// Past this many layouts in one pool, the one seen longest ago is learnt afresh on its return.
const MAX_LAYOUTS: usize = 8;
/// A sum guides nothing if rounding may have moved it by this share of its buckets' widths.
const MAX_SUM_ERROR: f64 = 0.25;

/// Learns the shape of one pool's distribution, and places each delta's samples by it.
#[derive(Debug, Default)]
pub struct Estimator {
    /// The latest used is last.
    models: Vec<Model>,
    is_rough: bool,
}

impl Estimator {
    /// One that learns less often in a large pool, for distributions that no SLO can judge.
    pub fn rough() -> Self {
        Self { is_rough: true, ..Self::default() }
    }

    /// Learns from what has come. Call it once a time slot.
    pub fn refresh(&mut self) {
        self.models.iter_mut().for_each(Model::refresh);
    }

    /// Adds the samples to the sketch, and returns for each threshold how many are over it.
    pub fn observe(
        &mut self,
        samples: &Samples,
        trust: Trust,
        thresholds: &[f64],
        into: &mut Sketch,
    ) -> SmallVec<[Bounded; 2]> {
        let mut over: SmallVec<_> = smallvec![Bounded::default(); thresholds.len()];
        if samples.count() == 0 {
            return over;
        }
        let model = model_for(&mut self.models, samples.layout(), self.is_rough);
        if thresholds.is_empty() && trust != Trust::Confirmed && model.skim(samples) {
            for (bucket, (known, _)) in samples.buckets().zip(model.buckets(samples)) {
                into.add(bucket, &known.shares, &Slack::UNKNOWN);
            }
            return over;
        }
        let slack = Slack::of(samples).filter(|_| trust != Trust::Unusable);
        let proof = slack.filter(|_| trust == Trust::Confirmed).unwrap_or(Slack::UNKNOWN);
        let widths: f64 = samples.buckets().map(|b| b.count * (b.range.high - b.range.low)).sum();
        let guide = slack.filter(|_| samples.sum_error() < MAX_SUM_ERROR * widths);
        let sum = guide.map(|_| samples.sum().max(grid::SMALLEST));

        model.learn(samples, sum);
        let mut placement = Placement::default();
        model.surprises += usize::from(placement.place(model, samples, sum.zip(guide)));

        let placed = placement.parts.iter().zip(model.buckets(samples));
        for (bucket, (part, (known, _))) in samples.buckets().zip(placed) {
            into.add(bucket, placement.shares(part), &proof);
            for (over, &threshold) in over.iter_mut().zip(thresholds) {
                let (lower, upper) = proof.over(bucket, threshold);
                over.lower += lower;
                over.upper += upper;
                over.estimate += if lower < upper {
                    let share = placement.share_over(part, known, threshold);
                    (bucket.count * share).max(lower).min(upper)
                } else {
                    lower
                };
            }
        }
        over
    }
}

fn model_for<'a>(models: &'a mut Vec<Model>, layout: &Layout, is_rough: bool) -> &'a mut Model {
    if let Some(place) = models.iter().rposition(|model| model.layout == *layout) {
        models[place..].rotate_left(1);
    } else {
        if models.len() == MAX_LAYOUTS {
            models.remove(0);
        }
        models.reserve_exact(1);
        models.push(Model::new(layout.clone(), is_rough));
    }
    let latest = models.len() - 1;
    &mut models[latest]
}
