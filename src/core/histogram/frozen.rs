//! Sketches that are only read from now on, in a quarter of the memory. Their bounds stay as they were.

use serde::{Deserialize, Serialize};

use super::bin::Bin;
use super::marks::Mark;
use super::range::ValueRange;
use super::sketch::Sketch;
use crate::core::packed::Count;

/// Of one sketch.
const USUAL_BYTES: usize = 1_000;

/// For each sketch its length in bytes, and then a [`PackedBin`] for each bin. They are read
/// together, so one piece of memory is quicker than one for each.
#[derive(Clone, Debug, Default)]
pub struct FrozenSketches(Box<[u8]>);

#[derive(Serialize, Deserialize)]
struct PackedBin<'a> {
    /// Unless it is where the bin before ends.
    low: Option<f64>,
    high: f64,
    certain: Count,
    doubtful: Count,
    /// A cell holds the square of its byte, times this.
    scale: f32,
    cells: &'a [u8],
    floors: &'a [u8],
    negated_ceilings: &'a [u8],
}

impl FrozenSketches {
    pub fn of(sketches: &[Sketch]) -> Self {
        let mut all = Vec::with_capacity(USUAL_BYTES * sketches.len());
        let (mut bins, mut parts) = (Vec::with_capacity(USUAL_BYTES), <[Vec<u8>; 3]>::default());
        for sketch in sketches {
            let mut last_high = 0.0;
            for bin in sketch.bins() {
                let packed =
                    pack(bin, std::mem::replace(&mut last_high, bin.range.high), &mut parts);
                bins = postcard::to_extend(&packed, bins).unwrap_or_default();
            }
            all = postcard::to_extend(&bins.len(), all).unwrap_or_default();
            all.append(&mut bins);
        }
        Self(all.as_slice().into())
    }

    pub fn is_empty(&self) -> bool {
        self.packed().all(<[u8]>::is_empty)
    }

    fn packed(&self) -> impl Iterator<Item = &[u8]> {
        let mut rest = &self.0[..];
        std::iter::from_fn(move || {
            let bins;
            (bins, rest) = postcard::take_from_bytes(rest).ok()?;
            Some(bins)
        })
    }

    /// Adds the one at this place to a sketch, as [`Sketch::merge`] would have added its original.
    pub fn thaw_into(&self, place: usize, sketch: &mut Sketch, weight: f64) {
        let (mut rest, mut last_high) = (self.packed().nth(place).unwrap_or_default(), 0.0);
        while let Ok((packed, after)) = postcard::take_from_bytes::<PackedBin<'_>>(rest) {
            let range = ValueRange { low: packed.low.unwrap_or(last_high), high: packed.high };
            let cells = packed.cells.iter().map(|&cell| f32::from(cell).powi(2) * packed.scale);
            let bin = sketch.add_estimate(range, cells, weight.max(0.0));
            let marks = [packed.floors, packed.negated_ceilings].map(Mark::unpack);
            bin.group_at(weight).add(packed.certain.get(), marks);
            bin.doubtful.count += packed.doubtful.get();
            (rest, last_high) = (after, range.high);
        }
    }
}

/// `room` is for the parts that it borrows.
fn pack<'a>(bin: &Bin, last_high: f64, room: &'a mut [Vec<u8>; 3]) -> PackedBin<'a> {
    room.iter_mut().for_each(Vec::clear);
    let [cells, floors, negated_ceilings] = room;
    let peak = bin.cells.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
    cells.extend(bin.cells.iter().map(|cell| ((cell / peak).sqrt() * 255.0 + 0.5) as u8));
    let squares: f32 = cells.iter().map(|&cell| f32::from(cell).powi(2)).sum();
    for (bytes, marks) in [&mut *floors, negated_ceilings].into_iter().zip(bin.certain.marks()) {
        bytes.extend(marks.flat_map(Mark::pack));
    }
    PackedBin {
        low: Some(bin.range.low).filter(|&low| low != last_high),
        high: bin.range.high,
        certain: Count::of(bin.certain.count),
        doubtful: Count::of(bin.doubtful.count),
        scale: bin.cells.iter().sum::<f32>() / squares.max(1.0),
        cells,
        floors,
        negated_ceilings,
    }
}
