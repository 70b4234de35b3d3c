//! Numbers as they are packed in memory, where small ones take few bytes.

use serde::{Deserialize, Serialize};

/// Twice a whole number, or else the bits of the float and a 1. It loses nothing.
#[derive(Serialize, Deserialize)]
pub struct Count(u64);

impl Count {
    pub fn of(count: f64) -> Self {
        let whole = (count as u64) << 1;
        Self(if Self(whole).get() == count { whole } else { count.max(0.0).to_bits() << 1 | 1 })
    }

    pub fn get(self) -> f64 {
        if self.0.is_multiple_of(2) { (self.0 >> 1) as f64 } else { f64::from_bits(self.0 >> 1) }
    }
}
