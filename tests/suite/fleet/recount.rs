//! Thresholds that change at random, against the requests themselves.

use std::time::Duration;

use fastrand::Rng;
use vllm_slo_exporter::core::history::Extent;
use vllm_slo_exporter::core::settings::{Indicator, Settings, Slo};
use vllm_slo_exporter::core::time::{DAY, HOUR};
use vllm_slo_exporter::sim::{Finished, Metrics};

use super::rig::*;

const INTERVAL: Duration = Duration::from_secs(1_900);
/// Each with some of vLLM's bucket bounds for it.
const LATENCIES: [(Indicator, [f64; 3]); 5] = [
    (Indicator::Ttft, [0.25, 0.5, 2.5]),
    (Indicator::Tpot, [0.025, 0.05, 0.1]),
    (Indicator::Itl, [0.025, 0.05, 0.1]),
    (Indicator::E2e, [0.5, 1.5, 5.0]),
    (Indicator::Queue, [0.3, 0.8, 2.0]),
];

fn between(rng: &mut Rng, least: f64, most: f64) -> f64 {
    least * (most / least).powf(rng.f64())
}

fn request(rng: &mut Rng) -> Finished {
    let steady = Finished::steady(between(rng, 0.02, 1.0), rng.u32(1..20), between(rng, 0.01, 0.2));
    Finished { queue: between(rng, 0.001, 3.0), ..steady }
}

/// A request's latency of this kind, and how many events have it.
fn latency(request: &Finished, indicator: Indicator) -> (f64, u32) {
    let (tpot, gaps) = (request.tpot().unwrap_or(0.0), request.output_tokens - 1);
    match indicator {
        Indicator::Ttft => (request.ttft(), 1),
        Indicator::Tpot => (tpot, gaps.min(1)),
        Indicator::Itl => (tpot, gaps),
        Indicator::E2e => (request.ttft() + request.decode, 1),
        _ => (request.queue, 1),
    }
}

/// SLOs on some latencies, half of them on a bucket bound. So definitions often come back.
fn settings(rng: &mut Rng, period: Duration) -> Settings {
    let slo = |(indicator, bounds): (Indicator, [f64; 3])| {
        let anywhere = (between(rng, bounds[0] / 3.0, bounds[2] * 2.0) * 1e4).round() / 1e4;
        let threshold = if rng.bool() { bounds[rng.usize(..3)] } else { anywhere };
        (rng.u8(..4) > 0).then(|| Slo { period, ..slo(indicator, threshold) })
    };
    let slos = LATENCIES.into_iter().filter_map(slo).collect();
    Settings { slos, default_slos: false, scrape_interval: INTERVAL, ..Settings::default() }
}

/// Gives how many SLOs were checked.
fn check(rig: &mut Rig, requests: &[Finished], seed: u64) -> usize {
    let slos = rig.settled().pool().slos;
    for slo in &slos {
        let (threshold, period) = (slo.threshold_seconds.unwrap(), slo.windows.last().unwrap());
        let events_over = |limit: f64| -> f64 {
            let all = requests.iter().map(|request| latency(request, slo.indicator));
            all.filter(|(value, _)| *value > limit).map(|(_, count)| f64::from(count)).sum()
        };
        let (events, bad) = (events_over(0.0), events_over(threshold));
        let context =
            format!("seed {seed}, {} over {threshold}: {bad} of {events}, {period:?}", slo.name);
        assert_eq!(period.events, events, "{context}");
        let found = period.burn_rate.unwrap().map(|burn| burn * 0.01 * events);
        assert!(found.lower <= bad + 1e-6 && bad - 1e-6 <= found.upper, "{context}");
        // A request's gaps are all alike, so chance goes by requests rather than by events.
        let by_chance = 2.0 * events / (requests.len() as f64).sqrt();
        let allowed = by_chance + (found.upper - found.lower) / 5.0;
        assert!((found.estimate - bad).abs() <= allowed, "{context}");
        if LATENCIES
            .iter()
            .any(|(each, bounds)| *each == slo.indicator && bounds.contains(&threshold))
        {
            assert!(found.upper - found.lower < 1e-6, "{context}");
        }
    }
    slos.len()
}

/// The daemon writes a restart at once, and the rest now and then.
fn scrape(rig: &mut Rig, server: &Metrics, rng: &mut Rng) {
    rig.page("a", &server.page());
    if rng.u8(..4) == 0 {
        rig.save();
    } else if rig.fleet.save_is_urgent() {
        rig.save_as(Extent::Urgent);
    }
}

/// `period` holds all the days. In between, shorter ones let old curves be joined by the day.
fn run(seed: u64, days: u32, period: Duration) {
    let mut rng = Rng::with_seed(seed);
    let (mut rig, mut server) = (Rig::new(settings(&mut rng, period), &["a"]), server());
    let (end, mut requests, mut checked) = (rig.now + days * DAY - 12 * HOUR, Vec::new(), 0);
    scrape(&mut rig, &server, &mut rng);
    while rig.now < end {
        for _ in 0..rng.usize(1..8) {
            requests.push(request(&mut rng));
            server.serve(requests.last().unwrap());
        }
        rig.wait(INTERVAL.as_secs_f64());
        match rng.u8(..50) {
            0 => rig.crash(between(&mut rng, 1.0, 30_000.0)),
            1 => {
                scrape(&mut rig, &server, &mut rng);
                server.restart(rig.now.seconds());
                rig.wait(5.0);
            }
            2 => {
                rig.reload(settings(&mut rng, period));
                scrape(&mut rig, &server, &mut rng);
                rig.save_as(Extent::Urgent);
                checked += check(&mut rig, &requests, seed);
                rig.reload(settings(&mut rng, 7 * DAY));
            }
            3 => rig.reload(settings(&mut rng, period)),
            _ => {}
        }
        scrape(&mut rig, &server, &mut rng);
    }
    rig.settings = settings(&mut rng, period);
    rig.crash(1.0);
    scrape(&mut rig, &server, &mut rng);
    rig.save();
    assert!(checked + check(&mut rig, &requests, seed) > 40, "seed {seed}");
}

#[test]
fn through_a_month_of_changing_thresholds_the_truth_is_within_the_bounds() {
    (0..3).for_each(|seed| run(seed, 30, 30 * DAY));
}

#[test]
fn so_it_is_once_old_curves_are_kept_by_the_day() {
    run(7, 50, 90 * DAY);
}
