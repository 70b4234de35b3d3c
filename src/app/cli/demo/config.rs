//! The demo's configuration, which goes through the same loader as a user's.

use serde_json::{Value, json};

use super::cast::{POOLS, Replica};
use super::month::{Month, UPGRADE};
use crate::config::{Config, ConfigError};
use crate::core::calendar::Calendar;
use crate::core::time::MINUTE;
use crate::sim::HttpServer;

/// Only `itl`'s threshold is one of vLLM's bucket bounds.
const SLOS: &str = "\
slos:
  - {name: ttft, indicator: ttft, threshold: 600ms, objective: 99%, description: Answers begin at once}
  - {name: tpot, indicator: tpot, threshold: 60ms, objective: 99%}
  - {name: itl, indicator: itl, threshold: 300ms, objective: 99.5%, alerts: ticket}
  - {name: goodput, indicator: goodput, limits: {ttft: 600ms, tpot: 60ms}, objective: 98%, alerts: ticket,
     match: {model_name: chat|summarize}}
  - {name: probe-success, indicator: probe_success, objective: 99%}
  - {name: probe-first-output, indicator: probe_first_output, threshold: 2s, objective: 95%}
";

/// The replicas are its targets, in their order. The first is probed.
pub fn config(
    replicas: &[Replica],
    discovered: &HttpServer,
    month: &Month,
    url: &str,
    span_address: &str,
) -> Result<Config, ConfigError> {
    let targets = replicas.iter().map(|each| json!({"url": each.server.url(), "name": each.name}));
    let targets: Value = targets.collect();
    let probed = replicas.first().map(|replica| replica.server.url());
    let address = discovered.address();
    // The resolver answers for `localhost` by itself. Naming a server that it never asks only
    // spares it the system's DNS settings, which a container may lack.
    let dns = json!({
        "names": ["localhost."], "port": address.port(), "nameservers": [address],
    });
    let probe = json!({
        "name": "chat", "url": probed, "model": POOLS[0].model,
        "interval": "10s", "timeout": "8s", "max_tokens": 24,
    });
    let (upgrade, margin) = (month.time_of(&UPGRADE), 10 * MINUTE);
    let [from, to] = [upgrade.from - margin, upgrade.to + margin]
        .map(|time| Calendar::default().local(time).timestamp().to_string());
    let exclusion = json!({"from": from, "to": to, "reason": "driver upgrade", "match": {"model_name": UPGRADE.model}});
    let text = format!(
        "external_url: {url:?}\notlp: {{listen_address: {span_address:?}}}\ntargets: {targets}\ndiscovery: {{dns: [{dns}]}}\nprobes: [{probe}]\nexclusions: [{exclusion}]\n{SLOS}"
    );
    Config::parse(&text)
}
