//! A known history in real databases.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use serde_json::Value;

use super::history::{HANG, HISTORY, OUTAGE, SLOS, loaded};
use super::{answer, first_json, proxy, run};
use crate::support::exporter::{Exporter, Launch, Signal};
use crate::support::remote_write::{PROMETHEUS_2, PROMETHEUS_3, VICTORIA_METRICS};
use crate::support::server::Reply;

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value}"))
}

#[track_caller]
fn assert_is_the_truth(report: &Value) {
    let slos = report["slos"].as_array().unwrap();
    let find = |pool: &str, slo: &str| {
        slos.iter()
            .find(|each| each["pool"] == pool && each["slo"] == slo)
            .unwrap_or_else(|| panic!("{pool} {slo}"))
    };
    assert_eq!(slos.len(), 5 * HISTORY.truth.len());
    for (model, latencies) in &HISTORY.truth {
        let over = |limit: f64| latencies.iter().filter(|ttft| **ttft > limit).count() as f64;
        let [exact, between, errors] =
            ["on-bound", "between", "errors"].map(|slo| find(model, slo));
        let found = [
            &exact["events"],
            &errors["events"],
            &exact["bad_events"]["lower"],
            &exact["bad_events"]["upper"],
        ]
        .map(number);
        assert_eq!(found.map(f64::round), [over(0.0), over(0.0), over(0.5), over(0.5)], "{model}");
        assert!(
            (number(&between["bad_events"]["lower"])..=number(&between["bad_events"]["upper"]))
                .contains(&over(0.6)),
            "{between}"
        );
        assert_eq!(find(model, "unanswered")["bad_events"]["lower"], 0.0, "{model}");
        assert!(
            *model == "steady" || find(model, "availability")["bad_events"]["upper"] == 0.0,
            "{model}"
        );
    }
    let availability = find("steady", "availability");
    let pages: Vec<&Value> = availability["incidents"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|each| each["severity"] == "page")
        .collect();
    assert_eq!(
        pages.iter().map(|page| &page["cause"]).collect::<Vec<_>>(),
        ["down", "stall"],
        "{availability}"
    );
    for (page, (first, _)) in pages.iter().zip([OUTAGE, HANG]) {
        assert!(
            (number(&page["from"]) - HISTORY.began - f64::from(first) * 60.0).abs() <= 150.0
                && page["to"].is_number(),
            "{page}"
        );
    }
    // A stall is suspected after its first minute.
    let down = f64::from(OUTAGE.1 - OUTAGE.0 + HANG.1 - HANG.0 - 1) * 60.0;
    assert_eq!(number(&availability["bad_events"]["estimate"]).round(), down);
}

fn filled(launch: &Launch) -> Exporter {
    let exporter = launch.start();
    exporter.wait_for_value("backfill_progress_ratio", &[], 1.0);
    exporter
}

fn gives_the_truth(program: &'static str) {
    let database = loaded(program, &[]);
    let (code, output) = run("report --format json", &database.url(), SLOS);
    assert_eq!(code, 0, "{output}");
    assert_is_the_truth(&first_json(&output));

    let launch = Launch::with_config(SLOS).args(&["--prometheus.url", &database.url()]);
    for _ in 0..2 {
        let mut exporter = filled(&launch);
        assert_is_the_truth(&exporter.get("/api/v1/history").json());
        assert!(!exporter.metrics().values("alert_active", &[]).contains(&1.0));
        exporter.stop(Signal::TERM);
    }
}

#[test]
#[ignore = "needs Prometheus 2"]
fn counts_are_exact_from_prometheus_2() {
    gives_the_truth(PROMETHEUS_2);
}

#[test]
#[ignore = "needs Prometheus 3"]
fn counts_are_exact_from_prometheus_3() {
    gives_the_truth(PROMETHEUS_3);
}

#[test]
#[ignore = "needs VictoriaMetrics"]
fn counts_are_exact_from_victoria_metrics() {
    gives_the_truth(VICTORIA_METRICS);
}

#[test]
#[ignore = "needs Prometheus 3"]
fn refusals_partial_answers_and_kills_cost_no_event() {
    let (database, asked) =
        (loaded(PROMETHEUS_3, &["--query.max-samples=20000"]), Arc::new(AtomicUsize::new(0)));
    let counter = Arc::clone(&asked);
    let empty = r#""status": "success", "data": {"resultType": "matrix", "result": []}"#;
    let flaky = proxy(&database.address, move |request| {
        match request.path.contains("query_range").then(|| counter.fetch_add(1, SeqCst))? {
            3 => Some(answer(
                200,
                &format!(r#"{{{empty}, "warnings": ["a store did not answer"]}}"#),
            )),
            9 => Some(answer(200, &format!(r#"{{{empty}, "isPartial": true}}"#))),
            14 => Some(Reply::status(429).header("Retry-After", "1")),
            20 => Some(Reply::status(502)),
            // So slow that what has been read by then is saved.
            count if count % 8 == 7 && count < 32 => {
                std::thread::sleep(Duration::from_millis(3_100));
                None
            }
            _ => None,
        }
    });
    let launch =
        Launch::with_config(&format!("{SLOS}prometheus: {{url: '{}', backfill: 2d}}", flaky.url()));
    let mut progress = Vec::new();
    while progress.last() != Some(&1.0) && progress.len() < 3 {
        let mut exporter = launch.start();
        let metrics = exporter.wait_for("progress", |metrics| {
            metrics.sum("backfill_progress_ratio", &[]) > Some(0.05)
        });
        progress.extend(metrics.sum("backfill_progress_ratio", &[]));
        exporter.stop(Signal::KILL);
    }
    assert!(progress[0] < 1.0, "it was never cut off");
    assert_is_the_truth(&filled(&launch).get("/api/v1/history").json());
    assert!(asked.load(SeqCst) > 20);
}

#[test]
#[ignore = "needs Prometheus 3"]
fn a_selector_narrows_it_and_check_and_suggest_say_what_is_there() {
    let database = loaded(PROMETHEUS_3, &[]);
    let only = |selector: &str| format!("prometheus: {{selector: '{{{selector}}}'}}");
    let (_, output) =
        run("suggest --format json", &database.url(), &only(r#"model_name="thrice""#));
    let suggestion = &first_json(&output)["suggestions"][0];
    assert_eq!(
        (number(&suggestion["events"]).round(), &suggestion["threshold_seconds"]),
        (HISTORY.truth["thrice"].len() as f64, &0.75.into())
    );

    let (code, output) = run("check", &database.url(), &only(r#"model_name="thrice""#));
    assert!(
        code == 0
            && output.contains("1 server:")
            && output.contains("every 60 s, 3 times over, and counted once"),
        "{output}"
    );
    let (code, output) = run("check", &database.url(), &only(r#"job="otel""#));
    assert!(
        code == 0
            && output.contains("`kserve_vllm:`")
            && output.contains("Serves: renamed")
            && output.contains("gpu-4:8000"),
        "{output}"
    );
    let (code, output) = run("report", &database.url(), &only(r#"job="nothing""#));
    assert!(
        code == 1
            && output
                .contains(r#"no series of vLLM or another engine for this time; check the selector {job="nothing"}"#),
        "{output}"
    );
}
