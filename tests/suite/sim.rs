//! The simulator is the oracle of other tests, so it is held to arithmetic and to real pages.

use std::collections::BTreeSet;
use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};
use vllm_slo_exporter::sim::*;

use crate::support::recordings;

/// The sum of the series whose line begins with `start`.
fn total(page: &str, start: &str) -> f64 {
    let lines = page.lines().filter(|line| line.starts_with(start));
    lines.map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap()).sum()
}

fn assert_near(value: f64, expected: f64, share: f64) {
    assert!((value - expected).abs() <= expected * share, "{value} is not near {expected}");
}

fn troubled() -> Scenario {
    let mut scenario = Scenario::new("llama", 7);
    scenario.shape.engines = 2;
    scenario.workload.disconnect_share = 0.1;
    scenario.workload.engine_error_share = 0.05;
    scenario.workload.server_error_share = 0.05;
    scenario.speeds.speculation = Some(Speculation { draft_tokens: 3, acceptance: 0.7 });
    scenario
}

#[test]
fn a_full_page_has_the_families_and_size_of_a_real_one() {
    let (_, real) = recordings::pages("v035_a_mixed").pop().unwrap();
    let mut scenario = Scenario::new("HuggingFaceTB/SmolLM2-135M-Instruct", 1);
    scenario.shape.size = PageSize::Full;
    let mut server = Simulator::new(scenario);
    server.advance_to(60.0);
    let page = server.page();

    let lines = |page: &str, keep: fn(&str) -> bool| -> BTreeSet<String> {
        let kept = page.lines().filter(|line| keep(line));
        kept.map(|line| line.split_once("} ").map_or(line, |(series, _)| series).into()).collect()
    };
    let types = |line: &str| line.starts_with("# TYPE");
    assert_eq!(lines(&page, types), lines(&real, types));
    let series = |line: &str| line.starts_with("vllm:") && !line.contains("cache_config_info");
    assert_eq!(lines(&page, series), lines(&real, series));
    assert_near(page.len() as f64, real.len() as f64, 0.02);
}

#[test]
fn hand_driven_books_match_arithmetic_by_hand() {
    let mut metrics = Metrics::new(Shape::new("llama"));
    metrics.serve(&Finished::steady(0.2, 1, 0.0));
    metrics.serve(&Finished::steady(0.2, 11, 0.1));
    let engine = metrics.engine(0);
    engine.first_token(0.2, 100, 0);
    engine.gaps(0.04, 50, 100);
    engine.finish(&Finished::steady(0.2, 101, 0.02));

    let page = metrics.page();
    for (series, expected) in [
        ("vllm:generation_tokens_total", 113.0),
        ("vllm:inter_token_latency_seconds_count", 60.0),
        ("vllm:inter_token_latency_seconds_sum", 3.0),
        ("vllm:inter_token_latency_seconds_bucket{engine=\"0\",le=\"0.1\"", 60.0),
        ("vllm:request_time_per_output_token_seconds_sum", 0.12),
        ("vllm:request_generation_tokens_bucket{engine=\"0\",le=\"1.0\"", 1.0),
    ] {
        assert_near(total(&page, series), expected, 1e-12);
    }
}

#[test]
fn a_run_does_not_depend_on_how_time_is_cut() {
    let (mut whole, mut cut) = (Simulator::new(troubled()), Simulator::new(troubled()));
    whole.advance_to(300.0);
    (1..=1200).for_each(|quarter| cut.advance_to(f64::from(quarter) / 4.0));
    assert_eq!(whole.page(), cut.page());
}

#[test]
fn an_hour_of_pages_agrees_with_the_truth() {
    let mut server = Simulator::new(troubled());
    server.advance_to(3_600.0);
    server.workload.requests_per_second = 0.0;
    server.advance_to(3_700.0);
    let (page, truth) = (server.page(), server.take_truth());
    let sum = |of: fn(&Request) -> Option<f64>| truth.requests.iter().filter_map(of).sum::<f64>();

    assert_near(truth.requests.len() as f64, 7_200.0, 0.05);
    for (series, expected) in [
        ("vllm:generation_tokens_total", sum(|each| Some(each.output_tokens.into()))),
        ("vllm:time_to_first_token_seconds_sum", sum(Request::ttft)),
        ("vllm:inter_token_latency_seconds_sum", sum(|each| Some(each.ended - each.first_token?))),
        ("vllm:request_time_per_output_token_seconds_sum", sum(|each| each.finished()?.tpot())),
        ("http_requests_total", truth.requests.len() as f64),
    ] {
        assert_near(total(&page, series), expected, 1e-9);
    }
    assert_near(total(&page, "vllm:request_success_total"), 0.85 * 7_200.0, 0.05);
    let drafts = total(&page, "vllm:spec_decode_num_drafts_total");
    let accepted = total(&page, "vllm:spec_decode_num_accepted_tokens_total");
    assert_near(accepted / drafts, 0.7 + 0.49 + 0.343, 0.02);
}

#[test]
fn one_slot_queues_as_queueing_theory_says() {
    let mut scenario = Scenario::new("llama", 3);
    scenario.workload.requests_per_second = 0.5;
    scenario.workload.one_token_share = 0.0;
    scenario.workload.output_tokens = Lengths::exactly(10);
    scenario.speeds = Speeds {
        step: 0.1,
        step_per_sequence: 0.0,
        prefill_tokens_per_second: f64::INFINITY,
        jitter: 0.0,
        max_sequences: 1,
        max_prefill_tokens: u32::MAX,
        speculation: None,
    };
    let mut server = Simulator::new(scenario);
    server.advance_to(40_000.0);
    let page = server.page();
    let mean_wait = total(&page, "vllm:request_queue_time_seconds_sum")
        / total(&page, "vllm:request_queue_time_seconds_count");
    // M/D/1 with a service time of 1 s at a load of one half.
    assert_near(mean_wait, 0.5, 0.08);
}

#[test]
fn a_hang_freezes_the_page_and_a_restart_empties_it() {
    let mut server = Simulator::new(Scenario::new("llama", 1));
    server.advance_to(60.0);
    server.hang();
    let frozen = server.page();
    server.advance_to(160.0);
    assert_eq!(server.page(), frozen);
    assert!(total(&frozen, "vllm:num_requests_running") > 0.0);

    server.resume();
    server.advance_to(161.0);
    assert!(server.take_truth().gaps.iter().any(|gap| gap.seconds >= 100.0));

    server.sleep();
    assert!(server.page().contains(r#"sleep_state="awake"} 0.0"#));
    server.restart();
    assert_eq!(total(&server.page(), "vllm:generation_tokens_total"), 0.0);
    assert_eq!(total(&server.page(), "process_start_time_seconds"), Shape::START_TIME + 161.0);
}

#[test]
fn a_chat_request_streams_and_lands_in_the_histograms() {
    let mut scenario = Scenario::new("llama", 1);
    scenario.workload.requests_per_second = 0.0;
    let server = HttpServer::start(Simulator::new(scenario)).unwrap();
    let body = json!({
        "model": "llama", "messages": [{"role": "user", "content": "Hello"}], "max_tokens": 5,
        "stream": true, "stream_options": {"include_usage": true, "continuous_usage_stats": true},
    })
    .to_string();
    let ask = |request: String| {
        let mut socket = TcpStream::connect(server.address()).unwrap();
        socket.write_all(request.as_bytes()).unwrap();
        let mut reply = String::new();
        socket.read_to_string(&mut reply).unwrap();
        reply
    };
    let length = body.len();
    let reply = ask(format!(
        "POST /v1/chat/completions HTTP/1.0\r\ncontent-length: {length}\r\n\r\n{body}"
    ));

    let mut events: Vec<_> = reply.lines().filter_map(|line| line.strip_prefix("data: ")).collect();
    assert_eq!(events.pop(), Some("[DONE]"));
    let chunks: Vec<Value> =
        events.iter().map(|each| serde_json::from_str(each).unwrap()).collect();
    let [role, .., last, usage] = &chunks[..] else { panic!("too few chunks: {reply}") };
    assert_eq!(role["choices"][0]["delta"], json!({"role": "assistant", "content": ""}));
    assert_eq!(role["usage"]["completion_tokens"], 0);
    assert_eq!(last["choices"][0]["finish_reason"], "length");
    assert_eq!((&usage["choices"], &usage["usage"]["completion_tokens"]), (&json!([]), &json!(5)));

    let page = ask("GET /metrics HTTP/1.0\r\n\r\n".to_owned());
    assert_eq!(total(&page, "vllm:request_generation_tokens_sum"), 5.0);
}
