//! All pools, and the settings that they follow.

mod alerts;
mod matching;
mod membership;
mod probes;
mod saving;
mod schedule;
mod seam;
mod spans;
mod targets;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

pub(super) use self::membership::{PoolId, PoolMembership};
use self::schedule::Schedule;
use self::seam::Seam;
use crate::core::history::{Additions, Covered, Incident};
use crate::core::labels::{Labels, MODEL_NAME};
use crate::core::notice::Notice;
use crate::core::pool::{Pool, pool_labels};
use crate::core::settings::{Settings, Slo};
use crate::core::target::TargetId;
use crate::core::time::Time;

/// Pools that are kept. Past it the oldest that is no longer exported makes room, if there is one.
pub const MAX_POOLS: usize = 2_000;

#[derive(Default)]
pub(super) struct Pools {
    settings: Settings,
    slos: Vec<Arc<Slo>>,
    schedule: Schedule,
    by_id: BTreeMap<PoolId, Pool>,
    ids: HashMap<Labels, PoolId>,
    by_model: HashMap<String, Vec<PoolId>>,
    last_id: PoolId,
    memberships: foldhash::HashMap<TargetId, Vec<PoolMembership>>,
    /// The pool of each probe that has one.
    probed: BTreeMap<String, PoolId>,
    /// Whether discovery has answered and every target has been tried.
    fleet_is_known: bool,
    notices: Vec<Notice>,
    seam: Seam,
    /// What the history has already, and so is not booked.
    covered: BTreeMap<Labels, Covered>,
    /// What no pool holds: theirs that were removed before a save, and what was filled.
    of_removed: Additions,
    incidents_of_removed: Vec<Incident>,
    last_question: u64,
}

impl Pools {
    pub fn follow_clock(&mut self, now: Time, wall: Time) {
        if self.schedule.is_outdated(now, now.offset_to(wall)) {
            self.schedule = Schedule::new(&self.settings, now, now.offset_to(wall));
            self.by_id.values_mut().for_each(|pool| pool.exclude(&self.schedule.times, now));
        }
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn fleet_is_known(&self) -> bool {
        self.fleet_is_known
    }

    /// From now on, a pool that looks empty is empty.
    pub fn know_fleet(&mut self, now: Time) {
        self.watch(now);
        self.fleet_is_known = true;
    }

    pub fn take_notices(&mut self) -> Vec<Notice> {
        std::mem::take(&mut self.notices)
    }

    pub fn get(&self, id: PoolId) -> Option<&Pool> {
        self.by_id.get(&id)
    }

    pub fn probes_of(&self, id: PoolId) -> impl Iterator<Item = &String> {
        self.probed.iter().filter(move |(_, pool)| **pool == id).map(|(name, _)| name)
    }

    pub fn configure(&mut self, settings: Settings, now: Time) {
        // A newly expected pool may have targets that are yet to be found or tried.
        self.fleet_is_known &= settings.expect == self.settings.expect;
        self.slos = settings.all_slos().into_iter().map(Arc::new).collect();
        self.settings = settings;
        self.schedule = Schedule::new(&self.settings, now, self.schedule.offset);
        for id in self.by_id.keys().copied().collect::<Vec<PoolId>>() {
            self.configure_pool(id);
        }
        for entry in self.settings.expect.clone() {
            if let Some(model) = entry.get(MODEL_NAME) {
                self.find_or_add(model, &entry, now);
            }
        }
    }

    fn configure_pool(&mut self, id: PoolId) {
        let probes: Vec<String> = self.probes_of(id).cloned().collect();
        let Some(pool) = self.by_id.get_mut(&id) else { return };
        for slo in pool.configure(&self.settings, &self.slos, &probes) {
            let message = format!(
                "SLO {slo} of pool {} has a new indicator, threshold or limit, by which its past cannot \
                 be judged, so it starts afresh; the old history returns with the old definition",
                pool.name().pool
            );
            self.notices.push(Notice::warn(message));
        }
        pool.exclude(&self.schedule.times, self.schedule.made);
    }

    /// The pool of a server with this model and these labels, unless there is no room for it.
    fn find_or_add(&mut self, model: &str, labels: &Labels, now: Time) -> Option<PoolId> {
        let labels = pool_labels(model, labels, &self.settings);
        if let Some(&id) = self.ids.get(&labels) {
            return Some(id);
        }
        if self.by_id.len() >= MAX_POOLS {
            let dormant = self.by_id.iter().filter(|(_, pool)| !pool.is_exported(now));
            let (&oldest, _) = dormant.min_by_key(|(_, pool)| pool.last_wanted())?;
            self.remove(oldest, now);
        }
        let covered = self.covered.get(&labels).cloned().unwrap_or_default();
        let id = self.insert(Pool::new(labels, now).leaving_out(covered));
        self.configure_pool(id);
        Some(id)
    }

    fn insert(&mut self, pool: Pool) -> PoolId {
        self.last_id = self.last_id.next();
        self.ids.insert(pool.name().labels.clone(), self.last_id);
        self.by_model.entry(pool.name().model().to_owned()).or_default().push(self.last_id);
        self.by_id.insert(self.last_id, pool);
        self.last_id
    }

    /// Its history stays in the store, and is asked for if the pool returns.
    fn remove(&mut self, id: PoolId, now: Time) {
        let Some(mut pool) = self.by_id.remove(&id) else { return };
        pool.end_stray_alerts(now, true);
        self.incidents_of_removed.extend(pool.take_incidents());
        self.ids.remove(&pool.name().labels);
        self.by_model.retain(|_, ids| {
            ids.retain(|each| *each != id);
            !ids.is_empty()
        });
        self.of_removed.add_pool(pool.name().labels.clone(), pool.take_unsaved());
    }

    pub fn watch(&mut self, now: Time) {
        self.by_id.values_mut().for_each(|pool| pool.watch(now, self.fleet_is_known));
    }

    pub fn age(&mut self, now: Time) {
        self.by_id.values_mut().for_each(|pool| pool.age(now, &self.settings));
        // Until the fleet is known, a pool may only be waiting for its targets.
        let dormant =
            self.by_id.iter().filter(|(_, pool)| self.fleet_is_known && !pool.is_exported(now));
        let dormant: Vec<PoolId> = dormant.map(|(id, _)| *id).collect();
        dormant.into_iter().for_each(|id| self.remove(id, now));
    }

    /// Leaves the time since the last input unwatched.
    pub fn skip_to(&mut self, now: Time) {
        self.by_id.values_mut().for_each(|pool| pool.skip_to(now));
    }

    pub fn exported(&self, now: Time) -> impl Iterator<Item = (PoolId, &Pool)> {
        self.by_id
            .iter()
            .filter(move |(_, pool)| pool.is_exported(now))
            .map(|(id, pool)| (*id, pool))
    }
}
