//! What has been learnt of one bucket.

use std::sync::Arc;

use crate::core::histogram::grid::{Grid, Moments};

#[derive(Debug)]
pub struct LearntBucket {
    pub index: usize,
    /// The logarithms of the bucket's ends. Either may be infinite.
    pub logs: [f64; 2],
    pub grid: Arc<Grid>,
    /// Fading.
    pub count: f64,
    pub shape: Shape,
    /// The part of the bucket's samples that the shape puts in each cell.
    pub shares: Vec<f32>,
}

impl LearntBucket {
    pub fn take_shape(&mut self, shape: Shape) {
        self.shares.clone_from(&shape.weights);
        self.grid.normalize(&mut self.shares);
        self.shape = shape;
    }

    /// Whether it reaches 0 or infinity.
    pub fn is_endless(&self) -> bool {
        self.logs.iter().any(|log| log.is_infinite())
    }
}

#[derive(Debug, Default)]
pub struct Shape {
    pub weights: Vec<f32>,
    /// Of the curve, before any correction.
    pub plain: Moments,
    /// May be smaller than cells can show.
    pub variance: f64,
}
