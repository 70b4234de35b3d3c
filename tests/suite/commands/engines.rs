//! What `check` and `replay` say of engines other than vLLM.

use insta::assert_snapshot;

use super::{Desk, last_page};
use crate::support::pages;
use crate::support::server::{Reply, Server};

const SLOS: &str = "slos:
  - {name: first, indicator: ttft, threshold: 450ms, objective: 99%}
  - {name: pace, indicator: tpot, threshold: 45ms, objective: 99%}
  - {name: wait, indicator: queue, threshold: 700ms, objective: 99%}
";

#[test]
fn each_engine_has_its_own_offers_flags_and_side_effects() {
    let desk = Desk::new();
    desk.write("config.yaml", SLOS);
    desk.write("sglang.prom", last_page("sglang_101_a_mixed_seed1"));
    desk.write("dynamo.prom", last_page("dynamo_161_a_mixed_seed1"));
    desk.write("trtllm.prom", pages::trtllm(3));
    desk.write("llamacpp.prom", last_page("llamacpp_b9222_a_mixed_seed1"));
    let run = desk
        .run("check --config.file config.yaml sglang.prom dynamo.prom trtllm.prom llamacpp.prom");
    run.assert_says("--bucket-time-to-first-token 0.1 0.2 0.4 0.45 0.6 ");
    run.assert_says("time_to_first_token_buckets: [0.001, 0.01, 0.1, 0.25, 0.45, 0.5, ");
    run.assert_says("Add a probe, and an SLO on probe_success");
    run.assert_says("wakes a llama.cpp server");
    assert_snapshot!(run.transcript());
}

#[test]
fn the_advised_variables_are_those_with_which_a_real_frontend_had_the_bound() {
    let desk = Desk::new();
    desk.write("before.prom", last_page("dynamo_161_a_mixed_seed1"));
    desk.write("after.prom", last_page("dynamo_161_f_outages_seed1"));
    // As in that recording's about.txt.
    let variables =
        "DYN_METRICS_TTFT_MIN=1.15127e-3 DYN_METRICS_TTFT_MAX=5.41593e2 DYN_METRICS_TTFT_COUNT=18";
    desk.run("check before.prom").assert_says(variables);
    desk.run("check after.prom").assert_says("ttft 2.5 s    exact: on a bucket bound");
}

#[test]
fn a_server_whose_metrics_are_off_gets_each_engines_flag() {
    let server = Server::start(|request| match request.path.as_str() {
        "/llamacpp" => Reply::status(501),
        "/trtllm" => Reply::page("[{\"iter\": 154}]"),
        _ => Reply::status(404),
    });
    for (path, words) in [
        ("llamacpp", "Start llama.cpp with --metrics"),
        ("trtllm", "/prometheus/metrics"),
        ("sglang", "Start SGLang with --enable-metrics"),
    ] {
        let run = Desk::new().run(&format!("check {}/{path}", server.url()));
        run.assert_says(words);
        assert_eq!(run.code, Some(1));
    }
}

#[test]
fn an_slo_is_matched_by_the_name_that_an_unnamed_model_will_get() {
    let (desk, server) = (Desk::new(), Server::start(|_| Reply::page(pages::llamacpp(1, 11, 0))));
    let slo = "{name: own, indicator: availability, objective: 99%, match: {model_name: edge}}";
    desk.write(
        "config.yaml",
        format!("{{targets: [{{url: '{}', name: edge}}], slos: [{slo}]}}", server.url()),
    );
    let run = desk.run("check --config.file config.yaml");
    run.assert_says("Serves: edge (1 engine)");
    run.assert_says("\n  own ");
    assert!(!run.stdout.contains("matches no pool"));
}

#[test]
fn llama_cpps_one_decode_figure_is_shown() {
    let name = "llamacpp_b9222_a_mixed_seed1";
    // Its pages have 19.333 s for 499 tokens.
    Desk::with(&[name]).run(&format!("replay {name}")).assert_says("Token-weighted    38.74 ms");
}

#[test]
fn check_says_what_is_true_of_fresh_servers_workers_and_borrowed_labels() {
    let worker = pages::as_dynamo_worker(&pages::vllm_0_4(3));
    let fresh = "dynamo_frontend_model_ready{model=\"m\"} 1\n".to_owned();
    let labelled = pages::nim(3).replace("model_name=", "engine_type=\"vllm\",model_name=");
    for (page, words, wrong) in [
        (String::new(), "export nothing until their first request", "curl"),
        (fresh.clone(), "ttft 2.5 s    not known yet", "no source"),
        (fresh, "Not known yet:", "error_type"),
        (worker, "this worker adds nothing to the figures", "Problem"),
        (labelled, "Looks like: NVIDIA NIM", "TensorRT-LLM"),
        (pages::sglang(3), "Prefill and decode servers both count a request", "Problem"),
    ] {
        let desk = Desk::new();
        desk.write("page.prom", page);
        let run = desk.run("check page.prom");
        run.assert_says(words);
        assert!(!run.stdout.contains(wrong), "{}", run.stdout);
    }
}

/// A recording of ten minutes, with a page of each of these servers every five seconds.
fn recorded(servers: &[(&str, &dyn Fn(u32) -> String)]) -> Desk {
    let desk = Desk::new();
    for (name, page) in servers {
        for number in 0..120 {
            let millis = 1_790_000_000_000 + 5_000 * u64::from(number);
            desk.write(&format!("fleet/{name}/{millis}.prom"), page(number));
        }
    }
    desk
}

#[test]
fn a_hung_sglang_gets_its_own_advice_and_no_hope_of_what_it_never_gives() {
    let page = |_| pages::sglang(3) + &pages::sglang_rank("tp_rank=\"0\"", 3, 30, 4);
    let desk = recorded(&[("a", &page)]);
    let run = desk.run("replay fleet");
    run.assert_says("If it fails at once, read the error in its log.");
    run.assert_says("No source: unanswered. No release or setting of SGLang gives what it needs.");
    run.assert_says("No source: errors. A target lacks the metric");
}

#[test]
fn the_slowest_of_several_slow_replicas_is_named() {
    let with = |ttft: f64| move |number: u32| pages::dynamo("m", 5 * number, ttft).to_string();
    let (slow, slowest, quick) = (with(1.5), with(3.0), with(0.3));
    let desk = recorded(&[("a", &slow), ("b", &slowest), ("c", &quick), ("d", &quick)]);
    desk.run("replay fleet")
        .assert_says("b is far slower than its peers, and 1 more server is slow");
}
