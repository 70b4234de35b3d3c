//! Prometheus with recording rules for the quantiles, decode figures and burn rates.

use std::net::SocketAddr;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use url::form_urlencoded::byte_serialize;

use super::peers::{ANSWER_LENGTHS, EVALUATION_INTERVAL, LATENCIES, scrape_job};
use super::{Watcher, write_yaml};
use crate::fleet::{Fleet, Layout};

const BURN_WINDOWS: [&str; 7] = ["5m", "30m", "1h", "2h", "6h", "1d", "3d"];

pub fn prepare(fleet: &Fleet, folder: &Path, address: SocketAddr) -> Result<Vec<String>> {
    let rules = json!({"groups": [{"name": "vllm", "rules": rules()}]});
    let config = json!({
        "global": {"evaluation_interval": EVALUATION_INTERVAL},
        "rule_files": [write_yaml(folder, "rules.yaml", &rules)?],
        "scrape_configs": [scrape_job(fleet)],
    });
    Ok(vec![
        format!("--config.file={}", write_yaml(folder, "prometheus.yaml", &config)?),
        format!("--storage.tsdb.path={}", Watcher::DATA),
        format!("--web.listen-address={address}"),
    ])
}

/// Raw series are read once, over a minute. Every longer window is built on the pools' rates.
fn rules() -> Vec<Value> {
    let mut rules = Vec::new();
    let mut record = |name: &str, expr: String| rules.push(json!({"record": name, "expr": expr}));
    let rate = |series: &str| format!("sum by (model_name) (rate({series}[1m]))");

    for (name, family, bound) in LATENCIES {
        let buckets = format!("pool:{name}_bucket:rate1m");
        record(&buckets, format!("sum by (model_name, le) (rate({family}_bucket[1m]))"));
        for percent in [50, 90, 95, 99] {
            let expr = format!("histogram_quantile(0.{percent}, {buckets})");
            record(&format!("pool:{name}:p{percent}"), expr);
        }
        for window in BURN_WINDOWS {
            let under = |le| format!(r#"sum_over_time({buckets}{{le="{le}"}}[{window}])"#);
            let expr = format!("(1 - {} / ignoring (le) {}) / 0.05", under(bound), under("+Inf"));
            record(&format!("pool:{name}:burn{window}"), expr);
        }
    }
    let [ttft, tpot, itl, _] = LATENCIES.map(|(_, family, _)| family);
    for (weighting, seconds, all, excluded) in [
        ("request", format!("{tpot}_sum"), format!("{tpot}_count"), ANSWER_LENGTHS.to_owned()),
        (
            "token",
            format!("{itl}_sum"),
            "vllm:generation_tokens_total".into(),
            format!("{ttft}_count"),
        ),
    ] {
        let expr = format!("{} / ({} - {})", rate(&seconds), rate(&all), rate(&excluded));
        record(&format!("pool:decode_seconds:{weighting}"), expr);
    }
    rules
}

pub async fn audit(prometheus: &Watcher, layout: Layout) -> Result<f64> {
    for rule in ["pool:e2e:burn3d", "pool:decode_seconds:request"] {
        let pools = query(prometheus, &format!("count({rule} >= 0)")).await?;
        ensure!(pools == f64::from(layout.pools), "{rule} has a value for {pools} pools");
    }
    query(prometheus, "sum(count_over_time(up[1d]) - sum_over_time(up[1d]))").await
}

async fn query(prometheus: &Watcher, query: &str) -> Result<f64> {
    let encoded: String = byte_serialize(query.as_bytes()).collect();
    let reply = prometheus.text(&format!("/api/v1/query?query={encoded}")).await?;
    let reply: Value = serde_json::from_str(&reply)?;
    let value = reply["data"]["result"][0]["value"][1].as_str();
    Ok(value.with_context(|| format!("{query} has no result"))?.parse()?)
}
