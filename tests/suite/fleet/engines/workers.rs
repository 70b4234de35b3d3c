//! Workers that are well, in a pool whose frontend is not.

use vllm_slo_exporter::core::failure::Reason;
use vllm_slo_exporter::core::report::PoolState;
use vllm_slo_exporter::core::target::Target;

use super::*;
use crate::support::pages;

const EXPECT: &str = "expect: [{model_name: m}]";
const NO_MODELS: &str = "dynamo_frontend_disconnected_clients 0\n";

fn worker(answers: u32) -> String {
    let mut engine = server();
    serve(&mut engine, answers, 0.2);
    pages::as_dynamo_worker(&engine.page())
}

fn with_frontend(config: &str) -> Rig {
    let mut rig = Rig::new(settings(config), &["a", "w"]);
    rig.next(&pages::dynamo("m", 5, 0.3).to_string());
    rig.page("w", &worker(5));
    assert_eq!(later(&mut rig), (PoolState::Idle, false));
    rig
}

/// The pool's state after ten minutes, and whether it pages.
fn later(rig: &mut Rig) -> (PoolState, bool) {
    rig.go_on(600.0);
    (rig.pool().state, rig.pages())
}

#[test]
fn an_expected_pool_is_down_when_its_frontend_leaves_or_lists_no_model() {
    for (config, expected) in [(EXPECT, (PoolState::Down, true)), ("{}", (PoolState::Idle, false))]
    {
        let mut rig = with_frontend(config);
        rig.list(vec![target("w")]);
        assert_eq!(later(&mut rig), expected);

        let mut rig = with_frontend(config);
        rig.next(NO_MODELS);
        assert_eq!(later(&mut rig), expected);
        rig.save();
        rig.crash(5.0);
        assert_eq!(later(&mut rig), expected);
        rig.next(&pages::dynamo("m", 0, 0.3).to_string());
        assert_eq!(rig.pool().state, PoolState::Idle);
    }
}

#[test]
fn a_target_that_never_answered_is_the_frontend_unless_something_says_otherwise() {
    for (config, kind, answers, is_outage) in [
        (EXPECT, "", 5, true),
        ("{}", "dynamo", 6, true),
        (EXPECT, "", 6, false),
        (EXPECT, "vllm", 5, false),
        ("{}", "", 5, false),
    ] {
        let mut rig = Rig::new(settings(config), &[]);
        let dead = pod("dead", &[("model_name", "m"), ("engine_kind", kind)]);
        rig.list(vec![Target { source: None, ..dead }, target("a")]);
        rig.fail("dead", Reason::Connect);
        [5, answers].into_iter().for_each(|count| rig.next(&worker(count)));
        let state = if is_outage { PoolState::Down } else { PoolState::Degraded };
        assert_eq!(later(&mut rig), (state, is_outage), "{config} {kind} {answers}");
    }
}

#[test]
fn an_expected_pool_of_idle_workers_stays_well_when_one_goes_down() {
    let mut rig = Rig::new(settings(EXPECT), &["w1", "w2"]);
    ["w1", "w2"].iter().for_each(|name| rig.page(name, &worker(5)));
    assert_eq!(later(&mut rig), (PoolState::Idle, false));
    rig.fail("w2", Reason::Connect);
    assert_eq!(later(&mut rig), (PoolState::Degraded, false));
}
