//! Fits traffic whose deltas are all drawn from much the same distribution.
//!
//! The curve through the counts is the first guess. Traffic is often narrower than its buckets can
//! show, so sharpened copies compete with it to predict the sums. A regression then corrects the
//! winner bucket by bucket. Evidence and costs are log likelihoods.

use super::bucket::{LearntBucket, Shape};
use super::recent::DeltaToFit;
use super::regression::{Belief, Regression};
use super::spline::{self, Trace};
use crate::core::histogram::grid::Moments;
use crate::core::histogram::math::{self, Miss};

/// Each copy divides the variance of the scores by one of these.
const SHARPENINGS: [f32; 6] = [1.0, 2.5, 6.0, 16.0, 45.0, 128.0];
/// Sharper copies are not tried once one is this far behind the best.
const HOPELESS: f64 = 8.0;
/// The cost of a copy, for each squared normal score by which it misses the counts.
const COUNT_MISS_COST: f64 = 0.8;
const JITTERS: [f64; 3] = [0.0, 0.015, 0.06];
const JITTER_COST: f64 = 8.0;
/// Doubt about a bucket's mean, in parts of its variance: always, if it is a peak, and if it holds
/// almost nothing.
const DOUBT: f64 = 0.015;
const PEAK_DOUBT: f64 = 0.3;
const SPARSE_DOUBT: f64 = 1.0;
/// How many deltas the first guess is worth: at a peak's variance, at a slope's, and at a doubt.
const PEAK_STIFFNESS: f64 = 2.0;
const SLOPE_STIFFNESS: f64 = 25.0;
const DOUBT_STIFFNESS: f64 = 3.0;
/// A bucket's variance is at most this many times what the curve gives it.
const MAX_WIDENING: f64 = 1.5;
/// Where the curve cannot say, a standard deviation is at most this many means.
const MAX_VARIATION: f64 = 2.0;
const CORRECTIONS: usize = 4;
/// So many buckets are narrow enough for the curve alone, and the regression's cost is cubic.
const MAX_REGRESSED: usize = 32;

pub struct Steady {
    /// The log likelihood of the deltas' counts and sums.
    pub evidence: f64,
    /// For each known bucket.
    pub shapes: Vec<Shape>,
    pub choice: Option<Choice>,
}

/// The copy and the jitter that best predict the sums.
#[derive(Clone, Copy, Debug)]
pub struct Choice {
    power: f32,
    jitter: f64,
}

/// Without a choice to keep, it makes one.
pub fn fit(known: &[LearntBucket], deltas: &[DeltaToFit], kept: Option<Choice>) -> Steady {
    let mut counts = vec![0.0; known.len()];
    deltas.iter().flat_map(|d| d.counts).for_each(|&(place, count)| counts[place] += count);
    let fitting = Fitting { known, deltas, counts, traces: spline::draw(known) };
    let plain = fitting.sharpen(1.0);
    let uncorrected = |plain: Sharpened| {
        let shapes = plain.weights.into_iter().zip(plain.buckets);
        let shapes =
            shapes.map(|(weights, m)| Shape { weights, plain: m, variance: m.variance }).collect();
        Steady { evidence: f64::INFINITY, shapes, choice: None }
    };
    if deltas.is_empty() || known.len() > MAX_REGRESSED {
        return uncorrected(plain);
    }
    let Some((choice, weights, guess, fit)) = fitting.choose(&plain, kept) else {
        return uncorrected(plain);
    };
    let (belief, fit) = fitting.correct(&guess, fit, &plain);
    let shapes = weights.into_iter().enumerate().map(|(place, mut weights)| {
        let Moments { mean, variance } = belief.buckets[place];
        let variance = variance + 0.5 * fit.covariance(place, place);
        let mean = mean + fit.shifts[place];
        known[place].grid.reshape(&mut weights, Moments { mean, variance });
        Shape { weights, plain: plain.buckets[place], variance }
    });
    let evidence = fit.evidence - jitter_cost(&belief) + math::count_evidence(&fitting.counts);
    Steady { evidence, shapes: shapes.collect(), choice: Some(choice) }
}

struct Fitting<'a> {
    known: &'a [LearntBucket],
    deltas: &'a [DeltaToFit<'a>],
    /// Of all the deltas, for each known bucket.
    counts: Vec<f64>,
    traces: Vec<Trace>,
}

/// The curve, sharpened.
#[derive(Clone)]
struct Sharpened {
    weights: Vec<Vec<f32>>,
    buckets: Vec<Moments>,
    cost: f64,
}

impl Fitting<'_> {
    fn choose(
        &self,
        plain: &Sharpened,
        kept: Option<Choice>,
    ) -> Option<(Choice, Vec<Vec<f32>>, Belief, Regression)> {
        let (powers, jitters): (&[f32], &[f64]) = match kept {
            Some(Choice { power, jitter }) => (&[power], &[jitter]),
            None => (&SHARPENINGS, &JITTERS),
        };
        let (mut best, mut best_evidence) = (None, f64::NEG_INFINITY);
        for &power in powers {
            let copy = if power == 1.0 { plain.clone() } else { self.sharpen(power) };
            let doubts = (0..self.known.len()).map(|place| {
                let open = PEAK_DOUBT * self.peakedness(place).powi(2)
                    + SPARSE_DOUBT / (self.known[place].count + 2.0);
                DOUBT * copy.buckets[place].variance + open * plain.buckets[place].variance
            });
            let mut belief =
                Belief { doubts: doubts.collect(), buckets: copy.buckets, jitter: 0.0 };
            let (mut evidence, mut chosen) = (f64::NEG_INFINITY, None);
            for &jitter in jitters {
                belief.jitter = jitter;
                let fit = belief.regress(self.deltas, &self.counts);
                let reached = fit.evidence - copy.cost;
                if reached < evidence {
                    break;
                } else if reached - jitter_cost(&belief) > evidence {
                    (evidence, chosen) = (reached - jitter_cost(&belief), Some((jitter, fit)));
                }
            }
            if let Some((jitter, fit)) = chosen.filter(|_| evidence > best_evidence) {
                let choice = Choice { power, jitter };
                best = Some((choice, copy.weights, Belief { jitter, ..belief }, fit));
                best_evidence = evidence;
            } else if evidence < best_evidence - HOPELESS {
                break;
            }
        }
        best
    }

    /// Narrows the curve around the score that gives the deltas' mean.
    fn sharpen(&self, power: f32) -> Sharpened {
        let mut weights: Vec<_> = self.traces.iter().map(|trace| trace.scores.clone()).collect();
        let mut buckets = vec![Moments::default(); self.known.len()];
        let sum: f64 = self.deltas.iter().map(|delta| delta.sum).sum();
        let pinned = self.deltas.is_empty() || (power == 1.0 && self.counts_pin_the_curve());
        let mut shares = Vec::new();
        let centre = math::solve(2.0, |centre| {
            let (mut total, mut rise) = (Moments::default(), 0.0);
            for (place, Trace { scores, stretches }) in self.traces.iter().enumerate() {
                let grid = &self.known[place].grid;
                for ((weight, score), stretch) in
                    weights[place].iter_mut().zip(scores).zip(stretches)
                {
                    *weight = stretch - 0.5 * power * (score - centre).powi(2);
                }
                shares.clone_from(&weights[place]);
                buckets[place] = grid.normalize(&mut shares);
                total.add(self.counts[place], buckets[place]);
                let mean = buckets[place].mean as f32;
                let cells = shares.iter().zip(scores).zip(&grid.values);
                let covariance: f32 = cells.map(|((share, z), x)| share * z * (x - mean)).sum();
                rise += self.counts[place] * f64::from(power * covariance);
            }
            let near = (total.mean - sum).powi(2) < total.variance.max((0.003 * sum).powi(2));
            let miss = Miss { by: (total.mean / sum).ln(), slope: (rise / total.mean).max(1e-9) };
            (!pinned && !near).then_some(miss)
        });
        let cost = if power == 1.0 { 0.0 } else { self.count_miss(power.into(), centre.into()) };
        Sharpened { weights, buckets, cost: COUNT_MISS_COST * cost }
    }

    /// Whether the counts place the plain curve well enough without the mean.
    fn counts_pin_the_curve(&self) -> bool {
        let count = |bucket: &LearntBucket| bucket.count;
        let endless: f64 = self.known.iter().filter(|b| b.is_endless()).map(count).sum();
        self.known.len() > 2 && endless < 0.5 * self.known.iter().map(count).sum::<f64>()
    }

    /// How far a copy moves the scores of the bucket bounds. The cap spares separate humps.
    fn count_miss(&self, power: f64, centre: f64) -> f64 {
        let total: f64 = self.known.iter().map(|bucket| bucket.count).sum();
        let mut below = 0.0;
        let misses = self.known.array_windows().map(|[bucket, _]| {
            below += bucket.count;
            let score = math::probit(below / total);
            ((score - centre) * power.sqrt() - score).powi(2).min(9.0)
        });
        misses.sum()
    }

    /// From 0 on a slope to 1 for a bucket with empty neighbours, where the curve knows least.
    fn peakedness(&self, place: usize) -> f64 {
        let own = &self.known[place];
        let density =
            |bucket: &LearntBucket| bucket.count / (bucket.logs[1] - bucket.logs[0]).min(2.0);
        let neighbour = |place: usize| {
            let touching = self.known.get(place).filter(|b| b.index.abs_diff(own.index) == 1);
            touching.map_or(0.0, density) + 2.0
        };
        let around = (neighbour(place.wrapping_sub(1)) * neighbour(place + 1)).sqrt();
        (1.0 - around / (density(own) + 2.0)).max(0.0)
    }

    /// Moves each bucket's variance and doubt toward what the regression leaves.
    fn correct(
        &self,
        guess: &Belief,
        mut fit: Regression,
        plain: &Sharpened,
    ) -> (Belief, Regression) {
        let mut belief = guess.clone();
        for _ in 0..CORRECTIONS {
            for (place, [seen, predicted]) in
                belief.scatter(self.deltas, &self.counts, &fit).into_iter().enumerate()
            {
                let stiffness =
                    PEAK_STIFFNESS + SLOPE_STIFFNESS * (1.0 - self.peakedness(place)).powi(2);
                let Moments { mean, variance } = &mut belief.buckets[place];
                let pull = (guess.buckets[place].variance / *variance).ln();
                let told = predicted * ((seen + 0.1) / (predicted + 0.1)).ln();
                *variance *= ((told + stiffness * pull) / (predicted + stiffness)).exp();
                let (bucket, mean) = (&self.known[place], *mean + fit.shifts[place]);
                let most = if bucket.is_endless() {
                    (mean * (bucket.logs[1].exp() - mean) / 3.0).min((MAX_VARIATION * mean).powi(2))
                } else {
                    MAX_WIDENING * plain.buckets[place].variance
                };
                let least = (5e-4 * mean.max(bucket.grid.least())).powi(2);
                *variance = variance.min(most.max(0.01 * *variance)).max(least);
                let error = fit.shifts[place].powi(2) + fit.covariance(place, place);
                belief.doubts[place] =
                    (DOUBT_STIFFNESS * guess.doubts[place] + error) / (DOUBT_STIFFNESS + 1.0);
            }
            fit = belief.regress(self.deltas, &self.counts);
        }
        (belief, fit)
    }
}

fn jitter_cost(belief: &Belief) -> f64 {
    if belief.jitter > 0.0 { JITTER_COST } else { 0.0 }
}
