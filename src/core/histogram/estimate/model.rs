//! What has been learnt of the traffic in one layout, and when to learn more.

use super::grid::Grid;
use super::history::{self, History};
use super::moving::{self, Moving};
use super::steady::{self, Shape};
use crate::core::histogram::{Layout, Samples};

/// What each delta leaves of the counts before it.
const FADING: f64 = 0.99;
/// A bucket is forgotten once its count has faded to this.
const FORGOTTEN: f64 = 0.02;
/// A fit costs as much as placing some thirty deltas, so it waits for this many new ones...
const DELTAS_PER_FIT: usize = 24;
/// ...unless the sums of this many were far from what it predicted.
const SURPRISES_PER_FIT: usize = 2;
/// After this many deltas in a slot without a surprise, further ones teach little.
const DELTAS_TO_SKIM: usize = 32;

#[derive(Debug)]
pub struct Model {
    pub layout: Layout,
    /// The buckets that held samples lately, ascending.
    known: Vec<Known>,
    history: History,
    /// Set when deltas are best taken as log-normal around their own means.
    pub moving: Option<Moving>,
    /// Since the last fit.
    deltas: usize,
    pub surprises: usize,
}

#[derive(Debug)]
pub struct Known {
    pub index: usize,
    /// The logarithms of the bucket's ends. Either may be infinite.
    pub logs: [f64; 2],
    pub grid: Grid,
    /// Fading.
    pub count: f64,
    pub shape: Shape,
    /// The part of the bucket's samples that the shape puts in each cell.
    pub shares: Vec<f32>,
}

impl Known {
    /// Whether it reaches 0 or infinity.
    pub fn is_endless(&self) -> bool {
        self.logs.iter().any(|log| log.is_infinite())
    }
}

impl Model {
    pub fn new(layout: Layout) -> Self {
        let (known, history) = Default::default();
        Self { layout, known, history, moving: None, deltas: 0, surprises: 0 }
    }

    /// Takes in a delta. Afterwards all its buckets are known.
    pub fn learn(&mut self, samples: &Samples, sum: Option<f64>) {
        let known_before = self.known.len();
        for bucket in samples.buckets() {
            let place = self.known.partition_point(|known| known.index < bucket.index);
            if self.known.get(place).is_none_or(|known| known.index != bucket.index) {
                let logs = [bucket.span.low.ln(), bucket.span.high.max(f64::MIN_POSITIVE).ln()];
                let (grid, shape) = (Grid::new(bucket.span), Shape::default());
                self.known.reserve_exact(1);
                self.known.insert(
                    place,
                    Known {
                        index: bucket.index,
                        logs,
                        grid,
                        count: 0.0,
                        shape,
                        shares: Vec::new(),
                    },
                );
            }
            self.known[place].count += bucket.count;
        }
        self.deltas += 1;
        let mut warming = false;
        if let Some(sum) = sum {
            self.history.push(samples, sum);
            let held = self.history.len();
            warming = held < history::DELTAS && self.deltas > held / 4;
        }
        if warming || self.known.len() > known_before {
            self.fit();
        }
    }

    /// Takes in only a delta's counts, if the learnt shapes place it well enough without its sum.
    pub fn skim(&mut self, samples: &Samples) -> bool {
        let is_settled = self.deltas >= DELTAS_TO_SKIM && self.surprises < SURPRISES_PER_FIT;
        if !is_settled || self.buckets(samples).count() < samples.buckets().count() {
            return false;
        }
        let mut known = self.known.iter_mut();
        for bucket in samples.buckets() {
            if let Some(known) = known.find(|known| known.index == bucket.index) {
                known.count += bucket.count;
            }
        }
        self.deltas += 1;
        true
    }

    pub fn refresh(&mut self) {
        if self.deltas >= DELTAS_PER_FIT || self.surprises >= SURPRISES_PER_FIT {
            self.known.retain(|known| known.count > FORGOTTEN);
            self.fit();
        }
    }

    /// The known buckets that hold these samples, each with its count.
    pub fn buckets(&self, samples: &Samples) -> impl Iterator<Item = (&Known, f64)> + Clone {
        let mut known = self.known.iter();
        samples.buckets().map_while(move |bucket| {
            Some((known.find(|known| known.index == bucket.index)?, bucket.count))
        })
    }

    fn fit(&mut self) {
        let deltas = self.history.deltas(&self.known);
        let steady = steady::fit(&self.known, &deltas);
        let fading = FADING.powi(self.deltas.min(2 * history::DELTAS) as i32);
        for (known, shape) in self.known.iter_mut().zip(steady.shapes) {
            known.shares.clone_from(&shape.weights);
            known.grid.normalize(&mut known.shares);
            known.shape = shape;
            known.count *= fading;
        }
        self.moving = moving::fit(&self.known, &deltas).filter(|m| m.evidence > steady.evidence);
        (self.deltas, self.surprises) = (0, 0);
    }
}
