//! Figures against arithmetic by hand.

use vllm_slo_exporter::core::report::{Bounded, PoolReport, PoolState, Weightings};
use vllm_slo_exporter::core::settings::{Indicator, Settings, Slo};
use vllm_slo_exporter::sim::{FinishReason, Finished};

use super::rig::*;

/// The page without the lines of one family.
fn without(page: &str, family: &str) -> String {
    page.lines().filter(|line| !line.contains(family)).map(|line| format!("{line}\n")).collect()
}

#[test]
fn three_requests_give_each_weighting() {
    let (mut rig, mut server) = (Rig::new(Settings::default(), &["a"]), server());
    rig.page("a", &server.page());
    server.serve(&Finished::steady(0.1, 1, 0.0));
    server.serve(&Finished::steady(0.1, 11, 0.1));
    // One token, then 50 events of two tokens, 40 ms apart.
    server.engine(0).first_token(0.1, 100, 0);
    server.engine(0).gaps(0.04, 50, 100);
    server.engine(0).finish(&Finished::steady(0.1, 101, 0.02));
    rig.next(&server.page());

    let figures = rig.settled().figures();
    assert_close(figures.decode_seconds_per_token.token, 3.0 / 110.0, 1e-12);
    assert_close(figures.decode_seconds_per_token.token_finished, 3.0 / 110.0, 1e-12);
    assert_close(figures.decode_seconds_per_token.request, 0.06, 1e-12);
    assert_close(figures.decode_tokens_per_second.token, 36.67, 0.005);
    assert_close(figures.decode_weighting_ratio, 2.2, 1e-12);
    assert_close(figures.itl_seconds.mean, 0.05, 1e-12);
    assert_close(figures.tokens_per_output_event, 1.833, 0.0005);
    assert_close(figures.single_token_request_ratio, 1.0 / 3.0, 1e-12);
    assert_close(figures.output_tokens_per_second, 113.0 / 5.0, 1e-12);
    assert_close(figures.requests_per_second, 3.0 / 5.0, 1e-12);
    assert_close(figures.prefill_tokens_per_second, 1_000.0, 1e-9);
    assert_eq!(rig.slo("tpot").events_total, 2.0);
}

#[test]
fn an_idle_model_has_no_latencies_and_no_burn() {
    let (mut rig, mut server) = (Rig::new(Settings::default(), &["a"]), server());
    serve(&mut server, 10, 9.0);
    (0..20).for_each(|_| rig.next(&server.page()));
    let figures = rig.figures();
    assert_eq!(figures.decode_seconds_per_token, Weightings::default());
    assert_eq!((figures.ttft_seconds.mean, figures.ttft_seconds.p99), (None, None));
    assert_eq!((figures.output_tokens_per_second, rig.pool().state), (Some(0.0), PoolState::Idle));
    assert_eq!(rig.window("ttft", "5m").burn_rate, None);
    assert_eq!(rig.slo("ttft").error_budget_remaining_ratio, None);
}

#[test]
fn a_server_without_tpot_is_missing_it_and_adds_to_neither_side_of_the_ratio() {
    let mut rig = Rig::new(Settings::default(), &["new", "old"]);
    let (mut new, mut old) = (server(), server());
    for round in 0..2 {
        rig.page("new", &new.page());
        rig.page("old", &without(&old.page(), "request_time_per_output_token"));
        assert_eq!(rig.slo("tpot").source_missing, round == 1, "only once requests have finished");
        new.serve(&Finished::steady(0.1, 11, 0.02));
        old.serve(&Finished::steady(0.1, 11, 0.08));
        rig.wait(5.0);
    }
    let figures = rig.settled().figures();
    assert_close(figures.decode_seconds_per_token.request, 0.02, 1e-12);
    assert_close(figures.decode_seconds_per_token.token_finished, 0.05, 1e-12);
    assert_close(figures.decode_weighting_ratio, 1.0, 1e-12);
    assert!(!rig.slo("ttft").source_missing);
}

#[test]
fn without_a_one_token_bucket_there_is_no_tpot() {
    let (mut rig, mut server) = (Rig::new(Settings::default(), &["a"]), server());
    for _ in 0..2 {
        rig.next(&without(
            &server.page(),
            r#"request_generation_tokens_bucket{engine="0",le="1.0""#,
        ));
        serve(&mut server, 2, 0.1);
    }
    assert_eq!(rig.settled().figures().decode_seconds_per_token.request, None);
    assert!(rig.slo("tpot").source_missing);
}

#[test]
fn an_embedding_model_has_no_decode_figures() {
    let (mut rig, mut server) = (Rig::new(Settings::default(), &["a"]), server());
    rig.next(&server.page());
    (0..5).for_each(|_| server.serve(&Finished::steady(0.1, 1, 0.0)));
    let no_tokens = |name: &str| format!(r#"{name}{{engine="0",model_name="m"}} "#);
    let mut page = server.page();
    for name in
        ["vllm:generation_tokens_total", "vllm:request_generation_tokens_sum"].map(no_tokens)
    {
        assert!(page.contains(&format!("{name}5.0")));
        page = page.replace(&format!("{name}5.0"), &format!("{name}0.0"));
    }
    rig.next(&page);
    let figures = rig.settled().figures();
    assert_eq!(figures.decode_seconds_per_token, Weightings::default());
    assert_eq!((figures.tokens_per_output_event, figures.ttft_seconds.count), (None, 5.0));
}

#[test]
fn targets_with_other_buckets_are_classified_before_they_are_added() {
    let mut rig = Rig::new(with_slos([slo(Indicator::Ttft, 2.5)]), &["default", "coarse"]);
    let mut server = server();
    for _ in 0..2 {
        rig.page("default", &server.page());
        let bucket = r#"time_to_first_token_seconds_bucket{engine="0",le="2.5""#;
        rig.page("coarse", &without(&server.page(), bucket));
        serve(&mut server, 6, 2.0);
        serve(&mut server, 4, 3.0);
        rig.wait(5.0);
    }
    let slo = rig.settled().slo("ttft");
    assert_eq!(slo.events_total, 20.0);
    assert_eq!((slo.bad_events_total.lower, slo.bad_events_total.upper), (4.0, 14.0));
}

#[test]
fn a_sample_equal_to_the_threshold_is_good() {
    let slos = with_slos([slo(Indicator::Ttft, 2.0), slo(Indicator::Queue, 0.3)]);
    let (mut rig, mut server) = (Rig::new(slos, &["a"]), server());
    rig.next(&server.page());
    server.serve(&Finished { queue: 0.3, prefill: 1.7, ..Finished::steady(0.0, 2, 0.1) });
    (0..2).for_each(|_| rig.next(&server.page()));
    assert_eq!(rig.slo("queue").bad_events_total, Bounded::exact(0.0));
    assert_eq!((rig.slo("ttft").events_total, rig.slo("ttft").bad_events_total.lower), (1.0, 0.0));
}

#[test]
fn errors_leave_out_client_errors_and_bound_the_overlap() {
    let (mut rig, mut server) = (Rig::new(Settings::default(), &["a"]), server());
    rig.next(&server.page());
    serve(&mut server, 90, 0.1);
    let failed = Finished { reason: FinishReason::Error, ..Finished::steady(0.1, 3, 0.02) };
    (0..4).for_each(|_| server.serve(&failed));
    (0..6).for_each(|_| server.respond(503));
    (0..50).for_each(|_| server.respond(400));
    server.respond_on("/tokenize", 500);
    rig.next(&server.page());
    let errors = rig.slo("errors");
    assert_eq!(errors.events_total, 100.0);
    assert_eq!((errors.bad_events_total.lower, errors.bad_events_total.upper), (6.0, 10.0));
}

#[test]
fn running_requests_are_not_abandoned_but_vanished_ones_are() {
    let (mut rig, mut server) = (Rig::new(Settings::default(), &["a"]), server());
    rig.next(&server.page());
    serve(&mut server, 6, 0.1);
    (0..4).for_each(|_| server.engine(0).first_token(0.1, 100, 0));
    for (running, expected) in [(4, 0.0), (1, 0.3)] {
        server.engine(0).running = running;
        rig.next(&server.page());
        assert_close(rig.figures().abandoned_request_ratio, expected, 1e-12);
    }
}

#[test]
fn an_slo_is_tracked_where_it_matches_and_displaces_only_there_the_default_of_its_name() {
    let mut errors = Slo::new("errors", Indicator::Errors, None, 0.9);
    errors.matchers.add("pool", "m/.*").unwrap();
    errors.exclude.add("role", "pre.*").unwrap();
    let mut rig =
        Rig::new(Settings { pool_labels: vec!["role".into()], ..with_slos([errors]) }, &[]);
    let roles = ["", "decode", "prefill"];
    rig.list(roles.map(|role| pod(role, &[("model_name", "m"), ("role", role)])).into());
    let objectives = |pool: &PoolReport| pool.slos.iter().map(|slo| slo.objective_ratio).collect();
    let objectives: Vec<Vec<f64>> = rig.report().pools.iter().map(objectives).collect();
    assert_eq!(objectives, [[0.999, 0.999, 0.99], [0.9, 0.999, 0.99], [0.999, 0.999, 0.99]]);
}

#[test]
fn without_finishes_on_the_page_nothing_is_said_to_be_abandoned() {
    let (mut rig, mut server) = (Rig::new(Settings::default(), &["a"]), server());
    for _ in 0..2 {
        rig.next(&without(&server.page(), "request_"));
        serve(&mut server, 5, 0.1);
    }
    assert_eq!(
        (rig.figures().ttft_seconds.count, rig.figures().abandoned_request_ratio),
        (5.0, None)
    );
}

#[test]
fn a_pool_is_a_model_and_its_group_labels() {
    let settings = Settings { pool_labels: vec!["role".into()], ..Settings::default() };
    let mut rig = Rig::new(settings, &[]);
    rig.list(vec![
        pod("a", &[("role", "decode"), ("zone", "1")]),
        pod("b", &[("role", "decode"), ("zone", "2"), ("model_name", "overruled")]),
        pod("c", &[]),
    ]);
    ["a", "b", "c"].into_iter().for_each(|name| rig.page(name, &server().page()));
    let pools = rig.report().pools;
    let pools: Vec<(&str, u32)> =
        pools.iter().map(|pool| (&*pool.name.pool, pool.targets.up)).collect();
    assert_eq!(pools, [("m", 1), ("m/decode", 2), ("overruled/decode", 0)]);
}

#[test]
fn a_busy_pool_estimates_quantiles_without_placing_every_delta() {
    let names: Vec<String> = (0..100).map(|index| index.to_string()).collect();
    let mut rig =
        Rig::new(Settings::default(), &names.iter().map(String::as_str).collect::<Vec<_>>());
    let (mut servers, mut prefills) = (vec![server(); names.len()], Vec::new());
    let mut rng = fastrand::Rng::with_seed(5);
    for round in 0..8 {
        for (server, name) in servers.iter_mut().zip(&names) {
            for _ in 0..if round > 0 { 5 } else { 0 } {
                // Around 3 s, low in the bucket from 2.5 s to 5 s, where interpolation gives 3.75 s.
                prefills.push(2.6 + 0.4 * (rng.f64() + rng.f64()));
                server.serve(&Finished::steady(prefills[prefills.len() - 1], 2, 0.02));
            }
            rig.page(name, &server.page());
        }
        rig.wait(5.0);
    }
    prefills.sort_by(f64::total_cmp);
    let ours = rig.settled().figures().prefill_seconds;
    for (ours, percent) in [(ours.p50, 50), (ours.p95, 95)] {
        assert_close(ours.map(|each| each.estimate), prefills[prefills.len() * percent / 100], 0.1);
    }
}
