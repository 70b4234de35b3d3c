//! How many of one bin's samples are over a threshold.

use crate::core::bounded::Bounded;
use crate::core::histogram::bin::{Bin, Side};

pub struct Tail<'a> {
    bin: &'a Bin,
    /// Each sample at its lowest and at its highest, as values with their counts.
    floors: Vec<(f64, f64)>,
    ceilings: Vec<(f64, f64)>,
    /// Each edge of a cell, with the estimated samples above it.
    edges: Vec<(f64, f64)>,
}

impl<'a> Tail<'a> {
    pub fn of(bin: &'a Bin) -> Self {
        let [floors, ceilings] = [Side::Floor, Side::Ceiling].map(|side| {
            let mut limits = Vec::with_capacity(side.visits(&bin.certain));
            side.visit(bin.range, &bin.certain, |value, count| limits.push((value, count)));
            limits
        });
        let (mut edges, mut above) = (Vec::with_capacity(bin.cells.len() + 1), 0.0);
        for cell in (0..=bin.cells.len()).rev().filter(|_| !bin.cells.is_empty()) {
            above += bin.cells.get(cell).copied().map_or(0.0, f64::from);
            edges.push((bin.edge(cell), above));
        }
        edges.reverse();
        Self { bin, floors, ceilings, edges }
    }

    /// The threshold is above zero.
    pub fn over(&self, threshold: f64) -> Bounded {
        if threshold <= self.bin.range.low {
            return Bounded::exact(self.bin.certain.count);
        } else if threshold >= self.bin.range.high {
            return Bounded::default();
        }
        let [lower, upper] = [&self.floors, &self.ceilings].map(|limits| {
            limits.iter().filter(|(value, _)| *value > threshold).map(|(_, count)| count).sum()
        });
        let next = self.edges.partition_point(|(edge, _)| *edge <= threshold);
        let estimate = match self.edges.get(next.wrapping_sub(1)).zip(self.edges.get(next)) {
            Some((&(from, more), &(to, fewer))) => {
                fewer + (more - fewer) * (to - threshold) / (to - from)
            }
            None => self.edges.get(next).map_or(0.0, |(_, all)| *all),
        };
        Bounded { lower, estimate, upper }.in_order()
    }
}
