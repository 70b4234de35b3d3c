//! What is remembered of a target: it outlives the target's departure and our own restart.

use std::sync::Arc;

use super::{Target, TargetId};
use prost::Message;

use super::baseline::Baseline;
use super::demand::Demand;
use super::engines::Watch;
use super::progress::Progress;
use crate::core::codes::Coded;
use crate::core::engine::{EngineKind, Tier, kind_with_id};
use crate::core::failure::{Failure, Reason};
use crate::core::history::StoredTarget;
use crate::core::stored::{self, Dictionary};
use crate::core::time::{DAY, Time};

/// Models that one target may name within a day, so that it cannot use up the fleet's pools.
pub const MAX_MODELS: usize = 64;

#[derive(Debug, Default)]
pub struct TargetCheckpoint {
    pub(super) baseline: Baseline,
    pub(super) identity: Identity,
    /// When it left the list of targets.
    pub(super) departed: Option<Time>,
    /// Each model that it has named, and when it last did.
    models_seen: Vec<(Arc<str>, Time)>,
}

/// What belongs to the pod or server rather than to its address, which another may get.
#[derive(Debug, Default)]
pub(super) struct Identity {
    pub name: Arc<str>,
    pub discovered: Time,
    pub answered: bool,
    /// The models on its last page that had any.
    pub models: Vec<Arc<str>>,
    pub watch: Watch,
    /// By its last page.
    pub kind: Option<&'static EngineKind>,
    pub tier: Tier,
}

impl TargetCheckpoint {
    pub fn to_stored(&self, url: &TargetId) -> StoredTarget {
        let mut dictionary = Dictionary::default();
        let mut baseline = self.baseline.to_stored(&mut dictionary);
        for (key, progress) in &self.identity.watch.progress {
            baseline.progress.push(progress.to_stored(dictionary.add_text(key)));
        }
        for (worker, demand) in &self.identity.watch.demand {
            let Some(demand) = demand.to_stored() else { continue };
            let worker = (!worker.is_empty()).then(|| dictionary.add_text(worker));
            baseline.demand.push(stored::Demand { worker, ..demand });
        }
        baseline.kind = self.identity.kind.map(|kind| dictionary.add_text(kind.id));
        baseline.tier = self.identity.tier.code();
        for (model, seen) in &self.models_seen {
            let (model, time) = (dictionary.add_text(model), seen.millis());
            baseline.models_seen.push(stored::ModelSeen { model, time });
        }
        StoredTarget {
            url: Arc::clone(url),
            name: Arc::clone(&self.identity.name),
            discovered: self.identity.discovered,
            answered: self.identity.answered,
            departed: self.departed,
            models: self.identity.models.clone(),
            dictionary,
            baseline: baseline.encode_to_vec(),
        }
    }

    /// `None` if it makes no sense.
    pub fn from_stored(target: StoredTarget) -> Option<Self> {
        let StoredTarget { name, discovered, answered, departed, models, dictionary, .. } = target;
        let stored = stored::Baseline::decode(&target.baseline[..]).ok()?;
        let progress = stored.progress.iter().map(|each| {
            Some((dictionary.text(each.key)?.as_ref().into(), Progress::from_stored(each)))
        });
        let progress = progress.collect::<Option<_>>()?;
        let demand = stored.demand.iter().map(|each| {
            let worker = each.worker.map_or(Some(""), |id| Some(dictionary.text(id)?.as_ref()))?;
            Some((worker.into(), Demand::from_stored(each)))
        });
        let demand = demand.collect::<Option<_>>()?;
        let models_seen = stored.models_seen.iter().map(|each| {
            Some((Arc::clone(dictionary.text(each.model)?), Time::from_millis(each.time)))
        });
        Some(Self {
            baseline: Baseline::from_stored(&stored, &dictionary)?,
            identity: Identity {
                name,
                discovered,
                answered,
                models,
                watch: Watch { progress, demand },
                kind: stored.kind.and_then(|id| kind_with_id(dictionary.text(id)?)),
                tier: Tier::from_code(stored.tier)?,
            },
            departed,
            models_seen: models_seen.collect::<Option<_>>()?,
        })
    }

    pub fn last_page(&self) -> Option<Time> {
        self.baseline.last_page()
    }

    pub fn departed(&self) -> Option<Time> {
        self.departed
    }

    /// Its name and when it was discovered, if it has never answered.
    pub fn unanswered(&self) -> Option<(Arc<str>, Time)> {
        let Identity { name, discovered, answered, .. } = &self.identity;
        (!answered).then(|| (Arc::clone(name), *discovered))
    }

    /// Goes on with the target that is now listed at this address. If that is another server, only
    /// the baseline stays, which tells by itself whether the process is the same.
    pub(super) fn resume_as(&mut self, target: &Target, discovered: Time) {
        let is_same_server = !self.identity.name.is_empty()
            && (target.source.is_none()
                || (self.identity.name == target.name && self.departed.is_none()));
        if !is_same_server {
            self.identity = Identity { discovered, ..Identity::default() };
        }
        (self.identity.name, self.departed) = (Arc::clone(&target.name), None);
    }

    pub(super) fn models_seen(&self) -> impl Iterator<Item = &Arc<str>> {
        self.models_seen.iter().map(|(model, _)| model)
    }

    pub(super) fn admit_models(&mut self, models: &[Arc<str>], now: Time) -> Result<(), Failure> {
        self.models_seen.retain(|(_, seen)| now.since(*seen) < DAY);
        let is_new = |model: &&Arc<str>| self.models_seen.iter().all(|(seen, _)| seen != *model);
        if self.models_seen.len() + models.iter().filter(is_new).count() > MAX_MODELS {
            let detail = format!("the target has named more than {MAX_MODELS} models within a day");
            return Err(Failure::new(Reason::TooManySeries, detail));
        }
        self.models_seen.retain(|(seen, _)| !models.contains(seen));
        self.models_seen.reserve_exact(models.len());
        self.models_seen.extend(models.iter().map(|model| (Arc::clone(model), now)));
        Ok(())
    }
}
