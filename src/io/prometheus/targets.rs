//! Gives the servers that Prometheus knows the labels by which the exporter forms its pools.

use std::sync::Arc;

use crate::config::PrometheusConfig;
use crate::core::target::Target;

pub(super) fn label(target: &mut Target, config: &PrometheusConfig) {
    let labels = Arc::make_mut(&mut target.labels);
    let renamed = labels.iter().filter_map(|(name, value)| {
        Some((name.strip_prefix("exported_")?.to_owned(), value.clone()))
    });
    labels.extend(renamed.collect::<Vec<_>>());
    // Prometheus's own name for it is reserved.
    if let Some(namespace) = labels.get("namespace").cloned() {
        for name in &config.namespace_labels {
            labels.entry(name.clone()).or_insert_with(|| namespace.clone());
        }
    }
    labels.extend(config.labels_by_instance.get(&*target.name).cloned().unwrap_or_default());
}
