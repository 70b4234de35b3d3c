//! Servers that a real Prometheus scrapes as the test runs.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use serde_json::{Value, json};
use vllm_slo_exporter::sim::{Finished, Metrics, Shape};

use super::{proxy, run};
use crate::support::exporter::{Exporter, Launch, Signal};
use crate::support::remote_write::{Database, PROMETHEUS_3};
use crate::support::server::{Reply, Server, Vllm};
use crate::support::wait;

fn scraping(server: &Server, mut job: Value) -> Database {
    job["job_name"] = "vllm".into();
    job["fallback_scrape_protocol"] = "PrometheusText0.0.4".into();
    job["static_configs"] = json!([{"targets": [server.address()]}]);
    let config = json!({"global": {"scrape_interval": "1s"}, "scrape_configs": [job]});
    let database = Database::scraping(
        PROMETHEUS_3,
        &["--enable-feature=native-histograms"],
        &config.to_string(),
    );
    server.wait_for_more_requests(3);
    database
}

/// Waits for the budget to hold this many first tokens, and this many slow ones.
fn wait_for_events(exporter: &Exporter, events: f64, bad: f64) {
    let period = [("slo", "ttft"), ("window", "30d")];
    exporter.wait_for(&format!("{events} events, {bad} bad"), |metrics| {
        ["window_events", "window_bad_events"]
            .map(|name| metrics.sum(name, &period).map(f64::round))
            == [Some(events), Some(bad)]
    });
}

#[test]
#[ignore = "needs Prometheus 3"]
fn following_is_blind_while_prometheus_fails_and_loses_nothing_by_that_or_by_a_kill() {
    let (vllm, is_down) = (Vllm::new("m"), Arc::new(AtomicBool::new(false)));
    let (server, switch) = (vllm.serve(), Arc::clone(&is_down));
    let database = scraping(&server, json!({}));
    let flaky = proxy(&database.address, move |_| switch.load(SeqCst).then(|| Reply::status(503)));
    vllm.finish(100, 1);
    server.wait_for_more_requests(3);

    let launch = Launch::with_args(&["--prometheus.url", &flaky.url()]);
    let mut exporter = launch.start();
    wait_for_events(&exporter, 101.0, 1.0);
    vllm.finish(50, 2);
    wait_for_events(&exporter, 153.0, 3.0);
    exporter.wait_for_value("events_total", &[("slo", "ttft")], 52.0);
    assert_eq!(exporter.report()["targets"][0]["name"], server.address());

    is_down.store(true, SeqCst);
    vllm.finish(20, 0);
    let blind = exporter.wait_for_value("pool_state", &[("state", "unknown")], 1.0);
    assert_eq!(blind.sum("prometheus_healthy", &[]), Some(0.0));
    assert!(exporter.get("/").text().contains("Prometheus cannot be read"));
    is_down.store(false, SeqCst);
    wait_for_events(&exporter, 173.0, 3.0);
    exporter.wait_for("the blind time to be filled", |_| {
        exporter.log().matches("filled ").count() >= 2
    });

    exporter.stop(Signal::KILL);
    vllm.finish(7, 1);
    server.wait_for_more_requests(3);
    let exporter = launch.start();
    wait_for_events(&exporter, 181.0, 4.0);
    let metrics = exporter.wait_for_value("backfill_progress_ratio", &[], 1.0);
    assert_eq!(
        metrics.sum("window_bad_events", &[("slo", "availability"), ("window", "30d")]),
        Some(0.0)
    );

    let address = server.address().to_string();
    drop(server);
    exporter.wait_for_value("pool_state", &[("state", "down")], 1.0);
    exporter.wait_for_value("target_trouble_info", &[("server", &address)], 1.0);
    wait_for_events(&exporter, 181.0, 4.0);
}

#[test]
#[ignore = "needs Prometheus 3"]
fn a_scraping_exporter_mends_its_hole_and_leaves_what_the_counters_caught_up() {
    let (vllm, restart) = (Vllm::new("m"), Arc::new(std::sync::Mutex::new(None::<(Vllm, f64)>)));
    let (first, second) = (vllm.clone(), Arc::clone(&restart));
    let server = Server::start(move |_| match &*second.lock().unwrap() {
        Some((vllm, started)) => Reply::page(vllm.page().replace("1.7e9", &started.to_string())),
        None => Reply::page(first.page()),
    });
    let database = scraping(&server, json!({}));
    let pass = || server.wait_for_more_requests(4);
    vllm.finish(100, 1);
    pass();
    let config = format!(
        "scrape: {{interval: 1s}}\ntargets: ['{}']\nprometheus: {{url: '{}'}}",
        server.url(),
        database.url()
    );
    let launch = Launch::with_config(&config);
    let run_until = |events: f64, bad: f64| {
        let mut exporter = launch.start();
        exporter.wait_for_value("backfill_progress_ratio", &[], 1.0);
        pass();
        wait_for_events(&exporter, events, bad);
        exporter.stop(Signal::TERM);
        pass();
    };
    run_until(101.0, 1.0);
    vllm.finish(30, 2);
    pass();
    run_until(133.0, 3.0);

    // The server restarts in the hole, so its counters cannot give these.
    vllm.finish(10, 4);
    pass();
    let successor = Vllm::new("m");
    *restart.lock().unwrap() =
        Some((successor.clone(), vllm_slo_exporter::io::clock::wall_clock().seconds()));
    successor.finish(5, 0);
    pass();
    run_until(152.0, 7.0);
}

#[test]
#[ignore = "needs Prometheus 3"]
fn check_names_buckets_that_were_dropped_or_converted() {
    let mut metrics = Metrics::new(Shape::new("m"));
    metrics.serve(&Finished::steady(0.2, 11, 0.02));
    let page = format!("# TYPE vllm:time_to_first_token_seconds histogram\n{}", metrics.page());
    let dropping = |names: &str| json!({"metric_relabel_configs": [{"source_labels": ["__name__"], "regex": names, "action": "drop"}]});
    for (job, text) in [
        (dropping(".*first_token_seconds_bucket"), "Prometheus has no buckets of ttft"),
        (dropping(".*_(sum|count)"), "Lacks:\n  prefill speed"),
        (json!({"convert_classic_histograms_to_nhcb": true}), "as a native histogram"),
    ] {
        let page = page.clone();
        let server = Server::start(move |_| Reply::page(page.clone()));
        let database = scraping(&server, job);
        let output = wait::until("a scrape", || {
            Some(run("check", &database.url(), "").1).filter(|output| output.contains("1 server"))
        });
        assert!(output.contains(text), "{text}: {output}");
    }
}
