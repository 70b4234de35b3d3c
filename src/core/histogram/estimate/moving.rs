//! Fits traffic whose level moves from one delta to the next, as it does with load, or between
//! servers. Each delta is taken to be a log-normal hump around its own mean, all with one spread.
//! How often a delta's samples straddle a bucket bound tells that spread.

use super::bucket::LearntBucket;
use super::recent::DeltaToFit;
use crate::core::histogram::grid::Moments;
use crate::core::histogram::math;

/// The spreads tried: the widest, the step from each to the next, and how many.
const WIDEST: f64 = 1.65;
const NARROWING: f64 = 1.4;
const SPREADS: i32 = 15;
/// The spreads from this step on are narrow enough to tell a hump from its outliers.
const FIRST_NARROW: i32 = 4;
/// Narrower spreads are not tried once a narrow one is this far behind the best.
const HOPELESS: f64 = 12.0;
/// Outliers are the samples of buckets that begin at over this many times their delta's mean.
const OUTLYING: f64 = 1.4;
/// The chance that a sample lies in a bucket that its hump does not reach.
const STRAYING: f32 = 1e-4;
/// Sums alone cannot tell a wide spread from a moving level. This favours the former.
const MOVING_COST: f64 = 1.5;
/// The cost of assuming a shape, where a steady fit learns one.
const SHAPE_COST: f64 = 2.0;

#[derive(Clone, Copy, Debug)]
pub struct Moving {
    /// The log likelihood of the deltas' counts and sums.
    pub evidence: f64,
    /// The standard deviation of the logarithms of a hump's samples.
    pub spread: f64,
    /// Whether slow samples are best set apart from the hump.
    pub has_outliers: bool,
}

/// A delta without its outliers.
#[derive(Clone, Copy)]
pub struct Hump {
    /// The logarithm of the mean.
    pub level: f64,
    count: f64,
    sum: f64,
    /// The variance that guessing the outliers adds to the level.
    doubt: f64,
    /// Buckets that begin above this logarithm hold outliers.
    reach: f64,
}

impl Hump {
    pub fn of<'a>(
        buckets: impl Iterator<Item = (&'a LearntBucket, f64)> + Clone,
        sum: f64,
        has_outliers: bool,
    ) -> Self {
        let count: f64 = buckets.clone().map(|(_, count)| count).sum();
        let whole =
            Self { level: (sum / count).ln(), count, sum, doubt: 0.0, reach: f64::INFINITY };
        if !has_outliers {
            return whole;
        }
        let reach = whole.level + OUTLYING.ln();
        let (mut count, mut outliers, mut range) = (0.0, Moments::default(), [0.0; 2]);
        for (bucket, held) in buckets {
            if bucket.logs[0] > reach {
                outliers.add(held, bucket.shape.plain);
            } else {
                count += held;
                range[0] += held * bucket.grid.least();
                range[1] += held * bucket.grid.most();
            }
        }
        if count == whole.count || count == 0.0 {
            return Self { reach, ..whole };
        }
        let sum = (sum - outliers.mean).max(range[0]).min(range[1]);
        Self {
            level: (sum / count).ln(),
            count,
            sum,
            doubt: outliers.variance / (sum * sum),
            reach,
        }
    }

    pub fn holds(&self, bucket: &LearntBucket) -> bool {
        bucket.logs[0] <= self.reach
    }

    /// The variance of the level that this spread explains.
    fn noise(&self, spread: f64) -> f64 {
        spread * spread / self.count + self.doubt
    }
}

/// It treats outliers as `kept` does, or else tries both ways.
pub fn fit(known: &[LearntBucket], deltas: &[DeltaToFit], kept: Option<Moving>) -> Option<Moving> {
    if deltas.len() < 2 {
        return None;
    } else if let Some(kept) = kept {
        return Some(Humps::of(known, deltas, kept.has_outliers).fit());
    }
    let whole = Humps::of(known, deltas, false).fit();
    let stripped = Humps::of(known, deltas, true);
    let has_outliers = stripped.humps.iter().any(|hump| hump.doubt > 0.0);
    Some(
        has_outliers
            .then(|| stripped.fit())
            .filter(|fit| fit.evidence > whole.evidence)
            .unwrap_or(whole),
    )
}

struct Humps<'a> {
    known: &'a [LearntBucket],
    deltas: &'a [DeltaToFit<'a>],
    has_outliers: bool,
    humps: Vec<Hump>,
    /// Each level less the mean of all.
    offsets: Vec<f64>,
    /// What the level before each does not predict of it.
    steps: Vec<f64>,
}

/// Each bucket of each hump of several samples, in columns for the sake of vector instructions.
struct HeldBuckets {
    /// The logarithms of its ends, less its hump's level.
    lows: Vec<f32>,
    highs: Vec<f32>,
    counts: Vec<f32>,
    /// Samples lie nearer to their own mean than to the true one, by this share of the variance.
    nearness: Vec<f32>,
    doubts: Vec<f32>,
}

impl HeldBuckets {
    fn of(known: &[LearntBucket], deltas: &[DeltaToFit], humps: &[Hump]) -> Self {
        let room = || Vec::with_capacity(deltas.iter().map(|delta| delta.counts.len()).sum());
        let [lows, highs, counts, nearness, doubts] = std::array::from_fn(|_| room());
        let mut held = Self { lows, highs, counts, nearness, doubts };
        for (delta, hump) in deltas.iter().zip(humps).filter(|(delta, _)| delta.count > 1.0) {
            for &(place, count) in delta.counts.iter().filter(|c| hump.holds(&known[c.0])) {
                let [low, high] = known[place].logs;
                held.lows.push((low - hump.level) as f32);
                held.highs.push((high - hump.level) as f32);
                held.counts.push(count as f32);
                held.nearness.push((1.0 - hump.count.recip()) as f32);
                held.doubts.push(hump.doubt as f32);
            }
        }
        held
    }

    /// Of the humps' counts, given their sums.
    fn evidence(&self, spread: f64) -> f64 {
        let (squared, mut terms) = ((spread * spread) as f32, self.counts.clone());
        let ends = self.lows.iter().zip(&self.highs);
        let humps = self.nearness.iter().zip(&self.doubts);
        for ((term, (low, high)), (nearness, doubt)) in terms.iter_mut().zip(ends).zip(humps) {
            let variance = squared * nearness + doubt;
            let scale = variance.sqrt().recip();
            let below = |end: f32| math::normal_below((end + 0.5 * variance) * scale);
            let share = below(*high) - below(*low);
            *term *= math::ln(if share > STRAYING { share } else { STRAYING });
        }
        terms.into_iter().map(f64::from).sum()
    }
}

impl<'a> Humps<'a> {
    fn of(known: &'a [LearntBucket], deltas: &'a [DeltaToFit], has_outliers: bool) -> Self {
        let hump = |delta: &DeltaToFit| {
            let buckets = delta.counts.iter().map(|&(place, count)| (&known[place], count));
            Hump::of(buckets, delta.sum, has_outliers)
        };
        let humps: Vec<Hump> = deltas.iter().map(hump).collect();
        let mean = humps.iter().map(|hump| hump.level).sum::<f64>() / humps.len() as f64;
        let offsets: Vec<f64> = humps.iter().map(|hump| hump.level - mean).collect();
        let squares = offsets.iter().map(|offset| offset * offset).sum::<f64>() + 1e-12;
        let memory = (offsets.array_windows().map(|[a, b]| a * b).sum::<f64>() / squares).max(0.0);
        let pairs = offsets.iter().zip([&0.0].into_iter().chain(&offsets));
        let steps = pairs.map(|(now, before)| now - memory * before).collect();
        Self { known, deltas, has_outliers, humps, offsets, steps }
    }

    fn fit(&self) -> Moving {
        let shared = self.outlier_evidence() - SHAPE_COST;
        let held = HeldBuckets::of(self.known, self.deltas, &self.humps);
        let moving = |evidence: f64, spread| Moving {
            evidence: evidence + shared,
            spread,
            has_outliers: self.has_outliers,
        };
        let mut tried = Vec::with_capacity(SPREADS as usize);
        let mut best = f64::NEG_INFINITY;
        for step in if self.has_outliers { FIRST_NARROW } else { 0 }..SPREADS {
            let spread = WIDEST / NARROWING.powi(step);
            let evidence = self.sum_evidence(&self.steps, spread, self.movement(spread))
                + held.evidence(spread)
                - MOVING_COST;
            tried.push((evidence, spread));
            best = best.max(evidence);
            if step >= FIRST_NARROW && evidence < best - HOPELESS {
                break;
            }
        }
        let spread = self.still_spread();
        let still = self.sum_evidence(&self.offsets, spread, 0.0) + held.evidence(spread);
        if still > best {
            return moving(still, spread);
        }
        // A sharp peak lies between the spreads tried. Flattening it lets both neighbours count.
        let peak = tried.array_windows().find(|[_, middle, _]| middle.0 == best);
        let sharpness = peak.map_or(1.0, |[a, _, b]| (best - a.0.midpoint(b.0)).max(1.0));
        let weighted =
            tried.iter().map(|(e, spread)| (((e - best) / sharpness).exp(), spread.ln()));
        let (weights, logs) = weighted.fold((0.0, 0.0), |(a, b), (w, log)| (a + w, b + w * log));
        moving(best, (logs / weights).exp())
    }

    /// The spread that would explain every offset if the true level stood still.
    fn still_spread(&self) -> f64 {
        let squares =
            self.humps.iter().zip(&self.offsets).map(|(h, o)| h.count * (o * o - h.doubt));
        (squares.sum::<f64>().max(0.0) / (self.humps.len() - 1) as f64).sqrt().clamp(5e-4, WIDEST)
    }

    /// The variance of the steps that this spread leaves unexplained.
    fn movement(&self, spread: f64) -> f64 {
        let (mut weights, mut squares) = (0.0, 0.0);
        for (hump, step) in self.humps.iter().zip(&self.steps) {
            // A level that outliers blur by over a tenth says little.
            let weight = 0.01 / (0.01 + hump.doubt);
            weights += weight;
            squares += weight * (step * step - hump.noise(spread));
        }
        (squares / (weights - 1.0).max(0.5)).max(0.0)
    }

    fn sum_evidence(&self, errors: &[f64], spread: f64, movement: f64) -> f64 {
        let (mut misfit, mut logs) = (0.0, math::LogSum::default());
        for (hump, error) in self.humps.iter().zip(errors) {
            let variance = movement + hump.noise(spread);
            misfit += error * error / variance;
            logs.add(variance * hump.sum * hump.sum);
        }
        -0.5 * (misfit + logs.total())
    }

    /// Of which samples are outliers, and in which buckets.
    fn outlier_evidence(&self) -> f64 {
        let mut counts = vec![0.0; self.known.len()];
        for (delta, hump) in self.deltas.iter().zip(&self.humps) {
            let outliers = delta.counts.iter().filter(|c| !hump.holds(&self.known[c.0]));
            outliers.for_each(|&(place, count)| counts[place] += count);
        }
        counts.push(self.humps.iter().map(|hump| hump.count).sum());
        math::count_evidence(&counts)
    }
}
