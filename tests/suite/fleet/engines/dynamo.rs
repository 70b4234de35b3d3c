//! A Dynamo frontend, its models and its workers.

use vllm_slo_exporter::core::engine::PageReader;
use vllm_slo_exporter::core::failure::Reason;
use vllm_slo_exporter::core::report::{Cause, Condition, PoolState};

use super::*;
use crate::support::{pages, recordings};

fn scrape_all(rig: &mut Rig, answers: u32) {
    let mut engine = server();
    serve(&mut engine, answers, 0.2);
    rig.wait(5.0);
    rig.page("frontend", &pages::dynamo("m", 2 * answers, 0.3).to_string());
    ["w1", "w2"].iter().for_each(|name| rig.page(name, &pages::as_dynamo_worker(&engine.page())));
}

#[test]
fn a_frontend_and_its_workers_are_never_added_up() {
    let mut rig = Rig::new(every_slo(), &["frontend", "w1", "w2"]);
    [1, 6, 11].into_iter().for_each(|answers| scrape_all(&mut rig, answers));
    assert_eq!(rig.requests(), 20.0);
    assert_close(rig.figures().ttft_seconds.mean, 0.3, 1e-9);
    assert_close(rig.figures().output_tokens_per_second, 22.0, 1e-9);

    // Its workers are well, and nobody can reach them.
    rig.fail("frontend", Reason::Connect);
    rig.go_on(10.0);
    assert_eq!(rig.slo("availability").bad_events_total.lower, 10.0);
}

#[test]
fn workers_count_where_their_pool_has_no_frontend() {
    let mut rig = Rig::new(Settings { pool_labels: vec!["role".into()], ..every_slo() }, &[]);
    let roles = [("frontend", "frontend"), ("w1", "worker"), ("w2", "worker")];
    rig.list(roles.map(|(name, role)| pod(name, &[("role", role)])).into());
    [1, 6, 11].into_iter().for_each(|answers| scrape_all(&mut rig, answers));
    let pools = rig.settled().report().pools;
    assert_eq!(Vec::from_iter(pools.iter().map(|it| it.figures[0].ttft_seconds.count)), [20.0; 2]);
}

#[test]
fn only_the_servers_faults_are_errors() {
    let page = |count: u32| {
        let clients = ["cancelled", "validation", "not_found", "not_implemented"];
        let servers = ["internal", "overload", "unavailable", "response_timeout"];
        let add = |page: pages::Page, kind: &&str| {
            page.labelled(
                "requests_total",
                &format!(r#"error_type="{kind}",status="error""#),
                count,
            )
        };
        clients.iter().chain(&servers).fold(pages::dynamo("m", count, 0.3), add).to_string()
    };
    let errors = after(page, &[1, 2]).slo("errors");
    let bad = errors.bad_events_total;
    // The events are the success, the cancellation and the server's four faults.
    assert_eq!([errors.events_total, bad.lower, bad.upper], [6.0, 4.0, 4.0]);
}

#[test]
fn errors_of_no_stated_type_are_not_judged() {
    let page = |count| {
        let page = pages::dynamo("m", count, 0.3);
        page.labelled("requests_total", r#"status="error""#, count).to_string()
    };
    let errors = after(page, &[1, 2]).slo("errors");
    assert_eq!((errors.events_total, errors.source_missing), (0.0, true));
}

#[test]
fn the_routers_tpot_is_of_no_model_where_there_are_two() {
    let page = |count: u32| {
        let router = pages::Page::new("dynamo_component_router_", r#"router_id="1""#);
        let tpot = router.histogram("inter_token_latency_seconds", &[0.1], 3 * count, 0.02);
        format!("{}{}{tpot}", pages::dynamo("x", count, 0.3), pages::dynamo("y", 2 * count, 0.3))
    };
    let pools = after(page, &[1, 6]).report().pools;
    let counts = pools.iter().map(|pool| {
        [&pool.figures[0].ttft_seconds, &pool.figures[0].tpot_seconds].map(|it| it.count)
    });
    assert_eq!(Vec::from_iter(counts), [[5.0, 0.0], [10.0, 0.0]]);
}

#[test]
fn a_model_without_workers_pages_unless_it_seems_to_have_been_retired() {
    let (whole, other) = (pages::dynamo("m", 5, 0.3).to_string(), pages::dynamo("next", 5, 0.3));
    for (beside, config, pools_at_last, still_pages) in [
        (String::new(), "{}", ["m"], true),
        (other.to_string(), "{}", ["next"], false),
        (other.to_string(), "expect: [{model_name: m}]", ["next"], true),
    ] {
        let mut rig = Rig::new(settings(config), &["a"]);
        rig.next(&format!("{whole}{beside}"));
        rig.go_on(600.0);
        rig.next(&(without(&whole, &["model_ready"]) + &beside));
        rig.go_on(90.0);
        assert_eq!((rig.pages(), rig.report().pools[0].state), (true, PoolState::Down));
        rig.go_on(3_600.0);
        let report = rig.report();
        assert_eq!(
            Vec::from_iter(report.targets[0].pools.iter().map(|it| &it.name.pool)),
            pools_at_last
        );
        assert_eq!(rig.pages(), still_pages);
    }
}

#[test]
fn a_frontend_with_renamed_metrics_is_refused_and_not_taken_for_one_without_workers() {
    let page = recordings::pages("dynamo_161_a_mixed_seed1").pop().unwrap().1;
    // The names that `--metrics-prefix` leaves alone.
    let page = page
        .replace("dynamo_frontend_", "acme_")
        .replace("acme_tokenizer_cache", "dynamo_frontend_tokenizer_cache");
    assert!(PageReader::read(page.as_bytes()).unwrap_err().detail.contains("--metrics-prefix"));
    let mut rig = Rig::new(Settings::default(), &["a"]);
    rig.next(&page);
    assert_eq!(rig.target().condition, Condition::Unknown);
}

#[test]
fn a_late_first_token_is_blamed_on_no_phase_that_the_frontend_cannot_see() {
    let mut rig = Rig::new(Settings::default(), &["a"]);
    for number in 1..=480_u32 {
        let (quick, late) = (5 * number.min(420), 5 * number.saturating_sub(420));
        let of = |route: &str, count, ttft| {
            pages::dynamo("m", count, ttft)
                .to_string()
                .replace('{', &format!("{{shard=\"{route}\","))
        };
        rig.next(&(of("quick", quick, 0.3) + &of("late", late, 2.0)));
    }
    assert_eq!(rig.pool().diagnosis.map(|it| it.cause), Some(Cause::FirstToken));
}
