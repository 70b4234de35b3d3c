//! `slos`.

use std::time::Duration;

use super::{Loader, MAX_ENTRIES, Names, Result, duration, labels, list_of_at_most, parsed};
use crate::config::value;
use crate::config::yaml::{Fields, Node};
use crate::core::settings::{Alerts, Indicator, Slo};
use crate::core::time::{DAY, HOUR};

#[rustfmt::skip]
const KEYS: &[&str] = &[
    "name", "indicator", "threshold", "objective", "period", "match", "exclude", "min_bad_events",
    "alerts", "labels",
];

impl Loader<'_> {
    pub(super) fn slos(&mut self, root: &Fields<'_>, pool_labels: &[String]) -> Result<Vec<Slo>> {
        let (mut slos, mut names) = (Vec::new(), Names::default());
        for node in list_of_at_most(MAX_ENTRIES, root, "slos")? {
            let slo = read(&node, pool_labels)?;
            names.claim(&slo.name, &node)?;
            if let Some(warning) = silent_page(&slo) {
                self.warn(&node, warning);
            }
            slos.push(slo);
        }
        Ok(slos)
    }
}

fn read(node: &Node<'_>, pool_labels: &[String]) -> Result<Slo> {
    let entry = node.fields(KEYS)?;
    let name = entry.require("name")?.parse(value::name)?;
    let indicator: Indicator = entry.require("indicator")?.parse(value::choice)?;
    let objective = entry.require("objective")?.parse(value::objective)?;
    let default = Slo::new(&name, indicator, threshold(&entry, indicator)?, objective);
    let routing_label = |name: &str| match labels::free_name(name)? {
        name if pool_labels.contains(&name) => Err("is a pool label already".to_owned()),
        _ => Ok(()),
    };
    let min_bad_events = |text: &str| value::number_within(text, 1..=1_000_000);
    Ok(Slo {
        period: duration(&entry, "period", Slo::MIN_PERIOD..=Slo::MAX_PERIOD)?
            .unwrap_or(default.period),
        matchers: labels::matchers(&entry, "match", pool_labels, indicator.is_probe())?,
        exclude: labels::matchers(&entry, "exclude", pool_labels, indicator.is_probe())?,
        min_bad_events: parsed(&entry, "min_bad_events", min_bad_events)?
            .unwrap_or(default.min_bad_events),
        alerts: parsed(&entry, "alerts", value::choice)?.unwrap_or(default.alerts),
        labels: entry.read("labels", |node| labels::read(node, routing_label))?.unwrap_or_default(),
        ..default
    })
}

fn threshold(entry: &Fields<'_>, indicator: Indicator) -> Result<Option<f64>> {
    match (entry.get("threshold"), indicator.needs_threshold()) {
        (None, true) => {
            Err(entry.error(format!("`{indicator}` needs a `threshold`, such as 500ms")))
        }
        (Some(node), false) => Err(node.error(format!("`{indicator}` takes no threshold"))),
        _ => {
            Ok(duration(entry, "threshold", Duration::from_millis(1)..=DAY)?
                .map(value::exact_seconds))
        }
    }
}

/// Even when every event is bad, the budget burns no faster than 1 / (1 - objective).
fn silent_page(slo: &Slo) -> Option<String> {
    let factor = crate::core::slo::factor(HOUR, slo.period)?;
    let fastest = 1.0 / (1.0 - slo.objective);
    (slo.alerts != Alerts::None && factor >= fastest).then(|| {
        format!(
            "the one-hour page can never fire: it needs a burn rate over {factor:.1}, and this \
             objective allows {fastest:.1} at most; raise it above {:.2}% or shorten the period",
            (1e4 - 1e4 / factor).ceil() / 100.0
        )
    })
}
