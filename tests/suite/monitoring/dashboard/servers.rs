//! The lower half of the dashboard: probes, single servers, and the exporter itself.

use serde_json::json;

use super::grafana::{Grid, Panel};
use super::query::{
    EXPORTERS, by_probe, of_exporters, of_pools, only_exporters, status, top_targets,
};

const TARGET: &str = "{{cluster}} {{target}}";
const EXPORTER: &str = "{{cluster}} {{instance}}";

pub fn probes(grid: &mut Grid) {
    let chart = |title, unit, description| {
        Panel::chart(title, unit, description).set("noValue", json!("No probe results"))
    };
    let legend = |figure| ["{{cluster}} {{probe}} {{prompt_tier}}", figure].join(" ");
    grid.heading("Probes: what a client sees");
    grid.line(7, [
        chart(
            "Probe: first output",
            "s",
            "Solid: until something that a reader can see. Dashed: until the first chunk. The space \
             between is output that a parser holds back. Means over three minutes.",
        )
        .query(&legend("output"), &by_probe("probe_first_output_seconds"))
        .query(&legend("chunk"), &by_probe("probe_first_chunk_seconds"))
        .dashed(),
        chart(
            "Probe: gaps between chunks",
            "s",
            "Solid: the longest gap in three minutes. Dashed: time per token. Gaps far above \
             inter-output latency mean that a parser or gateway buffers the stream.",
        )
        .query(&legend("longest gap"), &by_probe("probe_max_chunk_gap_seconds"))
        .query(&legend("per token"), &by_probe("probe_seconds_per_token"))
        .dashed(),
        chart("Probe: success", "percentunit", "100% while the probe's last request succeeded, else 0%.")
            .set("max", json!(1))
            .query("{{cluster}} {{probe}}", &format!("min by (cluster, probe) ({})", of_pools("probe_ok", ""))),
    ]);
}

pub fn replicas(grid: &mut Grid) {
    let top = |title, unit, family, matchers, description: &str| {
        let description = format!("{description} Shows the ten highest. Needs target_details.");
        Panel::chart(title, unit, &description).query(TARGET, &top_targets(family, matchers))
    };
    let states = of_pools("target_state", "");
    let named = |what: &str, series: String| {
        format!("label_replace({series}, \"state\", \"{what}\", \"target\", \".*\")")
    };
    let troubles = [
        (3, named("suspected stall", of_pools("target_stalled", "")), "state"),
        (
            2,
            named("cannot be read", of_pools("target_condition", r#"condition="unknown""#)),
            "state",
        ),
        (3, of_pools("target_state", r#"state="down""#), "state"),
        (2, named("far slower than its peers", of_pools("target_outlier", "")), "state"),
    ];
    grid.heading("Replicas");
    grid.line(
        7,
        [
            Panel::status(
                "Servers in trouble",
                "The four worst servers that are down, suspected to be stalled, unreadable or far slower than their peers. \
                 Servers in no pool show when all pools are chosen.",
                "gray",
                &status("target", &troubles, &states, ("servers", "no trouble")),
            ),
            Panel::chart(
                "Servers by state",
                "short",
                "How many servers are in each state, over all the chosen pools.",
            )
            .set("decimals", json!(0))
            .series_colours(&[
                ("up", "green"),
                ("stalled", "orange"),
                ("down", "red"),
                ("starting", "blue"),
                ("sleeping", "purple"),
                ("draining", "gray"),
            ])
            .query(
                "{{state}}",
                &format!("count by (state) (max by (cluster, target, state) ({states}))"),
            ),
            top(
                "Waiting requests by replica",
                "short",
                "target_requests_waiting",
                "",
                "One long queue beside short ones means uneven routing or a slow server.",
            ),
        ],
    );
    grid.line(7, [
        top(
            "Mean first-token latency by replica",
            "s",
            "target_ttft_seconds",
            "",
            "Over the longest window. Look for one line that leaves the others.",
        ),
        top(
            "Decode time per token by replica",
            "s",
            "target_decode_seconds_per_token",
            r#"weighting="token""#,
            "Token-weighted, over the longest window. One slow server at equal load points to its hardware.",
        ),
        top(
            "KV cache by replica",
            "percentunit",
            "target_kv_cache_usage_ratio",
            "",
            "Cache in use on each server's fullest engine.",
        )
        .set("max", json!(1)),
    ]);
    let conditions = format!(
        "count by (condition) (max by (cluster, target, condition) ({}))",
        of_pools("target_condition", "")
    );
    grid.line(7, [
        Panel::chart("Slow replicas", "suffix:x", "How many times as slow as its peers each replica was, while it was proven to be far slower.")
            .set("noValue", json!("None"))
            .query("{{cluster}} {{target}} {{indicator}}", &format!("max by (cluster, target, indicator) ({})", of_pools("target_outlier_ratio", ""))),
        Panel::chart("Servers by condition", "short", "What the evidence says of the servers. Stalled and unreachable ones count against availability, and unknown ones do not.")
            .set("decimals", json!(0))
            .series_colours(&[("serving", "green"), ("stalled", "orange"), ("unreachable", "red"), ("unknown", "gray")])
            .query("{{condition}}", &conditions),
    ]);
}

pub fn exporter(grid: &mut Grid) {
    let worst = |family| format!("min({})", of_exporters(family, ""));
    let words = json!({"0": {"text": "failing"}, "1": {"text": "fine"}});
    let durations = of_exporters("target_scrape_duration_seconds", "");
    let failures = of_exporters("target_scrape_failures_total", "");
    let missed = of_exporters("scrapes_missed_total", "");
    grid.heading("The exporter");
    grid.line(7, [
        Panel::tiles(
            "Exporter health",
            "value_and_name",
            "The worst over all the chosen exporters. When one fails, its log says why.",
        )
        .colours("red", &[(1.0, "green")])
        .set("mappings", json!([{"type": "value", "options": words}]))
        .query("Reporting", &format!("{} or vector(0)", worst("build_info")))
        .query("Store", &worst("store_healthy"))
        .query("Reload", &worst("config_last_reload_successful"))
        .query("Discovery", &worst("discovery_healthy"))
        .query("Prometheus", &worst("prometheus_healthy")),
        Panel::chart(
            "Failed and missed scrapes",
            "suffix:/s",
            "Failed scrapes by reason. Dashed: scrapes that the exporter was too busy to start. \
             Failures on one exporter alone mean that it is cut off.",
        )
        .query(
            "{{cluster}} {{instance}} {{reason}}",
            &format!("sum by (cluster, instance, reason) (rate({failures}[$__rate_interval]))"),
        )
        .query("{{cluster}} {{instance}} missed", &format!("rate({missed}[$__rate_interval])"))
        .dashed(),
        Panel::chart("Slowest scrape", "s", "The slowest server's last scrape. It fails at scrape.timeout.")
            .query(EXPORTER, &format!("max by (cluster, instance) ({durations})")),
    ]);
    let cpu = format!("rate(process_cpu_seconds_total{{{EXPORTERS}}}[$__rate_interval])");
    let memory = format!("process_resident_memory_bytes{{{EXPORTERS}}}");
    grid.line(
        6,
        [
            Panel::chart(
                "CPU",
                "percentunit",
                "The exporter's share of one core. It follows the number of targets.",
            )
            .query(EXPORTER, &only_exporters(&cpu)),
            Panel::chart(
                "Memory",
                "bytes",
                "The exporter's resident memory. It levels off once its windows are full.",
            )
            .query(EXPORTER, &only_exporters(&memory)),
            Panel::chart("History filled from Prometheus", "percentunit", "How much of the missing history has been read. Budgets lack some of the past until it is 100%.")
                .set("max", json!(1))
                .set("noValue", json!("No Prometheus is read"))
                .query(EXPORTER, &of_exporters("backfill_progress_ratio", "")),
        ],
    );
}
