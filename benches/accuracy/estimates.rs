//! How near quantiles are to the truth, and how narrow bounds are.

use std::iter::Sum;

use super::case::{Case, QUANTILES, Truth};
use super::watched::{INTERVAL, Watcher};

/// Scrapes in a window. The first window starts with nothing learnt.
const WINDOW: usize = 60;
const WINDOWS: usize = 2;
/// Thresholds lie just above these quantiles of a case's traffic.
const THRESHOLDS: [f64; 3] = [0.5, 0.9, 0.99];

/// Sums of one measure: ours, and that of buckets alone.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pair {
    pub ours: f64,
    pub theirs: f64,
    pub count: f64,
}

impl Pair {
    fn add(&mut self, ours: f64, theirs: f64) {
        *self = [*self, Self { ours, theirs, count: 1.0 }].into_iter().sum();
    }

    pub fn ratio(self) -> f64 {
        self.ours / self.theirs
    }
}

impl Sum for Pair {
    fn sum<I: Iterator<Item = Self>>(pairs: I) -> Self {
        pairs.fold(Self::default(), |a, b| Self {
            ours: a.ours + b.ours,
            theirs: a.theirs + b.theirs,
            count: a.count + b.count,
        })
    }
}

#[derive(Default)]
pub struct Estimates {
    /// Relative to the true quantile, as is the width.
    pub quantile_error: Pair,
    pub quantile_width: Pair,
    /// As a share of all events, as is the width.
    pub bad_error: Pair,
    pub bad_width: Pair,
    /// For a threshold that is set afterwards, beside one that was there all along.
    pub recounted_error: Pair,
    pub recounted_width: Pair,
    /// True values outside our bounds.
    pub escapes: usize,
}

pub fn measure(case: &Case) -> Estimates {
    let run = case.run(WINDOWS * WINDOW);
    // The newest delta waits for the next page, so it is in neither side's figures.
    let truth_of = |from: usize, to: usize| Truth::of(run.scrapes[from..to - 1].concat());
    let whole = truth_of(0, run.scrapes.len());
    let thresholds = THRESHOLDS.map(|q| 1.001 * whole.quantile(q));
    let mut found = Estimates::default();
    run.watch(Watcher::new(&thresholds, &[INTERVAL * WINDOW as u32]), |scrapes, watcher| {
        if !scrapes.is_multiple_of(WINDOW) {
            return;
        }
        let (pool, truth) = (watcher.pool(), truth_of(scrapes - WINDOW, scrapes));
        for (q, (_, ours)) in QUANTILES.into_iter().zip(pool.figures[0].ttft_seconds.quantiles()) {
            let (ours, real) = (ours.expect("the window has samples"), truth.quantile(q));
            let (low, high) = run.bucket(real);
            let error = |estimate: f64| (estimate / real - 1.0).abs();
            found
                .quantile_error
                .add(error(ours.estimate), error(truth.interpolated(q, (low, high))));
            let upper = ours.upper.unwrap_or(f64::INFINITY);
            found.escapes += usize::from(!(ours.lower..=upper).contains(&real));
            if high.is_finite() {
                found.quantile_width.add((upper - ours.lower) / real, (high - low) / real);
            }
        }
        if scrapes < run.scrapes.len() {
            return;
        }
        watcher.recount();
        for ((slo, mut later), threshold) in
            pool.slos.iter().zip(watcher.pool().slos).zip(thresholds)
        {
            let (ours, real) = (slo.bad_events_total, whole.over(threshold));
            let (low, high) = run.bucket(threshold);
            let (inside, all) = (whole.over(low) - whole.over(high), whole.count());
            let interpolated = whole.over(low) - inside * (threshold - low) / (high - low);
            let error = |estimate: f64| (estimate - real).abs() / all;
            found.bad_error.add(error(ours.estimate), error(interpolated));
            found.bad_width.add((ours.upper - ours.lower) / all, inside / all);
            found.escapes += usize::from(!(ours.lower..=ours.upper).contains(&real));

            let period = later.windows.pop().expect("the last window is the period");
            assert_eq!(period.events, all);
            let burn = period.burn_rate.expect("the period has events");
            let recounted = burn.map(|burn| burn * (1.0 - later.objective_ratio) * all);
            found.recounted_error.add(error(recounted.estimate), error(ours.estimate));
            found
                .recounted_width
                .add((recounted.upper - recounted.lower) / all, (ours.upper - ours.lower) / all);
            found.escapes +=
                usize::from(!(recounted.lower.round()..=recounted.upper.round()).contains(&real));
        }
    });
    found
}
