//! The fleet as records for the store, and back.
//!
//! A key is JSON and a value is postcard, which has no field names. Any change to a type that is
//! reachable from here is a new store format, and needs a migration.

use std::hash::BuildHasher;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Fleet;
use crate::core::labels::Labels;
use crate::core::pool::Pool;
use crate::core::record::{Change, Record};
use crate::core::settings::Settings;
use crate::core::slo::Definition;
use crate::core::target::{TargetCheckpoint, TargetId};
use crate::core::time::Time;
use crate::core::window::{Additive, Timeline};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Key {
    WatchingSince,
    Target(TargetId),
    Pool(Labels, PoolKey),
}

/// A timeline has a record for each part, since its old parts seldom change.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum PoolKey {
    Marks,
    Activity(usize),
    Sketches(usize),
    Upkeep(Definition),
    Ledger(Definition, usize),
}

impl Key {
    fn change(&self, value: Option<Vec<u8>>) -> Change {
        // Strings, numbers and maps with string keys always serialize.
        Change { key: serde_json::to_string(self).unwrap_or_default(), value }
    }
}

#[derive(Default)]
struct Changes {
    list: Vec<Change>,
    buffer: Vec<u8>,
}

impl Changes {
    fn put(&mut self, key: &Key, value: &impl Serialize) {
        self.buffer.clear();
        // Writing to memory cannot fail. The copy has no spare capacity, which a batch would multiply.
        if let Ok(bytes) = postcard::to_extend(value, std::mem::take(&mut self.buffer)) {
            self.list.push(key.change(Some(bytes.clone())));
            self.buffer = bytes;
        }
    }

    fn put_timeline<T: Additive + Serialize>(
        &mut self,
        timeline: &Timeline<T>,
        key: impl Fn(usize) -> Key,
    ) {
        timeline.parts().for_each(|(part, entries)| self.put(&key(part), entries));
    }
}

fn decode<T: DeserializeOwned>(into: &mut T, bytes: &[u8]) -> Option<()> {
    let (value, rest) = postcard::take_from_bytes(bytes).ok()?;
    *into = value;
    rest.is_empty().then_some(())
}

impl Fleet {
    pub fn restore(settings: Settings, now: Time, records: Vec<Record>) -> Result<Self, String> {
        let mut fleet = Self::unconfigured(now);
        for Record { key, value } in records {
            let restored =
                serde_json::from_str(&key).ok().and_then(|key| fleet.load(key, &value, now));
            restored.ok_or(format!("the record {key} cannot be read"))?;
            fleet.stored.insert(key, 0);
        }
        fleet.configure(settings, now);
        Ok(fleet)
    }

    fn load(&mut self, key: Key, bytes: &[u8], now: Time) -> Option<()> {
        let (labels, key) = match key {
            Key::WatchingSince => return decode(&mut self.watching_since, bytes),
            Key::Target(id) => {
                let mut memory = TargetCheckpoint::default();
                decode(&mut memory, bytes)?;
                self.targets.remember(id, memory, now);
                return Some(());
            }
            Key::Pool(labels, key) => (labels, key),
        };
        let id = self.pools.unconfigured(labels, now);
        let Pool { times, measurements, objectives, .. } = self.pools.by_id.get_mut(&id)?;
        match key {
            PoolKey::Marks => decode(times, bytes),
            PoolKey::Activity(part) => decode(measurements.activity.part_mut(part)?, bytes),
            PoolKey::Sketches(part) => decode(measurements.sketches.part_mut(part)?, bytes),
            PoolKey::Upkeep(definition) => {
                let index = objectives.history_index(definition);
                decode(&mut objectives.histories[index].upkeep, bytes)
            }
            PoolKey::Ledger(definition, part) => {
                let index = objectives.history_index(definition);
                decode(objectives.histories[index].ledger.part_mut(part)?, bytes)
            }
        }
    }

    /// Whether a process was first seen since the last [`Fleet::take_changes`].
    pub fn save_is_urgent(&self) -> bool {
        self.save_is_urgent
    }

    /// Makes the next [`Fleet::take_changes`] give every record.
    pub fn mark_all_changed(&mut self) {
        self.stored.values_mut().for_each(|hash| *hash = 0);
    }

    /// What changed since the last call, in order. Written as one transaction, it keeps the baselines
    /// and the events booked up to them in step.
    pub fn take_changes(&mut self) -> Vec<Change> {
        self.save_is_urgent = false;
        let mut changes = Changes::default();
        changes.put(&Key::WatchingSince, &self.watching_since);
        for (id, checkpoint) in self.targets.checkpoints() {
            changes.put(&Key::Target(id.clone()), checkpoint);
        }
        for pool in self.pools.by_id.values() {
            let key = |key: PoolKey| Key::Pool(pool.name().labels.clone(), key);
            changes.put(&key(PoolKey::Marks), &pool.times);
            let measurements = &pool.measurements;
            changes.put_timeline(&measurements.activity, |part| key(PoolKey::Activity(part)));
            changes.put_timeline(&measurements.sketches, |part| key(PoolKey::Sketches(part)));
            for history in &pool.objectives.histories {
                let definition = || history.definition.clone();
                changes.put(&key(PoolKey::Upkeep(definition())), &history.upkeep);
                changes
                    .put_timeline(&history.ledger, |part| key(PoolKey::Ledger(definition(), part)));
            }
        }
        let mut gone = std::mem::take(&mut self.stored);
        changes.list.retain(|Change { key, value }| {
            let hash = self.stored.hasher().hash_one(value);
            self.stored.insert(key.clone(), hash);
            gone.remove(key) != Some(hash)
        });
        changes.list.extend(gone.into_keys().map(|key| Change { key, value: None }));
        changes.list
    }
}
