//! The words that a real Alertmanager delivers for each kind of trouble.

use std::collections::BTreeMap;

use serde_json::Value;
use vllm_slo_exporter::render::metrics;

use super::stack::Program;
use super::{ALERTS, RELEASES, items, read, text};
use crate::page::scene::{self, Fate};
use crate::support::server::{Reply, Server};
use crate::support::wait;

const EXPECTED: [&str; 8] = [
    "VllmSloBudgetBurnFast dead",
    "VllmSloBudgetBurnFast hung",
    "VllmSloBudgetBurnFast overloaded",
    "VllmSloEngineStalled hung",
    "VllmSloPoolUnobserved unread",
    "VllmSloReplicaSlow uneven",
    "VllmSloTargetDown dead",
    "VllmSloTargetDown unread",
];

fn delivered(release: &str, page: &[u8]) -> String {
    let page = page.to_vec();
    let exporter =
        Server::start(move |_| Reply::page(page.clone()).header("Content-Type", "text/plain"));
    let webhook = Server::start(|_| Reply::status(200));
    let alertmanager = Program::alertmanager(&webhook.url());
    // The shipped rules, but for their waits, which `alerts.test.yaml` covers.
    let rules = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(
        &rules,
        read(ALERTS).replace("for: 5m", "for: 0s").replace("for: 2m", "for: 0s"),
    )
    .unwrap();
    let (rules, addresses) =
        (rules.path().to_str().unwrap(), std::slice::from_ref(&alertmanager.address));
    let _prometheus = Program::prometheus_with(rules, release, &[exporter.address()], addresses);

    wait::until("every notification", || {
        let mut all = BTreeMap::new();
        for post in webhook.requests() {
            for alert in items(&serde_json::from_slice::<Value>(&post.body).unwrap()["alerts"]) {
                let name = format!(
                    "{} {}",
                    text(&alert["labels"]["alertname"]),
                    text(&alert["labels"]["pool"])
                );
                let parts = ["summary", "description", "runbook_url", "status_url"]
                    .map(|key| format!("{key}: {}\n", text(&alert["annotations"][key])));
                all.insert(name, parts.concat());
            }
        }
        let section = |name: &&str| Some(format!("== {name}\n{}\n", all.get(*name)?));
        EXPECTED.iter().map(section).collect::<Option<String>>()
    })
}

#[test]
#[ignore = "needs Prometheus 2 and 3, and Alertmanager"]
fn a_notification_says_what_where_since_when_and_what_to_do() {
    let mut report = scene::play(&[
        ("dead", Fate::Dead),
        ("hung", Fate::Hung),
        ("overloaded", Fate::Overloaded),
        ("unread", Fate::Unread),
        ("uneven", Fate::Healthy),
        ("uneven", Fate::Slow),
    ]);
    report.exporter.external_url = Some("https://slo.example.com".to_owned());
    let mut page = Vec::new();
    metrics::write(&report, &mut page).unwrap();
    let [older, newer] = RELEASES.map(|release| delivered(release, &page));
    assert_eq!(older, newer);
    insta::assert_snapshot!(newer);
}
