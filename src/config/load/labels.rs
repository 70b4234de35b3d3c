//! Label names, label sets and matchers.

use super::Result;
use crate::config::limits::{MAX_LABELS, MAX_PATTERN_BYTES};
use crate::config::value;
use crate::config::yaml::{Fields, Node, quoted, suggest};
use crate::core::labels::{Labels, MODEL_NAME, Matchers, POOL, PROBE, RESERVED};

/// A label name that neither the exporter nor Prometheus sets.
pub fn free_name(text: &str) -> std::result::Result<String, String> {
    match text {
        MODEL_NAME => Err("is reserved: every pool has it already".to_owned()),
        _ if RESERVED.contains(&text) => Err(format!(
            "is reserved, since the exporter or Prometheus sets it; choose another name, such as \
             `vllm_{text}`"
        )),
        _ => value::label_name(text),
    }
}

/// Labels of targets or probes, where `model_name` ties them to a pool before they answer.
pub fn of_servers(entry: &Fields<'_>, key: &str) -> Result<Labels> {
    let check = |name: &str| if name == MODEL_NAME { Ok(()) } else { free_name(name).map(drop) };
    Ok(entry.read(key, |node| read(node, check))?.unwrap_or_default())
}

/// A mapping from the names that `check` accepts to values.
pub fn read(
    node: &Node<'_>,
    check: impl Fn(&str) -> std::result::Result<(), String>,
) -> Result<Labels> {
    let entries = node.entries()?;
    if entries.len() > MAX_LABELS {
        return Err(node.error(format!("there are more than {MAX_LABELS} labels")));
    }
    let label = |(name, value): (&str, Node<'_>)| {
        check(name).map_err(|cause| value.error(format!("{} {cause}", quoted(name))))?;
        Ok((name.to_owned(), value.parse(value::label_value)?))
    };
    entries.into_iter().map(label).collect()
}

/// The names of a pool's labels, from `model_name` on.
pub fn of_pools(pool_labels: &[String]) -> Vec<&str> {
    std::iter::once(MODEL_NAME).chain(pool_labels.iter().map(String::as_str)).collect()
}

pub fn no_pool_label(name: &str, known: &[&str]) -> String {
    format!("is not a pool label (see `group_by`); {}", suggest(name, known))
}

/// Regular expressions on the labels of a pool, and for a probe's SLO on `probe`.
pub fn matchers(
    entry: &Fields<'_>,
    key: &str,
    pool_labels: &[String],
    of_probes: bool,
) -> Result<Matchers> {
    let mut known = of_pools(pool_labels);
    known.push(POOL);
    known.extend(of_probes.then_some(PROBE));
    let mut matchers = Matchers::default();
    for (name, node) in entry.read(key, Node::entries)?.unwrap_or_default() {
        if name == PROBE && !of_probes {
            return Err(node.error("only an SLO on a `probe_` indicator can select by `probe`"));
        }
        if !known.contains(&name) {
            return Err(node.error(format!("{} {}", quoted(name), no_pool_label(name, &known))));
        }
        node.parse(|pattern| {
            if pattern.len() > MAX_PATTERN_BYTES {
                return Err(format!("is longer than {MAX_PATTERN_BYTES} bytes"));
            }
            matchers
                .add(name, pattern)
                .map_err(|cause| format!("is not a regular expression: {cause}"))
        })?;
    }
    Ok(matchers)
}
