//! Entries of the configuration that match nothing.

use vllm_slo_exporter::core::failure::Reason;
use vllm_slo_exporter::render::view::Overview;
use vllm_slo_exporter::sim::{Metrics, Shape};

use super::rig::*;

fn slo(name: &str, matchers: &str) -> String {
    format!("slos: [{{name: {name}, indicator: errors, objective: 99%, {matchers}}}]")
}

/// Three models are served for half a minute. The first one's server is labelled otherwise.
fn serving(config: &str) -> Rig {
    let mut rig = Rig::new(settings(config), &["a"]);
    rig.list(vec![pod("a", &[("model_name", "chat-8b")]), pod("b", &[]), pod("c", &[])]);
    assert_eq!((rig.report().unmatched, rig.report().slos.len()), (vec![], 0));
    for (name, model) in [("a", "org/Chat-8B"), ("b", "acme/coder"), ("c", "zeta/embed")] {
        rig.page(name, &Metrics::new(Shape::new(model)).page());
    }
    rig.go_on(30.0);
    rig
}

fn unmatched(rig: &Rig) -> Vec<String> {
    let all = rig.report().unmatched.into_iter();
    all.map(|it| format!("{}: {} ~ {}", <&str>::from(it.key), it.entry, it.nearest.pool)).collect()
}

#[test]
fn an_slo_that_matches_nothing_is_named_everywhere_until_it_is_corrected() {
    let mut rig = serving(&slo("chat", "match: {model_name: 'org/*'}"));
    assert_eq!(unmatched(&rig), ["slos: chat ~ org/Chat-8B"]);
    assert_eq!(rig.report().slos[0].matched_pools, 0);
    assert_eq!(Overview::new(&rig.report()).headline, "SLO chat matches no pool");
    let told = "SLO chat matches no pool. The nearest pool is {model_name: org/Chat-8B}.";
    assert!(rig.log().contains(told));
    rig.go_on(30.0);
    assert_eq!(rig.log(), "");

    rig.reload(settings(&slo("chat", "match: {model_name: '(org|acme)/.*'}")));
    assert_eq!((unmatched(&rig).len(), rig.report().slos[0].matched_pools), (0, 2));
    assert_eq!(Overview::new(&rig.report()).headline, "Nothing needs attention");
}

#[test]
fn each_kind_of_entry_is_named_with_its_own_nearest_pool() {
    let exclusion = |year: u32, more: &str| {
        format!(
            "exclusions: [{{from: {year}-01-01T00:00Z, to: {year}-01-01T01:00Z, reason: move, \
             match: {{pool: embed}}, {more}}}]"
        )
    };
    for (config, expected) in [
        ("expect: {model_name: chat-8b}", &["expect: chat-8b ~ org/Chat-8B"][..]),
        ("expect: {model_name: org/Chat-8B}", &[]),
        ("congestion: {match: {model_name: coder}}", &["congestion: coder ~ acme/coder"]),
        ("congestion: {match: {model_name: .*coder}}", &[]),
        (&exclusion(2099, ""), &["exclusions: move ~ zeta/embed"]),
        (&exclusion(2020, "repeat: daily"), &["exclusions: move ~ zeta/embed"]),
        (&exclusion(2020, ""), &[]),
        (&slo("all", "exclude: {pool: .*}"), &["slos: all ~ acme/coder"]),
        // That is only the label of its server.
        (&slo("chat", "match: {model_name: chat-8b}"), &["slos: chat ~ org/Chat-8B"]),
        // The default of that name applies to every pool, and must not hide this one.
        (&slo("errors", "match: {model_name: embed}"), &["slos: errors ~ zeta/embed"]),
    ] {
        assert_eq!(unmatched(&serving(config)), expected, "{config}");
    }
}

#[test]
fn an_outage_is_not_blamed_on_the_configuration() {
    let config = slo("chat", "match: {model_name: org/.*}") + "\nexpect: {model_name: org/Chat-8B}";
    let mut rig = serving(&config);
    rig.list(vec![pod("b", &[])]);
    rig.go_on(3_600.0);
    assert!(rig.pages() && unmatched(&rig).is_empty());
    rig.save();
    rig.crash(10.0);
    rig.go_on(30.0);
    assert!(rig.pages() && unmatched(&rig).is_empty());

    let mut rig = Rig::new(settings(&config), &["a"]);
    rig.fail("a", Reason::Connect);
    rig.go_on(30.0);
    assert!(unmatched(&rig).is_empty());
}

#[test]
fn an_slo_that_excludes_every_pool_is_told_so() {
    let rig = serving(&slo("chat", "exclude: {model_name: '.*'}"));
    let told = rig.report().unmatched[0].to_string();
    assert!(told.ends_with("Its `exclude` takes away every pool that it would match."), "{told}");
}
