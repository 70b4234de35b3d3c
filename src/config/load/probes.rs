//! `probes`.

use std::sync::Arc;
use std::time::Duration;

use super::{
    Loader, MAX_ENTRIES, Names, Result, access, duration, labels, list_of_at_most, parsed,
};
use crate::config::address::{host_and_port, parse_url};
use crate::config::limits::MAX_TOKENS;
use crate::config::yaml::{Fields, Node};
use crate::config::{ProbeConfig, request_file, value};
use crate::core::probe::{Prompt, PromptTier};
use crate::core::settings::ProbeIdentity;
use crate::core::time::{DAY, HOUR};

const DEFAULT_INTERVAL: Duration = Duration::from_secs(30);
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(25);
const SHORTEST: Duration = Duration::from_millis(100);
/// For a request file that sets no limit: room for a tool call, or for some reasoning.
const DEFAULT_FILE_TOKENS: u32 = 256;
const DEFAULT_PROMPT: Prompt = Prompt::BuiltIn(PromptTier::Short);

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
        let mut model = parsed(&entry, "model", value::name)?;
        let mut prompts = built_in_prompts(&entry)?;
        if let Some(file) = entry.get("request_file") {
            let mut request =
                request_file::read(&self.path(file)?).map_err(|why| file.error(why))?;
            if !request.limits_tokens() {
                request.limit_tokens(DEFAULT_FILE_TOKENS);
            }
            if prompts != [DEFAULT_PROMPT] {
                self.warn(
                    file,
                    "is sent instead of the built-in prompts that `prompt_tiers` names",
                );
            }
            model = model.or_else(|| request.model());
            prompts = vec![Prompt::File(request)];
        }
        Ok(ProbeConfig {
            identity: ProbeIdentity {
                name: parsed(&entry, "name", value::name)?.unwrap_or_else(|| host_and_port(&url)),
                model,
                labels: labels::of_servers(&entry, "labels")?,
            },
            url,
            interval: duration(&entry, "interval", SHORTEST..=DAY)?.unwrap_or(DEFAULT_INTERVAL),
            timeout: duration(&entry, "timeout", SHORTEST..=HOUR)?.unwrap_or(DEFAULT_TIMEOUT),
            max_tokens: parsed(&entry, "max_tokens", |text| {
                value::number_within(text, 1..=MAX_TOKENS)
            })?,
            prompts,
            access,
        })
    }
}

fn built_in_prompts(entry: &Fields<'_>) -> Result<Vec<Prompt>> {
    let mut prompts = Vec::new();
    for node in entry.list("prompt_tiers") {
        let prompt = Prompt::BuiltIn(node.parse(value::choice)?);
        if !prompts.contains(&prompt) {
            prompts.push(prompt);
        }
    }
    if prompts.is_empty() {
        prompts.push(DEFAULT_PROMPT);
    }
    Ok(prompts)
}
