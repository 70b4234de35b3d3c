//! vmagent with stream aggregation. It only differences and adds up: the database and the rules
//! that would turn its output into figures are not run, and so not counted.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;

use anyhow::{Result, ensure};
use axum::Router;
use bytes::Bytes;
use http::StatusCode;
use serde_json::json;
use tokio::net::TcpListener;

use super::{Watcher, peers, values, write_yaml};
use crate::fleet::Fleet;

pub async fn prepare(fleet: &Fleet, folder: &Path, address: SocketAddr) -> Result<Vec<String>> {
    let sink = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let sink_address = sink.local_addr()?;
    let discard = Router::new().fallback(async |_: Bytes| StatusCode::NO_CONTENT);
    tokio::spawn(axum::serve(sink, discard).into_future());

    let scrape = json!({"scrape_configs": [peers::scrape_job(fleet)]});
    let aggregation = json!([{
        "match": format!(r#"{{__name__=~"{}"}}"#, peers::growing()),
        "interval": peers::EVALUATION_INTERVAL,
        "without": ["instance", "engine"],
        "outputs": ["total"],
    }]);
    Ok(vec![
        format!("-httpListenAddr={address}"),
        format!("-promscrape.config={}", write_yaml(folder, "scrape.yaml", &scrape)?),
        // Otherwise it keeps each target's last page, and its labels before relabelling.
        "-promscrape.noStaleMarkers".to_owned(),
        "-promscrape.dropOriginalLabels".to_owned(),
        format!("-streamAggr.config={}", write_yaml(folder, "aggregation.yaml", &aggregation)?),
        "-streamAggr.dropInput".to_owned(),
        format!("-remoteWrite.url=http://{sink_address}/api/v1/write"),
        format!("-remoteWrite.tmpDataPath={}", Watcher::DATA),
    ])
}

pub fn audit(page: &str) -> Result<f64> {
    let total = |family| values(page, family).sum::<f64>();
    ensure!(total("vm_streamaggr_output_samples_total") > 0.0, "it has aggregated nothing");
    ensure!(total("vmagent_remotewrite_bytes_sent_total") > 0.0, "it has sent nothing");
    Ok(total("vm_promscrape_scrapes_failed_total"))
}
