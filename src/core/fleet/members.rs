//! The list of targets, as they come and go.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use super::member::Member;
use super::memory::{Identity, Memory};
use super::notice::Level;
use super::pools::Pools;
use super::saved::Key;
use crate::core::baseline::RETENTION;
use crate::core::target::{Target, TargetId, make_names_distinct};
use crate::core::time::Time;

#[derive(Default)]
pub(super) struct Members {
    pub listed: HashMap<TargetId, Box<Member>>,
    /// Targets that left, or that the store knows and discovery has yet to name.
    pub absent: BTreeMap<TargetId, Absent>,
}

pub(super) struct Absent {
    pub memory: Memory,
    pub since: Time,
    pub changed: bool,
}

impl Members {
    pub fn replace(&mut self, mut targets: Vec<Target>, pools: &mut Pools, now: Time) {
        let mut ids = HashSet::new();
        targets.retain(|target| ids.insert(Arc::clone(&target.id)));
        make_names_distinct(&mut targets);
        let listed: HashMap<&str, &Target> = targets.iter().map(|each| (&*each.id, each)).collect();
        // A pod can take over the address of another between two lists.
        let stays = |member: &Member| {
            listed
                .get(&*member.target.id)
                .is_some_and(|now| now.source.is_none() || now.name == member.target.name)
        };
        // A pending pod gets a new id with its address, but no new grace.
        let mut unanswered: HashMap<Arc<str>, Time> = HashMap::new();
        for (id, member) in self.listed.extract_if(|_, member| !stays(member)) {
            let identity = &member.memory.identity;
            if !identity.answered {
                unanswered.insert(Arc::clone(&identity.name), identity.discovered);
            }
            pools.notices.push(Level::Info, format!("target {} has gone", member.target.name));
            let mut memory = member.leave(pools, now);
            memory.departed = Some(now);
            self.absent.insert(id, Absent { memory, since: now, changed: true });
        }
        for target in targets {
            if let Some(member) = self.listed.get_mut(&target.id) {
                if member.target != target {
                    member.memory.identity.name = Arc::clone(&target.name);
                    (member.target, member.changed) = (target, true);
                    member.take_seats(pools, now);
                }
                continue;
            }
            let mut memory =
                self.absent.remove(&target.id).map(|each| each.memory).unwrap_or_default();
            let is_same_server = !memory.identity.name.is_empty()
                && (target.source.is_none()
                    || (memory.identity.name == target.name && memory.departed.is_none()));
            if !is_same_server {
                let discovered = unanswered.get(&target.name).copied().unwrap_or(now);
                memory.identity = Identity { discovered, ..Identity::default() };
            }
            (memory.identity.name, memory.departed) = (Arc::clone(&target.name), None);
            let mut member = Box::new(Member::new(target, memory));
            member.take_seats(pools, now);
            self.listed.insert(Arc::clone(&member.target.id), member);
        }
    }

    /// Until discovery has answered, a stored target may simply not have been named yet.
    pub fn forget_absent(&mut self, discovery_answered: bool, pools: &mut Pools, now: Time) {
        let expired = self.absent.extract_if(.., |_, absent| {
            let has_left = absent.memory.departed.is_some() || discovery_answered;
            has_left && now.since(absent.since) > RETENTION
        });
        let keys: Vec<Key> = expired.map(|(id, _)| Key::Target(id)).collect();
        pools.delete(keys);
    }
}
