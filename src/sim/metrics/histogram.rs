//! A Prometheus histogram, and the bounds that vLLM gives its own.

/// The finite bucket bounds of each group of histograms, as `--custom-histogram-buckets` sets them.
#[derive(Clone, Debug)]
pub struct Bounds {
    pub time_to_first_token: Vec<f64>,
    /// Also for a request's time per output token.
    pub inter_token_latency: Vec<f64>,
    /// For the whole request, and for its queue, prefill, decode and inference times.
    pub request_latency: Vec<f64>,
    pub request_tokens: Vec<f64>,
}

impl Default for Bounds {
    fn default() -> Self {
        Self {
            time_to_first_token: vec![
                0.001, 0.005, 0.01, 0.02, 0.04, 0.06, 0.08, 0.1, 0.25, 0.5, 0.75, 1.0, 2.5, 5.0,
                7.5, 10.0, 20.0, 40.0, 80.0, 160.0, 640.0, 2560.0,
            ],
            inter_token_latency: vec![
                0.01, 0.025, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.75, 1.0, 2.5, 5.0, 7.5,
                10.0, 20.0, 40.0, 80.0,
            ],
            request_latency: vec![
                0.3, 0.5, 0.8, 1.0, 1.5, 2.0, 2.5, 5.0, 10.0, 15.0, 20.0, 30.0, 40.0, 50.0, 60.0,
                120.0, 240.0, 480.0, 960.0, 1920.0, 7680.0,
            ],
            request_tokens: vec![
                1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0, 200.0, 500.0, 1000.0, 2000.0,
            ],
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Histogram {
    pub bounds: Vec<f64>,
    /// Not cumulative. The last is for what exceeds every bound.
    pub counts: Vec<u64>,
    pub sum: f64,
}

impl Histogram {
    pub fn new(bounds: &[f64]) -> Self {
        Self { bounds: bounds.to_vec(), counts: vec![0; bounds.len() + 1], sum: 0.0 }
    }

    pub fn observe(&mut self, value: f64) {
        self.observe_many(value, 1);
    }

    pub fn observe_many(&mut self, value: f64, times: u64) {
        // Runs at every engine step; a plain loop is several times faster in unoptimised tests.
        let bounds = self.bounds.as_slice();
        let mut bucket = 0;
        while bucket < bounds.len() && bounds[bucket] < value {
            bucket += 1;
        }
        self.counts[bucket] += times;
        self.sum += value * times as f64;
    }

    pub fn repeat_since(&mut self, earlier: &Self, times: u64) {
        self.counts
            .iter_mut()
            .zip(&earlier.counts)
            .for_each(|(count, earlier)| repeat(count, *earlier, times));
        self.sum += (self.sum - earlier.sum) * times as f64;
    }

    pub fn count(&self) -> u64 {
        self.counts.iter().sum()
    }
}

/// Adds what a count has gained so many more times.
pub(super) fn repeat(count: &mut u64, earlier: u64, times: u64) {
    *count += (*count - earlier) * times;
}
