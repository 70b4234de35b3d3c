//! The samples of one bucket of a sketch: where they probably lie, and where they must.

use super::cells;
use super::marks::{Mark, Marks};
use super::range::ValueRange;
use crate::core::stored;

/// The samples of one bucket.
#[derive(Clone, Debug)]
pub(super) struct Bin {
    pub range: ValueRange,
    /// The estimate: samples in each cell.
    pub cells: Box<[f32]>,
    /// Samples that belong to the sketch.
    pub certain: Group,
    /// Samples of which any number may belong to it.
    pub doubtful: Group,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Group {
    pub count: f64,
    pub limits: Option<Box<Limits>>,
}

/// What sums have proved about some of a group's samples.
#[derive(Clone, Debug, Default)]
pub(super) struct Limits {
    pub floors: Marks,
    pub negated_ceilings: Marks,
}

#[derive(Clone, Copy)]
pub(super) enum Side {
    Floor,
    Ceiling,
}

impl Side {
    /// How often [`Self::visit`] calls back for this group.
    pub fn visits(self, group: &Group) -> usize {
        group.marks()[self as usize].len() + 1
    }

    /// Calls `visit(value, count)` so that each sample of the group is at its limit on this side.
    pub fn visit(self, range: ValueRange, group: &Group, mut visit: impl FnMut(f64, f64)) {
        let limits = group.limits.as_deref();
        let (end, marks, sign) = match self {
            Self::Floor => (range.low, limits.map(|l| &l.floors), 1.0),
            Self::Ceiling => (range.high, limits.map(|l| &l.negated_ceilings), -1.0),
        };
        let mut unmarked = group.count;
        for (value, count) in marks.iter().flat_map(|marks| marks.iter()) {
            let count = count.min(unmarked);
            unmarked -= count;
            visit((sign * value).max(range.low).min(range.high), count);
        }
        visit(end, unmarked);
    }
}

impl Bin {
    /// Where a cell begins.
    pub fn edge(&self, cell: usize) -> f64 {
        cells::edge(self.range, cell as f64 / self.cells.len() as f64)
    }

    /// For samples of which this part belongs here.
    pub fn group_at(&mut self, weight: f64) -> &mut Group {
        if weight < 1.0 { &mut self.doubtful } else { &mut self.certain }
    }

    pub fn to_stored(&self) -> stored::Bin {
        stored::Bin {
            low: self.range.low,
            high: self.range.high,
            cells: self.cells.to_vec(),
            certain: self.certain.to_stored(),
            doubtful: self.doubtful.to_stored(),
        }
    }

    pub fn from_stored(stored: &stored::Bin) -> Self {
        Self {
            range: ValueRange { low: stored.low, high: stored.high },
            cells: stored.cells.as_slice().into(),
            certain: Group::from_stored(&stored.certain),
            doubtful: Group::from_stored(&stored.doubtful),
        }
    }
}

impl Group {
    fn to_stored(&self) -> stored::Group {
        let limits = self.limits.as_deref();
        stored::Group {
            count: self.count,
            floors: limits.map(|all| all.floors.to_stored()).unwrap_or_default(),
            negated_ceilings: limits
                .map(|all| all.negated_ceilings.to_stored())
                .unwrap_or_default(),
        }
    }

    fn from_stored(stored: &stored::Group) -> Self {
        let floors = Marks::from_stored(&stored.floors);
        let negated_ceilings = Marks::from_stored(&stored.negated_ceilings);
        Self { count: stored.count, limits: Some(Box::new(Limits { floors, negated_ceilings })) }
    }

    /// Its floors, and its negated ceilings.
    pub fn marks(&self) -> [impl ExactSizeIterator<Item = Mark>; 2] {
        let limits = self.limits.as_deref();
        let sides = limits.map(|all| [all.floors.as_slice(), all.negated_ceilings.as_slice()]);
        sides.unwrap_or_default().map(|marks| marks.iter().copied())
    }

    pub fn add(&mut self, count: f64, marks: [impl ExactSizeIterator<Item = Mark>; 2]) {
        self.count += count;
        let [floors, negated_ceilings] = marks;
        if floors.len() + negated_ceilings.len() > 0 {
            let ours = self.limits.get_or_insert_default();
            ours.floors.merge(floors);
            ours.negated_ceilings.merge(negated_ceilings);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.add(other.count, other.marks());
    }
}
