//! Suggested thresholds, put into a configuration and tried on the same traffic.

use fastrand::Rng;
use vllm_slo_exporter::core::settings::Indicator;
use vllm_slo_exporter::render::history::suggestions;
use vllm_slo_exporter::sim::{Finished, Metrics, Shape};

use super::rig::*;

const CONFIG: &str = "scrape: {interval: 30m}\n";

/// Log-normal.
fn around(rng: &mut Rng, median: f64, spread: f64) -> f64 {
    let normal = (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (std::f64::consts::TAU * rng.f64()).cos();
    median * (spread * normal).exp()
}

/// Three days, with 40 requests in each half hour. In the two hours of `trouble`, each waits that long.
fn watch(config: &str, seed: u64, trouble: f64) -> (Rig, Vec<Finished>) {
    let (mut rng, mut server) = (Rng::with_seed(seed), Metrics::new(Shape::new("org/m-1.5 \"b\"")));
    let (mut rig, mut requests) =
        (Rig::new(settings(&format!("{CONFIG}{config}")), &["a"]), Vec::new());
    let [ttft, tpot] = [0.2, 0.03].map(|median| around(&mut rng, median, 0.7));
    rig.next(&server.page());
    for step in 0..144 {
        for _ in 0..40 {
            let wait = if (100..104).contains(&step) { trouble } else { 0.0 };
            let ttft = around(&mut rng, ttft, 0.6) + wait;
            requests.push(Finished::steady(ttft, rng.u32(2..40), around(&mut rng, tpot, 0.3)));
            server.serve(&requests[requests.len() - 1]);
        }
        rig.next(&server.page());
        rig.save();
    }
    (rig, requests)
}

#[test]
fn a_pasted_suggestion_spends_about_half_its_budget_at_most() {
    for seed in 0..4 {
        let text = suggestions(&watch("", seed, 0.0).0.suggestions("", 0.99));
        assert!(
            text.contains("too little history to trust these: 3 days. Ask again with 4 days more"),
            "{text}"
        );
        let (rig, requests) = watch(&text[text.find("slos:").unwrap()..], seed, 0.0);
        let slos = rig.pool().slos;
        for indicator in [Indicator::Ttft, Indicator::Tpot, Indicator::E2e] {
            let slo = slos.iter().find(|slo| slo.indicator == indicator).unwrap();
            let latency = |request: &Finished| match indicator {
                Indicator::Ttft => request.ttft(),
                Indicator::Tpot => request.tpot().unwrap(),
                _ => request.ttft() + request.decode,
            };
            let spent = |limit: f64| {
                requests.iter().filter(|each| latency(each) > limit).count() as f64
                    / (0.01 * requests.len() as f64)
            };
            let (threshold, left) =
                (slo.threshold_seconds.unwrap(), slo.error_budget_remaining_ratio.unwrap());
            assert!(left.estimate >= 0.45, "{indicator} with seed {seed}: {left:?}");
            assert!(spent(threshold) <= 0.65, "{indicator} with seed {seed}: {}", spent(threshold));
            assert!(
                spent(threshold * 0.7) > 0.5,
                "{indicator} with seed {seed} is needlessly loose"
            );
        }
    }
}

#[test]
fn a_tighter_candidate_has_the_page_that_an_incident_would_have_sent() {
    let (mut rig, _) = watch("", 1, 8.0);
    let all = rig.suggestions("slo=ttft", 0.99).suggestions;
    let [ttft] = &all[..] else { panic!("{all:?}") };
    let pages: Vec<u32> = ttft.candidates.iter().map(|each| each.pages).collect();
    assert_eq!((pages[0], pages[pages.len() - 1]), (1, 0), "{ttft:?}");
    assert!(ttft.threshold_seconds.unwrap() > 8.0);

    let incident = rig.now.seconds() - 46.0 * 1_800.0;
    rig.settings = settings(&format!(
        "exclusions: [{{from: {incident}, to: {}, reason: test}}]",
        incident + 14_400.0
    ));
    assert!(rig.suggestions("slo=ttft", 0.99).suggestions[0].threshold_seconds.unwrap() < 5.0);
}

#[test]
fn with_too_little_history_it_says_how_much_more_it_needs() {
    let (mut rig, _) = watch("", 1, 0.0);
    // Half of a 0.1% budget holds five bad events in 10,000. There were 5,760 in three days.
    let text = suggestions(&rig.suggestions("", 0.999));
    assert!(
        text.contains("It takes 4,240 more, or about 2 days at this rate")
            && !text.contains("slos:"),
        "{text}"
    );
    assert!(rig.suggestions("", 0.99).warning.is_none());
    assert!(suggestions(&rig.suggestions("", 0.8)).contains("page"));
    assert!(rig.suggestions("", 0.8).warning.unwrap().contains("page"));
}
