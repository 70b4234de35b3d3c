//! How a bucket is cut into cells. Stored sketches depend on [`edge`], so it must not change.

use super::range::ValueRange;

/// Cell counts are multiples of this, so that arithmetic on them uses vector instructions.
pub(super) const LANES: usize = 4;
/// A cell of an ordinary bucket is then about 4% wide.
const CELLS_PER_DOUBLING: f64 = 16.0;
/// The open bucket's cells reach this many times its low end.
const OPEN_REACH: f64 = 1e3;
/// What the cells span when a histogram has no positive bound at all.
const UNBOUNDED: ValueRange = ValueRange { low: 1e-6, high: 1e6 };

/// How many cells a bucket gets.
pub(super) fn count(range: ValueRange) -> usize {
    match (range.low > 0.0, range.is_open()) {
        (true, false) => {
            let cells = (range.high / range.low).log2() * CELLS_PER_DOUBLING;
            (cells as usize).clamp(8, 64).next_multiple_of(LANES)
        }
        (true, true) | (false, false) => 64,
        (false, true) => 128,
    }
}

/// The value that lies `share` of the way through a bucket's cells.
pub(super) fn edge(range: ValueRange, share: f64) -> f64 {
    match (range.low > 0.0, range.is_open()) {
        (true, false) => range.low * (range.high / range.low).powf(share),
        (true, true) => range.low * OPEN_REACH.powf(share * (0.25 + 0.75 * share * share)),
        // Fine near the top, yet with cells for values a million times smaller.
        (false, false) => range.high * share.powi(2) * (-6.0 * (1.0 - share).powi(3)).exp(),
        (false, true) => edge(UNBOUNDED, share),
    }
}
