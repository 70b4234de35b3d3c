//! This exporter: store on, a full history, and every threshold between two bucket bounds.

use std::net::SocketAddr;
use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::json;
use vllm_slo_exporter::config::Config;

use super::{AUTHORITIES, Watcher, values, write_yaml};
use crate::fleet::{Fleet, Layout};
use crate::{SCRAPE_INTERVAL, history};

/// With the default `errors`, `availability` and `unanswered`, that makes seven SLOs in each pool.
const THRESHOLDS: [(&str, &str); 4] =
    [("ttft", "650ms"), ("tpot", "90ms"), ("itl", "250ms"), ("e2e", "45s")];

pub fn prepare(
    fleet: &Fleet,
    folder: &Path,
    address: SocketAddr,
    days: u32,
) -> Result<Vec<String>> {
    let scheme = fleet.layout.scheme();
    let targets: Vec<_> = fleet.addresses.iter().map(|each| format!("{scheme}://{each}")).collect();
    let slos = THRESHOLDS.map(|(indicator, threshold)| {
        json!({"name": indicator, "indicator": indicator, "threshold": threshold, "objective": 0.95})
    });
    let mut scrape = json!({"interval": format!("{}s", SCRAPE_INTERVAL.as_secs())});
    if fleet.layout.tls {
        scrape["tls_config"] = json!({"ca_file": AUTHORITIES});
    }
    let config = json!({"scrape": scrape, "targets": targets, "slos": slos});
    let file = write_yaml(folder, "exporter.yaml", &config)?;

    let settings = Config::load(Some(&folder.join(file)), &Default::default())?.settings;
    history::write(&folder.join(Watcher::DATA), &settings, fleet.layout, days)?;
    Ok(vec![
        format!("--config.file={file}"),
        format!("--storage.path={}", Watcher::DATA),
        format!("--web.listen-address={address}"),
    ])
}

pub fn audit(page: &str, layout: Layout) -> Result<f64> {
    let full = page.lines().filter(|line| line.contains(r#"window="30d""#));
    let full = full.collect::<Vec<_>>().join("\n");
    let coverage = values(&full, "vllm_slo_window_coverage_ratio").reduce(f64::min);
    ensure!(coverage > Some(0.99), "its month of history is not full: {coverage:?}");

    let counting = values(page, "vllm_slo_events_total").filter(|events| *events > 0.0).count();
    let expected = (THRESHOLDS.len() + 3) * layout.pools as usize;
    ensure!(counting == expected, "{counting} of its {expected} SLOs have counted events");
    ensure!(values(page, "vllm_slo_store_healthy").eq([1.0]), "its store is not healthy");
    Ok(values(page, "vllm_slo_target_scrape_failures_total").sum())
}
