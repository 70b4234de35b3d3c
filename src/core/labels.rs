//! Label sets, and selecting by them.

use std::collections::BTreeMap;

use super::pattern::Pattern;

pub type Labels = BTreeMap<String, String>;

pub const MODEL_NAME: &str = "model_name";
/// On a target, it says what that runs until it answers.
pub const ENGINE_KIND: &str = "engine_kind";
pub const POOL: &str = "pool";
pub const PROBE: &str = "probe";

/// Names that the exporter emits itself, or that Prometheus and its operator attach to a scrape.
/// Users' labels cannot take them.
#[rustfmt::skip]
pub const RESERVED: &[&str] = &[
    MODEL_NAME, POOL, PROBE, "bound", "cause", "engine", "indicator", "le", "prompt_tier", "reason",
    "severity", "slo", "source", "stat", "state", "target", "weighting", "window",
    "alertname", "container", "endpoint", "instance", "job", "namespace", "pod", "quantile", "service",
];

/// Anchored regular expressions by label name. A missing label reads as empty, as in Prometheus.
#[derive(Clone, Debug, Default)]
pub struct Matchers(Vec<(String, Pattern)>);

impl Matchers {
    pub fn add(&mut self, label: &str, pattern: &str) -> Result<(), String> {
        self.0.push((label.to_owned(), Pattern::new(pattern)?));
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether every expression matches.
    pub fn matches(&self, labels: &Labels) -> bool {
        self.0
            .iter()
            .all(|(name, pattern)| pattern.matches(labels.get(name).map_or("", String::as_str)))
    }

    /// Each label with its expression, as it was given.
    pub fn patterns(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, pattern)| (name.as_str(), pattern.source()))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(name, _)| name.as_str())
    }

    /// The expressions on the labels that `keep` accepts.
    pub fn only(&self, keep: impl Fn(&str) -> bool) -> Self {
        Self(self.0.iter().filter(|(name, _)| keep(name)).cloned().collect())
    }
}
