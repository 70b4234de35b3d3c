//! How many samples are over each threshold. Unlike a sketch, a curve is small, and curves add
//! without losing anything on a bucket bound or a round number.

pub(super) mod grid;
mod tail;

pub use self::grid::round_thresholds;
use self::tail::Tail;
use super::bin::Bin;
use crate::core::bounded::Bounded;
use crate::core::stored;

/// A point between two round ones is kept if the estimate there is further from their line than
/// this share of all samples, or than this share of those beyond the first.
const TOLERANCE_OF_ALL: f64 = 0.002_5;
const TOLERANCE_OF_TAIL: f64 = 0.05;
const STORED_ESTIMATE_PARTS: f64 = 256.0;
/// No threshold is nearly this long.
const MOST_SECONDS: f64 = 1e6;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Curve {
    count: f64,
    /// Ascending.
    points: Vec<Point>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Point {
    nanos: u64,
    over: Bounded,
    is_bucket_bound: bool,
}

impl Point {
    fn is_major(&self) -> bool {
        self.is_bucket_bound || grid::is_round(self.nanos)
    }

    /// What is known of a threshold between this point and a later one.
    fn toward(&self, later: &Self, nanos: u64) -> Bounded {
        let along = (nanos - self.nanos) as f64 / (later.nanos - self.nanos) as f64;
        let estimate = self.over.estimate + along * (later.over.estimate - self.over.estimate);
        Bounded { lower: later.over.lower, estimate, upper: self.over.upper }.in_order()
    }
}

impl Curve {
    pub(super) fn of(bins: &[Bin]) -> Self {
        let bins = || bins.iter().filter(|bin| bin.certain.count > 0.0);
        let mut places = Vec::new();
        for bin in bins() {
            let ends = [bin.range.low, bin.range.high];
            let [low, high] = ends.map(|end| (end.min(MOST_SECONDS) * 1e9).round() as u64);
            places.extend([(low, true), (high, true)]);
            places.extend(grid::between(low, high).map(|nanos| (nanos, false)));
        }
        let tails: Vec<Tail> = bins().map(Tail::of).collect();
        let over = |nanos: u64| {
            let mut over = Bounded::default();
            tails.iter().for_each(|tail| over.add_weighted(tail.over(nanos as f64 / 1e9), 1.0));
            over
        };
        Self::through(bins().map(|bin| bin.certain.count).sum(), places, over)
    }

    /// Each place is a threshold, and whether it is a bucket bound.
    pub(super) fn through(
        count: f64,
        mut places: Vec<(u64, bool)>,
        over: impl Fn(u64) -> Bounded,
    ) -> Self {
        places.retain(|&(nanos, _)| nanos > 0);
        places.sort_by_key(|&(nanos, is_bucket_bound)| (nanos, !is_bucket_bound));
        places.dedup_by_key(|&mut (nanos, _)| nanos);
        let point = |(nanos, is_bucket_bound)| Point { nanos, over: over(nanos), is_bucket_bound };
        let mut curve = Self { count, points: places.into_iter().map(point).collect() };
        curve.drop_straight_minor_points();
        curve.drop_level_round_points();
        curve.points.shrink_to_fit();
        curve
    }

    fn start(&self) -> Point {
        Point { nanos: 0, over: Bounded::exact(self.count), is_bucket_bound: true }
    }

    fn drop_straight_minor_points(&mut self) {
        let (mut kept, mut from) = (Vec::with_capacity(self.points.len()), self.start());
        for step in self.points.split_inclusive(Point::is_major) {
            let Some((to, minor)) = step.split_last() else { continue };
            let tolerance =
                (TOLERANCE_OF_ALL * self.count).min(TOLERANCE_OF_TAIL * from.over.estimate);
            let tolerance = tolerance.max(STORED_ESTIMATE_PARTS.recip());
            let bends = |point: &&Point| {
                (point.over.estimate - from.toward(to, point.nanos).estimate).abs() > tolerance
            };
            kept.extend(minor.iter().filter(bends).chain([to]));
            from = *to;
        }
        self.points = kept;
    }

    fn drop_level_round_points(&mut self) {
        let (mut kept, mut before) = (Vec::with_capacity(self.points.len()), self.start());
        for (place, point) in self.points.iter().enumerate() {
            let is_level = |other: &Point| {
                let (ours, theirs) = (point.over, other.over);
                (ours.lower, ours.upper) == (theirs.lower, theirs.upper)
                    && (ours.estimate - theirs.estimate).abs() < STORED_ESTIMATE_PARTS.recip()
                    && other.is_major()
            };
            let after = self.points.get(place + 1);
            if point.is_bucket_bound || !is_level(&before) || !after.is_some_and(is_level) {
                kept.push(*point);
                before = *point;
            }
        }
        self.points = kept;
    }

    pub fn count(&self) -> f64 {
        self.count
    }

    /// How many samples are over a threshold.
    pub fn over(&self, nanos: u64) -> Bounded {
        let place = self.points.partition_point(|point| point.nanos <= nanos);
        let below = place.checked_sub(1).map_or(self.start(), |below| self.points[below]);
        match self.points.get(place) {
            _ if below.nanos == nanos => below.over,
            Some(above) => below.toward(above, nanos),
            None => Bounded { lower: 0.0, ..below.over },
        }
    }

    pub fn add(&mut self, other: &Self) {
        if *self == Self::default() {
            return self.clone_from(other);
        }
        let points = self.points.iter().chain(&other.points);
        let places = points.map(|point| (point.nanos, point.is_bucket_bound)).collect();
        let over = |nanos: u64| {
            let mut over = self.over(nanos);
            over.add_weighted(other.over(nanos), 1.0);
            over
        };
        *self = Self::through(self.count + other.count, places, over);
    }

    /// Without the count, which has a column of its own.
    pub fn to_stored(&self) -> stored::Curve {
        let falls = |whole: fn(Bounded) -> f64| {
            let mut before = whole(self.start().over) as i64;
            let counts = self.points.iter().map(|point| whole(point.over) as i64);
            counts.map(|count| std::mem::replace(&mut before, count) - count).collect()
        };
        let threshold = |point: &Point| {
            let zeros = (1..16).take_while(|&zeros| point.nanos.is_multiple_of(10_u64.pow(zeros)));
            let zeros = zeros.last().unwrap_or(0);
            let digits = point.nanos / 10_u64.pow(zeros);
            digits * 32 + u64::from(zeros) * 2 + u64::from(point.is_bucket_bound)
        };
        stored::Curve {
            thresholds: self.points.iter().map(threshold).collect(),
            lower: stored::Sparse::of(falls(|over| over.lower.floor())),
            upper: stored::Sparse::of(falls(|over| over.upper.ceil())),
            estimate: falls(|over| (over.estimate * STORED_ESTIMATE_PARTS).round()),
        }
    }

    /// `None` unless its thresholds ascend.
    pub fn from_stored(count: f64, stored: &stored::Curve) -> Option<Self> {
        let mut over = [count, count * STORED_ESTIMATE_PARTS, count];
        let mut points = Vec::with_capacity(stored.thresholds.len());
        let mut falls = stored.lower.entries().zip(&stored.estimate).zip(stored.upper.entries());
        for code in &stored.thresholds {
            let ((lower, &estimate), upper) = falls.next()?;
            for (count, fall) in over.iter_mut().zip([lower, estimate, upper]) {
                *count -= fall as f64;
            }
            let [lower, estimate, upper] = over;
            points.push(Point {
                nanos: (code / 32).checked_mul(10_u64.pow((code / 2 % 16) as u32))?,
                over: Bounded { lower, estimate: estimate / STORED_ESTIMATE_PARTS, upper }
                    .in_order(),
                is_bucket_bound: code % 2 == 1,
            });
        }
        points
            .is_sorted_by(|left, right| left.nanos < right.nanos)
            .then_some(Self { count, points })
    }
}
