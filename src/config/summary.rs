//! What a report needs of the settings, as a configuration file. It holds no address and no secret.

use serde_json::{Map, Value, json};

use crate::core::exclusion::Exclusion;
use crate::core::labels::Matchers;
use crate::core::settings::{Settings, Slo};
use crate::core::time::duration_label;

fn patterns(matchers: &Matchers) -> Map<String, Value> {
    matchers.patterns().map(|(name, pattern)| (name.to_owned(), pattern.into())).collect()
}

pub fn for_reports(settings: &Settings) -> String {
    let nanoseconds = |seconds: f64| Value::from(format!("{}ns", (seconds * 1e9).round()));
    let slo = |slo: &Slo| {
        let limits = slo.terms.limits_seconds.iter();
        let limits = limits.map(|(latency, seconds)| (latency.to_string(), nanoseconds(*seconds)));
        json!({
            "name": slo.name,
            "indicator": slo.indicator,
            "threshold": slo.threshold.map(nanoseconds),
            "limits": limits.collect::<Map<_, _>>(),
            "source": slo.terms.source,
            "prompt_tier": slo.terms.prompt_tier,
            "objective": slo.objective,
            "period": duration_label(slo.period),
            "match": patterns(&slo.matchers),
            "exclude": patterns(&slo.exclude),
            "description": slo.description,
            "runbook_url": slo.runbook_url,
        })
    };
    let exclusion = |each: &Exclusion| {
        json!({
            "from": each.range.from.seconds(),
            "to": each.range.to.seconds(),
            "repeat": each.repeat.map(|repeat| repeat.to_string()),
            "reason": each.reason,
            "match": patterns(&each.matchers),
            "slos": each.slos,
        })
    };
    let summary = json!({
        "group_by": settings.pool_labels,
        "history": {"timezone": settings.calendar.name()},
        "default_slos": settings.default_slos,
        "slos": settings.slos.iter().map(slo).collect::<Value>(),
        "exclusions": settings.exclusions.iter().map(exclusion).collect::<Value>(),
    });
    format!("{summary:#}")
}
