//! Incidents, from and to their rows.

use serde_json::from_str;

use super::IncidentRow;
use super::ids::json;
use super::indicators::{definition_text, parse_definition};
use crate::core::history::{Blame, Incident};
use crate::core::time::Time;

impl IncidentRow {
    pub fn new(incident: &Incident) -> Self {
        Self {
            from_ms: incident.from.millis(),
            pool: json(&incident.pool),
            slo: incident.slo.clone(),
            pace: incident.pace.to_string(),
            onset_ms: incident.onset.millis(),
            to_ms: incident.to.map(Time::millis),
            indicator: definition_text(&incident.definition),
            threshold_ns: incident.definition.threshold_nanos.map(u64::cast_signed),
            is_page: incident.is_page,
            pairs: incident.pairs.into(),
            cause: incident.blame.cause.clone(),
            evidence: incident.blame.evidence.clone(),
            targets: json(&incident.blame.targets),
        }
    }

    pub fn incident(self) -> Option<Incident> {
        let mut definition = parse_definition(&self.indicator, self.threshold_ns)?;
        definition.probe_slo = definition.events.indicator.is_probe().then(|| self.slo.clone());
        Some(Incident {
            onset: Time::from_millis(self.onset_ms),
            from: Time::from_millis(self.from_ms),
            to: self.to_ms.map(Time::from_millis),
            pool: from_str(&self.pool).ok()?,
            slo: self.slo,
            definition,
            pace: self.pace.parse().ok()?,
            is_page: self.is_page,
            pairs: self.pairs.try_into().ok()?,
            blame: Blame {
                cause: self.cause,
                evidence: self.evidence,
                targets: from_str(&self.targets).ok()?,
            },
        })
    }
}
