//! The real binary as a service, watching scripted targets.

mod access;
mod faults;
mod large_files;
mod lifecycle;
mod reload;
mod scraping;
mod spans;
mod usage;

use crate::support::exporter::{Exporter, Metrics};
use crate::support::server::{Server, Vllm};

/// A config that scrapes these targets, each a YAML value, ten times a second.
fn quick_config(targets: &[String]) -> String {
    format!("scrape: {{interval: 100ms}}\ntargets: [{}]\n", targets.join(", "))
}

fn named(name: &str, server: &Server) -> String {
    format!("{{name: {name}, url: \"{}\"}}", server.url())
}

#[track_caller]
fn wait_until_up(exporter: &Exporter, target: &str) {
    exporter.wait_for_value("target_up", &[("target", target)], 1.0);
}

/// Waits until the target's last scrape has failed for this reason, and gives the detail.
#[track_caller]
fn wait_for_failure(exporter: &Exporter, target: &str, reason: &str) -> String {
    let failure = || {
        let report = exporter.report();
        let found =
            report["targets"].as_array().unwrap().iter().find(|each| each["name"] == target);
        found.expect(target)["failure"].clone()
    };
    let found =
        crate::support::wait::patiently(|| Some(failure()).filter(|it| it["reason"] == reason));
    let found =
        found.unwrap_or_else(|| panic!("{target} should fail with {reason}: {}", failure()));
    found["detail"].as_str().unwrap().to_owned()
}

/// Waits until the default TTFT SLO has counted exactly these requests of the model.
#[track_caller]
fn wait_for_counts(exporter: &Exporter, model: &str, fast: u32, slow: u32) -> Metrics {
    let labels = [("model_name", model), ("slo", "ttft")];
    exporter.wait_for(&format!("{fast} fast and {slow} slow requests"), |metrics| {
        metrics.sum("events_total", &labels) == Some(f64::from(fast + slow))
            && metrics.sum("bad_events_total", &labels) == Some(f64::from(slow))
    })
}

/// Failed scrapes, but for the timeouts that a loaded machine causes at short intervals.
fn failures_but_timeouts(metrics: &Metrics, target: &str) -> f64 {
    let count = |labels: &[_]| metrics.sum("target_scrape_failures_total", labels).unwrap_or(0.0);
    count(&[("target", target)]) - count(&[("target", target), ("reason", "timeout")])
}

/// A well-behaved server, and an exporter that has read it once, under the name `good`.
fn watched_server() -> (Vllm, Server, Exporter) {
    let vllm = Vllm::new("llama");
    let server = vllm.serve();
    let exporter = Exporter::start(&quick_config(&[named("good", &server)]));
    wait_until_up(&exporter, "good");
    (vllm, server, exporter)
}
