//! What the standing probes have seen.

use std::collections::BTreeMap;

use crate::core::probe::{ProbeHistory, ProbeResult};
use crate::core::settings::ProbeIdentity;
use crate::core::time::Time;

#[derive(Default)]
pub(super) struct Probes(BTreeMap<String, Probe>);

#[derive(Default)]
struct Probe {
    history: ProbeHistory,
    /// The model of its last result that named one.
    model: Option<String>,
}

impl Probes {
    /// Keeps the configured probes, and forgets the others.
    pub fn configure(&mut self, configured: &[ProbeIdentity]) {
        let mut old = std::mem::take(&mut self.0);
        for ProbeIdentity { name, .. } in configured {
            self.0.insert(name.clone(), old.remove(name).unwrap_or_default());
        }
    }

    /// The probes, with the model filled in where only their results tell it.
    pub fn with_models(&self, configured: &[ProbeIdentity]) -> Vec<ProbeIdentity> {
        let mut probes = configured.to_vec();
        for probe in probes.iter_mut().filter(|probe| probe.model.is_none()) {
            probe.model = self.0.get(&probe.name).and_then(|known| known.model.clone());
        }
        probes
    }

    pub fn record(&mut self, result: &ProbeResult, now: Time) {
        if let Some(probe) = self.0.get_mut(&result.probe) {
            probe.history.record(now, &result.measurement);
            probe.model = result.model.clone().or(probe.model.take());
        }
    }

    pub fn history(&self, probe: &str) -> Option<&ProbeHistory> {
        self.0.get(probe).map(|probe| &probe.history)
    }
}
