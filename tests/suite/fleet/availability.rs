//! Target states, and which seconds burn availability.

use vllm_slo_exporter::core::failure::Reason;
use vllm_slo_exporter::core::fleet::{Fleet, Input};
use vllm_slo_exporter::core::labels::Labels;
use vllm_slo_exporter::core::report::{GateStatus, PoolState, TargetState};
use vllm_slo_exporter::core::settings::Settings;
use vllm_slo_exporter::core::target::{Phase, Source, Target};

use super::rig::*;

fn model(name: &str) -> Labels {
    [("model_name".to_owned(), name.to_owned())].into()
}

fn expecting() -> Settings {
    Settings { expect: vec![model("m")], ..Settings::default() }
}

/// Seconds watched, and bad ones.
fn seconds(rig: &Rig) -> (f64, f64) {
    let window = rig.window("availability", "30d");
    (window.events.round(), window.bad_events.round())
}

fn gate(rig: &Rig) -> GateStatus {
    rig.fleet.gate(rig.now, &model("m")).status
}

#[test]
fn a_rolling_restart_burns_nothing_and_a_full_outage_burns_every_second() {
    let mut rig = Rig::new(Settings::default(), &["a", "b"]);
    ["a", "b"].into_iter().for_each(|name| rig.page(name, &server().page()));
    for name in ["a", "b"] {
        rig.fail(name, Reason::Connect);
        rig.go_on(200.0);
        assert_eq!((rig.pool().state, gate(&rig)), (PoolState::Degraded, GateStatus::Open));
        rig.page(name, &server().page());
    }
    assert_eq!(seconds(&rig), (400.0, 0.0));
    ["a", "b"].into_iter().for_each(|name| rig.fail(name, Reason::Connect));
    // 14.4 times the hour's 3.6 s.
    rig.go_on(51.0);
    assert!(!rig.slo("availability").alert_active.page);
    rig.go_on(2.0);
    assert!(rig.slo("availability").alert_active.page);
    assert_eq!((seconds(&rig), rig.pool().state), ((453.0, 53.0), PoolState::Down));
    assert_eq!(gate(&rig), GateStatus::Unavailable);
}

#[test]
fn a_cold_start_and_a_scale_to_zero_burn_only_where_the_pool_is_expected() {
    for (settings, bad) in [(Settings::default(), 0.0), (expecting(), 700.0)] {
        let mut rig = Rig::new(settings, &[]);
        let running = pod("a", &[("model_name", "m")]);
        rig.list(vec![Target { id: "pending".into(), phase: Phase::Pending, ..running.clone() }]);
        rig.wait(100.0);
        rig.list(vec![running.clone()]);
        rig.fail("a", Reason::Connect);
        rig.go_on(400.0);
        assert_eq!(rig.target().state, Some(TargetState::Starting));
        rig.page("a", &server().page());
        rig.list(vec![Target { phase: Phase::Terminating { deadline: None }, ..running }]);
        rig.go_on(300.0);
        assert_eq!(rig.target().state, Some(TargetState::Up));
        rig.fail("a", Reason::Connect);
        assert_eq!(rig.target().state, Some(TargetState::Draining));
        rig.go_on(100.0);
        rig.list(Vec::new());
        rig.wait(100.0);
        assert_eq!(seconds(&rig), (1_000.0, bad));
        assert_eq!(gate(&rig) == GateStatus::Open, bad == 0.0);
    }
}

#[test]
fn a_crash_loop_burns_past_the_grace_if_its_model_is_known() {
    let mut rig = Rig::new(Settings::default(), &[]);
    rig.list(vec![pod("a", &[("model_name", "m")]), pod("unlabelled", &[])]);
    for _ in 0..200 {
        ["a", "unlabelled"].into_iter().for_each(|name| rig.fail(name, Reason::Connect));
        rig.wait(5.0);
    }
    assert_eq!(seconds(&rig), (1_000.0, 100.0));
    assert!(rig.report().targets[1].pools.is_empty());
}

#[test]
fn a_new_pod_at_an_old_address_is_starting() {
    let mut rig = Rig::new(Settings::default(), &[]);
    rig.list(vec![pod("a", &[])]);
    rig.page("a", &server().page());
    rig.list(vec![Target { name: "successor".into(), ..pod("a", &[]) }]);
    rig.fail("a", Reason::Connect);
    rig.go_on(60.0);
    assert_eq!((rig.target().state, seconds(&rig)), (Some(TargetState::Starting), (60.0, 0.0)));
}

#[test]
fn nothing_is_watched_until_discovery_has_answered_and_targets_are_tried() {
    let mut rig = Rig::new(expecting(), &[]);
    rig.fleet = Fleet::new(expecting(), rig.now);
    let sources = vec![Source { name: "pods".into(), answered: false, error: None }];
    rig.fleet.apply(rig.now, Input::Targets { targets: Vec::new(), sources });
    rig.wait(100.0);
    rig.list(vec![pod("a", &[])]);
    rig.wait(4.0);
    assert_eq!((seconds(&rig), rig.pool().state), ((0.0, 0.0), PoolState::Unknown));
    rig.page("a", &server().page());
    rig.wait(10.0);
    assert_eq!(seconds(&rig), (10.0, 0.0));
}

#[test]
fn our_own_trouble_is_neither_good_nor_bad() {
    let mut rig = Rig::new(Settings::default(), &["a"]);
    rig.page("a", &server().page());
    rig.wait(10.0);
    rig.now = rig.now + std::time::Duration::from_secs(600);
    rig.fleet.apply(rig.now, Input::Resume);
    rig.fail("a", Reason::OutOfResources);
    rig.wait(100.0);
    assert_eq!(seconds(&rig), (10.0, 0.0));
}

#[test]
fn a_down_target_stays_in_its_pool_and_its_page_stays_active_across_our_restart() {
    let mut rig = Rig::new(Settings::default(), &["a"]);
    rig.page("a", &server().page());
    rig.fail("a", Reason::Connect);
    rig.go_on(600.0);
    rig.save();
    rig.crash(20.0);
    assert!(rig.slo("availability").alert_active.page);
    rig.fail("a", Reason::Connect);
    rig.go_on(100.0);
    assert_eq!(
        (seconds(&rig), rig.slo("availability").events_total.round()),
        ((700.0, 700.0), 100.0)
    );
}

#[test]
fn a_pool_without_targets_goes_after_a_day_and_returns_with_its_history() {
    let (mut rig, mut server) = (Rig::new(Settings::default(), &["a"]), server());
    rig.next(&server.page());
    serve(&mut server, 9, 0.1);
    rig.next(&server.page());
    rig.list(Vec::new());
    rig.wait(86_000.0);
    assert_eq!(rig.pool().state, PoolState::Empty);
    rig.wait(1_000.0);
    assert_eq!((rig.report().pools.len(), gate(&rig)), (0, GateStatus::UnknownModel));
    rig.wait(10.0 * 86_400.0);
    rig.list(vec![target("b")]);
    rig.page("b", &server.page());
    rig.save();
    assert_eq!(rig.requests(), 9.0);
}

#[test]
fn the_log_tells_of_changes_and_not_of_every_scrape() {
    let mut rig = Rig::new(Settings::default(), &["a"]);
    (0..3).for_each(|_| rig.page("a", &server().page()));
    (0..3).for_each(|_| rig.fail("a", Reason::Connect));
    rig.fail("a", Reason::Timeout);
    let expected =
        "target a is up\ntarget a is down: connect: staged\ntarget a is down: timeout: staged\n";
    assert_eq!(rig.log(), expected);
}
