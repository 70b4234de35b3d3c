//! Numbers as they are packed in memory, where small ones take few bytes.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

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

/// Most lists of one scrape's counts fit without an allocation.
pub fn list(numbers: &[u64]) -> SmallVec<[u8; 16]> {
    let mut bytes = SmallVec::new();
    numbers.iter().for_each(|number| drop(postcard::to_io(number, &mut bytes)));
    bytes
}

/// What [`list`] was given.
pub fn numbers(mut bytes: &[u8]) -> impl Iterator<Item = u64> + Clone {
    std::iter::from_fn(move || {
        let number;
        (number, bytes) = match bytes.split_first()? {
            // A small number is its own byte, and this is read for each bucket of each scrape.
            (&small @ ..0x80, rest) => (small.into(), rest),
            _ => postcard::take_from_bytes(bytes).ok()?,
        };
        Some(number)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_keeps_numbers_of_every_size() {
        let all = [0, 1, 127, 128, 255, 16_384, 1 << 32, u64::MAX, 0];
        assert_eq!(Vec::from_iter(numbers(&list(&all))), all);
    }
}
