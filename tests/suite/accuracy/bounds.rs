//! The truth is never outside the bounds, whatever happens to the server and its pages.

use std::time::Duration;

use fastrand::Rng;
use vllm_slo_exporter::core::failure::{Failure, Reason};
use vllm_slo_exporter::core::report::{Bounded, Quantile};
use vllm_slo_exporter::core::time::{HOUR, MINUTE, SECOND, Time};

use super::case::{QUANTILES, TTFT, Truth};
use super::watched::{INTERVAL, Server, Watcher};

const STORIES: u64 = 400;
const LAYOUTS: [&[f64]; 3] = [TTFT, &[0.3, 0.5, 1.0], &[0.25]];
const THRESHOLDS: [f64; 4] = [0.11, 0.25, 0.4, 1.7];
const WINDOWS: [Duration; 2] = [MINUTE, HOUR];

/// One successful scrape, after some failed ones.
struct Page {
    failures_before: u32,
    server: Server,
    /// What was observed since the process's page before.
    values: Vec<f64>,
}

/// Often exactly on a threshold or a bound, where rounding would show.
fn latency(rng: &mut Rng, usual: f64) -> f64 {
    match rng.u8(..10) {
        0 | 1 => THRESHOLDS[rng.usize(..THRESHOLDS.len())],
        2 => THRESHOLDS[rng.usize(..THRESHOLDS.len())].next_up(),
        3 => 4.0 * rng.f64().powi(3),
        _ => usual * (0.8 + 0.4 * rng.f64()),
    }
}

fn story(rng: &mut Rng, start: Time) -> Vec<Page> {
    let (usual, most) = (0.05 + rng.f64().powi(2) * 2.0, [2, 4, 30][rng.usize(..3)]);
    let mut server = Server::new(LAYOUTS[rng.usize(..LAYOUTS.len())]);
    // An old process, whose sum has few bits left for new samples.
    server.started = start - 24 * HOUR;
    server.sum = [0.0, 1e4, 1e9, 1e13][rng.usize(..4)];
    *server.counts.last_mut().unwrap() = (server.sum / 1e4) as u64;
    let mut pages = vec![Page { failures_before: 0, server: server.clone(), values: Vec::new() }];
    let mut now = start;
    for _ in 0..rng.usize(5..50) {
        let failures_before = if rng.u8(..12) == 0 { rng.u32(1..20) } else { 0 };
        if rng.u8(..20) == 0 {
            server = Server::new(LAYOUTS[rng.usize(..LAYOUTS.len())]);
            server.started = now + SECOND;
        }
        now = now + INTERVAL * (1 + failures_before);
        let values: Vec<f64> = (0..rng.usize(..=most)).map(|_| latency(rng, usual)).collect();
        server.observe(&values);
        pages.push(Page { failures_before, server: server.clone(), values });
    }
    pages
}

/// Whether the buckets of this page's delta clearly cannot hold its sum.
fn is_impossible(pages: &[Page], index: usize) -> bool {
    let Some([before, page]) = index.checked_sub(1).and_then(|i| pages[i..].first_chunk()) else {
        return false;
    };
    let (before, server) = (&before.server, &page.server);
    if before.started != server.started {
        return false;
    }
    let (mut least, mut most) = (0.0, 0.0);
    for &value in &page.values {
        least += server.bounds.iter().rfind(|&&bound| bound < value).unwrap_or(&0.0);
        most += server.bounds.iter().find(|&&bound| bound >= value).unwrap_or(&f64::INFINITY);
    }
    let margin = 1e-3 + 1e-4 * server.sum;
    !(least - margin..=most + margin).contains(&(server.sum - before.sum))
}

/// Moves some pages' sums ahead of their buckets or behind, wherever that can be seen.
fn tear(rng: &mut Rng, pages: &mut [Page]) -> usize {
    let (mut tears, mut index) = (0, rng.usize(..4));
    while index < pages.len() {
        let whole = pages[index].server.sum;
        pages[index].server.sum =
            (whole + latency(rng, 0.3) * [1.0, -1.0][rng.usize(..2)]).max(0.0);
        if is_impossible(pages, index) || is_impossible(pages, index + 1) {
            tears += 1;
        } else {
            pages[index].server.sum = whole;
        }
        index += rng.usize(2..8);
    }
    tears
}

/// As a proxy does that prints only some significant digits.
fn shorten(pages: &mut [Page], digits: usize) {
    for page in pages {
        page.server.sum = format!("{:.*e}", digits - 1, page.server.sum).parse().unwrap();
    }
}

/// Serves the pages, and gives each sample a time between its page and the one before.
fn serve(rng: &mut Rng, pages: &[Page], watcher: &mut Watcher) -> Vec<(Time, f64)> {
    let mut samples = Vec::new();
    for (index, page) in pages.iter().enumerate() {
        let from = watcher.now.max(page.server.started);
        for _ in 0..page.failures_before {
            watcher.scrape(INTERVAL, Err(Failure::new(Reason::Dns, "no such host")));
        }
        watcher.scrape(if index == 0 { Duration::ZERO } else { INTERVAL }, Ok(&page.server.page()));
        let time = |rng: &mut Rng| rng.i64(from.millis() + 1..=watcher.now.millis());
        samples.extend(page.values.iter().map(|&value| (Time::from_millis(time(rng)), value)));
    }
    watcher.settle();
    samples
}

#[test]
fn the_truth_is_within_the_bounds_through_tears_restarts_gaps_and_rounding() {
    let (mut tears, mut narrowed) = (0, 0);
    for seed in 0..STORIES {
        let mut rng = Rng::with_seed(seed);
        let mut watcher = Watcher::new(&THRESHOLDS, &WINDOWS);
        let mut pages = story(&mut rng, watcher.now);
        match seed % 4 {
            0 => shorten(&mut pages, rng.usize(6..12)),
            1 => {}
            _ => tears += tear(&mut rng, &mut pages),
        }
        let samples = serve(&mut rng, &pages, &mut watcher);
        let within = |window: Duration| {
            Truth::of(samples.iter().filter(|s| s.0 > watcher.now - window).map(|s| s.1))
        };
        let (pool, all) = (watcher.pool(), within(HOUR));
        for (slo, threshold) in pool.slos.iter().zip(THRESHOLDS) {
            let (Bounded { lower, estimate, upper }, real) =
                (slo.bad_events_total, all.over(threshold));
            assert_eq!(slo.events_total, all.count(), "seed {seed}");
            assert!([lower, real, upper].is_sorted(), "seed {seed}: {real}, {slo:?}");
            assert!([lower, estimate, upper].is_sorted(), "seed {seed}: {slo:?}");
        }
        for (figures, truth) in pool.figures.iter().zip(WINDOWS.map(within)) {
            let quantiles = QUANTILES.into_iter().zip(figures.ttft_seconds.quantiles());
            for (q, (_, ours)) in quantiles.filter(|_| truth.count() > 0.0) {
                let Quantile { lower, estimate, upper } = ours.unwrap();
                let (upper, real) = (upper.unwrap_or(f64::INFINITY), truth.quantile(q));
                assert!([lower, real, upper].is_sorted(), "seed {seed}, {q}: {real}, {ours:?}");
                assert!([lower, estimate, upper].is_sorted(), "seed {seed}, {q}: {ours:?}");
                narrowed += usize::from(lower > 0.0 && !LAYOUTS.concat().contains(&lower));
            }
        }
    }
    assert!(tears > 100 && narrowed > 100, "too easy: {tears} tears, {narrowed} narrowed bounds");
}
