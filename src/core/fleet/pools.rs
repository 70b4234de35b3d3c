//! All pools, and the settings that they follow.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::notice::{Level, Notices};
use super::saved::Key;
use crate::core::labels::{Labels, MODEL_NAME};
use crate::core::pool::{Pool, pool_labels};
use crate::core::settings::{Settings, Slo};
use crate::core::time::Time;

/// Pools that are kept. Past it the oldest that is no longer exported makes room, if there is one.
pub const MAX_POOLS: usize = 2_000;

/// Cheaper to look up than labels, and never reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct PoolId(u64);

#[derive(Default)]
pub(super) struct Pools {
    pub settings: Settings,
    slos: Vec<Arc<Slo>>,
    pub by_id: BTreeMap<PoolId, Pool>,
    ids: HashMap<Labels, PoolId>,
    next_id: u64,
    /// The pool of each probe that has one.
    pub probed: BTreeMap<String, PoolId>,
    /// Whether discovery has answered and every target has been tried.
    pub fleet_is_known: bool,
    pub notices: Notices,
    /// Records to delete, or `None` when nothing has ever been stored.
    pub deleted: Option<Vec<Key>>,
}

impl Pools {
    pub fn configure(&mut self, settings: Settings, now: Time) {
        self.slos = settings.all_slos().into_iter().map(Arc::new).collect();
        self.settings = settings;
        for id in self.by_id.keys().copied().collect::<Vec<PoolId>>() {
            self.configure_pool(id);
        }
        for entry in self.settings.expect.clone() {
            if let Some(model) = entry.get(MODEL_NAME) {
                self.find_or_add(model, &entry, now);
            }
        }
    }

    pub fn configure_pool(&mut self, id: PoolId) {
        let Some(pool) = self.by_id.get_mut(&id) else { return };
        let probes = self.probed.iter().filter(|(_, pool)| **pool == id);
        let probes: Vec<String> = probes.map(|(name, _)| name.clone()).collect();
        for slo in pool.configure(&self.settings, &self.slos, &probes) {
            let message = format!(
                "SLO {slo} of pool {} has a new indicator or threshold, so its history starts \
                 afresh; the old history returns with the old definition",
                pool.name.pool
            );
            self.notices.push(Level::Warn, message);
        }
    }

    /// The pool of a server with this model and these labels, unless there is no room for it.
    pub fn find_or_add(&mut self, model: &str, labels: &Labels, now: Time) -> Option<PoolId> {
        let labels = pool_labels(model, labels, &self.settings);
        if let Some(&id) = self.ids.get(&labels) {
            return Some(id);
        }
        if self.by_id.len() >= MAX_POOLS {
            let dormant = self.by_id.iter().filter(|(_, pool)| !pool.is_exported(now));
            let (&oldest, _) = dormant.min_by_key(|(_, pool)| pool.marks.last_wanted)?;
            self.remove(oldest);
        }
        let id = self.unconfigured(labels, now);
        self.configure_pool(id);
        Some(id)
    }

    /// The pool with exactly these labels. A new one still needs its settings.
    pub fn unconfigured(&mut self, labels: Labels, now: Time) -> PoolId {
        *self.ids.entry(labels).or_insert_with_key(|labels| {
            self.next_id += 1;
            self.by_id.insert(PoolId(self.next_id), Pool::new(labels.clone(), now));
            PoolId(self.next_id)
        })
    }

    fn remove(&mut self, id: PoolId) {
        let Some(pool) = self.by_id.remove(&id) else { return };
        self.ids.remove(&pool.name.labels);
        self.delete(Key::all_of_pool(&pool));
    }

    pub fn delete(&mut self, keys: impl IntoIterator<Item = Key>) {
        if let Some(deleted) = &mut self.deleted {
            deleted.extend(keys);
        }
    }

    pub fn watch(&mut self, now: Time) {
        self.by_id.values_mut().for_each(|pool| pool.watch(now, self.fleet_is_known));
    }

    pub fn age(&mut self, now: Time) {
        let (mut expired, mut spent) = (Vec::new(), Vec::new());
        for (&id, pool) in &mut self.by_id {
            for definition in pool.age(now, &self.settings) {
                expired.extend(Key::all_of_history(&pool.name.labels, &definition));
            }
            spent.extend(pool.is_spent(now).then_some(id));
        }
        self.delete(expired);
        spent.into_iter().for_each(|id| self.remove(id));
    }

    pub fn exported(&self, now: Time) -> impl Iterator<Item = (PoolId, &Pool)> {
        self.by_id
            .iter()
            .filter(move |(_, pool)| pool.is_exported(now))
            .map(|(id, pool)| (*id, pool))
    }
}
