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

/// The ten targets that reach the highest value in the dashboard's time. A plain `topk` chooses anew at each step.
pub fn top_targets(family: &str, matchers: &str) -> String {
    let series = of_pools(family, matchers);
    format!(
        "max by (cluster, target) ({series}) and \
         topk(10, max by (cluster, target) (max_over_time({series}[$__range] @ end())))"
    )
}

/// What is left of what a whole period allows, so that a young history does not swing it.
pub fn budget_left() -> String {
    let [spent, allowed] =
        ["spent", "allowed"].map(|part| of_slos(&format!("error_budget_{part}_events"), ""));
    format!("min by (cluster, pool, slo) (1 - {spent} / {allowed})")
}

pub fn by_probe(family: &str) -> String {
    format!("max by (cluster, probe, prompt_tier) ({})", of_pools(family, ""))
}

/// Keeps the series of a `process_` family that are an exporter's.
pub fn only_exporters(expr: &str) -> String {
    format!("{expr} and on (job, instance) {}", of_exporters("build_info", ""))
}

/// One kind of trouble: its level, the series that are 1 for it, and the label whose value names it.
pub type Trouble<'a> = (u8, String, &'a str);

/// At most six series, with the labels `who` and `what`: the four worst subjects, a count of the other troubled ones, and
/// a count of the rest of `all`. There is always one, since Grafana draws nothing for none.
pub fn status(
    subject: &str,
    troubles: &[Trouble],
    all: &str,
    (noun, calm): (&str, &str),
) -> String {
    const NAMED: usize = 4;
    let set = |expr: &str, label: &str, value: &str, from: &str| {
        format!("label_replace({expr}, \"{label}\", \"{value}\", \"{from}\", \"(.*)\")")
    };
    let trouble = |(level, series, label): &Trouble| {
        set(
            &format!("{level} * max by (cluster, {subject}, {label}) ({series} == 1)"),
            "what",
            "$1",
            label,
        )
    };
    let troubled = troubles
        .iter()
        .map(trouble)
        .collect::<Vec<_>>()
        .join(&format!(" or on (cluster, {subject}) "));
    let count = |level: u8, number: &str, who: &str, what: &str| {
        set(
            &set(&format!("{level} * count_values(\"who\", {number})"), "who", who, "who"),
            "what",
            what,
            "who",
        )
    };
    let worst = set(&format!("topk({NAMED}, {troubled})"), "who", "$1", subject);
    let more = count(2, &format!("count({troubled}) - {NAMED} > 0"), "$1 more", "in trouble");
    let rest = format!(
        "count(max by (cluster, {subject}) ({all}) unless on (cluster, {subject}) ({troubled}))"
    );
    let rest = count(1, &rest, &format!("$1 {noun}"), calm);
    let nothing =
        set(&set("vector(3)", "who", "No data", "who"), "what", "is the exporter down?", "who");
    format!("sort_desc({worst} or {more} or {rest} or on () {nothing})")
}
