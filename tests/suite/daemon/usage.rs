//! Flags, exit codes and the log.

use std::process::Command;

use super::*;
use crate::support::exporter::{BINARY, Launch, Signal};

#[test]
fn without_arguments_it_says_how_to_start() {
    let output = Command::new(BINARY).output().unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0));
    assert!(said.contains("vllm-slo-exporter demo") && said.contains("--target http://"), "{said}");
}

#[test]
fn the_version_goes_to_stdout() {
    let output = Command::new(BINARY).arg("--version").output().unwrap();
    let expected = format!("vllm-slo-exporter {}\n", env!("CARGO_PKG_VERSION"));
    assert_eq!((output.status.code(), output.stdout), (Some(0), expected.into_bytes()));
}

#[test]
fn bad_usage_exits_with_2_names_the_cause_and_leaves_no_store() {
    for (launch, cause) in [
        (Launch::with_config("targets: [a:1]\nslo: []"), "config.yaml, line 2: unknown key `slo`"),
        (Launch::with_config("\"\\e[2J\": 1"), "unknown key `\\u{1b}[2J`"),
        (Launch::with_args(&["--config.file", "absent.yaml"]), "cannot read absent.yaml"),
        (Launch::with_args(&["--target", "ftp://a"]), "the scheme must be http or https"),
        (Launch::with_config("").args(&["--web.listen-address", "nine"]), "--web.listen-address"),
        (Launch::with_args(&["--targt", "a:1"]), "--target"),
    ] {
        let (code, said) = launch.run_to_end();
        assert!(code == Some(2) && said.contains(cause), "{code:?}: {said}");
        assert!(!launch.path("data").exists());
    }
}

#[test]
fn a_port_that_is_taken_exits_with_1() {
    let server = Vllm::new("llama").serve();
    let launch = Launch::with_config("").args(&["--web.listen-address", &server.address()]);
    let (code, said) = launch.run_to_end();
    assert!(code == Some(1) && said.contains("cannot listen on"), "{code:?}: {said}");
}

#[test]
fn target_flags_alone_give_the_default_slos() {
    let server = Vllm::new("llama").serve();
    let (bare, base) = (server.address(), format!("{}/v1", server.url()));
    let exporter = Launch::with_args(&["--target", &bare, "--target", &base]).start();
    let metrics = exporter.wait_for_value("target_up", &[("target", &bare)], 1.0);
    assert_eq!(metrics.values("target_up", &[]), [1.0]);
    for (slo, objective) in
        [("ttft", 0.99), ("tpot", 0.99), ("errors", 0.999), ("availability", 0.999)]
    {
        exporter.wait_for_value(
            "objective_ratio",
            &[("model_name", "llama"), ("slo", slo)],
            objective,
        );
    }
    for route in ["/-/healthy", "/-/ready"] {
        assert_eq!(exporter.get(route).status, 200);
    }
}

#[test]
fn the_log_holds_changes_of_state_and_not_every_scrape() {
    let failing = Server::start(|_| crate::support::server::Reply::status(503));
    let config = format!("scrape: {{interval: 200ms}}\ntargets: [{}]", named("failing", &failing));
    let mut exporter = Launch::with_config(&config).args(&["--log.format", "json"]).start();
    failing.wait_for_more_requests(8);
    exporter.stop(Signal::TERM);
    let log = exporter.log();
    for line in log.lines() {
        let event: serde_json::Value = serde_json::from_str(line).expect(line);
        assert!(
            ["timestamp", "level", "message"].iter().all(|key| event[key].is_string()),
            "{line}"
        );
    }
    // A timeout on a loaded machine is a change of state too.
    let told = log.matches("503 Service").count();
    assert!((1..=1 + log.matches("within 200ms").count()).contains(&told), "{log}");
}
