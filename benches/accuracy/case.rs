//! The cases that are measured, and the figures that a bucket alone gives.

use std::time::Duration;

use fastrand::Rng;

use super::traffic::{Shape, Traffic};
use super::watched::{INTERVAL, Server, Watcher};

/// Requests a scrape.
pub const RATES: [f64; 3] = [1.0, 10.0, 100.0];
pub const QUANTILES: [f64; 4] = [0.5, 0.9, 0.95, 0.99];

pub const TTFT: &[f64] = &[
    0.001, 0.005, 0.01, 0.02, 0.04, 0.06, 0.08, 0.1, 0.25, 0.5, 0.75, 1.0, 2.5, 5.0, 7.5, 10.0,
    20.0, 40.0, 80.0, 160.0, 640.0, 2560.0,
];
const TPOT: &[f64] = &[
    0.01, 0.025, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.75, 1.0, 2.5, 5.0, 7.5, 10.0, 20.0,
    40.0, 80.0,
];
const E2E: &[f64] = &[
    0.3, 0.5, 0.8, 1.0, 1.5, 2.0, 2.5, 5.0, 10.0, 15.0, 20.0, 30.0, 40.0, 50.0, 60.0, 120.0, 240.0,
    480.0, 960.0, 1920.0, 7680.0,
];
/// vLLM's default bounds, each with a range of medians in seconds.
const LAYOUTS: [(&[f64], f64, f64); 3] = [(TTFT, 0.05, 3.0), (TPOT, 0.006, 0.15), (E2E, 0.5, 40.0)];

#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub shape: Shape,
    pub rate: f64,
    /// That the requests are dealt out to.
    pub servers: usize,
    seed: u64,
}

/// So many cases of each shape at each rate.
pub fn cases(shapes: &[Shape], each: u64, seed: u64) -> Vec<Case> {
    let mut rng = Rng::with_seed(seed);
    let mut cases = Vec::new();
    for &shape in shapes {
        for rate in RATES {
            cases.extend((0..each).map(|_| Case { shape, rate, servers: 1, seed: rng.u64(..) }));
        }
    }
    cases
}

/// A case's traffic, scrape by scrape.
pub struct Run {
    pub bounds: &'static [f64],
    pub scrapes: Vec<Vec<f64>>,
    servers: usize,
}

impl Case {
    pub fn run(&self, scrapes: usize) -> Run {
        let mut rng = Rng::with_seed(self.seed);
        let (bounds, least, most) = LAYOUTS[rng.u8(0..3) as usize];
        let median = least * (most / least).powf(rng.f64());
        let mut traffic = Traffic::new(self.shape, rng.u64(..));
        let scrape = |_| traffic.next_scrape(self.rate).iter().map(|x| x * median).collect();
        Run { bounds, scrapes: (0..scrapes).map(scrape).collect(), servers: self.servers }
    }
}

impl Run {
    /// Serves it all, and calls `look` after each page with the number of scrapes so far.
    pub fn watch(&self, mut watcher: Watcher, mut look: impl FnMut(usize, &mut Watcher)) {
        let scrape = |watcher: &mut Watcher, after, servers: &[Server]| {
            let pages: Vec<String> = servers.iter().map(Server::page).collect();
            watcher.scrape_each(after, &pages.iter().map(|page| Ok(&page[..])).collect::<Vec<_>>());
        };
        let (mut servers, mut turns) =
            (vec![Server::new(self.bounds); self.servers], (0..self.servers).cycle());
        scrape(&mut watcher, Duration::ZERO, &servers);
        for (before, values) in self.scrapes.iter().enumerate() {
            values
                .iter()
                .zip(&mut turns)
                .for_each(|(value, turn)| servers[turn].observe(&[*value]));
            scrape(&mut watcher, INTERVAL, &servers);
            look(before + 1, &mut watcher);
        }
    }

    /// The ends of the bucket that holds a value.
    pub fn bucket(&self, value: f64) -> (f64, f64) {
        let (below, above) = self.bounds.split_at(self.bounds.partition_point(|&b| b < value));
        (*below.last().unwrap_or(&0.0), *above.first().unwrap_or(&f64::INFINITY))
    }
}

/// The true values.
pub struct Truth(Vec<f64>);

impl Truth {
    pub fn of(values: impl IntoIterator<Item = f64>) -> Self {
        let mut values: Vec<f64> = values.into_iter().collect();
        values.sort_unstable_by(f64::total_cmp);
        Self(values)
    }

    pub fn count(&self) -> f64 {
        self.0.len() as f64
    }

    /// The sample of rank ⌈qN⌉.
    pub fn quantile(&self, q: f64) -> f64 {
        let thousandths = (q * 1000.0).round() as usize;
        self.0[(self.0.len() * thousandths).div_ceil(1000) - 1]
    }

    pub fn over(&self, threshold: f64) -> f64 {
        self.count() - self.0.partition_point(|&value| value <= threshold) as f64
    }

    /// What `histogram_quantile` gives, from the ends of the bucket that holds the quantile.
    pub fn interpolated(&self, q: f64, (low, high): (f64, f64)) -> f64 {
        if high.is_infinite() {
            return low;
        }
        let into = q * self.count() - (self.count() - self.over(low));
        low + (high - low) * into / (self.over(low) - self.over(high))
    }
}
