//! Requests that nobody answered, and one request as one request.

use vllm_slo_exporter::core::report::{Cause, GateStatus, PoolState};
use vllm_slo_exporter::core::settings::{Indicator, Settings, Slo};
use vllm_slo_exporter::sim::{FinishReason, Finished, Metrics};

use super::rig::*;

fn rig() -> (Rig, Metrics) {
    let slos =
        [Slo::new("incomplete", Indicator::Incomplete, None, 0.99), slo(Indicator::Ttft, 2.5)];
    let (mut rig, mut server) = (Rig::new(with_slos(slos), &["a"]), server());
    serve(&mut server, 1, 0.1);
    rig.page("a", &server.page());
    rig.go_on(300.0);
    (rig, server)
}

fn counts(rig: &mut Rig, slo: &str) -> [f64; 3] {
    let slo = rig.settled().slo(slo);
    [slo.events_total, slo.bad_events_total.lower, slo.bad_events_total.upper]
}

fn with_choices(server: &mut Metrics, choices: u32, reason: FinishReason) {
    (0..choices).for_each(|_| server.engine(0).first_token(0.1, 10, 0));
    server.engine(0).finish_choices(&Finished { reason, ..Finished::steady(0.1, 1, 0.0) }, choices);
    server.respond(200);
}

#[test]
fn a_timeout_is_unanswered_and_incomplete_and_a_disconnect_only_incomplete() {
    let (mut rig, mut server) = rig();
    serve(&mut server, 90, 0.1);
    (0..3).for_each(|_| server.engine(0).first_token(0.1, 10, 0));
    (0..10).for_each(|_| server.respond(200));
    server.respond(400);
    (0..2).for_each(|_| rig.next(&server.page()));
    assert_eq!(counts(&mut rig, "unanswered"), [100.0, 7.0, 7.0]);
    assert_eq!(counts(&mut rig, "incomplete"), [100.0, 10.0, 10.0]);
}

#[test]
fn a_long_past_of_several_choices_does_not_hide_an_outage() {
    let (mut rig, mut server) = rig();
    for _ in 0..500 {
        (0..10).for_each(|_| with_choices(&mut server, 4, FinishReason::Stop));
        rig.next(&server.page());
    }
    assert_eq!(counts(&mut rig, "unanswered"), [5_000.0, 0.0, 0.0]);
    for _ in 0..120 {
        (0..10).for_each(|_| server.respond(200));
        rig.next(&server.page());
    }
    let [_, lower, upper] = counts(&mut rig, "unanswered");
    assert!(lower > 900.0 && lower <= 1_200.0 && upper >= 1_200.0, "{lower} to {upper}");
}

#[test]
fn a_response_that_is_read_slowly_is_not_bad() {
    let (mut rig, mut server) = rig();
    (0..50).for_each(|_| server.engine(0).whole_request(&Finished::steady(0.1, 11, 0.02)));
    (0..6).for_each(|_| rig.next(&server.page()));
    (0..50).for_each(|_| server.respond(200));
    (0..2).for_each(|_| rig.next(&server.page()));
    assert_eq!(counts(&mut rig, "incomplete")[..2], [50.0, 0.0]);
}

#[test]
fn one_failed_request_with_eight_choices_is_one_error() {
    let (mut rig, mut server) = rig();
    serve(&mut server, 251, 0.1);
    with_choices(&mut server, 8, FinishReason::Error);
    rig.next(&server.page());
    assert_eq!(counts(&mut rig, "errors"), [252.0, 1.0, 8.0]);
}

#[test]
fn one_slow_batch_does_not_page_and_five_do() {
    let (mut rig, mut server) = rig();
    rig.go_on(3_600.0);
    for batches in 1..=5 {
        (0..64).for_each(|_| server.engine(0).whole_request(&Finished::steady(9.0, 1, 0.0)));
        server.respond_on("/v1/embeddings", 200);
        rig.next(&server.page());
        rig.go_on(20.0);
        assert_eq!(rig.pages(), batches == 5);
    }
}

#[test]
fn a_starved_pool_is_congested_and_its_diagnosis_states_no_wait() {
    let (mut rig, mut server) = (Rig::new(Settings::default(), &["a"]), server());
    for _ in 0..200 {
        serve(&mut server, 2, 0.25);
        rig.next(&server.page());
    }
    (server.engine(0).running, server.engine(0).waiting) = (1, 14);
    for page in 0..100 {
        server.engine(0).gaps(0.02, 250, 250);
        rig.next(&server.page());
        assert!(page < 8 || rig.pool().state == PoolState::Congested, "after {page} pages");
    }
    assert_eq!(rig.fleet.gate(rig.now, &Default::default()).status, GateStatus::Congested);
    let diagnosis = rig.pool().diagnosis.unwrap();
    assert_eq!(diagnosis.cause, Cause::Queue);
    assert!(
        diagnosis.evidence.contains("A mean of 14.0 requests wait in the queue"),
        "{diagnosis:?}"
    );
}
