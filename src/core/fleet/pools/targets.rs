//! Applies what targets observe to their pools.

use std::collections::HashMap;
use std::sync::Arc;

use super::{MAX_POOLS, PoolId, PoolMembership, Pools};
use crate::core::delta::Content;
use crate::core::engine::Tier;
use crate::core::failure::{Failure, Reason};
use crate::core::health::compare_peers;
use crate::core::pool::pool_labels;
use crate::core::target::{Presence, Target};
use crate::core::time::Time;
use crate::core::window::When;

impl Pools {
    pub fn memberships(&self, target: &Target) -> &[PoolMembership] {
        self.memberships.get(&target.id).map_or(&[], Vec::as_slice)
    }

    fn is_placed<'a>(&self, target: &Target, models: impl Iterator<Item = &'a Arc<str>>) -> bool {
        self.memberships(target).iter().map(|each| &each.model).eq(models)
    }

    /// Refuses a page whose models would need more pools than there is room for.
    pub fn check_room(
        &self,
        target: &Target,
        models: &[Arc<str>],
        now: Time,
    ) -> Result<(), Failure> {
        if self.is_placed(target, models.iter()) {
            return Ok(());
        }
        let labels = models.iter().map(|model| pool_labels(model, &target.labels, &self.settings));
        let new = labels.filter(|labels| !self.ids.contains_key(labels)).count();
        if new == 0 || self.exported(now).count() + new <= MAX_POOLS {
            return Ok(());
        }
        let detail = format!("its model would add a pool past the limit of {MAX_POOLS}");
        Err(Failure::new(Reason::TooManyPools, detail))
    }

    /// Puts a target in the pools that its models and labels call for, and takes it out of others.
    pub fn place(&mut self, target: &Target, presence: &[(Arc<str>, Presence)], now: Time) {
        let mut old = self.memberships.remove(&target.id).unwrap_or_default();
        let mut new = Vec::with_capacity(presence.len());
        for (model, presence) in presence.iter().cloned() {
            let Some(pool) = self.find_or_add(&model, &target.labels, now) else { continue };
            let kept = old.iter().position(|each| each.pool == pool).map(|at| old.swap_remove(at));
            self.recount(pool, kept.as_ref().map(|kept| kept.presence), Some(presence), now);
            let (means, comparison) =
                kept.map(|kept| (kept.means, kept.comparison)).unwrap_or_default();
            new.push(PoolMembership { model, pool, means, comparison, presence });
        }
        old.into_iter().for_each(|left| self.recount(left.pool, Some(left.presence), None, now));
        if !new.is_empty() {
            self.memberships.insert(Arc::clone(&target.id), new);
        }
    }

    /// The same, for a target whose labels are as they were.
    pub fn update(&mut self, target: &Target, presence: &[(Arc<str>, Presence)], now: Time) {
        let counted = self.memberships(target).iter().map(|each| (&each.model, &each.presence));
        if !counted.eq(presence.iter().map(|(model, presence)| (model, presence))) {
            self.place(target, presence, now);
        }
    }

    /// Tells the pools of these models that this target is their frontend, though it is in none of them.
    pub fn note_frontend(&mut self, target: &Target, models: &[Arc<str>], now: Time) {
        for model in models {
            let id = self.ids.get(&pool_labels(model, &target.labels, &self.settings));
            if let Some(pool) = id.and_then(|id| self.by_id.get_mut(id)) {
                pool.note_frontend(now, self.fleet_is_known);
            }
        }
    }

    fn recount(
        &mut self,
        id: PoolId,
        before: Option<Presence>,
        after: Option<Presence>,
        now: Time,
    ) {
        if let Some(pool) = self.by_id.get_mut(&id).filter(|_| before != after) {
            pool.recount(before, after, now, self.fleet_is_known);
        }
    }

    pub fn compare_replicas(&mut self, now: Time) {
        let mut by_pool = HashMap::<_, Vec<_>>::new();
        for membership in self.memberships.values_mut().flatten() {
            let peers = (membership.pool, membership.presence.tier == Tier::Worker);
            by_pool.entry(peers).or_default().push(&mut membership.comparison);
        }
        by_pool.values_mut().for_each(|replicas| compare_peers(replicas, now));
    }

    /// A delta may be of a model that the target has since ceased to serve.
    pub fn book(
        &mut self,
        target: &Target,
        tier: Tier,
        deltas: Vec<(Arc<str>, When, Content)>,
        now: Time,
    ) {
        for (model, when, content) in deltas {
            if !self.seam.admits(when.range) {
                continue;
            }
            let mut memberships = self.memberships.get_mut(&target.id).into_iter().flatten();
            let membership = memberships.find(|each| each.model == model);
            let id = membership.as_ref().map(|membership| membership.pool);
            if let (Some(membership), Content::Totals(totals)) = (membership, &content) {
                membership.means.book(when, totals, &self.settings.windows);
                membership.comparison.book(totals);
            }
            let id = id.or_else(|| self.find_or_add(&model, &target.labels, now));
            if let Some(pool) =
                id.and_then(|id| self.by_id.get_mut(&id)).filter(|pool| pool.counts(tier))
            {
                pool.book(&target.name, when, &content);
            }
        }
    }
}
