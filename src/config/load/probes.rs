//! `probes`.

use std::sync::Arc;
use std::time::Duration;

use super::{
    Loader, MAX_ENTRIES, Names, Result, access, duration, labels, list_of_at_most, parsed,
};
use crate::config::address::{host_and_port, parse_url};
use crate::config::yaml::{Fields, Node, suggest};
use crate::config::{ProbeConfig, value};
use crate::core::settings::ProbeIdentity;
use crate::core::time::{DAY, HOUR};

const DEFAULT_INTERVAL: Duration = Duration::from_secs(30);
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(25);
const SHORTEST: Duration = Duration::from_millis(100);
const MAX_TOKENS: u32 = 32_768;
const TIERS: [&str; 3] = ["short", "medium", "long"];

#[rustfmt::skip]
const KEYS: &[&str] = &[
    "name", "url", "model", "interval", "timeout", "max_tokens", "prompt_tiers", "request_file",
    "labels",
];

impl Loader<'_> {
    pub(super) fn probes(&mut self, root: &Fields<'_>) -> Result<Vec<ProbeConfig>> {
        let (mut probes, mut names) = (Vec::new(), Names::default());
        for node in list_of_at_most(MAX_ENTRIES, root, "probes")? {
            let probe = self.probe(&node)?;
            names.claim(&probe.identity.name, &node)?;
            probes.push(probe);
        }
        Ok(probes)
    }

    fn probe(&mut self, node: &Node<'_>) -> Result<ProbeConfig> {
        let entry = node.fields(&access::with_keys(KEYS))?;
        let address = entry.require("url")?;
        let (url, credentials) =
            parse_url(address.text()?).map_err(|error| address.error(error))?;
        access::check_one_login(&entry, credentials.is_some())?;
        let mut access = self.access(&entry, &Arc::default())?;
        if credentials.is_some() {
            Arc::make_mut(&mut access).credentials = credentials;
        }
        Ok(ProbeConfig {
            identity: ProbeIdentity {
                name: parsed(&entry, "name", value::name)?.unwrap_or_else(|| host_and_port(&url)),
                model: parsed(&entry, "model", value::name)?,
                labels: labels::of_servers(&entry, "labels")?,
            },
            url,
            interval: duration(&entry, "interval", SHORTEST..=DAY)?.unwrap_or(DEFAULT_INTERVAL),
            timeout: duration(&entry, "timeout", SHORTEST..=HOUR)?.unwrap_or(DEFAULT_TIMEOUT),
            max_tokens: parsed(&entry, "max_tokens", |text| {
                value::number_within(text, 1..=MAX_TOKENS)
            })?,
            prompt_tiers: prompt_tiers(&entry)?,
            request_file: entry.read("request_file", |node| self.path(node))?,
            access,
        })
    }
}

fn prompt_tiers(entry: &Fields<'_>) -> Result<Vec<String>> {
    let mut tiers = Vec::new();
    for node in entry.list("prompt_tiers") {
        let tier = node.parse(|text| {
            let tier = TIERS.iter().find(|tier| tier.eq_ignore_ascii_case(text));
            tier.map(ToString::to_string).ok_or(format!("is unknown; {}", suggest(text, &TIERS)))
        })?;
        if !tiers.contains(&tier) {
            tiers.push(tier);
        }
    }
    if tiers.is_empty() {
        tiers.push(TIERS[0].to_owned());
    }
    Ok(tiers)
}
