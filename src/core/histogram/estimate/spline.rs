//! A smooth distribution through bucket counts.
//!
//! On log-normal probability paper, `ln x` runs along and the normal score of the share below `x`
//! runs up. Latencies are nearly straight there, so a cubic through the bucket bounds fits well.

use super::bucket::LearntBucket;
use crate::core::histogram::math::probit;

/// Samples imagined in each empty stretch, so that every score is finite.
const STRAYS: f64 = 0.15;
/// A slope at a bound is at most this many times either neighbour's, which keeps the curve rising.
const MAX_STEEPENING: f64 = 3.0;
/// The least slope in a bucket that has no end on the paper. The bucket's share of all
/// samples is added, since a neighbour that holds only its outliers says little of it.
const MIN_ENDLESS_SLOPE: f64 = 0.3;

/// The curve at each cell of one bucket.
pub struct Trace {
    pub scores: Vec<f32>,
    /// The weights that the cells would have if all scores were equally likely.
    pub stretches: Vec<f32>,
}

/// A bucket, or the empty stretch between two.
struct Segment<'a> {
    bucket: Option<&'a LearntBucket>,
    logs: [f64; 2],
    scores: [f64; 2],
    /// The mean slope.
    chord: f64,
}

/// One trace for each bucket.
pub fn draw(buckets: &[LearntBucket]) -> Vec<Trace> {
    let segments = segments(buckets);
    let slope_before = |index: usize| {
        let (left, right) = (segments.get(index.checked_sub(1)?)?, segments.get(index)?);
        let (left_width, right_width) = (left.width().min(1.0), right.width().min(1.0));
        let mean =
            left.chord * (right.chord / left.chord).powf(left_width / (left_width + right_width));
        Some(mean.min(MAX_STEEPENING * left.chord.min(right.chord)))
    };
    let traces = segments.iter().enumerate().filter_map(|(index, segment)| {
        Some(segment.trace(segment.bucket?, [slope_before(index), slope_before(index + 1)]))
    });
    traces.collect()
}

fn segments(buckets: &[LearntBucket]) -> Vec<Segment<'_>> {
    let gaps = buckets.array_windows().filter(|[a, b]| a.logs[1] < b.logs[0]).count();
    let total = buckets.iter().map(|b| b.count).sum::<f64>() + STRAYS * (gaps + 2) as f64;
    let mut below = STRAYS;
    let mut segment = |bucket, logs: [f64; 2], count: f64| {
        let scores = [probit(below / total), probit((below + count) / total)];
        below += count;
        let chord = ((scores[1] - scores[0]) / (logs[1] - logs[0])).max(1e-4);
        Segment { bucket, logs, scores, chord }
    };
    let mut segments: Vec<Segment> = Vec::with_capacity(buckets.len() + gaps);
    for bucket in buckets {
        if let Some(end) = segments.last().map(|s| s.logs[1]).filter(|&end| end < bucket.logs[0]) {
            segments.push(segment(None, [end, bucket.logs[0]], STRAYS));
        }
        segments.push(segment(Some(bucket), bucket.logs, bucket.count));
    }
    // The outermost scores are only imagined, so the curve does not flatten toward them.
    for _ in 0..2 {
        if let [end, others @ ..] = segments.as_mut_slice() {
            let inner = others
                .first()
                .filter(|s| s.bucket.is_some() && s.width().is_finite())
                .map(|s| s.chord);
            end.chord = if end.width().is_finite() {
                end.chord.max(inner.unwrap_or(0.0))
            } else {
                inner
                    .unwrap_or(0.0)
                    .max(MIN_ENDLESS_SLOPE + end.bucket.map_or(0.0, |b| b.count / total))
            };
        }
        segments.reverse();
    }
    if let [first, _, ..] = segments.as_mut_slice() {
        first.scores[0] = first.scores[1] - first.chord * first.width();
    }
    segments
}

impl Segment<'_> {
    fn width(&self) -> f64 {
        self.logs[1] - self.logs[0]
    }

    fn trace(&self, bucket: &LearntBucket, [first, last]: [Option<f64>; 2]) -> Trace {
        let grid = &bucket.grid;
        let chord = self.chord as f32;
        if !self.width().is_finite() {
            let ends = self.logs.into_iter().zip(self.scores);
            let (log, score) = ends.into_iter().find(|end| end.0.is_finite()).unwrap_or_default();
            let scores = grid.logs.iter().map(|at| score as f32 + chord * (at - log as f32));
            return Trace { scores: scores.collect(), stretches: grid.flat.to_vec() };
        }
        // An end without a neighbour does not bend.
        let free = |other: Option<f64>| {
            other.map_or(chord, |other| (1.5 * chord - 0.5 * other as f32).max(0.3 * chord))
        };
        let (first, last) =
            (first.map_or(free(last), |s| s as f32), last.map_or(free(first), |s| s as f32));
        let (square, cube) = (3.0 * chord - 2.0 * first - last, first + last - 2.0 * chord);
        let cells = grid.logs.iter().zip(&grid.flat).map(|(log, flat)| {
            let along = log - self.logs[0] as f32;
            let t = along / self.width() as f32;
            let slope = (first + t * (2.0 * square + 3.0 * t * cube)).max(0.05 * chord);
            (self.scores[0] as f32 + along * (first + t * (square + t * cube)), flat + slope.ln())
        });
        let (scores, stretches) = cells.unzip();
        Trace { scores, stretches }
    }
}
