//! What the first release named and wrote still works. `tests/data/released` says how its files were made.

use std::collections::BTreeSet;
use std::fs;

use regex::Regex;
use serde_json::{Value, json};
use strum::IntoEnumIterator;
use vllm_slo_exporter::app::cli;
use vllm_slo_exporter::config::Config;
use vllm_slo_exporter::core::failure::{Failure, Reason};
use vllm_slo_exporter::core::report::{Cause, PoolState, ProbeReason, PromptTier, TargetState};
use vllm_slo_exporter::core::settings::{Alerts, Indicator};
use vllm_slo_exporter::io::web;
use vllm_slo_exporter::render::metrics;

use crate::metrics::sample;
use crate::support::exporter::Launch;
use crate::support::server::{Reply, Server};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/released");
const NAMES: &str = include_str!("../data/released/names.txt");

fn released(kind: &str) -> Vec<&'static str> {
    let names = NAMES.lines().filter_map(|line| line.strip_prefix(kind)?.strip_prefix(' '));
    let names: Vec<_> = names.collect();
    assert!(!names.is_empty(), "{kind}");
    names
}

fn flags(path: &str, command: &clap::Command) -> Vec<String> {
    let mut names = vec![path.to_owned()];
    for flag in command.get_arguments() {
        names.extend(flag.get_short().map(|short| format!("{path} -{short}")));
        let Some(long) = flag.get_long() else { continue };
        names.push(format!("{path} --{long}"));
        let values = flag.get_possible_values().into_iter();
        names.extend(values.map(|value| format!("{path} --{long}={}", value.get_name())));
    }
    let within = |each: &clap::Command| flags(&format!("{path} {}", each.get_name()), each);
    names.into_iter().chain(command.get_subcommands().flat_map(within)).collect()
}

/// A loader lists a section's keys when it meets one that is like none of them.
fn keys(kind: &str, refusal: impl Fn(&str) -> String) -> Vec<String> {
    let section = |key: &'static str| &key[..key.rfind('.').map_or(0, |dot| dot + 1)];
    let mut names = Vec::new();
    for section in BTreeSet::from_iter(released(kind).into_iter().map(section)) {
        let nest = |inner, key: &str| match key {
            "" => inner,
            _ => format!("{{{key}: {inner}}}"),
        };
        let error = refusal(&section.rsplit('.').fold("{zzz: 1}".to_owned(), nest));
        let choices = error.split_once("the choices are ").map_or("", |(_, choices)| choices);
        names.extend(choices.split(", ").map(|key| format!("{section}{}", key.trim_matches('`'))));
    }
    names
}

fn fields(path: &str, value: &Value) -> Vec<String> {
    let within = |(key, value): (&String, &Value)| {
        let path = if path.is_empty() { key.clone() } else { format!("{path}.{key}") };
        fields(&path, value).into_iter().chain([path])
    };
    match value {
        Value::Array(items) => items.iter().flat_map(|item| fields(path, item)).collect(),
        Value::Object(object) => object.iter().flat_map(within).collect(),
        _ => Vec::new(),
    }
}

/// Each family with its type, and with each of its labels.
fn families(page: &str) -> Vec<String> {
    let (label, mut names, mut family) = (Regex::new(r#"(\w+)=""#).unwrap(), Vec::new(), "");
    for line in page.lines().filter(|line| !line.starts_with("# HELP")) {
        if let Some(typed) = line.strip_prefix("# TYPE ") {
            family = typed.split_once(' ').unwrap().0;
            names.push(typed.to_owned());
        }
        names.extend(label.captures_iter(line).map(|found| format!("{family}{{{}}}", &found[1])));
    }
    names
}

fn values<T: IntoEnumIterator + ToString>(of: &str) -> Vec<String> {
    T::iter().map(|value| format!("{of}={}", value.to_string())).collect()
}

#[test]
fn every_released_name_is_still_there() {
    let launch = Launch::with_config("").args(&["--web.enable-lifecycle"]);
    let exporter = launch.start();
    let is_routed = |route: &&str| {
        let (method, path) = route.split_once(' ').unwrap();
        ![404, 405].contains(&exporter.request(method, path, &[]).status)
    };
    let web_refusal = |text: &str| {
        launch.write("web.yaml", text);
        web::check_config(&launch.path("web.yaml")).unwrap_err().to_string()
    };
    let mut root = cli::definition();
    root.build();

    let (mut report, mut page) = (sample::report("m"), Vec::new());
    report.pools[0].trend.push(Default::default());
    report.targets[0].failure = Some(Failure::new(Reason::Timeout, ""));
    metrics::write(&report, &mut page).unwrap();
    let page = String::from_utf8(page).unwrap() + &exporter.metrics().text;
    let refusing = Server::start(|_| Reply::status(500));
    let probe = Launch::with_args(&["probe", &refusing.url(), "--model=m", "--format=json"]);
    let probed = probe.run_to_end().1.lines().find_map(|line| line.parse().ok()).unwrap();

    let yaml = |path| serde_saphyr::from_str::<Value>(&fs::read_to_string(path).unwrap()).unwrap();
    let alerts = fs::read_to_string("monitoring/alerts.yaml").unwrap();
    let alerts = alerts.lines().filter_map(|line| line.trim().strip_prefix("- alert: "));
    let words = [
        values::<Indicator>("indicator"),
        values::<Alerts>("alerts"),
        values::<TargetState>("target.state"),
        values::<PoolState>("pool.state"),
        values::<Cause>("cause"),
        values::<Reason>("scrape.reason"),
        values::<ProbeReason>("probe.reason"),
        values::<PromptTier>("prompt_tier"),
    ];
    let present = [
        ("command", flags(root.get_name(), &root)),
        ("config", keys("config", |text| Config::parse(text).unwrap_err().0)),
        ("web-config", keys("web-config", web_refusal)),
        ("route", released("route").into_iter().filter(is_routed).map(String::from).collect()),
        ("report", fields("", &serde_json::to_value(&report).unwrap())),
        ("gate", fields("", &exporter.get("/api/v1/gate?model=m").json())),
        ("probe", fields("", &probed)),
        ("metric", families(&page)),
        ("value", words.concat()),
        ("alert", alerts.map(String::from).collect()),
        ("chart", fields("", &yaml("helm/vllm-slo-exporter/values.yaml"))),
    ];
    let line = |kind, name| format!("{kind} {name}");
    let present: BTreeSet<String> = (present.iter())
        .flat_map(|(kind, names)| names.iter().map(move |name| line(kind, name)))
        .collect();
    // The process's own families are read from /proc.
    let is_due = |name: &&str| cfg!(target_os = "linux") || !name.starts_with("metric process_");
    let lost = NAMES.lines().filter(is_due).filter(|name| !present.contains(*name));
    assert_eq!(Vec::from_iter(lost), [""; 0]);
}

#[test]
fn the_released_example_still_loads() {
    let text = fs::read_to_string(format!("{FOLDER}/config.example.yaml")).unwrap();
    let launch = Launch::with_config(&text).args(&["check", "--config-only"]);
    let (code, said) = launch.run_to_end();
    assert!(code == Some(0) && said.contains("2 targets, 3 discovery sources"), "{said}");
}

#[test]
fn a_released_recording_replays_with_what_its_servers_counted() {
    let recording = format!("{FOLDER}/recording");
    let (code, said) = Launch::with_args(&["replay", &recording, "--format=json"]).run_to_end();
    assert_eq!(code, Some(0), "{said}");
    let report: Value = said[said.find('{').unwrap()..].parse().unwrap();
    let ttft = &report["pools"][0]["slos"][0];
    // Between its first scrape and its last, `llm/chat` served 3 × 10 requests, and 3 × 1 were slow.
    assert_eq!((&ttft["name"], &ttft["events_total"]), (&"ttft".into(), &30.0.into()));
    assert_eq!(ttft["bad_events_total"]["lower"], 3.0);
    let [broken, chat] = [0, 1].map(|place| &report["targets"][place]);
    assert_eq!((&chat["name"], &chat["up"]), (&"llm_chat".into(), &true.into()));
    assert_eq!(chat["scrape_failures_total"], json!([{"reason": "http_status", "count": 1}]));
    assert_eq!(broken["failure"]["reason"], "no_engine_metrics");
}
