//! Reading the configuration again.

use super::*;
use crate::support::exporter::Launch;

const RELOADED: &str = "config_last_reload_successful";

#[test]
fn windows_and_baselines_survive_a_reload() {
    let (vllm, server, exporter) = watched_server();
    vllm.finish(10, 1);
    wait_for_counts(&exporter, "llama", 10, 1);

    let newcomer = Vllm::new("qwen").serve();
    let targets = [named("renamed", &server), named("new", &newcomer)].join(", ");
    vllm.finish(5, 0);
    assert!(exporter.reload(&format!("scrape: {{interval: 200ms}}\ntargets: [{targets}]")));
    vllm.finish(0, 2);

    let metrics = wait_for_counts(&exporter, "llama", 15, 3);
    let llama = |more: &[_]| [&[("model_name", "llama"), ("window", "5m")], more].concat();
    assert_eq!(metrics.sum("window_events", &llama(&[("slo", "ttft")])), Some(18.0));
    let mean = metrics.sum("ttft_seconds", &llama(&[("stat", "mean")])).unwrap();
    assert!((mean - (15.0 * 0.25 + 3.0 * 4.0) / 18.0).abs() < 1e-4, "{mean}");
    assert_eq!(metrics.sum("target_up", &[("target", "good")]), None);
    wait_until_up(&exporter, "new");
}

#[test]
fn a_removed_target_is_no_longer_scraped() {
    let (_, server, exporter) = watched_server();
    let other = Vllm::new("llama").serve();
    assert!(exporter.reload(&quick_config(&[named("other", &other)])));
    other.wait_for_more_requests(3);
    let before = server.requests().len();
    other.wait_for_more_requests(5);
    assert_eq!(server.requests().len(), before);
}

#[test]
fn a_bad_file_leaves_the_running_config_in_force() {
    let (vllm, server, exporter) = watched_server();
    assert!(!exporter.reload("targets: []\nslos: [{name: a, indicator: errors, objective: 99}]"));
    exporter.wait_for_log("config.yaml, line 2");
    vllm.finish(3, 1);
    assert_eq!(wait_for_counts(&exporter, "llama", 3, 1).sum(RELOADED, &[]), Some(0.0));

    assert!(exporter.reload(&quick_config(&[named("good", &server)])));
    assert_eq!(exporter.metrics().sum(RELOADED, &[]), Some(1.0));
}

#[test]
fn a_post_answers_once_the_new_config_is_in_force() {
    let launch = Launch::with_config("").args(&["--web.enable-lifecycle"]);
    let exporter = launch.start();
    launch.write("config.yaml", "expect: {model_name: llama}");
    assert_eq!(exporter.request("POST", "/-/reload", &[]).status, 200);
    assert!(exporter.metrics().text.contains("model_name=\"llama\""));

    launch.write("config.yaml", "expct: []");
    let refused = exporter.request("POST", "/-/reload", &[]);
    assert!(
        refused.status == 500 && refused.text().contains("did you mean `expect`?"),
        "{refused:?}"
    );
}

#[test]
fn new_pool_labels_never_meet_the_targets_old_labels() {
    let (_, server, exporter) = watched_server();
    let target = format!("{{name: good, url: {}, labels: {{role: decode}}}}", server.address());
    assert!(exporter.reload(&format!("{}group_by: [role]", quick_config(&[target]))));
    let metrics = exporter.wait_for_value("target_up", &[("role", "decode")], 1.0);
    assert!(!metrics.text.contains("pool=\"llama/\""), "{}", metrics.text);
}
