//! A sketch that is only read from now on, in a third of the memory. Its bounds stay as they were.

use super::bin::Bin;
use super::layout::ValueRange;
use super::marks::Mark;
use super::sketch::Sketch;

#[derive(Clone, Debug, Default)]
pub struct FrozenSketch {
    bins: Box<[FrozenBin]>,
    /// Those of each bin in turn. A cell holds the square of its byte, times its bin's scale.
    cells: Box<[u8]>,
    marks: Box<[Mark]>,
}

#[derive(Clone, Debug)]
struct FrozenBin {
    range: ValueRange,
    certain: f64,
    doubtful: f64,
    scale: f32,
    cells: u16,
    floors: u8,
    ceilings: u8,
}

impl FrozenSketch {
    pub fn of(sketch: &Sketch) -> Self {
        let (mut cells, mut marks) = (Vec::new(), Vec::new());
        let bins = sketch.bins().iter().map(|bin| freeze(bin, &mut cells, &mut marks)).collect();
        Self { bins, cells: cells.as_slice().into(), marks: marks.as_slice().into() }
    }

    pub fn is_empty(&self) -> bool {
        self.bins.is_empty()
    }

    /// Adds it to a sketch, as [`Sketch::merge`] would have added the one that it was made of.
    pub fn thaw_into(&self, sketch: &mut Sketch, weight: f64) {
        let (mut cells, mut marks) = (&self.cells[..], &self.marks[..]);
        for frozen in &self.bins {
            let own = cells.split_off(..frozen.cells.into()).unwrap_or_default();
            let own = own.iter().map(|&cell| f32::from(cell).powi(2) * frozen.scale);
            let bin = sketch.add_estimate(frozen.range, own, weight.max(0.0));
            let [floors, ceilings] = [frozen.floors, frozen.ceilings]
                .map(|count| marks.split_off(..count.into()).unwrap_or_default());
            bin.group_at(weight).add(frozen.certain, floors, ceilings);
            bin.doubtful.count += frozen.doubtful;
        }
    }
}

fn freeze(bin: &Bin, cells: &mut Vec<u8>, marks: &mut Vec<Mark>) -> FrozenBin {
    let own = &bin.cells[..bin.cells.len().min(u16::MAX.into())];
    let (first, peak) = (cells.len(), own.iter().copied().fold(f32::MIN_POSITIVE, f32::max));
    cells.extend(own.iter().map(|cell| ((cell / peak).sqrt() * 255.0 + 0.5) as u8));
    let squares: f32 = cells[first..].iter().map(|&cell| f32::from(cell).powi(2)).sum();
    let [floors, ceilings] = bin.certain.marks().map(|side| {
        let kept = &side[..side.len().min(u8::MAX.into())];
        marks.extend_from_slice(kept);
        kept.len() as u8
    });
    FrozenBin {
        range: bin.range,
        certain: bin.certain.count,
        doubtful: bin.doubtful.count,
        scale: own.iter().sum::<f32>() / squares.max(1.0),
        cells: own.len() as u16,
        floors,
        ceilings,
    }
}
