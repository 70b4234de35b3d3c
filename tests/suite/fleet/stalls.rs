//! Suspected stalls, and congestion.

use vllm_slo_exporter::core::report::{Cause, PoolState, TargetState};
use vllm_slo_exporter::core::settings::Settings;
use vllm_slo_exporter::sim::{Finished, Metrics, Shape};

use super::rig::*;

fn rig() -> Rig {
    Rig::new(Settings::default(), &["a"])
}

fn stalled(rig: &Rig) -> Vec<bool> {
    rig.target().pools[0].engines.iter().map(|engine| engine.stalled).collect()
}

#[test]
fn a_stall_needs_work_outstanding_for_the_whole_time() {
    let (mut rig, mut server) = (rig(), server());
    (0..30).for_each(|_| rig.next(&server.page()));
    server.engine(0).waiting = 1;
    for page in 0..=12 {
        rig.next(&server.page());
        assert_eq!(stalled(&rig), [page == 12], "after {} s", page * 5);
    }
    assert_eq!(
        (rig.target().state, rig.pool().state),
        (Some(TargetState::Stalled), PoolState::Stalled)
    );
    rig.wait(10.0);
    assert_eq!(rig.slo("availability").bad_events_total.estimate, 10.0);
    server.engine(0).gap(70.0, 1);
    rig.next(&server.page());
    assert_eq!((stalled(&rig), rig.pool().diagnosis), (vec![false], None));
}

#[test]
fn a_sleeping_engine_is_not_stalled() {
    let (mut rig, mut server) = (rig(), server());
    (server.engine(0).waiting, server.engine(0).asleep) = (3, true);
    (0..30).for_each(|_| rig.next(&server.page()));
    assert_eq!((stalled(&rig), rig.target().state), (vec![false], Some(TargetState::Sleeping)));
    assert_eq!(rig.slo("availability").bad_events_total.upper, 0.0);
}

#[test]
fn a_healthy_engine_does_not_hide_a_stuck_one() {
    let (mut rig, mut server) = (rig(), Metrics::new(Shape { engines: 2, ..Shape::new("m") }));
    (server.engine(0).running, server.engine(1).running) = (2, 2);
    for _ in 0..15 {
        server.engine(0).gap(0.02, 1);
        rig.next(&server.page());
    }
    assert_eq!((stalled(&rig), rig.target().state), (vec![false, true], Some(TargetState::Up)));
    let diagnosis = rig.pool().diagnosis.unwrap();
    assert_eq!((diagnosis.cause, diagnosis.target.as_deref()), (Cause::Stall, Some("a")));
}

#[test]
fn congestion_is_at_the_limit_on_enough_samples() {
    for (count, ttft, per_token, congested) in [
        (3, 6.0, 0.02, true),
        (3, 5.9, 0.02, false),
        (2, 60.0, 0.02, false),
        (3, 0.1, 0.1, true),
        (3, 0.1, 0.099, false),
    ] {
        let (mut rig, mut server) = (rig(), server());
        rig.next(&server.page());
        (0..count).for_each(|_| server.serve(&Finished::steady(ttft, 11, per_token)));
        rig.next(&server.page());
        assert_eq!(rig.pool().congestion.congested, congested, "{count} of {ttft} and {per_token}");
    }
}

#[test]
fn stale_samples_are_idle_unless_something_is_in_flight() {
    let (mut rig, mut server) = (rig(), server());
    rig.next(&server.page());
    serve(&mut server, 5, 9.0);
    (0..8).for_each(|_| rig.next(&server.page()));
    assert_eq!(rig.pool().state, PoolState::Idle);
    server.engine(0).running = 1;
    rig.next(&server.page());
    assert_eq!(rig.pool().state, PoolState::Congested);
}
