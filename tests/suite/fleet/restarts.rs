//! First sight, restarts, departures and load balancers.

use vllm_slo_exporter::core::failure::Reason;
use vllm_slo_exporter::core::fleet::MAX_POOLS;
use vllm_slo_exporter::core::report::TargetState;
use vllm_slo_exporter::core::settings::{Indicator, Settings};
use vllm_slo_exporter::core::target::MAX_MODELS;
use vllm_slo_exporter::sim::{Metrics, Shape};

use super::rig::*;

fn rig() -> Rig {
    Rig::new(Settings::default(), &["a"])
}

fn started_at(time: f64, requests: u32) -> Metrics {
    let mut server = Metrics::new(Shape { start_time: Some(time), ..Shape::new("m") });
    serve(&mut server, requests, 0.1);
    server
}

fn without_start_time(requests: u32) -> Metrics {
    let mut server = server_without_start_time();
    serve(&mut server, requests, 0.1);
    server
}

fn reason(rig: &Rig) -> Option<Reason> {
    rig.target().failure.map(|failure| failure.reason)
}

#[test]
fn first_sight_counts_only_a_process_that_began_recently_and_while_we_watched() {
    for (began, waited, expected) in [(-10.0, 60.0, 0.0), (10.0, 60.0, 7.0), (10.0, 4_000.0, 0.0)] {
        let mut rig = rig();
        rig.wait(waited);
        rig.page("a", &started_at(START + began, 7).page());
        assert_eq!(rig.requests(), expected);
    }
}

#[test]
fn a_new_start_time_counts_from_zero_if_it_can_be_since_the_last_page() {
    for (began, expected) in [(8.0, 30.0), (-280.0, 30.0), (-320.0, 0.0)] {
        let mut rig = rig();
        rig.next(&started_at(START - 9_000.0, 10).page());
        rig.next(&started_at(START + began, 30).page());
        assert_eq!((rig.requests(), rig.target().restarts_total), (expected, 1));
    }
}

#[test]
fn without_a_start_time_a_restart_is_held_for_three_more_pages() {
    let mut rig = rig();
    rig.next(&without_start_time(100).page());
    let mut server = without_start_time(2);
    for (restarts, counted) in [(0, 0.0), (0, 0.0), (0, 0.0), (1, 5.0)] {
        rig.next(&server.page());
        assert_eq!(
            (rig.target().restarts_total, rig.figures().ttft_seconds.count),
            (restarts, counted)
        );
        serve(&mut server, 1, 0.1);
    }
}

#[test]
fn old_counts_that_return_undo_a_suspected_restart() {
    let mut rig = rig();
    for requests in [100, 3, 4, 105] {
        rig.next(&without_start_time(requests).page());
    }
    assert_eq!((rig.requests(), rig.target().restarts_total, reason(&rig)), (5.0, 0, None));
}

#[test]
fn a_new_process_may_outgrow_a_short_lived_one() {
    let mut rig = rig();
    rig.next(&without_start_time(4).page());
    rig.wait(60.0);
    for requests in [3, 6, 9, 12] {
        rig.next(&without_start_time(requests).page());
    }
    assert_eq!((rig.requests(), rig.target().restarts_total), (12.0, 1));
}

#[test]
fn a_load_balancer_is_down_until_twenty_pages_pass_without_a_flip() {
    let with_start = [started_at(START - 9_000.0, 900), started_at(START - 8_000.0, 50)];
    for mut servers in [with_start, [without_start_time(900), without_start_time(50)]] {
        let mut rig = rig();
        let mut scrape = |rig: &mut Rig, index: usize| {
            serve(&mut servers[index], 1, 0.1);
            rig.next(&servers[index].page());
        };
        (0..6).for_each(|page| scrape(&mut rig, page % 2));
        assert_eq!(reason(&rig), Some(Reason::LoadBalancer));
        assert_eq!(rig.target().state, Some(TargetState::Down));
        let counted = rig.requests();
        assert!(counted <= 1.0);
        (6..41).for_each(|page| scrape(&mut rig, page % 2));
        (0..19).for_each(|_| scrape(&mut rig, 0));
        assert_eq!((reason(&rig), rig.requests()), (Some(Reason::LoadBalancer), counted));
        (0..3).for_each(|_| scrape(&mut rig, 0));
        assert_eq!((reason(&rig), rig.requests()), (None, counted + 3.0));
    }
}

#[test]
fn a_ray_worker_restarts_alone_and_a_new_one_counts_from_zero() {
    let page = |workers: &[(&str, u32)]| -> String {
        workers.iter().map(|(id, requests)| on_ray(id, &without_start_time(*requests))).collect()
    };
    let mut rig = rig();
    rig.next(&page(&[("w1", 100), ("w2", 50)]));
    (0..4).for_each(|_| rig.next(&page(&[("w1", 110), ("w2", 3), ("w3", 4)])));
    assert_eq!((rig.requests(), rig.target().restarts_total), (17.0, 1));
}

#[test]
fn a_target_that_returns_within_the_hour_is_not_counted_twice() {
    let mut rig = rig();
    let mut server = started_at(START + 1.0, 10);
    rig.next(&server.page());
    rig.list(Vec::new());
    rig.wait(1_800.0);
    assert_eq!(rig.window("ttft", "1h").events, 10.0, "events stay with the pool");
    serve(&mut server, 5, 0.1);
    rig.list(vec![target("a")]);
    rig.next(&server.page());
    assert_eq!(rig.requests(), 15.0);
}

#[test]
fn a_gap_is_spread_and_proves_nothing_in_a_window_that_cuts_it() {
    let (mut rig, mut server) = (rig(), server());
    rig.page("a", &server.page());
    serve(&mut server, 600, 4.0);
    serve(&mut server, 600, 0.1);
    rig.wait(1_200.0);
    rig.page("a", &server.page());
    let (short, long) = (rig.settled().window("ttft", "5m"), rig.window("ttft", "1h"));
    assert_eq!((short.events, short.bad_events, long.events), (300.0, 150.0, 1_200.0));
    let (short, long) = (short.burn_rate.unwrap(), long.burn_rate.unwrap());
    assert_eq!((short.lower, short.estimate, short.upper), (0.0, 50.0, 100.0));
    assert_eq!((long.lower, long.upper), (50.0, 50.0));
    assert!(!rig.slo("ttft").alert_active.ticket);
    assert_close(rig.figures().requests_per_second, 1.0, 1e-9);
}

#[test]
fn a_target_with_ever_new_models_is_refused_and_spares_the_others() {
    let mut rig = Rig::new(Settings::default(), &["a", "good"]);
    for index in 0..2 * MAX_MODELS {
        rig.next(&Metrics::new(Shape::new(&format!("model-{index}"))).page());
    }
    rig.page("good", &server().page());
    assert_eq!(reason(&rig), Some(Reason::TooManySeries));
    assert_eq!(rig.report().pools.len(), MAX_MODELS + 1);
}

#[test]
fn without_a_start_time_a_failed_scrape_tells_a_restart_from_a_flip() {
    const FAILS: u32 = u32::MAX;
    for (pages, requests, restarts) in [
        (&[1_000, 1_010, FAILS, 20, 40, FAILS, 5, 15, 25, 35, 45][..], 95.0, 2),
        (&[0, 10, 20, 30, FAILS, 10, 20, 30, 40, 50], 80.0, 1),
        (&[0, 10, 20, FAILS, 10, 20, FAILS, 10, 20, FAILS, 10, 20], 80.0, 3),
        (&[0, 100, 100, 0, 0, 0, 0, 0, 110, 110], 210.0, 1),
    ] {
        let mut rig = rig();
        for &count in pages {
            match count {
                FAILS => rig.fail("a", Reason::Connect),
                count => rig.next(&without_start_time(count).page()),
            }
        }
        assert_eq!(
            (rig.requests(), rig.target().restarts_total),
            (requests, restarts),
            "{pages:?}"
        );
    }
}

#[test]
fn one_engines_fall_does_not_count_its_siblings_past_again() {
    let page = |counts: [u32; 2]| {
        let mut server = Metrics::new(Shape { engines: 2, ..Shape::new("m") });
        for (rank, count) in counts.into_iter().enumerate() {
            (0..count).for_each(|_| server.engine(rank).first_token(0.1, 10, 0));
        }
        server.page()
    };
    let mut rig = rig();
    [[80, 80], [90, 90]].into_iter().for_each(|counts| rig.next(&page(counts)));
    (0..8).for_each(|step| rig.next(&page([100 + 10 * step, 20 + step])));
    // The start time stands, so the 20 that the engine fell to are not counted again.
    assert_eq!(rig.requests(), 90.0 + 10.0 + 7.0);
}

#[test]
fn a_start_time_that_is_not_after_ours_or_is_far_ahead_counts_no_past() {
    for began in [0.0, 60.0] {
        let mut rig = rig();
        rig.page("a", &started_at(START + began, 1_000).page());
        assert_eq!(rig.requests(), 0.0);
    }
}

#[test]
fn one_targets_gap_leaves_the_pools_rate_right_in_either_order() {
    for order in [["a", "b"], ["b", "a"]] {
        let (mut rig, mut server) = (Rig::new(Settings::default(), &order), server());
        for round in 0..=120 {
            rig.wait(5.0);
            let answering = order.into_iter().filter(|&name| name == "a" || round % 120 == 0);
            answering.for_each(|name| rig.page(name, &server.page()));
            serve(&mut server, 10, 0.1);
        }
        assert_close(rig.pool().figures[0].requests_per_second, 4.0, 1e-9);
    }
}

#[test]
fn a_pool_past_the_limit_is_refused_until_a_dormant_one_makes_room() {
    let mut rig =
        Rig::new(Settings { default_slos: false, ..with_slos([slo(Indicator::Ttft, 1.0)]) }, &[]);
    let labelled =
        |index: usize| pod(&format!("pod-{index}"), &[("model_name", &index.to_string())]);
    rig.list((0..MAX_POOLS).map(labelled).chain([target("a")]).collect());
    rig.page("a", &server().page());
    assert_eq!(reason(&rig), Some(Reason::TooManyPools));
    rig.list(vec![target("a")]);
    rig.wait(90_000.0);
    rig.page("a", &server().page());
    assert_eq!((reason(&rig), rig.pool().targets.up), (None, 1));
}
