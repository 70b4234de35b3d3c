//! A sketch that is only read from now on, in a quarter of the memory. Its bounds stay as they were.

use serde::{Deserialize, Serialize};

use super::bin::Bin;
use super::marks::Mark;
use super::range::ValueRange;
use super::sketch::Sketch;
use crate::core::packed::Count;

const USUAL_BYTES: usize = 1_000;

/// A [`PackedBin`] for each bin in turn.
#[derive(Clone, Debug, Default)]
pub struct FrozenSketch(Box<[u8]>);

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

impl FrozenSketch {
    pub fn of(sketch: &Sketch) -> Self {
        let (mut bytes, mut last_high) = (Vec::with_capacity(USUAL_BYTES), 0.0);
        let mut parts = <[Vec<u8>; 3]>::default();
        for bin in sketch.bins() {
            let packed = pack(bin, std::mem::replace(&mut last_high, bin.range.high), &mut parts);
            bytes = postcard::to_extend(&packed, bytes).unwrap_or_default();
        }
        Self(bytes.as_slice().into())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds it to a sketch, as [`Sketch::merge`] would have added the one that it was made of.
    pub fn thaw_into(&self, sketch: &mut Sketch, weight: f64) {
        let (mut rest, mut last_high) = (&self.0[..], 0.0);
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
