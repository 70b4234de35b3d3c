//! Probes: the measurement, the command and the daemon's standing probes.

mod command;
mod failures;
mod mock;
mod recorded;
mod standing;
mod streams;

use std::process::Command;

use serde_json::Value;

use crate::support::exporter::BINARY;

const TOOLS_FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/tools.json");
/// Every run has this key in its environment.
const KEY: &str = "sk-from-the-environment";

#[derive(Debug)]
struct Run {
    code: i32,
    stdout: String,
    stderr: String,
}

impl Run {
    fn lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

/// Runs the `probe` command, where neither a proxy nor the system's certificates can be used.
fn probe(url: &str, flags: &[&str]) -> Run {
    let output = Command::new(BINARY)
        .args(["probe", url])
        .args(flags)
        .env_clear()
        .envs([("VLLM_API_KEY", KEY), ("SSL_CERT_FILE", "/dev/null")])
        .env("http_proxy", mock::serve(|_, _| Ok(())).url())
        .output()
        .unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|raw| String::from_utf8(raw).unwrap());
    assert!(!stdout.contains(KEY) && !stderr.contains(KEY), "{stdout}{stderr}");
    Run { code: output.status.code().unwrap(), stdout, stderr }
}
