//! What can be checked in the rules and the dashboard without outside programs.

use std::collections::BTreeSet;

use regex::Regex;
use strum::IntoEnumIterator;
use vllm_slo_exporter::render::metrics::{self, PREFIX};
use vllm_slo_exporter::render::runbooks;
use vllm_slo_exporter::render::view::Runbook;

use super::{
    ALERT_TESTS, ALERTS, DASHBOARD, GUIDE, dashboard, items, metric_names, read, rules, text,
};

const RUNBOOKS: &str = include_str!("../../../docs/runbooks.md");

#[test]
fn rules_dashboard_and_their_docs_name_only_exported_metrics() {
    let families = metrics::groups().flat_map(|group| group.families);
    let exported: BTreeSet<_> = families.map(|family| format!("{PREFIX}{}", family.name)).collect();
    for file in [&read(ALERTS), &read(ALERT_TESTS), &read(DASHBOARD), RUNBOOKS, GUIDE] {
        let used = metric_names(file);
        let unknown: Vec<_> = used.difference(&exported).collect();
        assert!(!used.is_empty() && unknown.is_empty(), "{unknown:?}");
    }
}

#[test]
fn every_alert_is_described_tested_and_in_the_runbooks() {
    let (rules, tests) = (rules(), read(ALERT_TESTS));
    for rule in &rules {
        let name = text(&rule["alert"]);
        let annotation = |key| text(&rule["annotations"][key]);
        assert!(
            !annotation("summary").is_empty() && !annotation("status_url").is_empty(),
            "{name}"
        );
        assert!(annotation("description").contains("What to do: "), "{name}: a next step");
        assert_eq!(annotation("runbook_url").is_empty(), name == "VllmSloExporterAbsent", "{name}");
        assert!(["critical", "warning"].contains(&text(&rule["labels"]["severity"])), "{name}");
        let fires = [format!("alertname=\"{name}\""), format!("alertname: {name}\n")];
        assert!(fires.iter().any(|check| tests.contains(check)), "{name}: a test");
    }
    let sections: Vec<_> = RUNBOOKS
        .lines()
        .filter_map(|line| line.strip_prefix("## "))
        .filter(|title| title.starts_with("Vllm"))
        .collect();
    let mut names: Vec<_> = rules.iter().map(|rule| text(&rule["alert"])).collect();
    names.dedup();
    assert_eq!(sections, names);
}

#[test]
fn every_link_to_a_runbook_has_its_section() {
    let page = runbooks::html();
    let mut links: Vec<String> = Runbook::iter().map(Runbook::link).collect();
    for (text, pattern) in [(&read(ALERTS), r"runbooks#[\w-]+"), (&page, r#"href="[^.][^"]*"#)] {
        links.extend(
            Regex::new(pattern).unwrap().find_iter(text).map(|found| found.as_str().to_owned()),
        );
    }
    for link in links.iter().filter(|link| !link.contains("data:")) {
        let (_, anchor) = link.split_once('#').expect(link);
        assert!(page.contains(&format!("<h2 id=\"{anchor}\">")), "{link}");
    }
}

/// Grafana's schema types accept any text as a panel type or a unit.
#[test]
fn every_panel_has_a_known_type_and_unit_and_says_how_to_read_it() {
    let units = ["s", "percentunit", "short", "none", "reqps", "bytes"];
    let dashboard = dashboard();
    for panel in items(&dashboard["panels"]).filter(|panel| panel["type"] != "row") {
        let (title, unit) = (&panel["title"], text(&panel["fieldConfig"]["defaults"]["unit"]));
        assert!(["timeseries", "stat", "bargauge"].contains(&text(&panel["type"])), "{title}");
        assert!(units.contains(&unit) || unit.starts_with("suffix:"), "{title}");
        assert!(text(&panel["description"]).ends_with('.'), "{title}");
        assert_eq!(panel["datasource"]["uid"], "${datasource}", "{title}");
        assert!(items(&panel["targets"]).next().is_some(), "{title}");
    }
}

#[test]
fn the_dashboard_never_averages_and_adds_only_rates() {
    let merges = Regex::new(r"\b(avg|sum)\b( by \([^)]*\))? ?\((\w*)").unwrap();
    for found in merges.captures_iter(&read(DASHBOARD)) {
        assert_eq!((&found[1], &found[3]), ("sum", "rate"), "{}", &found[0]);
    }
}
