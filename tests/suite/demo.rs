//! `demo`, as a newcomer runs it.

use std::collections::BTreeSet;
use std::fs;
use std::net::TcpListener;

use regex::Regex;
use vllm_slo_exporter::app::DEFAULT_LISTEN_ADDRESS;

use crate::support::exporter::{Exporter, Launch, Metrics, Signal};
use crate::support::wait;

/// The demo, once it has scraped every server and its probe has answered.
fn running_demo() -> (Exporter, Metrics) {
    let demo = Launch::with_args(&["demo"]).start();
    let metrics = demo.wait_for("a probe and a scrape of each server", |metrics| {
        metrics.sum("probe_ok", &[]) == Some(1.0)
            && metrics.values("target_scrape_duration_seconds", &[]).len() == 10
    });
    (demo, metrics)
}

#[test]
fn the_demo_tells_its_story_feeds_every_rule_and_stores_nothing() {
    let (mut demo, metrics) = running_demo();
    let of = |name, pool, label, value| metrics.sum(name, &[("pool", pool), (label, value)]);

    for calm in ["chat", "code"] {
        assert_eq!(of("pool_state", calm, "state", "serving"), Some(1.0));
        assert_eq!(metrics.sum("alert_active", &[("pool", calm)]), Some(0.0));
        assert_eq!(metrics.sum("diagnosis", &[("pool", calm)]), Some(0.0));
    }
    // Three draft tokens, each accepted with a chance of 0.7, give 2.53 tokens a step.
    let tokens = of("tokens_per_output_event", "code", "window", "5m").unwrap();
    assert!((2.4..2.6).contains(&tokens), "{tokens}");

    let ratio = of("decode_weighting_ratio", "agent", "window", "5m").unwrap();
    assert!(ratio > 1.5, "{ratio}");
    assert_eq!(
        metrics.sum("target_outlier", &[]),
        metrics.sum("target_outlier", &[("target", "search-3")])
    );
    assert_eq!(of("target_outlier", "search", "indicator", "tpot"), Some(1.0));

    let month = demo.get("/api/v1/history?slo=availability").json();
    let pool = |name: &str| {
        month["slos"].as_array().unwrap().iter().find(|slo| slo["pool"] == name).unwrap()
    };
    assert!(pool("chat")["coverage_ratio"].as_f64().unwrap() > 0.99, "{}", pool("chat"));
    assert_eq!(pool("chat")["incidents"][0]["cause"], "down");
    assert_eq!(pool("translate")["excluded"]["periods"][0]["reason"], "driver upgrade");
    wait::until("the month's charts", || {
        demo.get("/?pool=chat&range=30d").text().contains("incident (page)").then_some(())
    });

    assert_eq!(of("diagnosis", "summarize", "cause", "queue"), Some(1.0));
    assert_eq!(of("alert_active", "summarize", "severity", "page"), Some(1.0));
    assert_eq!(demo.get("/api/v1/gate?model=summarize").status, 429);

    assert_eq!(of("target_stalled", "translate", "target", "translate-1"), Some(1.0));
    assert_eq!(of("error_budget_remaining_ratio", "translate", "slo", "availability"), Some(1.0));

    // The demo reads no Prometheus, and all of its configuration matches.
    assert_eq!(
        missing_families(&metrics),
        BTreeSet::from(
            [
                "vllm_slo_backfill_progress_ratio",
                "vllm_slo_prometheus_healthy",
                "vllm_slo_unmatched_info"
            ]
            .map(str::to_owned)
        )
    );

    let report = demo.report();
    assert!(report["exporter"]["simulated_until_timestamp_seconds"].is_number());
    let trend = report["pools"][0]["trend"].as_array().unwrap();
    assert!(trend.len() >= 30, "the charts begin empty: {trend:?}");

    assert!(demo.log().contains(&format!("Status page  http://{}/\n", demo.address)));
    assert!(demo.stop(Signal::INT).success());
    assert_eq!(fs::read_dir(demo.launch.path("")).unwrap().count(), 0);
}

/// The families that the shipped rules and dashboard use, but that the page lacks.
fn missing_families(metrics: &Metrics) -> BTreeSet<String> {
    let family = Regex::new(r"vllm_slo_\w+").unwrap();
    let mut used = BTreeSet::new();
    for file in ["alerts.yaml", "dashboard.json"] {
        let path = format!("{}/monitoring/{file}", env!("CARGO_MANIFEST_DIR"));
        let text = fs::read_to_string(path).unwrap();
        used.extend(family.find_iter(&text).map(|name| name.as_str().to_owned()));
    }
    assert!(used.len() > 20);
    used.retain(|name| metrics.values(name, &[]).is_empty());
    used
}

#[test]
fn only_the_default_port_gives_way_to_a_free_one() {
    // If this fails, the port is taken all the same.
    let _default = TcpListener::bind(DEFAULT_LISTEN_ADDRESS);
    let demo = Launch::with_args(&["demo", "--web.listen-address", DEFAULT_LISTEN_ADDRESS]).start();
    assert_ne!(demo.address, DEFAULT_LISTEN_ADDRESS);

    let second = Launch::with_args(&["demo", "--web.listen-address", &demo.address]);
    let (code, output) = second.run_to_end();
    assert_eq!(code, Some(1));
    assert!(output.contains(&demo.address), "{output}");
}

#[test]
fn the_demo_refuses_targets_that_it_would_not_watch() {
    let (code, output) = Launch::with_args(&["demo", "--target", "127.0.0.1:1"]).run_to_end();
    assert_eq!(code, Some(2));
    assert!(output.contains("leave out `demo`"), "{output}");
}
