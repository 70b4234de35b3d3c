//! What makes an SLO's event bad: `threshold`, `limits`, `source` and `prompt_tier`.

use std::collections::BTreeMap;
use std::time::Duration;

use super::{Result, duration, parsed};
use crate::config::value;
use crate::config::yaml::Fields;
use crate::core::settings::{EventSource, Indicator, Terms};
use crate::core::time::DAY;

fn latency(fields: &Fields<'_>, key: &str) -> Result<Option<f64>> {
    Ok(duration(fields, key, Duration::from_millis(1)..=DAY)?.map(value::exact_seconds))
}

pub fn threshold(entry: &Fields<'_>, indicator: Indicator) -> Result<Option<f64>> {
    match (entry.get("threshold"), indicator) {
        (None, _) if indicator.needs_threshold() => {
            Err(entry.error(format!("`{indicator}` needs a `threshold`, such as 500ms")))
        }
        (Some(node), Indicator::Goodput) => {
            Err(node.error(format!("`goodput` takes no threshold, but {LIMITS}")))
        }
        (Some(node), _) if !indicator.needs_threshold() => {
            Err(node.error(format!("`{indicator}` takes no threshold")))
        }
        _ => latency(entry, "threshold"),
    }
}

pub fn read(entry: &Fields<'_>, indicator: Indicator) -> Result<Terms> {
    let (prompt_tier, possible) =
        (parsed(entry, "prompt_tier", value::choice)?, indicator.sources());
    let implied = if prompt_tier.is_some() { EventSource::Spans } else { possible[0] };
    let source = parsed(entry, "source", value::choice)?.unwrap_or(implied);
    if prompt_tier.is_some() && !possible.contains(&EventSource::Spans) {
        let message =
            format!("only spans tell a prompt's size, and they do not give `{indicator}`");
        return Err(entry.require("prompt_tier")?.error(message));
    }
    if prompt_tier.is_some() && source != EventSource::Spans {
        return Err(entry.require("source")?.error("a `prompt_tier` needs `source: spans`"));
    }
    if !possible.contains(&source) {
        let possible: Vec<String> = possible.iter().map(EventSource::to_string).collect();
        let message =
            format!("`{indicator}` comes from {}, not from {source}", possible.join(" or "));
        return Err(entry.require("source")?.error(message));
    }
    Ok(Terms { source, prompt_tier, limits_seconds: limits(entry, indicator)? })
}

const LIMITS: &str = "`limits`, such as {ttft: 400ms, tpot: 60ms}";

fn limits(entry: &Fields<'_>, indicator: Indicator) -> Result<BTreeMap<Indicator, f64>> {
    let given = entry.section("limits", &Indicator::FELT.map(<&str>::from))?;
    let mut limits = BTreeMap::new();
    for each in Indicator::FELT {
        limits.extend(latency(&given, each.into())?.map(|seconds| (each, seconds)));
    }
    match (indicator == Indicator::Goodput, limits.is_empty()) {
        (true, true) => Err(entry.error(format!("`goodput` needs {LIMITS}"))),
        (false, false) => Err(entry.require("limits")?.error("only `goodput` takes limits")),
        _ => Ok(limits),
    }
}
