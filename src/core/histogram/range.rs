//! The values that one bucket holds.

/// Samples are never negative, and `high` may be infinite.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(super) struct ValueRange {
    pub low: f64,
    pub high: f64,
}

impl ValueRange {
    pub fn is_open(self) -> bool {
        self.high.is_infinite()
    }
}
