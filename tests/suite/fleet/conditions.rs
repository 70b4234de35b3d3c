//! From evidence to a server's condition, and from that to its pool's availability.

use vllm_slo_exporter::core::engine::PageReader;
use vllm_slo_exporter::core::failure::{Failure, Reason};
use vllm_slo_exporter::core::labels::Labels;
use vllm_slo_exporter::core::report::Condition::{self, *};
use vllm_slo_exporter::core::report::{GateStatus, PoolState, TargetState};
use vllm_slo_exporter::core::settings::{ProbeIdentity, Settings};
use vllm_slo_exporter::core::target::{Phase, Target};
use vllm_slo_exporter::core::time::MINUTE;
use vllm_slo_exporter::sim::{Metrics, Shape};

use super::rig::*;

const GAUGES: &[&str] = &["num_requests", "kv_cache_usage", "sleep_state"];

/// What one scrape gives, by its number since the trouble began.
enum Scrape {
    Page(fn(&mut Metrics, u32) -> String),
    Failure(Reason, &'static str),
    Never,
}

fn renders(server: &Metrics, count: u32) -> String {
    format!(
        "{}vllm:request_render_duration_seconds_count{{model_name=\"m\"}} {count}\n",
        server.page()
    )
}

fn after(server: &mut Metrics, change: impl FnOnce(&mut Metrics)) -> String {
    change(server);
    server.page()
}

#[rustfmt::skip]
const EVIDENCE: &[(&str, Scrape, Condition)] = &[
    ("tokens", Scrape::Page(|it, _| after(it, |it| { it.engine(0).running = 2; it.engine(0).gap(5.0, 1) })), Serving),
    ("no demand", Scrape::Page(|it, _| it.page()), Serving),
    ("a long prefill", Scrape::Page(|it, _| after(it, |it| { it.engine(0).running = 1; it.engine(0).kv_cache_usage += 0.001 })), Serving),
    ("4xx answers", Scrape::Page(|it, n| { it.respond(400); renders(it, n) }), Serving),
    ("tokenizing", Scrape::Page(|it, n| { it.respond_on("/tokenize", 200); renders(it, n) }), Serving),
    ("two cancelled requests", Scrape::Page(|it, n| after(it, |it| if n == 0 || n == 12 { it.respond(200) })), Serving),
    ("a burst of cancelled ones", Scrape::Page(|it, n| after(it, |it| if n < 6 { it.respond(200) })), Serving),
    ("requests that sleep turns away", Scrape::Page(|it, _| after(it, |it| { (it.engine(0).asleep, it.engine(1).asleep) = (true, true); it.respond(200) })), Serving),
    ("4xx answers that come late", Scrape::Page(|it, n| { (0..9).for_each(|_| it.respond(400)); renders(it, 9 * n + 12 + n * 5 % 7) }), Serving),
    ("clients that give up beside a sleeping rank", Scrape::Page(|it, _| after(it, |it| { it.engine(1).asleep = true; it.respond(200) })), Stalled),
    ("held requests", Scrape::Page(|it, _| after(it, |it| it.engine(0).running = 2)), Stalled),
    ("the same beside an idle rank", Scrape::Page(|it, _| after(it, |it| it.engine(1).waiting = 14)), Stalled),
    ("clients that give up", Scrape::Page(|it, _| after(it, |it| it.respond(200))), Stalled),
    ("requests that arrive", Scrape::Page(|it, n| renders(it, n)), Stalled),
    ("clients that wait", Scrape::Page(|it, n| renders(it, n.min(1) * 8)), Stalled),
    ("refused", Scrape::Failure(Reason::Connect, "Connection refused"), Unreachable),
    ("timed out", Scrape::Failure(Reason::Timeout, "the server did not answer within 4s"), Unreachable),
    ("no such host", Scrape::Failure(Reason::Dns, "gpu-1: Name or service not known"), Unreachable),
    ("reset in the handshake", Scrape::Failure(Reason::Tls, "the handshake broke off: reset"), Unreachable),
    ("502", Scrape::Failure(Reason::HttpStatus, "the server answered 502 Bad Gateway"), Unreachable),
    ("503", Scrape::Failure(Reason::HttpStatus, "the server answered 503 Service Unavailable"), Unreachable),
    ("504", Scrape::Failure(Reason::HttpStatus, "the server answered 504 Gateway Timeout"), Unreachable),
    ("500", Scrape::Failure(Reason::HttpStatus, "the server answered 500 Internal Server Error"), Unknown),
    ("404", Scrape::Failure(Reason::HttpStatus, "the server answered 404 Not Found"), Unknown),
    ("401", Scrape::Failure(Reason::Unauthorized, "the server answered 401 Unauthorized"), Unknown),
    ("an expired certificate", Scrape::Failure(Reason::Tls, "certificate expired"), Unknown),
    ("our token file", Scrape::Failure(Reason::Credentials, "cannot read token"), Unknown),
    ("our descriptors", Scrape::Failure(Reason::OutOfResources, "raise ulimit"), Unknown),
    ("our resolver", Scrape::Failure(Reason::Dns, "the resolver did not answer within 4s"), Unknown),
    ("our limit", Scrape::Failure(Reason::BodyTooLarge, "too large"), Unknown),
    ("a balancer", Scrape::Failure(Reason::LoadBalancer, "several processes"), Unknown),
    ("a stale page of a busy server", Scrape::Page(|_, _| after(&mut two_ranks(90), |it| it.engine(0).running = 2)), Unknown),
    ("no scrape ends", Scrape::Never, Unknown),
];

fn two_ranks(requests: u32) -> Metrics {
    let mut server = Metrics::new(Shape { engines: 2, ..Shape::new("m") });
    serve(&mut server, requests, 0.1);
    server
}

fn model() -> Labels {
    [("model_name".to_owned(), "m".to_owned())].into()
}

fn bad_seconds(rig: &Rig) -> f64 {
    rig.slo("availability").bad_events_total.upper.round()
}

#[test]
fn each_kind_of_evidence_gives_its_condition_and_only_two_of_those_page() {
    for (name, scrape, condition) in EVIDENCE {
        let (mut rig, mut server) = (Rig::new(Settings::default(), &["a"]), two_ranks(100));
        rig.page("a", &server.page());
        rig.go_on(300.0);
        for number in 0..40 {
            rig.wait(5.0);
            match scrape {
                Scrape::Page(page) => rig.page("a", &page(&mut server, number)),
                Scrape::Failure(reason, detail) => {
                    rig.scraped("a", Err(Failure::new(*reason, *detail)))
                }
                Scrape::Never => {}
            }
        }
        let is_outage = matches!(condition, Stalled | Unreachable);
        assert_eq!(rig.target().condition, *condition, "{name}");
        assert_eq!((rig.pages(), bad_seconds(&rig) > 0.0), (is_outage, is_outage), "{name}");
        assert_eq!(rig.pool().state == PoolState::Unknown, *condition == Unknown, "{name}");
        assert_eq!(
            rig.fleet.gate(rig.now, &model()).status == GateStatus::Unavailable,
            is_outage,
            "{name}"
        );
        let has_failed =
            matches!(scrape, Scrape::Failure(reason, _) if *reason != Reason::OutOfResources);
        assert_eq!(rig.target().state == Some(TargetState::Down), has_failed, "{name}");
    }
}

#[test]
fn unknown_servers_do_not_hide_one_that_fails() {
    let mut rig = Rig::new(Settings::default(), &["a", "b"]);
    ["a", "b"].into_iter().for_each(|name| rig.page(name, &server().page()));
    rig.fail("a", Reason::OutOfResources);
    rig.fail("b", Reason::Timeout);
    rig.go_on(100.0);
    assert_eq!((rig.pool().state, bad_seconds(&rig)), (PoolState::Down, 100.0));
}

#[test]
fn an_idle_hang_outlasts_our_restart_and_ends_with_progress() {
    let (mut rig, mut server) = (Rig::new(Settings::default(), &["a"]), server());
    (0..20).for_each(|_| rig.next(&after(&mut server, |it| it.respond(200))));
    rig.save();
    rig.crash(10.0);
    rig.next(&after(&mut server, |it| it.respond(200)));
    assert_eq!(rig.target().condition, Stalled);
    rig.next(&after(&mut server, |it| serve(it, 1, 0.1)));
    assert_eq!(rig.target().condition, Serving);
}

#[test]
fn a_deleted_pod_is_down_if_it_was_before_or_when_it_is_well_past_its_deadline() {
    for (down_before, bad_while_due) in [(300.0, 100.0), (0.0, 0.0)] {
        let mut rig = Rig::new(Settings::default(), &[]);
        rig.list(vec![pod("a", &[])]);
        rig.page("a", &server().page());
        rig.fail("a", Reason::Timeout);
        rig.go_on(down_before);
        let phase = Phase::Terminating { deadline: Some(rig.now + MINUTE) };
        rig.list(vec![
            Target { phase, ..pod("a", &[]) },
            Target { phase: Phase::Pending, ..pod("b", &[]) },
        ]);
        rig.fail("a", Reason::Timeout);
        rig.go_on(100.0);
        assert_eq!(bad_seconds(&rig), down_before + bad_while_due);
        rig.go_on(300.0);
        assert_eq!((rig.pool().state, rig.pages()), (PoolState::Down, true));
    }
}

#[test]
fn a_ray_replica_that_goes_with_requests_is_an_outage_and_one_that_goes_idle_is_none() {
    const NODE: &str = "ray_node_cpu_utilization{ip=\"192.0.2.1\"} 3\n";
    let (mut rig, mut replica) = (Rig::new(Settings::default(), &["a"]), server());
    rig.page("a", &on_ray("w", &replica));
    rig.next(NODE);
    rig.go_on(400.0);
    assert_eq!((rig.pool().state, rig.target().state), (PoolState::Empty, Some(TargetState::Up)));
    rig.fail("a", Reason::Connect);
    rig.go_on(100.0);
    assert_eq!(bad_seconds(&rig), 0.0);

    replica.engine(0).running = 3;
    rig.next(&on_ray("w", &replica));
    rig.next(&without(&on_ray("w", &replica), GAUGES));
    rig.go_on(200.0);
    assert_eq!((rig.pool().state, rig.pages()), (PoolState::Stalled, true));
    rig.go_on(900.0);
    assert_eq!(rig.pool().state, PoolState::Empty);
}

#[test]
fn the_counters_of_a_dead_ray_replica_do_not_hide_a_stuck_one() {
    let (mut rig, mut stuck) = (Rig::new(Settings::default(), &["a"]), server());
    stuck.engine(0).running = 3;
    rig.page("a", &(without(&on_ray("old", &server()), GAUGES) + &on_ray("new", &stuck)));
    rig.go_on(100.0);
    assert_eq!(rig.target().condition, Stalled);
}

#[test]
fn a_model_that_never_moves_beside_one_that_does_is_a_leftover() {
    let named = |model: &str| Metrics::new(Shape { start_time: None, ..Shape::new(model) });
    for has_restarted in [true, false] {
        let (mut rig, mut old, mut new) =
            (Rig::new(Settings::default(), &["a"]), named("old"), named("m"));
        let both = |old: &Metrics, new: &Metrics| without(&(old.page() + &new.page()), &["http_"]);
        rig.next(&if has_restarted { without(&old.page(), &["http_"]) } else { both(&old, &new) });
        serve(&mut old, 5, 0.1);
        old.engine(0).running = 2;
        rig.next(&if has_restarted { without(&old.page(), &["http_"]) } else { both(&old, &new) });
        rig.fail("a", Reason::Connect);
        serve(&mut new, 1, 0.1);
        rig.next(&both(&old, &new));
        rig.go_on(600.0);
        assert_eq!(rig.pages(), !has_restarted);
        assert_eq!(rig.report().pools[0].state, PoolState::Idle, "the other model is well");
    }
}

#[test]
fn pages_of_several_servers_are_refused() {
    let labelled = |labels: &str, stamp: &str| -> String {
        let page = server().page().replace("{engine=", &format!("{{{labels},engine="));
        page.lines()
            .filter(|line| line.starts_with("vllm:"))
            .map(|line| format!("{line}{stamp}\n"))
            .collect()
    };
    let router = "vllm:num_requests_running{server=\"a\"} 3\nvllm:current_qps{server=\"a\"} 3\n";
    let federated = labelled("instance=\"a\",job=\"vllm\"", " 1800000000000");
    let collected = labelled("instance=\"a\"", "") + &labelled("instance=\"b\"", "");
    for page in [router, &federated, &collected] {
        assert_eq!(PageReader::read(page.as_bytes()).unwrap_err().reason, Reason::NotOneServer);
    }
    PageReader::read(labelled("instance=\"a\",job=\"vllm\"", "").as_bytes()).unwrap();
}

#[test]
fn a_probe_is_excused_only_by_servers_of_its_own_pool() {
    let probe = |model: &str| ProbeIdentity {
        name: model.into(),
        model: Some(model.into()),
        labels: Labels::new(),
    };
    let mut rig = Rig::new(
        Settings { probes: vec![probe("m"), probe("adapter")], ..Settings::default() },
        &["a"],
    );
    let excused =
        |rig: &Rig| rig.report().probes.iter().map(|probe| probe.excused).collect::<Vec<_>>();
    rig.page("a", &server().page());
    rig.go_on(20.0);
    assert_eq!(excused(&rig), [false, false]);
    rig.list(Vec::new());
    rig.wait(20.0);
    assert_eq!(excused(&rig), [true, false]);
}
