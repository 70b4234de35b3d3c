//! The rules, the dashboard and the docs' examples, checked by their own tools.

use std::process::Command;

use serde_json::Value;

use super::{ALERT_TESTS, ALERTS, RELEASES, dashboard, examples, items, text};
use crate::support::tools::{self, run};

#[test]
#[ignore = "needs promtool"]
fn every_alert_fires_and_stays_quiet_as_its_tests_say() {
    for release in RELEASES {
        let promtool = || tools::command(&format!("{release}/usr/bin/promtool"));
        run(promtool().args(["check", "rules", "--lint-fatal", ALERTS]));
        run(promtool().args(["test", "rules", ALERT_TESTS]));
    }
}

#[test]
#[ignore = "needs promtool and amtool"]
fn the_documented_configs_are_valid() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::copy(ALERTS, folder.path().join("alerts.yaml")).unwrap();
    let checks: [(_, _, &[_]); 2] = [
        ("prometheus.yml", "promtool", &["check", "config"]),
        ("alertmanager.yml", "amtool", &["check-config"]),
    ];
    for (name, tool, args) in checks {
        let config = examples("yaml").find(|config| config.starts_with(&format!("# {name}")));
        let path = folder.path().join(name);
        std::fs::write(&path, config.unwrap()).unwrap();
        run(tools::command(&format!("forky/usr/bin/{tool}")).args(args).arg(path));
    }
}

/// Types the dashboard as TypeScript literals, in which an unknown key or value is an error.
fn type_check(dashboard: &Value) -> Result<String, String> {
    let mut source = String::from(
        "import type {Dashboard, GraphFieldConfig} from '@grafana/schema';
         // As in JSON: enums are strings, and what has a default may be left out.
         type Json<T> = T extends string ? `${T}` : T extends (infer E)[] ? Json<E>[]
           : T extends object ? {[K in keyof T]?: Json<T[K]>} : T;\n",
    );
    for kind in ["TimeSeries", "Stat", "BarGauge"] {
        let name = kind.to_lowercase();
        let module = format!("composable/{name}/panelcfg/x/{kind}PanelCfg_types.gen");
        source += &format!(
            "import type {{Options as {name}}} from '@grafana/schema/dist/esm/raw/{module}';\n"
        );
    }
    let mut check = |value: &Value, kind: &str| {
        source += &format!("({value:#}) satisfies Json<{kind}>;\n");
    };
    check(dashboard, "Dashboard");
    for panel in items(&dashboard["panels"]).filter(|panel| panel["type"] != "row") {
        check(&panel["options"], text(&panel["type"]));
        if let Some(custom) = panel["fieldConfig"]["defaults"].get("custom") {
            check(custom, "GraphFieldConfig");
        }
        let overrides = items(&panel["fieldConfig"]["overrides"]);
        for property in overrides.flat_map(|each| items(&each["properties"])) {
            if let Some(key) = text(&property["id"]).strip_prefix("custom.") {
                check(&serde_json::json!({key: property["value"]}), "GraphFieldConfig");
            }
        }
    }

    let folder = tempfile::tempdir().unwrap();
    let modules = tools::find("grafana/node_modules");
    std::os::unix::fs::symlink(&modules, folder.path().join("node_modules")).unwrap();
    std::fs::write(folder.path().join("dashboard.ts"), source).unwrap();
    let flags = "--noEmit --strict --skipLibCheck --target es2022 --module preserve dashboard.ts";
    let mut tsc = Command::new(modules.join(".bin/tsc"));
    tools::try_run(tsc.current_dir(&folder).args(flags.split(' ')))
}

#[test]
#[ignore = "needs Grafana's schema types"]
fn the_dashboard_fits_grafanas_schema_types() {
    let mut dashboard = dashboard();
    type_check(&dashboard).unwrap_or_else(|errors| panic!("{errors}"));

    dashboard["panels"][1]["options"]["textMode"] = "misspelt".into();
    assert!(type_check(&dashboard).unwrap_err().contains("misspelt"));
}
