//! The list of targets, as they come and go.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use crate::core::settings::Settings;
use crate::core::target::{
    Observation, RETENTION, Target, TargetCheckpoint, TargetId, WatchedTarget, make_names_distinct,
};
use crate::core::time::Time;

#[derive(Default)]
pub(super) struct Targets {
    listed: foldhash::HashMap<TargetId, Box<WatchedTarget>>,
    /// Only spans need it.
    ids_by_name: OnceCell<HashMap<Arc<str>, TargetId>>,
    /// Targets that left, or that the store knows and discovery has yet to name, and since when.
    absent: BTreeMap<TargetId, (TargetCheckpoint, Time)>,
    /// While no more than so many are absent, none is forgotten.
    room_for_absent: usize,
}

impl Targets {
    pub fn with_room_for_absent(room_for_absent: usize) -> Self {
        Self { room_for_absent, ..Self::default() }
    }

    pub fn get(&self, id: &str) -> Option<&WatchedTarget> {
        self.listed.get(id).map(Box::as_ref)
    }

    pub fn named(&self, name: &str) -> Option<&Target> {
        let entry = |target: &Target| (Arc::clone(&target.name), Arc::clone(&target.id));
        let index = || self.iter().map(WatchedTarget::listing).map(entry).collect();
        self.get(self.ids_by_name.get_or_init(index).get(name)?).map(WatchedTarget::listing)
    }

    pub fn get_mut(&mut self, id: &str) -> Option<&mut WatchedTarget> {
        self.listed.get_mut(id).map(Box::as_mut)
    }

    pub fn iter(&self) -> impl Iterator<Item = &WatchedTarget> {
        self.listed.values().map(Box::as_ref)
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut WatchedTarget> {
        self.listed.values_mut().map(Box::as_mut)
    }

    /// Takes the new list, and gives what each target that left, came or changed has to say.
    pub fn replace(
        &mut self,
        mut list: Vec<Target>,
        settings: &Settings,
        now: Time,
    ) -> Vec<(Target, Observation)> {
        self.ids_by_name.take();
        let mut ids = HashSet::new();
        list.retain(|target| ids.insert(Arc::clone(&target.id)));
        make_names_distinct(&mut list);
        let by_id: HashMap<&str, &Target> = list.iter().map(|each| (&*each.id, each)).collect();
        // A pod can take over the address of another between two lists.
        let stays = |old: &Target| {
            by_id.get(&*old.id).is_some_and(|new| new.source.is_none() || new.name == old.name)
        };
        let mut seen = Vec::new();
        // A pending pod gets a new id with its address, but no new grace.
        let mut unanswered: HashMap<Arc<str>, Time> = HashMap::new();
        for (id, gone) in self.listed.extract_if(|_, target| !stays(target.listing())) {
            let listing = gone.listing().clone();
            let (last, checkpoint) = gone.leave(settings, now);
            unanswered.extend(checkpoint.unanswered());
            self.absent.insert(id, (checkpoint, now));
            seen.push((listing, last));
        }
        for listing in list {
            if self.get(&listing.id).is_some_and(|target| *target.listing() == listing) {
                continue;
            }
            let target = self.listed.entry(Arc::clone(&listing.id)).or_insert_with(|| {
                let (checkpoint, _) = self.absent.remove(&listing.id).unwrap_or_default();
                let discovered = unanswered.get(&listing.name).copied().unwrap_or(now);
                Box::new(WatchedTarget::new(listing.clone(), checkpoint, discovered))
            });
            target.relist(listing.clone());
            seen.push((listing, target.review(settings, now)));
        }
        seen
    }

    /// Until discovery has answered, a stored target may simply not have been named yet.
    pub fn forget_absent(&mut self, discovery_answered: bool, now: Time) {
        if self.absent.len() <= self.room_for_absent {
            return;
        }
        self.absent.retain(|_, (checkpoint, since)| {
            let has_left = checkpoint.departed().is_some() || discovery_answered;
            !has_left || now.since(*since) <= RETENTION
        });
    }

    /// Keeps a stored target until discovery names it.
    pub fn remember(&mut self, id: TargetId, checkpoint: TargetCheckpoint, now: Time) {
        let since = checkpoint.departed().unwrap_or(now);
        self.absent.insert(id, (checkpoint, since));
    }

    pub fn take_absent(&mut self, id: &str) -> TargetCheckpoint {
        self.absent.remove(id).unwrap_or_default().0
    }

    pub fn checkpoints(&self) -> impl Iterator<Item = (&TargetId, &TargetCheckpoint)> {
        let listed = self.listed.iter().map(|(id, target)| (id, target.checkpoint()));
        listed.chain(self.absent.iter().map(|(id, (checkpoint, _))| (id, checkpoint)))
    }
}
