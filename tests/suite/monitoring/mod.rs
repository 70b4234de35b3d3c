//! The shipped alert rules and dashboard.

mod burn;
mod crowded;
mod dashboard;
mod demo;
mod files;
mod notifications;
mod rules;
mod stack;
mod static_tools;

use serde_json::Value;

const ALERTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/monitoring/alerts.yaml");
const ALERT_TESTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/monitoring/alerts.test.yaml");
const DASHBOARD: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/monitoring/dashboard.json");
const GUIDE: &str = include_str!("../../../docs/prometheus.md");

/// The Debian releases from which `.ci/tools` takes Prometheus 2 and 3.
const RELEASES: [&str; 2] = ["trixie", "forky"];

fn read(path: &str) -> String {
    std::fs::read_to_string(path).unwrap()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn dashboard() -> Value {
    serde_json::from_str(&read(DASHBOARD)).unwrap()
}

fn rules() -> Vec<Value> {
    let file: Value = serde_saphyr::from_str(&read(ALERTS)).unwrap();
    items(&file["groups"]).flat_map(|group| items(&group["rules"])).cloned().collect()
}

/// Every name of one of our metrics in a text.
fn metric_names(text: &str) -> std::collections::BTreeSet<String> {
    let name = regex::Regex::new(r"\bvllm_slo_\w+").unwrap();
    name.find_iter(text).map(|found| found.as_str().to_owned()).collect()
}

/// The guide's code blocks in one language.
fn examples(language: &str) -> impl Iterator<Item = &'static str> {
    let blocks = GUIDE.split("```").skip(1).step_by(2);
    blocks.filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}
