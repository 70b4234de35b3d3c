//! `exclusions`.

use super::{Result, joined_list, labels, parsed};
use crate::config::limits::MAX_EXCLUSIONS;
use crate::config::yaml::{Fields, Node, suggest};
use crate::config::{dates, value};
use crate::core::exclusion::{Exclusion, Repeat};
use crate::core::settings::Settings;
use crate::core::window::TimeRange;

/// Read after the SLOs and the time zone.
pub fn read(sections: &[&Fields<'_>], settings: &Settings) -> Result<Vec<Exclusion>> {
    let slos: Vec<String> = settings.all_slos().into_iter().map(|slo| slo.name).collect();
    let entries = joined_list(MAX_EXCLUSIONS, sections, "exclusions")?;
    entries.iter().map(|node| exclusion(node, &slos, settings)).collect()
}

fn exclusion(node: &Node<'_>, slos: &[String], settings: &Settings) -> Result<Exclusion> {
    let entry = node.fields(&["from", "to", "reason", "match", "slos", "repeat"])?;
    let time =
        |key: &str| entry.require(key)?.parse(|text| dates::moment(text)?.by(&settings.calendar));
    let range = TimeRange { from: time("from")?, to: time("to")? };
    if range.from >= range.to {
        return Err(entry
            .require("to")?
            .error("must be after `from`; a date alone means the start of that day"));
    }
    let repeat: Option<Repeat> = parsed(&entry, "repeat", value::choice)?;
    if let Some(repeat) = repeat.filter(|repeat| range.length() >= repeat.period()) {
        let message = format!(
            "repeated {repeat}, this would exclude all time; `from` and `to` give its first occurrence"
        );
        return Err(entry.require("repeat")?.error(message));
    }
    let slo = |name: &str| match slos.iter().find(|each| *each == name) {
        Some(known) => Ok(known.clone()),
        None => Err(format!("is no SLO; {}", suggest(name, slos))),
    };
    Ok(Exclusion {
        range,
        repeat,
        reason: entry.require("reason")?.parse(value::prose)?,
        matchers: labels::matchers(&entry, "match", &settings.pool_labels, false)?,
        slos: entry.list("slos").iter().map(|name| name.parse(slo)).collect::<Result<_>>()?,
    })
}
