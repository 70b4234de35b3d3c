use std::fs;
use std::process::{Child, Output, Stdio};

use insta::assert_snapshot;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use super::Desk;
use crate::support::server::{Reply, Server, Vllm};
use crate::support::wait;

/// A `record` into `out` that runs until it is stopped, and is killed if the test fails first.
struct Recording(Option<Child>);

impl Recording {
    fn start(desk: &Desk, config: &str) -> Self {
        desk.write("config.yaml", format!("scrape: {{interval: 1s}}\n{config}"));
        let mut command = desk.command("record --out out --config.file config.yaml");
        Self(Some(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()))
    }

    fn stop(mut self, signal: Signal) -> Output {
        let child = self.0.take().unwrap();
        kill_process(Pid::from_child(&child), signal).unwrap();
        child.wait_with_output().unwrap()
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        let _ = self.0.as_mut().map(|child| child.kill().and_then(|()| child.wait()));
    }
}

/// Waits for a file with this extension whose content passes `check`.
#[track_caller]
fn wait_for_file(desk: &Desk, folder: &str, extension: &str, check: impl Fn(&str) -> bool) {
    wait::until(&format!("a {extension} file in {folder}"), || {
        let names = desk.list(folder).into_iter().filter(|name| name.ends_with(extension));
        let read = |name| fs::read_to_string(desk.path(folder).join(name)).unwrap();
        names.map(read).find(|content| check(content))
    });
}

#[test]
fn what_is_recorded_replays_with_its_names_and_labels() {
    let (desk, vllm) = (Desk::new(), Vllm::new("llama"));
    let server = vllm.serve();
    let url = server.url();
    let recording = Recording::start(
        &desk,
        &format!(
            "group_by: [role]\n\
             targets:\n\
             - {{url: '{url}/a', name: ../gpu, labels: {{role: decode}}, authorization: {{credentials: sesame}}}}\n\
             - {{url: '{url}/b', name: _._gpu, labels: {{role: prefill}}}}\n"
        ),
    );
    for (fast, slow) in [(0, 0), (7, 3)] {
        vllm.finish(fast, slow);
        for folder in ["out/_._gpu", "out/_._gpu~2"] {
            wait_for_file(&desk, folder, ".prom", |page| page == vllm.page());
        }
    }
    let output = recording.stop(Signal::INT);
    assert_eq!(output.status.code(), Some(0));
    assert!(
        server.requests().iter().any(|each| each.header("authorization") == Some("Bearer sesame"))
    );
    assert!(
        !String::from_utf8([output.stdout, output.stderr].concat()).unwrap().contains("sesame")
    );
    assert_eq!(desk.list("."), ["config.yaml", "out"]);
    assert!(!desk.list("out/_._gpu").iter().any(|name| name.ends_with(".partial")));

    let report = desk.replay("out --config.file config.yaml");
    for (index, expected) in
        [["../gpu", "llama/decode"], ["_._gpu", "llama/prefill"]].iter().enumerate()
    {
        let target = &report["targets"][index];
        assert_eq!(json!([target["name"], target["pools"][0]["pool"]]), json!(expected));
        let ttft = &report["pools"][index]["slos"]
            .as_array()
            .unwrap()
            .iter()
            .find(|slo| slo["name"] == "ttft")
            .unwrap();
        assert_eq!(
            json!([ttft["events_total"], ttft["bad_events_total"]["estimate"]]),
            json!([10.0, 3.0])
        );
    }
}

#[test]
fn failures_are_saved_with_their_reasons() {
    let desk = Desk::new();
    let server = Server::start(|request| match request.path.as_str() {
        "/login" => Reply::page("<html><input name=token value=sesame></html>"),
        "/other" => Reply::page("tgi_queue_size 1\n"),
        _ => Reply::status(503),
    });
    let target = |name| format!("{{url: '{}/{name}', name: {name}}}", server.url());
    let targets = ["login", "other", "busy"].map(target).join(", ");
    let recording = Recording::start(&desk, &format!("targets: [{targets}]"));
    for (name, reason) in
        [("login", "not_metrics: "), ("other", "not_vllm: "), ("busy", "http_status: ")]
    {
        wait_for_file(&desk, &format!("out/{name}"), ".error", |text| text.starts_with(reason));
    }
    wait_for_file(&desk, "out/other", ".rejected", |page| page.starts_with("tgi_"));
    assert_eq!(recording.stop(Signal::TERM).status.code(), Some(1));
    assert!(desk.list("out/login").iter().all(|name| name.ends_with(".error")));
    assert_eq!(desk.replay("out")["targets"][0]["state"], "down");
}

#[test]
fn a_target_that_is_discovered_later_is_recorded_too() {
    let desk = Desk::new();
    let servers = [Vllm::new("a").serve(), Vllm::new("b").serve()];
    let announce = |server: &Server| {
        let group = json!([{"targets": [server.address()]}]);
        desk.write(&format!("{}.json", server.address()), group.to_string());
    };
    announce(&servers[0]);
    let recording = Recording::start(&desk, "discovery: {files: [{files: ['*.json']}]}");
    for server in &servers {
        announce(server);
        wait_for_file(&desk, &format!("out/{}", server.address()), ".prom", |_| true);
    }
    assert_eq!(recording.stop(Signal::TERM).status.code(), Some(0));
}

#[test]
fn it_stops_by_itself_or_says_why_it_cannot_start() {
    let (desk, server) = (Desk::new(), Vllm::new("llama").serve());
    desk.write("config.yaml", format!("scrape: {{interval: 1m}}\ntargets: ['{}']", server.url()));
    assert_snapshot!(desk.transcript(&[
        "record --out out --duration 3s --config.file config.yaml",
        "record --out out",
        "record --out out --duration 5 --config.file config.yaml",
        "record --out config.yaml/out --config.file config.yaml",
    ]));
}
