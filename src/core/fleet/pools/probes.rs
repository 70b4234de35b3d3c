//! Ties standing probes to pools, and books their requests there.

use std::collections::BTreeMap;

use super::{PoolId, Pools};
use crate::core::labels::MODEL_NAME;
use crate::core::pool::Pool;
use crate::core::probe::Measurement;
use crate::core::settings::ProbeIdentity;
use crate::core::time::Time;

impl Pools {
    /// Ties each of these probes whose model is known to a pool, and unties all others.
    pub fn tie_probes(&mut self, probes: &[ProbeIdentity], now: Time) {
        let tie = |probe: &ProbeIdentity| Some((probe.name.clone(), self.pool_for(probe, now)?));
        let probed: BTreeMap<String, PoolId> = probes.iter().filter_map(tie).collect();
        if probed != self.probed {
            let before = std::mem::replace(&mut self.probed, probed.clone());
            before.into_values().chain(probed.into_values()).for_each(|id| self.configure_pool(id));
        }
    }

    /// The one pool with targets that fits the probe, else the one pool at all, else a pool of its own.
    fn pool_for(&mut self, probe: &ProbeIdentity, now: Time) -> Option<PoolId> {
        let model = probe.model.as_ref()?;
        let (mut all, mut served) = (Vec::new(), Vec::new());
        for (id, pool) in self.exported(now) {
            let labels = &pool.name().labels;
            let agrees = |(name, value): (&String, &String)| {
                !self.settings.pool_labels.contains(name) || labels.get(name) == Some(value)
            };
            if labels.get(MODEL_NAME) == Some(model) && probe.labels.iter().all(agrees) {
                all.push(id);
                served.extend(pool.has_targets().then_some(id));
            }
        }
        let current = self.probed.get(&probe.name).copied().filter(|id| all.contains(id));
        match (served.as_slice(), all.as_slice()) {
            ([only], _) | ([], [only]) => Some(*only),
            ([], _) if current.is_some() => current,
            // Before that, its pool may only be waiting for a first page.
            _ if self.fleet_is_known => self.find_or_add(model, &probe.labels, now),
            _ => None,
        }
    }

    pub fn pool_of_probe(&self, probe: &str) -> Option<&Pool> {
        self.get(*self.probed.get(probe)?)
    }

    pub fn book_probe(&mut self, probe: &str, measurement: &Measurement, now: Time) {
        if let Some(pool) = self.probed.get(probe).and_then(|id| self.by_id.get_mut(id)) {
            pool.book_probe(probe, measurement, now);
        }
    }
}
