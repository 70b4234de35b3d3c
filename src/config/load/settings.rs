//! Pools, windows, health and congestion.

use std::time::Duration;

use super::{Loader, MAX_ENTRIES, Result, duration, labels, list_of_at_most, parsed};
use crate::config::limits::{MAX_EXPECTED, MAX_GROUP_BY, MAX_WINDOWS};
use crate::config::yaml::{Fields, Node};
use crate::config::{Config, DiscoveryEntry, DiscoveryKind, dates, value};
use crate::core::labels::{Labels, MODEL_NAME, Matchers};
use crate::core::settings::{CongestionLimits, Indicator, Settings, Slo};
use crate::core::time::{DAY, SECOND, duration_label};

const MIN_WINDOW: Duration = Duration::from_secs(10);
const MAX_RETENTION: Duration = DAY.saturating_mul(3_650);
const MILLISECOND: Duration = Duration::from_millis(1);

/// Everything but the scrape interval, the SLOs and the probes.
pub fn read(root: &Fields<'_>, discovery: &[DiscoveryEntry]) -> Result<Settings> {
    let default = Settings::default();
    let pool_labels = pool_labels(root, discovery)?;
    let health = root.section("health", &["stall_after", "startup_grace"])?;
    let mut expect = Vec::new();
    for node in list_of_at_most(MAX_EXPECTED, root, "expect")? {
        let pool = expected_pool(&node, &pool_labels)?;
        if !expect.contains(&pool) {
            expect.push(pool);
        }
    }
    let congestion = list_of_at_most(MAX_ENTRIES, root, "congestion")?;
    let congestion = congestion.iter().map(|node| congestion_rule(node, &pool_labels));
    let switch = |key, default| Ok(root.read(key, Node::boolean)?.unwrap_or(default));
    Ok(Settings {
        expect,
        windows: windows(root)?.unwrap_or_else(|| default.windows.clone()),
        default_slos: switch("default_slos", default.default_slos)?,
        stall_after: duration(&health, "stall_after", MILLISECOND..=DAY)?
            .unwrap_or(default.stall_after),
        startup_grace: duration(&health, "startup_grace", Duration::ZERO..=DAY)?
            .unwrap_or(default.startup_grace),
        congestion: congestion.collect::<Result<_>>()?,
        target_details: switch("target_details", default.target_details)?,
        external_url: parsed(root, "external_url", value::base_of_links)?,
        pool_labels,
        ..default
    })
}

/// Read after the SLOs, since it must hold their periods.
pub fn read_history(root: &Fields<'_>, settings: &mut Settings) -> Result<()> {
    let history = root.section("history", &["retention", "timezone"])?;
    let retention = duration(&history, "retention", Slo::MIN_PERIOD..=MAX_RETENTION)?;
    let period = settings.longest_period();
    if retention.is_some_and(|retention| retention < period) {
        let message =
            format!("must not be shorter than the longest SLO period, {}", duration_label(period));
        return Err(history.require("retention")?.error(message));
    }
    settings.retention = retention.unwrap_or(settings.retention);
    settings.calendar = parsed(&history, "timezone", dates::zone)?.unwrap_or_default();
    Ok(())
}

fn pool_labels(root: &Fields<'_>, discovery: &[DiscoveryEntry]) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for node in list_of_at_most(MAX_GROUP_BY, root, "group_by")? {
        let name = node.parse(labels::free_name)?;
        if names.contains(&name) {
            return Err(node.error(format!("`{name}` is listed twice")));
        }
        names.push(name);
    }
    for entry in discovery {
        if let DiscoveryKind::Kubernetes(pods) = &entry.kind
            && !names.contains(&pods.namespace_label)
        {
            names.push(pods.namespace_label.clone());
        }
    }
    Ok(names)
}

fn expected_pool(node: &Node<'_>, pool_labels: &[String]) -> Result<Labels> {
    let needed = labels::of_pools(pool_labels);
    let pool = labels::read(node, |name| {
        if needed.contains(&name) { Ok(()) } else { Err(labels::no_pool_label(name, &needed)) }
    })?;
    if let Some(missing) = needed.iter().find(|name| !pool.contains_key(**name)) {
        let all = needed.join("`, `");
        return Err(node.error(format!("`{missing}` is missing; give every pool label: `{all}`")));
    }
    if pool.get(MODEL_NAME).is_some_and(String::is_empty) {
        return Err(node.error("`model_name` is empty"));
    }
    Ok(pool)
}

fn windows(root: &Fields<'_>) -> Result<Option<Vec<Duration>>> {
    let mut windows = Vec::new();
    for node in list_of_at_most(MAX_WINDOWS, root, "windows")? {
        windows.push(node.parse(|text| value::duration_within(text, MIN_WINDOW..=DAY))?);
    }
    windows.sort();
    windows.dedup();
    Ok(Some(windows).filter(|windows| !windows.is_empty()))
}

fn congestion_rule(
    node: &Node<'_>,
    pool_labels: &[String],
) -> Result<(Matchers, CongestionLimits)> {
    let keys = ["match", "window", "ttft", "tokens_per_second", "min_samples", "stale_after"];
    let (rule, default) = (node.fields(&keys)?, CongestionLimits::default());
    let speed = parsed(&rule, "tokens_per_second", |text| value::number_within(text, 0.0..=1e6))?;
    let samples = parsed(&rule, "min_samples", |text| value::number_within(text, 1..=1_000_000))?;
    let limits = CongestionLimits {
        window: duration(&rule, "window", SECOND..=DAY)?.unwrap_or(default.window),
        ttft: duration(&rule, "ttft", MILLISECOND..=DAY)?.unwrap_or(default.ttft),
        tokens_per_second: speed.unwrap_or(default.tokens_per_second),
        min_samples: samples.unwrap_or(default.min_samples),
        stale_after: duration(&rule, "stale_after", MILLISECOND..=DAY)?
            .unwrap_or(default.stale_after),
    };
    Ok((labels::matchers(&rule, "match", pool_labels, false)?, limits))
}

impl Loader<'_> {
    pub(super) fn warn_if_merged(&mut self, node: &Node<'_>, label: &str) {
        if matches!(label, "node" | "replica" | "prometheus_replica") {
            let why = "the shipped alert rules take it for a label of the exporter's replicas";
            self.warn(node, format!("`{label}` does not reach alerts: {why}"));
        }
    }

    /// Warns of settings that are valid one by one, but together can have no effect.
    pub(super) fn warn_of_idle_settings(&mut self, root: &Fields<'_>, config: &Config) {
        let settings = &config.settings;
        if let (Some(&window), Some(node)) =
            (settings.windows.first(), root.get("windows").or(root.get("scrape")))
            && window < settings.scrape_interval
        {
            let window = duration_label(window);
            self.warn(node, format!("the {window} window is shorter than the scrape interval"));
        }
        for (name, node) in settings.pool_labels.iter().zip(root.list("group_by")) {
            self.warn_if_merged(&node, name);
        }
        for rule in root.list("congestion") {
            for (_, limit) in rule.entries().iter().flatten().filter(|(key, _)| *key == "ttft") {
                self.warn_if_never_reached(limit, Indicator::Ttft);
            }
        }
        if config.discovery.is_empty() && !config.targets.is_empty() {
            for (name, node) in settings.pool_labels.iter().zip(root.list("group_by")) {
                if !config.targets.iter().any(|each| each.target.labels.contains_key(name)) {
                    self.warn(&node, format!("no target has the label `{name}`"));
                }
            }
        }
    }
}
