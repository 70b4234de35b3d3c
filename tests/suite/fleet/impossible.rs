//! Counts are believed only when they are possible.

use vllm_slo_exporter::core::report::TargetState;
use vllm_slo_exporter::core::settings::Settings;
use vllm_slo_exporter::sim::Shape;

use super::rig::*;

const OLD: Option<f64> = Some(Shape::START_TIME);

/// A server that has served this many requests of 20 tokens.
fn page(started: Option<f64>, requests: u64) -> String {
    let start =
        started.map(|time| format!("process_start_time_seconds {time}\n")).unwrap_or_default();
    let (ttft, tokens, sum) = ("vllm:time_to_first_token_seconds", requests * 20, requests / 4);
    format!(
        "{start}vllm:num_requests_running{{model_name=\"m\"}} 1
vllm:generation_tokens_total{{model_name=\"m\"}} {tokens}
vllm:request_success_total{{model_name=\"m\",finished_reason=\"stop\"}} {requests}
{ttft}_bucket{{model_name=\"m\",le=\"2.5\"}} {requests}
{ttft}_bucket{{model_name=\"m\",le=\"+Inf\"}} {requests}
{ttft}_sum{{model_name=\"m\"}} {sum}
http_requests_total{{handler=\"/v1/completions\",method=\"POST\",status=\"2xx\"}} {requests}
"
    )
}

/// First tokens, responses and restarts. Every page must be accepted, and nothing may be bad.
fn counted(pages: impl IntoIterator<Item = String>) -> (f64, f64, u64) {
    let mut rig = Rig::new(Settings::default(), &["a"]);
    for page in pages {
        rig.next(&page);
        assert_eq!(rig.target().state, Some(TargetState::Up));
    }
    let requests = rig.requests();
    assert!(rig.pool().slos.iter().all(|slo| slo.bad_events_total.lower == 0.0));
    (requests, rig.slo("errors").events_total, rig.target().restarts_total)
}

fn of(started: Option<f64>, counts: &[u64]) -> (f64, f64, u64) {
    counted(counts.iter().map(|count| page(started, 1_000_000 + count)))
}

#[test]
fn stale_pages_book_nothing_twice() {
    for started in [OLD, None] {
        assert_eq!(of(started, &[0, 10, 20, 10, 10, 10, 10, 70, 80]), (80.0, 80.0, 0));
    }
    assert_eq!(of(OLD, &[0, 10, 20, 30, 0, 10, 20, 25, 70, 80]), (80.0, 80.0, 0));
    assert_eq!(
        of(OLD, &[0, 10, 0, 30, 40, 50, 60, 70, 80, 90, 100, 110, 50, 130]),
        (130.0, 130.0, 0)
    );
    let from_its_youth = [9_000, 9_010, 5, 6, 7, 8, 9_060].map(|count| page(OLD, count));
    assert_eq!(counted(from_its_youth), (60.0, 60.0, 0));
}

#[test]
fn one_count_that_falls_by_one_is_no_restart() {
    let errors = |count: u32| format!("vllm:num_preemptions_total{{model_name=\"m\"}} {count}\n");
    let pages =
        (0..40).map(|index| page(OLD, 1_000_000 + 10 * index) + &errors(5 - u32::from(index > 3)));
    assert_eq!(counted(pages), (390.0, 390.0, 0));
}

#[test]
fn a_jump_that_the_next_page_takes_back_never_happened() {
    for (started, jump) in [(OLD, 1_000_000_000), (None, 1_000_000_000), (OLD, 5_000)] {
        assert_eq!(of(started, &[0, 10, jump, 30, 40]), (40.0, 40.0, 0));
    }
    assert_eq!(of(OLD, &[0, 10, 1_000_000_000]), (10.0, 10.0, 0));
}

#[test]
fn a_real_rush_counts_whole() {
    assert_eq!(of(OLD, &[0, 10, 5_000, 10_000, 15_000, 15_000]), (15_000.0, 15_000.0, 0));
    assert_eq!(of(None, &[0, 10, 5_000]), (5_000.0, 5_000.0, 0));
}

#[test]
fn a_start_time_that_wobbles_is_one_process() {
    let wobbling =
        |index: u64| page(OLD.map(|time| time + (index % 3) as f64 - 1.0), 500 + 10 * index);
    assert_eq!(counted((0..30).map(wobbling)), (290.0, 290.0, 0));
}

#[test]
fn a_switch_to_another_old_server_does_not_book_its_life() {
    let counts = [10_000, 10_005, 9_010, 9_015, 9_020, 9_025, 9_030, 10_035];
    assert_eq!(counted(counts.map(|count| page(None, count))), (35.0, 35.0, 0));
}
