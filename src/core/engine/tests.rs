use super::*;
use crate::core::exposition::MAX_LINE_BYTES;
use crate::core::failure::Reason;
use crate::core::settings::Indicator;

fn read(page: &str) -> Snapshot {
    PageReader::read(page.as_bytes()).unwrap()
}

fn refusal(page: &str) -> Reason {
    PageReader::read(page.as_bytes()).unwrap_err().reason
}

/// A histogram with `count` samples of half a second.
fn histogram(name: &str, labels: &str, count: u64) -> String {
    format!(
        "{name}_bucket{{le=\"0.1\",{labels}}} 0\n{name}_bucket{{le=\"1.0\",{labels}}} {count}\n\
         {name}_bucket{{le=\"+Inf\",{labels}}} {count}\n{name}_count{{{labels}}} {count}\n\
         {name}_sum{{{labels}}} {}\n",
        count as f64 / 2.0
    )
}

fn samples(snapshot: &Snapshot, family: Family) -> Vec<Option<u64>> {
    snapshot.engines().map(|engine| engine.counts.samples(family)).collect()
}

#[test]
fn every_prefix_names_the_same_family() {
    for prefix in ["vllm:", "vllm_", "ray_vllm:", "ray_vllm_", ""] {
        let page =
            histogram(&format!("{prefix}time_to_first_token_seconds"), "model_name=\"m\"", 3);
        assert_eq!(samples(&read(&page), Family::Ttft), [Some(3)], "{prefix}");
    }
}

#[test]
fn the_old_itl_name_is_itl_and_never_tpot() {
    let old = histogram("vllm:time_per_output_token_seconds", "model_name=\"m\"", 7);
    let new = histogram("vllm:inter_token_latency_seconds", "model_name=\"m\"", 7);
    for page in [old.clone(), old + &new] {
        let snapshot = read(&page);
        assert_eq!(samples(&snapshot, Family::Itl), [Some(7)]);
        let process = &snapshot.processes[0];
        assert!(!process.offers(&process.engines[0], Indicator::Tpot));
    }
}

#[test]
fn series_under_two_prefixes_count_once() {
    let page = ["", "vllm:"]
        .map(|prefix| format!("{prefix}generation_tokens_total{{model_name=\"m\"}} 5\n"))
        .concat();
    assert_eq!(read(&page).engines().count(), 1);
}

#[test]
fn label_order_and_line_order_do_not_matter() {
    let snapshot = read(
        "vllm:e2e_request_latency_seconds_sum{model_name=\"a,\\\"b\",engine=\"3\"} 2\n\
         vllm:e2e_request_latency_seconds_bucket{engine=\"3\",le=\"+Inf\",model_name=\"a,\\\"b\"} 2\n\
         vllm:e2e_request_latency_seconds_bucket{le=\"1e+00\",model_name=\"a,\\\"b\",engine=\"3\"} 1\n",
    );
    let engines: Vec<&Engine> = snapshot.engines().collect();
    assert_eq!(engines.len(), 1);
    assert_eq!((engines[0].model.as_deref(), &*engines[0].name), (Some("a,\"b"), "3"));
    assert_eq!(engines[0].counts.histogram(Family::E2e).unwrap().layout().bounds(), [1.0]);
}

#[test]
fn copies_of_a_gauge_for_each_api_server_are_one_engine() {
    let snapshot = read(
        "vllm:num_requests_running{model_name=\"m\",pid=\"1\"} 4\n\
         vllm:num_requests_running{model_name=\"m\",pid=\"2\"} 0\n\
         vllm:engine_sleep_state{model_name=\"m\",pid=\"1\",sleep_state=\"awake\"} 1\n\
         vllm:engine_sleep_state{model_name=\"m\",pid=\"2\",sleep_state=\"awake\"} 0\n",
    );
    let loads: Vec<Load> = snapshot.engines().map(|engine| engine.load).collect();
    assert_eq!(loads, [Load { running: Some(4.0), ..Load::default() }]);
}

#[test]
fn each_ray_worker_is_a_process_without_the_agents_start_time() {
    let page = ["a", "b"].map(|worker| {
        format!("ray_vllm_generation_tokens_total{{WorkerId=\"{worker}\",model_name=\"m\"}} 1\n")
    });
    let snapshot = read(&(page.concat() + "process_start_time_seconds 5\n"));
    let workers: Vec<_> = snapshot.processes.iter().map(|p| (&*p.worker, p.started)).collect();
    assert_eq!(workers, [("a", None), ("b", None)]);
}

#[test]
fn only_posts_to_inference_routes_are_responses() {
    let lines = [
        ("/v1/chat/completions", "POST", "2xx", 1),
        ("/v1/embeddings", "POST", "200", 2),
        ("/v1/completions", "POST", "5xx", 4),
        ("/v1/completions", "POST", "4xx", 8),
        ("/tokenize", "POST", "2xx", 16),
        ("/v1/chat/completions/render", "POST", "5xx", 32),
        ("/v1/models", "GET", "5xx", 64),
        ("none", "POST", "5xx", 128),
    ]
    .map(|(handler, method, status, count)| {
        format!("http_requests_total{{handler=\"{handler}\",method=\"{method}\",status=\"{status}\"}} {count}\n")
    });
    let snapshot = read(&(lines.concat() + "vllm:num_requests_running{model_name=\"m\"} 0\n"));
    assert_eq!(snapshot.processes[0].responses, Some(Responses { served: 3, server_errors: 4 }));
}

#[test]
fn a_page_that_is_not_vllms_says_what_it_is() {
    for (page, reason) in [
        ("<!DOCTYPE html>\n<title>Sign in</title>\n", Reason::NotMetrics),
        ("{\"detail\":\"Not Found\"}", Reason::NotMetrics),
        ("Please sign in\n", Reason::NotMetrics),
        ("", Reason::NotMetrics),
        ("litellm_requests_metric_total{model=\"m\"} 1\n", Reason::NotVllm),
        ("tgi_request_success 1\n", Reason::NotVllm),
        ("node_load1 1\ngeneration_tokens_total 4\n", Reason::NotVllm),
        ("python_info 1\nhttp_request_duration_highr_seconds_count 0\n", Reason::NoEngineMetrics),
    ] {
        assert_eq!(refusal(page), reason, "{page}");
    }
}

#[test]
fn a_broken_histogram_spoils_the_page() {
    let good = histogram("vllm:time_to_first_token_seconds", "model_name=\"m\"", 3);
    for (from, to, reason) in [
        ("le=\"0.1\",model_name=\"m\"} 0", "le=\"0.1\",model_name=\"m\"} 9", Reason::Malformed),
        ("le=\"0.1\",model_name=\"m\"} 0", "le=\"0.1\",model_name=\"m\"} -1", Reason::Malformed),
        ("le=\"0.1\",model_name=\"m\"} 0", "le=\"0.1\",model_name=\"m\"} NaN", Reason::Malformed),
        ("le=\"0.1\"", "le=\"1\"", Reason::Malformed),
        ("le=\"0.1\"", "le=\"soon\"", Reason::Malformed),
        ("_count{model_name=\"m\"} 3", "_count{model_name=\"m\"} 4", Reason::Malformed),
        ("le=\"+Inf\"", "le=\"5\"", Reason::Truncated),
        ("_sum", "_created", Reason::Truncated),
    ] {
        assert_eq!(refusal(&good.replace(from, to)), reason, "{to}");
    }
}

#[test]
fn a_page_past_a_limit_is_refused() {
    let gauge = |labels: String| format!("vllm:num_requests_running{{{labels}}} 0\n");
    let engines = |count| (0..count).map(|i| gauge(format!("engine=\"{i}\""))).collect::<String>();
    assert_eq!(read(&engines(MAX_ENGINES)).engines().count(), MAX_ENGINES);
    assert_eq!(refusal(&engines(MAX_ENGINES + 1)), Reason::TooManySeries);
    let many = (0..=MAX_LABELS).map(|i| format!("l{i}=\"x\",")).collect();
    assert_eq!(refusal(&gauge(many)), Reason::TooManyLabels);
    let long = format!("model_name=\"{}\"", "m".repeat(MAX_LABEL_BYTES));
    assert_eq!(refusal(&gauge(long)), Reason::TooManyLabels);
}

#[test]
fn only_a_line_that_is_read_has_a_limit() {
    let long = "x".repeat(3 * MAX_LINE_BYTES);
    let tokens = "vllm:generation_tokens_total{model_name=\"m\"} 7\n";
    let in_pieces = |page: &str, bytes: usize| {
        let mut reader = PageReader::new();
        page.as_bytes().chunks(bytes).try_for_each(|piece| reader.feed(piece))?;
        reader.finish().map(|page| page.engines().map(|it| it.counts.work()).sum::<u64>())
    };
    for bytes in [1, 1_000, MAX_LINE_BYTES, MAX_LINE_BYTES + 1, usize::MAX] {
        for start in ["vllm:vllm_config_info", "vllm:cache_config_info", "other", "# HELP a "] {
            let line = format!("{start}{{config=\"{long}\"}} 1\n");
            for page in [format!("{line}{tokens}"), format!("{tokens}{line}")] {
                assert_eq!(in_pieces(&page, bytes), Ok(7), "{start} in pieces of {bytes}");
            }
        }
        for name in ["vllm:num_requests_running", "kserve_vllm:num_requests_running"] {
            let failure =
                in_pieces(&format!("{tokens}{name}{{a=\"{long}\"}} 1\n"), bytes).unwrap_err();
            assert_eq!(failure.reason, Reason::LineTooLong);
            assert!(failure.detail.starts_with("line 2 ") && failure.detail.contains(name));
        }
    }
}
