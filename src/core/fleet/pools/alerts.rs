//! The alerts of all pools.

use super::{PoolId, Pools};
use crate::core::history::{Blame, Incident};
use crate::core::pool::Pool;
use crate::core::time::Time;

impl Pools {
    /// Gives the pools in which an incident began.
    pub fn judge(&mut self, now: Time) -> Vec<PoolId> {
        let exported = self.by_id.iter_mut().filter(|(_, pool)| pool.is_exported(now));
        exported.filter_map(|(id, pool)| pool.judge(now, &self.settings).then_some(*id)).collect()
    }

    pub fn end_stray_alerts(&mut self, now: Time) {
        self.by_id.values_mut().for_each(|pool| pool.end_stray_alerts(now, self.fleet_is_known));
    }

    pub fn blame(&mut self, id: PoolId, blame: &Blame, began: Time) {
        if let Some(pool) = self.by_id.get_mut(&id) {
            pool.blame(blame, began);
        }
    }

    pub fn resume_alert(&mut self, incident: Incident, now: Time) {
        match self.ids.get(&incident.pool).and_then(|id| self.by_id.get_mut(id)) {
            Some(pool) => pool.resume_alert(incident),
            None => self.incidents_of_removed.push(Incident { to: Some(now), ..incident }),
        }
    }

    pub fn unsaved_incidents(&self) -> impl Iterator<Item = &Incident> {
        self.by_id.values().flat_map(Pool::unsaved_incidents).chain(&self.incidents_of_removed)
    }

    pub fn open_incidents(&self) -> impl Iterator<Item = &Incident> {
        self.by_id.values().flat_map(Pool::open_incidents)
    }

    pub fn take_incidents(&mut self) -> Vec<Incident> {
        let mut incidents = std::mem::take(&mut self.incidents_of_removed);
        incidents.extend(self.by_id.values_mut().flat_map(Pool::take_incidents));
        incidents
    }
}
