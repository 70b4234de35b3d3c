//! What survives a reload, a crash and a month of churn.

use std::time::Duration;

use vllm_slo_exporter::core::fleet::Input;
use vllm_slo_exporter::core::history::Extent;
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
    rig.reload(with_slos([slo(Indicator::Ttft, 0.08)]));
    rig.save();
    assert_eq!((rig.requests(), rig.slo("ttft").events_total), (10.0, 10.0));
    assert_eq!(
        (rig.window("ttft", "30d").bad_events, rig.slo("ttft").bad_events_total.upper),
        (10.0, 0.0)
    );
    assert!(rig.log().contains("SLO ttft of pool m has judged 10 earlier events"));
    rig.settings = with_slos([slo(Indicator::Ttft, 2.5)]);
    rig.crash(60.0);
    rig.save();
    assert_eq!((rig.requests(), rig.slo("ttft").events_total), (10.0, 0.0));
    assert_eq!(rig.window("ttft", "30d").bad_events, 0.0);
}

#[test]
fn a_definition_that_no_curve_can_answer_starts_afresh_and_says_so() {
    let (mut rig, _) = busy();
    let named = |indicator| with_slos([Slo::new("ttft", indicator, None, 0.99)]);
    rig.reload(Settings { default_slos: false, ..named(Indicator::Errors) });
    assert!(!rig.log().contains("afresh"), "the default SLO has kept this definition");
    rig.save();
    rig.crash(1.0);
    rig.reload(Settings { default_slos: false, ..named(Indicator::Availability) });
    assert!(rig.log().contains("SLO ttft of pool m has a new indicator, threshold or limit"));
}

#[test]
fn events_that_come_while_the_store_answers_count_once() {
    let (mut rig, mut server) = busy();
    rig.reload(with_slos([slo(Indicator::Ttft, 1.0)]));
    let mut serve_three = |rig: &mut Rig| {
        serve(&mut server, 3, 2.0);
        (0..2).for_each(|_| rig.next(&server.page()));
    };
    serve_three(&mut rig);
    let late = rig.store.save(rig.now, rig.fleet.take_save(Extent::Urgent)).unwrap();
    serve_three(&mut rig);
    rig.save();
    serve_three(&mut rig);
    assert_eq!(rig.window("ttft", "30d").events, 9.0);
    late.into_iter().for_each(|answer| rig.fleet.apply(rig.now, Input::Answer(answer)));
    for _ in 0..2 {
        assert_eq!((rig.requests(), rig.window("ttft", "30d").bad_events), (19.0, 9.0));
        rig.save();
        rig.crash(1.0);
    }
}

#[test]
fn an_answer_to_an_outdated_question_is_not_taken() {
    let (mut rig, mut server) = busy();
    rig.reload(with_slos([slo(Indicator::Ttft, 1.0)]));
    let outdated = rig.store.save(rig.now, rig.fleet.take_save(Extent::Urgent)).unwrap();
    rig.reload(with_slos([slo(Indicator::Ttft, 5.0)]));
    serve(&mut server, 3, 2.0);
    (0..2).for_each(|_| rig.next(&server.page()));
    rig.reload(with_slos([slo(Indicator::Ttft, 1.0)]));
    let current = rig.store.save(rig.now, rig.fleet.take_save(Extent::Urgent)).unwrap();
    for answer in outdated.into_iter().chain(current) {
        rig.fleet.apply(rig.now, Input::Answer(answer));
    }
    assert_eq!((rig.requests(), rig.window("ttft", "30d").bad_events), (13.0, 3.0));
}

#[test]
fn a_new_threshold_pages_for_trouble_that_goes_on_and_not_for_what_is_over() {
    for (last_minutes_ttft, pages) in [(4.0, true), (0.1, false)] {
        let (mut rig, mut server) =
            (Rig::new(with_slos([slo(Indicator::E2e, 60.0)]), &["a"]), server());
        let mut minutes = |rig: &mut Rig, count: u32, ttft: f64| {
            for _ in 0..12 * count {
                serve(&mut server, 2, ttft);
                rig.next(&server.page());
            }
        };
        minutes(&mut rig, 30, 4.0);
        minutes(&mut rig, 10, last_minutes_ttft);
        rig.reload(with_slos([slo(Indicator::Ttft, 2.5)]));
        rig.save();
        assert!(pages || !rig.slo("ttft").alert_active.page);
        minutes(&mut rig, 2, last_minutes_ttft);
        assert_eq!(rig.slo("ttft").alert_active.page, pages);
    }
}

#[test]
fn a_restart_is_one_row_that_keeps_the_old_processs_last_requests() {
    for mut server in [server(), server_without_start_time()] {
        let mut rig = Rig::new(with_slos([slo(Indicator::Ttft, 2.5)]), &["a"]);
        rig.next(&server.page());
        rig.save();
        for (fast, slow) in [(10, 4), (3, 2)] {
            serve(&mut server, fast, 0.1);
            serve(&mut server, slow, 4.0);
            (0..5).for_each(|_| rig.next(&server.page()));
            server.restart(rig.now.seconds());
            serve(&mut server, 1, 0.1);
            rig.next(&server.page());
            let save = rig.fleet.take_save(Extent::Urgent);
            assert!(save.checkpoint.is_none() && save.additions.0.is_empty());
            assert!(matches!(&save.restarts[..], [only] if only.pages.len() < 2_000));
            rig.store.save(rig.now, save).unwrap();
        }
        // The server never answers again, and we crash twice.
        (0..2).for_each(|_| rig.crash(5.0));
        assert_eq!((rig.requests(), rig.window("ttft", "30d").bad_events), (21.0, 6.0));
    }
}

#[test]
fn quantiles_survive_a_stop_and_their_bounds_hold_after_a_crash() {
    for extent in [Extent::Last, Extent::Checkpoint] {
        let (mut rig, mut server) = busy();
        rig.save_as(extent);
        rig.crash(1.0);
        serve(&mut server, 3, 4.0);
        (0..2).for_each(|_| rig.next(&server.page()));
        // Ten of 0.1 s, and three of 4 s.
        let median = rig.figures().ttft_seconds.p50.unwrap();
        assert!(
            median.lower <= 0.1 && median.upper.is_none_or(|upper| upper >= 0.099),
            "{median:?}"
        );
        assert_eq!(median.upper.is_some_and(|upper| upper < 0.11), extent == Extent::Last);
    }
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
fn a_month_of_pod_churn_levels_off() {
    let week = Slo { period: 7 * DAY, ..slo(Indicator::Ttft, 2.0) };
    let scrape_interval = Duration::from_secs(1_200);
    let (retention, default_slos) = (7 * DAY, false);
    let mut rig =
        Rig::new(Settings { scrape_interval, default_slos, retention, ..with_slos([week]) }, &[]);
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
            let checkpoint = rig.store.stored().unwrap().checkpoint;
            let kept = checkpoint.targets.len() + checkpoint.pools.len();
            sizes.push((rig.report().pools.len(), kept, rig.store.bytes().unwrap()));
        }
    }
    let [early, _, late] = sizes[..] else { unreachable!() };
    assert_eq!((late.0, late.1), (early.0, early.1));
    assert!(late.2 < early.2 + early.2 / 50, "{sizes:?}");
    let today = rig.settled().report().pools.pop().unwrap();
    assert_eq!(today.slos[0].events_total, 24.0 * 6.0);
}
