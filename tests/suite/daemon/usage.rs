//! Flags, exit codes and the log.

use std::process::Command;

use super::*;
use crate::support::exporter::{BINARY, Launch, Signal};
use crate::support::server::Reply;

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
    let failing = Server::start(|_| Reply::status(503));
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

#[test]
fn a_commands_help_lists_only_the_flags_that_it_reads() {
    let help = |command| Launch::with_args(&[command, "--help"]).run_to_end().1;
    let listed = |command| {
        let flags =
            ["--config.file", "--target", "--web.listen-address", "--storage.path", "--log.level"];
        let help = help(command);
        flags.map(|flag| u8::from(help.contains(&format!("  {flag} <"))))
    };
    assert_eq!(listed("demo"), [0, 0, 1, 0, 1]);
    assert_eq!(listed("check"), [1, 1, 1, 0, 1]);
    assert_eq!(listed("report"), [1, 0, 0, 1, 1]);
    assert_eq!(listed("replay"), [1, 0, 0, 0, 1]);
    assert_eq!(listed("probe"), [0, 0, 0, 0, 1]);
    // A script may give every command the same flags, before or after it.
    for args in [
        ["check", "--config-only", "--storage.path=x"],
        ["--storage.path=x", "check", "--config-only"],
    ] {
        let (code, said) = Launch::with_config("").args(&args).run_to_end();
        assert_eq!(code, Some(0), "{said}");
    }
}

#[test]
fn the_image_listens_on_every_interface_whatever_arguments_it_gets() {
    let dockerfile = include_str!("../../../Dockerfile");
    let (name, _) = dockerfile
        .lines()
        .find_map(|line| line.strip_prefix("ENV ")?.split_once("=:10868"))
        .unwrap();
    let launch = Launch::with_config("").env(name, "127.0.0.2:0");
    assert!(launch.start().address.starts_with("127.0.0.2:"));
    let exporter = launch.args(&["--web.listen-address=127.0.0.3:0"]).start();
    assert!(exporter.address.starts_with("127.0.0.3:") && !exporter.log().contains("127.0.0.2"));
}

#[test]
fn a_slash_after_metrics_is_sent() {
    let vllm = Vllm::new("llama");
    let server = Server::start(move |request| match &*request.path {
        "/metrics/" => Reply::page(vllm.page()),
        _ => Reply::status(404),
    });
    let targets = |path| quick_config(&[format!("'{}{path}'", server.url())]);
    let exporter = Exporter::start(&targets("/metrics"));
    wait_for_failure(&exporter, &server.address(), "http_status");
    assert!(exporter.reload(&targets("/metrics/")));
    wait_until_up(&exporter, &server.address());
}

#[test]
fn a_log_that_nobody_reads_holds_up_neither_scrapes_nor_the_stop() {
    let (vllm, failing) = (Vllm::new("llama"), Server::start(|_| Reply::status(503)));
    let good = vllm.serve();
    let long = "x".repeat(200);
    let mut targets: Vec<_> =
        (0..50).map(|n| format!("{{name: {n}{long}, url: '{}/{n}'}}", failing.url())).collect();
    targets.push(named("good", &good));
    // The log is passed on up to the address. Then the pipe is held open, and never read again.
    let stall = r#"mkfifo log; exec 3<>log; sed '/listening on/q' <&3 & exec "$0" "$@" 2>log"#;
    let launch = Launch::with_config(&quick_config(&targets)).args(&["--log.level=debug"]);
    let mut exporter = launch.through(&["sh", "-c", stall]).start();
    exporter.wait_for("dropped lines", |metrics| {
        metrics.sum("log_lines_dropped_total", &[]) > Some(0.0)
    });
    wait_until_up(&exporter, "good");
    vllm.finish(3, 1);
    wait_for_counts(&exporter, "llama", 3, 1);
    assert!(exporter.stop(Signal::TERM).success());
}
