//! Limits that are known for some samples of a bucket, kept in bounded memory.

use smallvec::SmallVec;

/// Counts stop here, where `f32` is still exact. The rest keep their bucket's bounds.
const MAX_COUNT: f32 = (1 << f32::MANTISSA_DIGITS) as f32;
/// The most marks while observing. A pool holds hundreds of such lists.
const OBSERVED_MARKS: usize = 8;
/// The most after merging.
const MERGED_MARKS: usize = 96;
/// In steps of `f32`: under 1%.
const NEGLIGIBLE_GAP: u32 = 1 << 16;

/// Sets of samples that are each at least some value. Upper limits are kept negated.
/// Forgetting or lowering a mark is always safe.
#[derive(Clone, Debug, Default)]
pub(super) struct Marks(SmallVec<[Mark; OBSERVED_MARKS]>);

#[derive(Clone, Copy, Debug)]
pub(super) struct Mark {
    at_least: f32,
    count: f32,
}

impl Mark {
    pub fn pack(self) -> [u8; 8] {
        (u64::from(self.at_least.to_bits()) << 32 | u64::from(self.count.to_bits())).to_le_bytes()
    }

    pub fn unpack(bytes: &[u8]) -> impl ExactSizeIterator<Item = Self> {
        bytes.as_chunks().0.iter().map(|&bytes| u64::from_le_bytes(bytes)).map(|bits| Self {
            at_least: f32::from_bits((bits >> 32) as u32),
            count: f32::from_bits(bits as u32),
        })
    }
}

impl Marks {
    /// Notes that `count` more samples are at least `value`.
    pub fn add(&mut self, value: f64, count: f64) {
        let nearest = value as f32;
        let at_least = if f64::from(nearest) > value { nearest.next_down() } else { nearest };
        if self.0.len() >= OBSERVED_MARKS {
            self.thin(OBSERVED_MARKS - 2);
        }
        let place = self.0.partition_point(|mark| mark.at_least < at_least);
        self.0.insert(place, Mark { at_least, count: (count as f32).min(MAX_COUNT) });
    }

    pub fn as_slice(&self) -> &[Mark] {
        &self.0
    }

    pub fn merge(&mut self, other: impl Iterator<Item = Mark>) {
        self.0.extend(other);
        if self.0.len() > MERGED_MARKS {
            self.0.sort_unstable_by(|a, b| a.at_least.total_cmp(&b.at_least));
            self.thin(MERGED_MARKS / 2);
        }
    }

    /// Each value with its count.
    pub fn iter(&self) -> impl Iterator<Item = (f64, f64)> {
        self.0.iter().map(|mark| (mark.at_least.into(), mark.count.into()))
    }

    pub fn to_stored(&self) -> Vec<f32> {
        self.0.iter().flat_map(|mark| [mark.at_least, mark.count]).collect()
    }

    pub fn from_stored(stored: &[f32]) -> Self {
        let (pairs, _) = stored.as_chunks();
        Self(pairs.iter().map(|&[at_least, count]| Mark { at_least, count }).collect())
    }

    /// Joins the nearest neighbours, each pair at the lower of its values.
    fn thin(&mut self, keep: usize) {
        // Floats of one sign are ordered like their bits, so this is a ratio.
        let gap = |a: &Mark, b: &Mark| a.at_least.to_bits().abs_diff(b.at_least.to_bits());
        while self.0.len() > keep {
            let nearest = self.0.array_windows().map(|[a, b]| gap(a, b)).min().unwrap_or(0);
            let reach = nearest.saturating_mul(2).max(NEGLIGIBLE_GAP);
            let mut surplus = self.0.len() - keep;
            self.0.dedup_by(|higher, lower| {
                let join = surplus > 0 && gap(lower, higher) <= reach;
                if join {
                    lower.at_least = lower.at_least.min(higher.at_least);
                    lower.count = (lower.count + higher.count).min(MAX_COUNT);
                    surplus -= 1;
                }
                join
            });
        }
    }
}
