//! How a bucket is cut into cells. Stored sketches depend on [`edge`], so it must not change.

use super::layout::Span;

/// The open bucket's cells reach this many times its low end.
const OPEN_REACH: f64 = 1e3;
/// What the cells span when a histogram has no positive bound at all.
const UNBOUNDED: Span = Span { low: 1e-6, high: 1e6 };

/// How many cells a bucket gets.
pub(super) fn count(span: Span) -> usize {
    match (span.low > 0.0, span.is_open()) {
        (true, false) => 16,
        (true, true) => 32,
        (false, false) => 64,
        (false, true) => 128,
    }
}

/// The value that lies `share` of the way through a bucket's cells.
pub(super) fn edge(span: Span, share: f64) -> f64 {
    match (span.low > 0.0, span.is_open()) {
        (true, false) => span.low * (span.high / span.low).powf(share),
        (true, true) => span.low * OPEN_REACH.powf(share * share),
        // Fine near the top, yet with cells for values a million times smaller.
        (false, false) => span.high * share.powi(2) * (4.0 * (share - 1.0) * (1.0 - share)).exp(),
        (false, true) => edge(UNBOUNDED, share),
    }
}
