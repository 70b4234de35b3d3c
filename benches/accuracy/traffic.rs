//! Seeded latencies of many shapes.

use std::f64::consts::TAU;

use fastrand::Rng;

/// A kind of traffic. Each seed draws its own parameters from the ranges in [`Traffic::draw`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Narrow,
    Skewed,
    HeavyTailed,
    TwoHumped,
    Drifting,
    Correlated,
    Uniform,
    Queueing,
    Spiky,
    Stepping,
    ThreeHumped,
    LeftSkewed,
    Bursty,
}

impl Shape {
    /// The shapes on which the estimator's constants were chosen.
    pub const TUNED: &[Self] = &[
        Self::Narrow,
        Self::Skewed,
        Self::HeavyTailed,
        Self::TwoHumped,
        Self::Drifting,
        Self::Correlated,
    ];
    pub const HELD_OUT: &[Self] = &[
        Self::Uniform,
        Self::Queueing,
        Self::Spiky,
        Self::Stepping,
        Self::ThreeHumped,
        Self::LeftSkewed,
        Self::Bursty,
    ];
}

/// One server's latencies, scrape by scrape. Their median is near 1.
#[derive(Clone)]
pub struct Traffic {
    shape: Shape,
    /// This case's place in each parameter's range, from 0 to 1.
    knobs: [f64; 5],
    rng: Rng,
    scrape: f64,
    /// What the requests of one scrape have in common: a standard normal.
    load: f64,
}

impl Traffic {
    pub fn new(shape: Shape, seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let knobs = std::array::from_fn(|_| rng.f64());
        let load = normal(&mut rng);
        Self { shape, knobs, rng, scrape: 0.0, load }
    }

    /// The latencies of the next scrape: `rate` of them on average.
    pub fn next_scrape(&mut self, rate: f64) -> Vec<f64> {
        self.scrape += 1.0;
        let memory = match self.shape {
            Shape::Stepping => f64::from(self.rng.f64() > 0.02),
            _ => (1.4 * self.knobs[4] - 0.45).max(0.0),
        };
        self.load = memory * self.load + (1.0 - memory * memory).sqrt() * normal(&mut self.rng);
        let rate = match self.shape {
            Shape::Bursty => rate * (0.7 * self.load - 0.25).exp(),
            _ => rate,
        };
        let mut waited = exponential(&mut self.rng);
        let mut latencies = Vec::new();
        while waited < rate {
            latencies.push(self.draw());
            waited += exponential(&mut self.rng);
        }
        latencies
    }

    fn draw(&mut self) -> f64 {
        let knobs = self.knobs;
        let knob = |index: usize, from: f64, to: f64| from * (to / from).powf(knobs[index]);
        let (z, chance) = (normal(&mut self.rng), self.rng.f64());
        let spread = |sigma: f64| (sigma * z).exp();
        let tail = -(1.0 - chance).ln();
        let either = knobs[3] < 0.5;
        match self.shape {
            Shape::Narrow => spread(knob(0, 0.02, 0.2)),
            Shape::Skewed if either => spread(knob(0, 0.3, 0.9)),
            Shape::Skewed => tail.powf(1.0 / knob(0, 1.0, 2.5)),
            Shape::HeavyTailed if either => spread(knob(0, 1.0, 1.5)),
            Shape::HeavyTailed => 0.7 * (tail / knob(0, 1.3, 3.0)).exp(),
            Shape::TwoHumped if chance < knob(2, 0.07, 0.45) => {
                knob(1, 2.0, 12.0) * spread(knob(3, 0.05, 0.4))
            }
            Shape::TwoHumped => spread(knob(0, 0.05, 0.35)),
            Shape::Drifting => {
                let wave = (TAU * (self.scrape / knob(2, 60.0, 400.0) + knobs[3])).sin();
                (knob(1, 0.15, 0.8) * wave).exp() * spread(knob(0, 0.05, 0.4))
            }
            Shape::Correlated => {
                (knob(1, 0.1, 0.6) * self.load).exp() * spread(knob(0, 0.03, 0.35))
            }
            Shape::Uniform => 1.0 + knob(0, 0.1, 0.95) * (2.0 * chance - 1.0),
            Shape::Queueing => 0.7 * spread(0.05) + knob(0, 0.1, 2.0) * tail,
            Shape::Spiky if chance < knob(1, 0.005, 0.08) => 2.0 + 10.0 * self.rng.f64(),
            Shape::Spiky => spread(knob(0, 0.02, 0.15)),
            Shape::Stepping => (0.5 * self.load).exp() * spread(knob(0, 0.04, 0.4)),
            Shape::ThreeHumped => {
                let hump = f64::from(chance > 0.3) + f64::from(chance > 0.8) - 1.0;
                knob(1, 1.7, 4.0).powf(hump) * spread(knob(0, 0.03, 0.25))
            }
            Shape::LeftSkewed => 1.2 * (1.0 - chance).powf(knob(0, 0.1, 0.5)),
            Shape::Bursty => {
                (knob(1, 0.1, 0.5) * self.load).exp() * (0.6 + knob(0, 0.1, 1.0) * tail)
            }
        }
    }
}

fn exponential(rng: &mut Rng) -> f64 {
    -(1.0 - rng.f64()).ln()
}

fn normal(rng: &mut Rng) -> f64 {
    (2.0 * exponential(rng)).sqrt() * (TAU * rng.f64()).cos()
}
