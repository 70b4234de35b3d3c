//! A real Prometheus and Alertmanager on loopback.

use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{ALERTS, items};
use crate::support::tools::{self, Service};
use crate::support::{http, wait};

/// A running program with a folder of its own.
pub struct Program {
    pub address: String,
    _service: Service,
    _folder: TempDir,
}

impl Program {
    fn start(program: &str, config: &Value, flags: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let config_file = Path::new("config.yml");
        std::fs::write(folder.path().join(config_file), config.to_string()).unwrap();
        let mut command = tools::command(program);
        command.current_dir(&folder).arg("--config.file").arg(config_file).args(flags);
        let service =
            Service::start(command.arg("--web.listen-address=127.0.0.1:0"), folder.path());

        let listening = regex::Regex::new(r#"Listening on" .*address=(\S+)\s"#).unwrap();
        let address = wait::until(&format!("{program} to be ready"), || {
            let address = listening.captures(&service.output())?[1].to_owned();
            let ready = http::request(&address, "GET", "/-/ready", &[]).ok()?.status == 200;
            ready.then_some(address)
        });
        Self { address, _service: service, _folder: folder }
    }

    /// Sends each alert to `webhook` by itself, so that grouping cannot hide a second page.
    pub fn alertmanager(webhook: &str) -> Self {
        let config = json!({
            "route": {"receiver": "webhook", "group_by": ["..."], "group_wait": "1s"},
            "receivers": [{"name": "webhook", "webhook_configs": [{"url": webhook}]}],
        });
        let flags = ["--storage.path=data", "--cluster.listen-address="];
        Self::start("forky/usr/bin/prometheus-alertmanager", &config, &flags)
    }

    /// Scrapes `exporters` as replicas in one job, and evaluates the shipped rules every second.
    pub fn prometheus(release: &str, exporters: &[String], alertmanagers: &[String]) -> Self {
        Self::prometheus_with(ALERTS, release, exporters, alertmanagers)
    }

    pub fn prometheus_with(
        rules: &str,
        release: &str,
        exporters: &[String],
        alertmanagers: &[String],
    ) -> Self {
        let targets = |addresses| json!([{"targets": addresses}]);
        let config = json!({
            "global": {"scrape_interval": "2s", "evaluation_interval": "1s"},
            "rule_files": [rules],
            "scrape_configs": [{"job_name": "slo", "static_configs": targets(exporters)}],
            "alerting": {"alertmanagers": [{"static_configs": targets(alertmanagers)}]},
        });
        let flags = ["--storage.tsdb.path=data", "--rules.alert.resend-delay=1s"];
        Self::start(&format!("{release}/usr/bin/prometheus"), &config, &flags)
    }

    pub fn get(&self, path: &str) -> Value {
        http::request(&self.address, "GET", path, &[]).unwrap().json()
    }

    /// The series that an expression gives now. Panics if Prometheus refuses it.
    pub fn query(&self, expr: &str) -> Vec<Value> {
        let encoded: String = url::form_urlencoded::byte_serialize(expr.as_bytes()).collect();
        let reply = self.get(&format!("/api/v1/query?query={encoded}"));
        assert_eq!(reply["status"], "success", "{expr}: {reply}");
        items(&reply["data"]["result"]).cloned().collect()
    }

    pub fn wait_for_data(&self, expr: &str) {
        wait::until(expr, || self.query(expr).pop());
    }
}
