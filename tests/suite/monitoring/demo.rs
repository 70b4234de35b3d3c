//! The demo, as a real Prometheus sees it.

use std::fs::File;

use serde_json::Value;

use super::stack::Program;
use super::{ALERTS, DASHBOARD, RELEASES, dashboard, items, metric_names, read, text};
use crate::support::exporter::Launch;
use crate::support::{tools, wait};

/// The dashboard's queries, with its variables as Grafana first sets them. A variable's own query
/// becomes one for the series that its values come from.
fn queries(dashboard: &Value) -> Vec<String> {
    let variables = &dashboard["templating"]["list"];
    let of_panels = items(&dashboard["panels"])
        .flat_map(|panel| items(&panel["targets"]))
        .map(|target| text(&target["expr"]).to_owned());
    let of_variables = items(variables).filter_map(|variable| {
        let arguments =
            text(&variable["query"]).strip_prefix("label_values(")?.strip_suffix(')')?;
        let (series, label) = arguments.rsplit_once(", ")?;
        Some(format!("{series} unless on ({label}) vector(0)"))
    });
    of_panels.chain(of_variables).map(|query| with_variables(&query, dashboard)).collect()
}

pub fn with_variables(query: &str, dashboard: &Value) -> String {
    let query = query.replace("$__rate_interval", "1m").replace("$__range", "1h");
    items(&dashboard["templating"]["list"]).fold(query, |query, variable| {
        let value = variable.get("allValue").unwrap_or(&variable["current"]["value"]);
        query.replace(&format!("${}", text(&variable["name"])), text(value))
    })
}

#[test]
#[ignore = "needs Prometheus 2 and 3"]
fn the_demo_has_data_for_every_query_of_the_dashboard_and_the_rules() {
    let demo = Launch::with_args(&["demo"]).start();
    let servers = RELEASES
        .map(|release| Program::prometheus(release, std::slice::from_ref(&demo.address), &[]));
    let mut wanted = queries(&dashboard());
    wanted.extend(metric_names(&(read(ALERTS) + &read(DASHBOARD))));
    // The demo reads no Prometheus, and all of its configuration matches.
    let absent = ["_prometheus_healthy", "_backfill_", "_unmatched_info"];
    wanted.retain(|query| !absent.iter().any(|name| query.contains(name)));

    for (release, prometheus) in RELEASES.iter().zip(&servers) {
        let mut empty = wanted.clone();
        wait::patiently(|| {
            empty.retain(|query| prometheus.query(query).is_empty());
            empty.is_empty().then_some(())
        });
        assert!(empty.is_empty(), "no data in {release}: {empty:#?}");

        let rules = prometheus.get("/api/v1/rules");
        for rule in items(&rules["data"]["groups"]).flat_map(|group| items(&group["rules"])) {
            assert_eq!(rule["health"], "ok", "{rule:#}");
        }

        demo.launch.write("page", demo.metrics().text);
        let page = File::open(demo.launch.path("page")).unwrap();
        let mut promtool = tools::command(&format!("{release}/usr/bin/promtool"));
        tools::run(promtool.args(["check", "metrics"]).stdin(page));
    }
}
