//! From slow requests to a webhook, through the exporter, Prometheus and Alertmanager.

use std::process::Command;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::stack::Program;
use super::{RELEASES, examples, items, text};
use crate::support::exporter::BINARY;
use crate::support::server::{Reply, Server, Vllm};
use crate::support::{tools, wait};

const CONFIG: &str = "
slos:
  - {name: chat-ttft, indicator: ttft, threshold: 500ms, objective: 0.99, labels: {team: chat}}
  - {name: chat-worst, indicator: ttft, threshold: 2500ms, objective: 0.999, labels: {team: chat}}
";

/// What `/metrics` says after 20 minutes in which `slow` of every 10 first tokens took 4 s.
/// It comes from `replay`, since a live exporter does not page in its first five minutes.
fn metrics_after(slow: u64) -> String {
    let folder = tempfile::tempdir().unwrap();
    let (recording, config) = (folder.path().join("gpu-1"), folder.path().join("config.yaml"));
    std::fs::create_dir(&recording).unwrap();
    std::fs::write(&config, CONFIG).unwrap();
    let vllm = Vllm::new("llama");
    for millis in (1_800_000_000_000_u64..=1_800_001_200_000).step_by(5_000) {
        std::fs::write(recording.join(format!("{millis}.prom")), vllm.page()).unwrap();
        vllm.finish(10 - slow, slow);
    }
    let mut replay = Command::new(BINARY);
    replay.args(["replay", "--format=prometheus", "--config.file"]).args([config, recording]);
    tools::run(&mut replay)
}

fn a_burn_reaches_a_webhook_as_one_page(release: &str) {
    let page = Arc::new(Mutex::new(metrics_after(0)));
    let replicas = [page.clone(), page.clone()].map(|page| {
        Server::start(move |_| {
            Reply::page(page.lock().unwrap().clone()).header("Content-Type", "text/plain")
        })
    });
    let webhook = Server::start(|_| Reply::status(200));
    let alertmanager = Program::alertmanager(&webhook.url());
    let addresses = replicas.each_ref().map(Server::address);
    let prometheus =
        Program::prometheus(release, &addresses, std::slice::from_ref(&alertmanager.address));
    let twice_scraped = "count(count_over_time(vllm_slo_build_info[1m]) > 1) == 2";
    prometheus.wait_for_data(twice_scraped);
    assert_eq!(prometheus.query(r#"ALERTS{alertstate="firing"}"#), [] as [Value; 0]);

    let burning = metrics_after(8);
    *page.lock().unwrap() = burning;
    // Both SLOs burn on both replicas, and have for long enough that every rule has seen it.
    let paging = r#"count(sum_over_time(vllm_slo_alert_active{severity="page"}[1m]) > 2) == 4"#;
    prometheus.wait_for_data(paging);
    let pages = wait::until("a page", || {
        let posts = webhook.requests();
        let posts = posts.iter().map(|post| serde_json::from_slice::<Value>(&post.body).unwrap());
        let alerts = posts.flat_map(|post| items(&post["alerts"]).cloned().collect::<Vec<_>>());
        let pages: Vec<_> =
            alerts.filter(|alert| alert["labels"]["severity"] == "critical").collect();
        (!pages.is_empty()).then_some(pages)
    });

    let [only] = &pages[..] else { panic!("{pages:#?}") };
    let labels = json!({
        "alertname": "VllmSloBudgetBurnFast", "severity": "critical", "job": "slo",
        "model_name": "llama", "pool": "llama", "team": "chat",
    });
    assert_eq!(only["labels"], labels);
    let description = text(&only["annotations"]["description"]);
    // 240 scrapes with 8 slow requests each. At 2 requests a second, 30 days have 5,184,000.
    for figure in ["about 1920 of the 51840 bad events", "about 1920 of the 5184 bad events"] {
        assert!(description.contains(figure), "{description}");
    }
    for example in examples("promql") {
        prometheus.query(example);
    }
}

#[test]
#[ignore = "needs Prometheus 2 and Alertmanager"]
fn a_burn_is_one_page_with_prometheus_2() {
    a_burn_reaches_a_webhook_as_one_page(RELEASES[0]);
}

#[test]
#[ignore = "needs Prometheus 3 and Alertmanager"]
fn a_burn_is_one_page_with_prometheus_3() {
    a_burn_reaches_a_webhook_as_one_page(RELEASES[1]);
}
