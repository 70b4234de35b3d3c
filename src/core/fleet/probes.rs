//! Standing probes, and the pools that they are tied to.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::pools::{PoolId, Pools};
use crate::core::health;
use crate::core::labels::MODEL_NAME;
use crate::core::probe::{ProbeHistory, ProbeResult};
use crate::core::report::ProbeReport;
use crate::core::settings::ProbeIdentity;
use crate::core::time::{SECOND, Time};
use crate::core::window::{TimeRange, When};

#[derive(Default)]
pub(super) struct Probes(BTreeMap<String, Probe>);

#[derive(Default)]
struct Probe {
    history: ProbeHistory,
    /// The model of its last result that named one.
    model: Option<String>,
}

/// The one pool with targets that fits the probe, else the one pool at all, else a pool of its own.
fn pool_for(identity: &ProbeIdentity, model: &str, pools: &mut Pools, now: Time) -> Option<PoolId> {
    let (mut all, mut served) = (Vec::new(), Vec::new());
    for (id, pool) in pools.exported(now) {
        let labels = &pool.name.labels;
        let agrees = |(name, value): (&String, &String)| {
            !pools.settings.pool_labels.contains(name) || labels.get(name) == Some(value)
        };
        if labels.get(MODEL_NAME).is_some_and(|name| name == model)
            && identity.labels.iter().all(agrees)
        {
            all.push(id);
            served.extend((!pool.roster.is_empty()).then_some(id));
        }
    }
    let current = pools.probed.get(&identity.name).copied().filter(|id| all.contains(id));
    match (served.as_slice(), all.as_slice()) {
        ([only], _) | ([], [only]) => Some(*only),
        ([], _) if current.is_some() => current,
        // Before that, its pool may only be waiting for a first page.
        _ if pools.fleet_is_known => pools.find_or_add(model, &identity.labels, now),
        _ => None,
    }
}

impl Probes {
    /// Ties each configured probe to a pool, and forgets the others.
    pub fn tie(&mut self, pools: &mut Pools, now: Time) {
        let identities = pools.settings.probes.clone();
        self.0.retain(|name, _| identities.iter().any(|identity| identity.name == *name));
        let mut probed = BTreeMap::new();
        for identity in &identities {
            let probe = self.0.entry(identity.name.clone()).or_default();
            let model = identity.model.as_ref().or(probe.model.as_ref());
            let pool = model.and_then(|model| pool_for(identity, model, pools, now));
            probed.extend(pool.map(|pool| (identity.name.clone(), pool)));
        }
        if probed != pools.probed {
            let before = std::mem::replace(&mut pools.probed, probed.clone());
            before
                .into_values()
                .chain(probed.into_values())
                .for_each(|id| pools.configure_pool(id));
        }
    }

    pub fn record(&mut self, result: ProbeResult, pools: &mut Pools, now: Time) {
        let Some(probe) = self.0.get_mut(&result.probe) else { return };
        probe.history.record(now, &result.measurement);
        probe.model = result.model.or(probe.model.take());
        self.tie(pools, now);
        if let Some(pool) = pools.probed.get(&result.probe).and_then(|id| pools.by_id.get_mut(id)) {
            let when = When::during(TimeRange::trailing(now, SECOND));
            pool.objectives.book_probe(
                &pool.name.all_labels(),
                &result.probe,
                when,
                &result.measurement,
            );
        }
    }

    /// The evidence of the first probe of this pool that sees far worse than the pool records.
    pub fn delivery(&self, id: PoolId, pools: &Pools, now: Time) -> Option<String> {
        let mut names = pools.probed.iter().filter(|(_, pool)| **pool == id).peekable();
        names.peek()?;
        let server = pools.by_id.get(&id)?.measurements.figures(now, health::RECENT);
        names.find_map(|(name, _)| self.0.get(name)?.history.delivery(now, name, &server))
    }

    pub fn report(&self, pools: &Pools, now: Time) -> Vec<ProbeReport> {
        let report = |identity: &ProbeIdentity| {
            let pool = pools.probed.get(&identity.name).and_then(|id| pools.by_id.get(id));
            let pool = pool.map(|pool| Arc::clone(&pool.name));
            Some(self.0.get(&identity.name)?.history.report(now, &identity.name, pool))
        };
        pools.settings.probes.iter().filter_map(report).collect()
    }
}
