//! `prometheus`.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use http::{HeaderMap, HeaderName, HeaderValue};
use regex::Regex;
use url::Url;

use super::{Loader, Result, access, duration, parsed};
use crate::config::address::{host_and_port, parse_url};
use crate::config::yaml::{Fields, Node};
use crate::config::{Access, Config, ConfigError, DiscoveryKind, PrometheusConfig};
use crate::core::labels::Labels;

/// What people copy from a browser or from another program's settings.
const PAGES: [&str; 6] =
    ["/api/v1/query_range", "/api/v1/query", "/api/v1", "/graph", "/query", "/vmui"];

static MATCHERS: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let one = r#"\s*[a-zA-Z_][a-zA-Z0-9_]*\s*(?:=|!=|=~|!~)\s*(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`[^`]*`)\s*"#;
    Regex::new(&format!("^(?:{one}(?:,{one})*)?$")).ok()
});

impl Loader<'_> {
    /// Read after the targets, discovery and SLOs. The flag wins over the file's `url`.
    pub(super) fn prometheus(
        &mut self,
        root: &Fields<'_>,
        flag: Option<&str>,
        config: &Config,
    ) -> Result<Option<PrometheusConfig>> {
        let entry = root.section(
            "prometheus",
            &access::with_keys(&["url", "selector", "backfill", "headers"]),
        )?;
        let (url, login) = match flag {
            Some(text) => parse_url(text)
                .map_err(|error| ConfigError(format!("--prometheus.url: {error}")))?,
            None if root.get("prometheus").is_none() => return Ok(None),
            None => entry
                .require("url")
                .and_then(|node| parse_url(node.text()?).map_err(|error| node.error(error)))?,
        };
        access::check_one_login(&entry, login.is_some())?;
        let access =
            self.access(&entry, &Arc::new(Access { credentials: login, ..Access::default() }))?;
        let longest = config.settings.retention.max(config.settings.longest_period());
        let pods = config.discovery.iter().filter_map(|entry| match &entry.kind {
            DiscoveryKind::Kubernetes(pods) => Some(pods.namespace_label.clone()),
            _ => None,
        });
        let labelled = config
            .targets
            .iter()
            .map(|endpoint| &endpoint.target)
            .filter(|target| !target.labels.is_empty());
        let instances = labelled.flat_map(|target| {
            let address = Url::parse(&target.id).ok().map(|url| host_and_port(&url));
            address
                .into_iter()
                .chain([target.name.to_string()])
                .map(|name| (name, Labels::clone(&target.labels)))
        });
        Ok(Some(PrometheusConfig {
            url: base(url),
            selector: parsed(&entry, "selector", matchers)?.unwrap_or_default(),
            backfill: duration(&entry, "backfill", Duration::ZERO..=longest)?
                .unwrap_or(config.settings.longest_period()),
            headers: entry.read("headers", headers)?.unwrap_or_default(),
            access,
            namespace_labels: pods.chain(["kube_namespace".to_owned()]).collect(),
            labels_by_instance: instances.collect(),
        }))
    }
}

fn base(mut url: Url) -> Url {
    let path = url.path().trim_end_matches('/');
    if let Some(prefix) = PAGES.iter().find_map(|page| path.strip_suffix(page)).map(str::to_owned) {
        url.set_path(&prefix);
        url.set_query(None);
    }
    url
}

/// What stands between a selector's braces.
fn matchers(text: &str) -> std::result::Result<String, String> {
    let text = text.trim();
    let inside = text
        .strip_prefix('{')
        .and_then(|rest| rest.strip_suffix('}'))
        .unwrap_or(text)
        .trim()
        .trim_end_matches(',');
    let is_valid = MATCHERS.as_ref().is_some_and(|pattern| pattern.is_match(inside));
    is_valid
        .then(|| inside.to_owned())
        .ok_or_else(|| r#"is not a selector of labels, such as '{cluster="eu"}'"#.to_owned())
}

fn headers(node: &Node<'_>) -> Result<HeaderMap> {
    let header = |(name, node): (&str, Node<'_>)| {
        let name =
            HeaderName::try_from(name).map_err(|_| node.error("this is not a header's name"))?;
        let mut value = HeaderValue::try_from(node.text()?)
            .map_err(|_| node.error("the value holds a line break or a control character"))?;
        value.set_sensitive(true);
        Ok((name, value))
    };
    node.entries()?.into_iter().map(header).collect()
}
