//! Generates `docs/metrics.md` from the catalogue and from the doc comments of the label enums.

use strum::{EnumMessage, IntoEnumIterator};
use vllm_slo_exporter::core::failure::Reason;
use vllm_slo_exporter::core::report::{
    Cause, Condition, PoolState, ProbeReason, PromptTier, SpanOutcome, TargetState,
};
use vllm_slo_exporter::render::metrics::{self, PREFIX};

use crate::support::generated::assert_current;

#[test]
fn the_reference_page_is_current() {
    let page = include_str!("reference.md")
        .replace("{families}", &families())
        .replace("{target_states}", &values::<TargetState>())
        .replace("{pool_states}", &values::<PoolState>())
        .replace("{conditions}", &values::<Condition>())
        .replace("{causes}", &values::<Cause>())
        .replace("{prompt_tiers}", &values::<PromptTier>())
        .replace("{span_outcomes}", &values::<SpanOutcome>())
        .replace("{probe_reasons}", &values::<ProbeReason>())
        .replace("{reasons}", &values::<Reason>());
    assert_current("docs/metrics.md", &page);
}

fn families() -> String {
    let mut lines = Vec::new();
    for group in metrics::groups() {
        lines.push(format!("## {}\n\nShared labels: {}\n", group.title, group.labels));
        lines.push("| Name | Type | Further labels | Meaning |\n|---|---|---|---|".to_owned());
        for family in group.families {
            let labels: Vec<_> = family.labels.iter().map(|label| format!("`{label}`")).collect();
            let (name, labels, help) = (family.name, labels.join(", "), as_markdown(family.help));
            let kind: &str = family.kind.into();
            lines.push(format!("| `{PREFIX}{name}` | {kind} | {labels} | {help} |"));
        }
        lines.push(String::new());
    }
    lines.join("\n")
}

/// Sets the names in a help text as code.
fn as_markdown(help: &str) -> String {
    let name = regex::Regex::new(r"\b(\w+[:.])?\w+_\w+").unwrap();
    name.replace_all(help, "`$0`").into_owned()
}

fn values<T: IntoEnumIterator + EnumMessage + std::fmt::Display>() -> String {
    let rows = T::iter().map(|value| {
        let meaning = value.get_documentation().expect("a doc comment").replace('\n', " ");
        format!("\n| `{value}` | {meaning} |")
    });
    format!("| Value | Meaning |\n|---|---|{}", rows.collect::<String>())
}
