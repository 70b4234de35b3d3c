//! What survives a reload, a crash and a month of churn.

use std::time::Duration;

use vllm_slo_exporter::core::fleet::{Fleet, Input};
use vllm_slo_exporter::core::record::Record;
use vllm_slo_exporter::core::settings::{Indicator, Settings, Slo};
use vllm_slo_exporter::core::time::{DAY, Time};
use vllm_slo_exporter::sim::{Metrics, Shape};

use super::rig::*;

/// A rig with ten requests booked.
fn busy() -> (Rig, Metrics) {
    let (mut rig, mut server) =
        (Rig::new(with_slos([slo(Indicator::Ttft, 2.5)]), &["a"]), server());
    rig.next(&server.page());
    serve(&mut server, 10, 0.1);
    (0..2).for_each(|_| rig.next(&server.page()));
    (rig, server)
}

#[test]
fn history_follows_the_definition() {
    let (mut rig, _) = busy();
    rig.reload(with_slos([Slo { objective: 0.9, period: 7 * DAY, ..slo(Indicator::Ttft, 2.5) }]));
    assert_eq!(rig.window("ttft", "7d").events, 10.0);
    assert!(!rig.log().contains("afresh"));
    rig.reload(with_slos([slo(Indicator::Ttft, 1.0)]));
    assert_eq!((rig.requests(), rig.slo("ttft").events_total), (0.0, 10.0));
    assert!(rig.log().contains("SLO ttft of pool m has a new indicator or threshold"));
    rig.save();
    rig.settings = with_slos([slo(Indicator::Ttft, 2.5)]);
    rig.crash(60.0);
    assert_eq!((rig.requests(), rig.slo("ttft").events_total), (10.0, 0.0));
}

#[test]
fn a_crash_catches_up_from_the_counters_and_keeps_the_figures() {
    let (mut rig, mut server) = busy();
    serve(&mut server, 4, 0.1);
    rig.next(&server.page());
    rig.save();
    serve(&mut server, 5, 0.1);
    (0..2).for_each(|_| rig.next(&server.page()));
    serve(&mut server, 6, 0.1);
    rig.crash(100.0);
    rig.page("a", &server.page());
    assert_eq!((rig.requests(), rig.figures().ttft_seconds.count), (25.0, 25.0));
    assert_close(Some(rig.window("ttft", "5m").coverage_ratio), 125.0 / 300.0, 1e-9);
}

#[test]
fn a_baseline_outlasts_our_being_away_for_days() {
    let (mut rig, mut server) = busy();
    rig.save();
    serve(&mut server, 7, 0.1);
    rig.crash(3.0 * 86_400.0);
    rig.next(&server.page());
    assert_eq!(rig.requests(), 17.0);
}

#[test]
fn a_first_sight_and_a_restart_ask_for_a_write() {
    let (mut rig, mut server) = busy();
    assert!(rig.fleet.save_is_urgent());
    rig.save();
    rig.next(&server.page());
    assert!(!rig.fleet.save_is_urgent());
    server.restart(rig.now.seconds());
    rig.next(&server.page());
    assert!(rig.fleet.save_is_urgent());
}

#[test]
fn a_wall_clock_that_jumps_moves_timestamps_and_no_events() {
    let (mut rig, _) = busy();
    for wall in [rig.now + 400 * DAY, Time::default()] {
        rig.fleet.apply(rig.now, Input::Tick { wall });
        assert_eq!(rig.report().timestamp_seconds, wall.seconds());
        assert_eq!(rig.window("ttft", "5m").events, 10.0);
    }
}

#[test]
fn a_record_that_does_not_decode_is_an_error() {
    let (mut rig, _) = busy();
    rig.save();
    for (key, value) in &rig.store {
        let cut = Record { key: key.clone(), value: value[..value.len() - 1].to_vec() };
        assert!(Fleet::restore(Settings::default(), rig.now, vec![cut]).is_err(), "{key}");
    }
}

#[test]
fn a_month_of_pod_churn_levels_off() {
    let week = Slo { period: 7 * DAY, ..slo(Indicator::Ttft, 2.0) };
    let scrape_interval = Duration::from_secs(1_200);
    let mut rig =
        Rig::new(Settings { scrape_interval, default_slos: false, ..with_slos([week]) }, &[]);
    let mut sizes = Vec::new();
    for hour in 0..30 * 24 {
        // A new pod every hour, and every day a model that never returns.
        let (name, model) = (format!("pod-{hour}"), format!("model-{}", hour / 24));
        let start_time = Some(rig.now.seconds() + 1.0);
        let mut server = Metrics::new(Shape { start_time, ..Shape::new(&model) });
        rig.list(vec![pod(&name, &[])]);
        for _ in 0..3 {
            serve(&mut server, 2, 1.5);
            rig.wait(1_200.0);
            rig.page(&name, &server.page());
        }
        rig.save();
        if hour % 240 == 239 {
            let bytes: usize = rig.store.values().map(Vec::len).sum();
            sizes.push((rig.report().pools.len(), rig.store.len(), bytes));
        }
    }
    let [early, _, late] = sizes[..] else { unreachable!() };
    assert_eq!((late.0, late.1), (early.0, early.1));
    assert!(late.2 < early.2 + early.2 / 50, "{sizes:?}");
    let today = rig.settled().report().pools.pop().unwrap();
    assert_eq!(today.slos[0].events_total, 24.0 * 6.0);
}
