//! The dashboard's PromQL.
//!
//! Replicas of the exporter report the same events, so a query takes the worst of them with `max`
//! or `min`. It never adds or averages them.

pub const EXPORTERS: &str = r#"job=~"$job", instance=~"$instance""#;
pub const WINDOW: &str = r#"window=~"$window""#;
pub const PERCENTILE: &str = r#"window=~"$window", stat=~"$percentile""#;

/// A family of the chosen exporters.
pub fn of_exporters(family: &str, matchers: &str) -> String {
    let matchers = [EXPORTERS, matchers].join(", ");
    format!("vllm_slo_{family}{{{}}}", matchers.trim_end_matches(", "))
}

/// A family of the chosen pools.
pub fn of_pools(family: &str, matchers: &str) -> String {
    of_exporters(family, &format!(r#"pool=~"$pool", {matchers}"#))
}

/// A family of the chosen SLOs.
pub fn of_slos(family: &str, matchers: &str) -> String {
    of_pools(family, &format!(r#"slo=~"$slo", {matchers}"#))
}

pub fn highest(family: &str, matchers: &str) -> String {
    format!("max by (cluster, pool) ({})", of_pools(family, matchers))
}

pub fn lowest(family: &str, matchers: &str) -> String {
    format!("min by (cluster, pool) ({})", of_pools(family, matchers))
}

/// The ten targets with the highest value.
pub fn top_targets(family: &str, matchers: &str) -> String {
    format!("topk(10, max by (cluster, target) ({}))", of_pools(family, matchers))
}

pub fn by_probe(family: &str) -> String {
    format!("max by (cluster, probe, prompt_tier) ({})", of_pools(family, ""))
}

/// Keeps the series of a `process_` family that are an exporter's.
pub fn only_exporters(expr: &str) -> String {
    format!("{expr} and on (job, instance) {}", of_exporters("build_info", ""))
}

/// For each pool, the values of `label` for which `flags` is 1, or else `otherwise` at 0.
pub fn raised(flags: &str, label: &str, otherwise: &str) -> String {
    format!(
        "max by (cluster, pool, {label}) ({flags}) == 1 or on (cluster, pool) \
         label_replace(max by (cluster, pool) ({flags}), \"{label}\", \"{otherwise}\", \"pool\", \".*\")"
    )
}
