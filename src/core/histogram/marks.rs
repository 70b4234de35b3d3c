//! Limits that are known for some samples of a bucket, kept in bounded memory.

use serde::{Deserialize, Serialize};

/// Counts stop here, where `f32` is still exact. The rest keep their bucket's bounds.
const MAX_COUNT: f32 = (1 << f32::MANTISSA_DIGITS) as f32;
/// Thinning first joins values that differ only in this many low bits, or by under 1%.
const FINEST_THINNING: u32 = 16;

/// Sets of samples that are each at least some value, ascending. Upper limits are kept negated.
/// Forgetting or lowering a mark is always safe.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Marks(Vec<Mark>);

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Mark {
    at_least: f32,
    count: f32,
}

impl Marks {
    /// Notes that `count` more samples are at least `value`, keeping at most `capacity` marks.
    pub fn add(&mut self, value: f64, count: f64, capacity: usize) {
        let nearest = value as f32;
        let at_least = if f64::from(nearest) > value { nearest.next_down() } else { nearest };
        if self.0.len() >= capacity {
            self.thin(capacity * 3 / 4);
        }
        let place = self.0.partition_point(|mark| mark.at_least < at_least);
        self.0.insert(place, Mark { at_least, count: (count as f32).min(MAX_COUNT) });
    }

    /// Each value with its count.
    pub fn iter(&self) -> impl Iterator<Item = (f64, f64)> {
        self.0.iter().map(|mark| (mark.at_least.into(), mark.count.into()))
    }

    /// Joins ever more distant neighbours, at the lower of their values.
    fn thin(&mut self, keep: usize) {
        for low_bits in FINEST_THINNING..u32::BITS {
            let mut surplus = self.0.len().saturating_sub(keep);
            if surplus == 0 {
                return;
            }
            self.0.dedup_by(|higher, lower| {
                let differing = higher.at_least.to_bits() ^ lower.at_least.to_bits();
                let join = surplus > 0 && differing >> low_bits == 0;
                if join {
                    lower.count = (lower.count + higher.count).min(MAX_COUNT);
                    surplus -= 1;
                }
                join
            });
        }
    }
}
