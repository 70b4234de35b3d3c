//! One reading of a histogram, and the difference between two.

use smallvec::SmallVec;

use super::{Layout, Samples};
use crate::core::stored::{self, Dictionary};

/// C's `%g` prints this many significant digits and its `%f` this many decimals. A sum that shows
/// fewer is taken to have lost only trailing zeros.
const FEWEST_DIGITS: i32 = 6;
/// Digits that survive scaling a float by a power of ten.
const MOST_DIGITS: i32 = 14;
/// A server may add up the sums of its worker processes for each page, rounding each time.
const ADDITIONS_PER_PAGE: f64 = 32.0;

/// One series, since its process began.
#[derive(Clone, Debug, PartialEq)]
pub struct Histogram {
    layout: Layout,
    /// The index of the first bucket that holds anything.
    first: usize,
    /// Samples in each bucket from `first` to the last that holds anything.
    counts: Box<[u64]>,
    sum: f64,
}

impl Histogram {
    /// Takes a count for each bound and one for `+Inf`. `None` if they are not cumulative.
    pub fn from_cumulative(layout: Layout, cumulative: &[u64], sum: f64) -> Option<Self> {
        if cumulative.len() != layout.bounds().len() + 1 || !cumulative.is_sorted() {
            return None;
        }
        let total = *cumulative.last()?;
        let first = cumulative.partition_point(|&count| count == 0);
        let last = cumulative.partition_point(|&count| count < total);
        let mut below = 0;
        let occupied = cumulative.get(first..=last).unwrap_or_default();
        let counts = occupied.iter().map(|&n| n - std::mem::replace(&mut below, n)).collect();
        Some(Self { layout, first, counts, sum })
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    pub fn count(&self) -> u64 {
        self.counts.iter().fold(0, |total, &count| total.saturating_add(count))
    }

    pub fn sum(&self) -> f64 {
        self.sum
    }

    /// Becomes the later reading, in its own memory if that fits. A baseline that moved with
    /// every scrape would leave the heap full of holes.
    pub fn advance_to(&mut self, mut later: Self) {
        if self.counts.len() == later.counts.len() {
            self.counts.copy_from_slice(&later.counts);
            std::mem::swap(&mut self.counts, &mut later.counts);
        }
        *self = later;
    }

    /// Whether this can be a later reading of the same series: same layout, and no bucket fell.
    pub fn dominates(&self, earlier: &Self) -> bool {
        self.layout == earlier.layout
            && earlier.buckets().all(|(index, count)| self.count_in(index) >= count)
    }

    /// With each bucket and the sum no lower than in `floor`, if that has the same bounds.
    pub fn at_least(self, floor: &Self) -> Self {
        if self.layout != floor.layout || self.dominates(floor) {
            return self;
        }
        self.combined(floor, u64::max, self.sum.max(floor.sum)).unwrap_or(self)
    }

    /// The samples of both. `None` unless they have the same bounds.
    pub fn plus(&self, other: &Self) -> Option<Self> {
        (self.layout == other.layout)
            .then(|| self.combined(other, u64::saturating_add, self.sum + other.sum))?
    }

    fn combined(&self, other: &Self, combine: fn(u64, u64) -> u64, sum: f64) -> Option<Self> {
        let buckets = 0..=self.layout.bounds().len();
        let counts = buckets.map(|index| combine(self.count_in(index), other.count_in(index)));
        let add = |total: &mut u64, count: u64| {
            *total = total.saturating_add(count);
            Some(*total)
        };
        let cumulative: Vec<u64> = counts.scan(0, add).collect();
        Self::from_cumulative(self.layout.clone(), &cumulative, sum)
    }

    /// What was observed after `earlier`, or from zero. `None` unless this dominates it.
    pub fn since(&self, earlier: Option<&Self>) -> Option<Samples> {
        if earlier.is_some_and(|earlier| !self.dominates(earlier)) {
            return None;
        }
        let new = |(index, count)| count - earlier.map_or(0, |earlier| earlier.count_in(index));
        let counts: SmallVec<[u64; 32]> = self.buckets().map(new).collect();
        let before = earlier.map_or(0.0, |earlier| earlier.sum);
        let additions = counts.iter().map(|&n| n as f64).sum::<f64>() + ADDITIONS_PER_PAGE;
        let adding_error = additions * f64::EPSILON * self.sum.abs().max(before.abs());
        let error = adding_error + printing_error([before, self.sum]);
        Some(Samples::new(self.layout.clone(), self.first, &counts, self.sum - before, error))
    }

    /// The caller adds the family.
    pub fn to_stored(&self, dictionary: &mut Dictionary) -> stored::Histogram {
        stored::Histogram {
            buckets: self.layout.to_stored(dictionary),
            first: self.first as u32,
            counts: self.counts.to_vec(),
            sum: self.sum,
            ..Default::default()
        }
    }

    pub fn from_stored(stored: &stored::Histogram, layout: Layout) -> Self {
        let counts = stored.counts.as_slice().into();
        Self { layout, first: stored.first as usize, counts, sum: stored.sum }
    }

    fn buckets(&self) -> impl Iterator<Item = (usize, u64)> + Clone {
        self.counts.iter().enumerate().map(|(i, &count)| (self.first.saturating_add(i), count))
    }

    fn count_in(&self, index: usize) -> u64 {
        index.checked_sub(self.first).and_then(|i| self.counts.get(i)).copied().unwrap_or(0)
    }
}

/// How far printing may have moved the difference of two sums. The same program printed both, to
/// a fixed number of either significant digits or decimals, and at least as many as either shows.
fn printing_error(sums: [f64; 2]) -> f64 {
    let shown = sums.map(Digits::of);
    let shown = || shown.iter().flatten();
    let significant = shown().map(|d| d.significant).fold(FEWEST_DIGITS, i32::max);
    let decimals = shown().map(|d| d.significant - d.whole).fold(FEWEST_DIGITS, i32::max);
    let last_place = |d: &Digits| (d.whole - significant).max(-decimals);
    shown().map(|d| 0.5 * 10f64.powi(last_place(d))).sum()
}

/// How a number is written in decimal.
struct Digits {
    /// Places before the point: 2 for 12.5, and -1 for 0.05.
    whole: i32,
    significant: i32,
}

impl Digits {
    fn of(value: f64) -> Option<Self> {
        if !value.is_normal() {
            return None;
        }
        let whole = value.abs().log10().floor() as i32 + 1;
        let mut digits = (value.abs() * 10f64.powi(MOST_DIGITS - whole) + 0.5) as u64;
        let mut significant = MOST_DIGITS;
        while significant > 1 && digits.is_multiple_of(10) {
            digits /= 10;
            significant -= 1;
        }
        Some(Self { whole, significant })
    }
}
