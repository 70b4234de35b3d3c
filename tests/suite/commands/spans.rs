//! Real vLLM servers' spans, against what another decoder read from them and what their clients saw.

use std::collections::BTreeMap;
use std::fs::File;
use std::process::Child;

use serde_json::{Value, json};
use vllm_slo_exporter::sim::Tracer;

use super::Desk;
use crate::support::exporter::{Exporter, Metrics};
use crate::support::otlp::{Sender, address_in, request};
use crate::support::server::Vllm;
use crate::support::{recordings, wait};

const SLOS: &str = "windows: [1h]
slos:
- {name: good, indicator: goodput, limits: {ttft: 400ms, tpot: 60ms}, objective: 99%}
- {name: ttft, indicator: ttft, source: spans, threshold: 400ms, objective: 99%}
- {name: tpot, indicator: tpot, source: spans, threshold: 60ms, objective: 99%}
- {name: short, indicator: ttft, prompt_tier: short, threshold: 333ms, objective: 99%}
- {name: medium, indicator: ttft, prompt_tier: medium, threshold: 777ms, objective: 99%}
- {name: long, indicator: ttft, prompt_tier: long, threshold: 1234ms, objective: 99%}
";

fn replay_as(format: &str, name: &str) -> String {
    let desk = Desk::new();
    desk.write("slos.yaml", SLOS);
    let mut command = desk.command(&format!("replay --config.file slos.yaml --format {format}"));
    let output = command.arg(recordings::folder(&format!("spans/v035_t_{name}"))).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn replay(name: &str) -> Metrics {
    Metrics::parse(&replay_as("prometheus", name))
}

fn good_of_all(metrics: &Metrics, slo: &str) -> [f64; 2] {
    let count = |name| metrics.sum(name, &[("slo", slo)]).unwrap();
    assert_eq!(
        metrics.values("bad_events_bound_total", &[("slo", slo)]),
        [count("bad_events_total"); 2]
    );
    [count("events_total") - count("bad_events_total"), count("events_total")]
}

/// Each request's span once, by its ids.
fn decoded(name: &str) -> BTreeMap<String, Value> {
    let spans = recordings::records(&format!("spans/v035_t_{name}"), "spans.jsonl").into_iter();
    let requests = spans.filter(|span| span["name"] == "llm_request");
    requests.map(|span| (format!("{}{}", span["trace_id"], span["span_id"]), span)).collect()
}

fn attribute(span: &Value, name: &str) -> f64 {
    span["attributes"][format!("gen_ai.{name}")].as_f64().unwrap()
}

#[test]
fn goodput_is_that_of_the_benchmarks_own_spans() {
    // The client, whose first tokens come 8 ms later, counted 134. The product of the shares is 118.
    let metrics = replay("bench");
    let found = ["good", "ttft", "tpot"].map(|slo| good_of_all(&metrics, slo));
    assert_eq!(found, [[136.0, 200.0], [158.0, 200.0], [150.0, 200.0]]);
}

#[test]
fn each_tier_is_exact_at_any_threshold() {
    let (metrics, spans) = (replay("mixed"), decoded("mixed"));
    for (tier, sizes, threshold, count, median) in [
        ("short", 0.0..2e3, 0.333, 156.0, 0.180),
        ("medium", 2e3..1e4, 0.777, 56.0, 0.873),
        ("long", 1e4..1e9, 1.234, 28.0, 1.309),
    ] {
        let of_tier =
            spans.values().filter(|it| sizes.contains(&attribute(it, "usage.prompt_tokens")));
        let mut waits: Vec<_> =
            of_tier.map(|it| attribute(it, "latency.time_to_first_token")).collect();
        waits.sort_by(f64::total_cmp);
        let good = waits.iter().filter(|wait| **wait <= threshold).count() as f64;
        assert_eq!(good_of_all(&metrics, tier), [good, count]);

        let stat = |stat| {
            metrics.sum("tier_ttft_seconds", &[("prompt_tier", tier), ("stat", stat)]).unwrap()
        };
        assert!((stat("mean") - waits.iter().sum::<f64>() / count).abs() < 1e-6);
        assert!((stat("p50") / median - 1.0).abs() < 0.05, "{tier}: {}", stat("p50"));
        let p95 = waits[(0.95 * count).ceil() as usize - 1];
        assert!((stat("p95") / p95 - 1.0).abs() < 0.03, "{tier}: {} is not {p95}", stat("p95"));
    }
}

#[test]
fn the_slowest_requests_come_with_their_trace_ids() {
    let report: Value = serde_json::from_str(&replay_as("json", "mixed")).unwrap();
    let mut spans: Vec<_> = decoded("mixed").into_values().collect();
    spans.sort_by(|a, b| attribute(b, "latency.e2e").total_cmp(&attribute(a, "latency.e2e")));
    let shown = report["pools"][0]["spans"]["slowest_requests"].as_array().unwrap();
    for span in &spans[..3] {
        let found = shown.iter().find(|it| it["trace_id"] == span["trace_id"]).unwrap();
        assert!(found["slowest_by"].as_array().unwrap().contains(&json!("e2e")));
        assert_eq!(found["request_id"], span["attributes"]["gen_ai.request.id"]);
    }
    assert!(replay_as("text", "mixed").contains(spans[0]["trace_id"].as_str().unwrap()));
}

#[test]
fn what_is_lost_resent_or_untrue_is_told() {
    // Counted, duplicate and invalid spans, and the finishes on the server's last page.
    for (name, outcomes, finishes) in [
        ("mixed", [240.0, 0.0, 0.0], 240.0),
        ("lossy", [353.0, 17.0, 0.0], 422.0),
        ("overflow", [2_564.0, 0.0, 0.0], 4_004.0),
        ("edge", [28.0, 0.0, 2.0], 31.0),
        ("dp_spec", [24.0, 0.0, 0.0], 24.0),
    ] {
        let metrics = replay(name);
        let count = |outcome| metrics.sum("spans_total", &[("outcome", outcome)]).unwrap();
        assert_eq!(["counted", "duplicate", "invalid"].map(count), outcomes, "{name}");
        assert_eq!(decoded(name).len() as f64, outcomes[0] + outcomes[2]);
        let coverage = metrics.sum("span_coverage_ratio", &[]).unwrap();
        assert!((coverage - outcomes[0] / finishes).abs() < 1e-6, "{name}: {coverage}");
        assert_eq!(metrics.sum("source_missing", &[("slo", "good")]), Some(0.0), "{name}");
    }
}

/// A command that receives spans, and is killed if the test fails first.
struct Listening(Child);

impl Drop for Listening {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[test]
fn recorded_spans_replay_with_their_targets() {
    let (desk, servers) = (Desk::new(), ["llama", "qwen"].map(|model| Vllm::new(model).serve()));
    let [a, b] = servers.each_ref().map(|server| server.url());
    let targets = format!("targets: [{{name: a, url: '{a}'}}, {{name: b, url: '{b}'}}]");
    desk.write("config.yaml", format!("scrape: {{interval: 1s}}\n{targets}\n{SLOS}"));
    let mut command = desk
        .command("record --out out --config.file config.yaml --otlp.listen-address 127.0.0.1:0");
    let _recording =
        Listening(command.stderr(File::create(desk.path("log")).unwrap()).spawn().unwrap());
    let log = || std::fs::read_to_string(desk.path("log")).unwrap();
    let sender = Sender(wait::until("the port", || address_in(&log())));
    let has = |folder, end| desk.list(folder).iter().any(|name| name.ends_with(end));
    wait::until("pages", || (has("out/a", ".prom") && has("out/b", ".prom")).then_some(()));

    let of = |name, seed, ttft| {
        Tracer::new(&[("service.name", name)], seed).export(&[request(9, ttft, 0.01)])
    };
    assert_eq!(sender.grpc(&[], &[of("a", 1, 0.1), of("b", 2, 0.5), of("c", 3, 0.1)].concat()), 0);
    let folders = ["out/a/otlp", "out/b/otlp", "out/otlp"];
    wait::until("exports", || folders.iter().all(|folder| has(folder, ".pb")).then_some(()));

    let metrics = Metrics::parse(
        &desk.run("replay out --config.file config.yaml --format prometheus").stdout,
    );
    let count = |name, model| metrics.sum(name, &[("slo", "good"), ("model_name", model)]).unwrap();
    assert_eq!(["llama", "qwen"].map(|model| count("events_total", model)), [1.0, 1.0]);
    assert_eq!(["llama", "qwen"].map(|model| count("bad_events_total", model)), [0.0, 1.0]);
    assert_eq!(metrics.sum("spans_total", &[("outcome", "unattributed")]), Some(1.0));
}

#[test]
fn check_asks_the_exporter_that_has_the_port_and_says_what_to_give_vllm() {
    let (desk, server) = (Desk::new(), Vllm::new("llama").serve());
    let config = |port: &str| {
        format!(
            "targets: [{{name: gpu, url: '{}'}}]\notlp: {{listen_address: '{port}'}}",
            server.url()
        )
    };
    let exporter = Exporter::start(&config("127.0.0.1:0"));
    exporter.wait_for_value("target_up", &[], 1.0);
    let sender = Sender(address_in(&exporter.log()).unwrap());
    desk.write("config.yaml", config(&sender.0));
    let check = || {
        desk.run(&format!(
            "check --config.file config.yaml --web.listen-address {}",
            exporter.address
        ))
    };
    let run = check();
    run.assert_says("No span has arrived at the running exporter");
    run.assert_says(&format!("--otlp-traces-endpoint http://{}\n", sender.0));
    run.assert_says("OTEL_RESOURCE_ATTRIBUTES=service.instance.id=gpu\n");

    assert_eq!(sender.grpc(&[], &Tracer::new(&[], 1).export(&[request(9, 0.1, 0.01); 7])), 0);
    exporter.wait_for_value("spans_total", &[], 7.0);
    let run = check();
    run.assert_says("7 counted, 0 duplicate");
    assert_eq!(run.code, Some(0));

    assert_eq!(sender.post("/", &[], &[]).status, 404);
    exporter.wait_for_value("otlp_refused_total", &[], 1.0);
    let run = check();
    run.assert_says("Problem: A sender of spans was refused.");
    assert_eq!(run.code, Some(1));
}
