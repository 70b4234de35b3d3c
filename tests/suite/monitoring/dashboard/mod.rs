//! Generates `monitoring/dashboard.json`.

mod grafana;
mod pools;
mod query;
mod servers;

use serde_json::json;

use crate::support::generated::assert_current;
use grafana::{Grid, any_of_label, one_of, one_of_label};
use query::{of_exporters, of_pools};

#[test]
fn the_dashboard_is_current() {
    let mut grid = Grid::default();
    pools::statuses(&mut grid);
    pools::budgets(&mut grid);
    pools::latency(&mut grid);
    pools::decode(&mut grid);
    pools::supporting_views(&mut grid);
    pools::prompt_tiers(&mut grid);
    servers::probes(&mut grid);
    servers::replicas(&mut grid);
    servers::exporter(&mut grid);

    let burn_windows = ["5m", "30m", "1h", "2h", "6h", "1d", "3d"];
    let variables = [
        json!({"type": "datasource", "name": "datasource", "label": "Data source", "query": "prometheus", "refresh": 1, "current": {"text": "default", "value": "default"}}),
        any_of_label("job", "Job", "vllm_slo_build_info"),
        any_of_label("instance", "Instance", r#"vllm_slo_build_info{job=~"$job"}"#),
        any_of_label("pool", "Pool", &of_exporters("targets", "")),
        any_of_label("slo", "SLO", &of_pools("info", "")),
        one_of_label("window", "Window", &of_exporters("covered_seconds", ""), "5m"),
        one_of("percentile", "Percentile", &["p50", "p90", "p95", "p99", "mean"], "p95"),
        one_of("burn_window", "Burn window", &burn_windows, "1h"),
    ];
    let dashboard = json!({
        "uid": "vllm-slo-exporter",
        "title": "vLLM SLOs",
        "description": "Error budgets, latency and decode speed of vLLM pools, from vllm-slo-exporter.",
        "tags": ["vllm", "slo"],
        "schemaVersion": 39,
        "editable": true,
        "graphTooltip": 1,
        "refresh": "30s",
        "time": {"from": "now-1h", "to": "now"},
        "templating": {"list": variables},
        "panels": grid.panels,
    });
    assert_current("monitoring/dashboard.json", &format!("{dashboard:#}\n"));
}
