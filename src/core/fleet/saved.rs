//! The fleet as records for the store, and back.
//!
//! A key is JSON and a value is postcard, which has no field names. Any change to a type that is
//! reachable from here is a new store format, and needs a migration.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Fleet;
use super::members::Absent;
use super::memory::Memory;
use crate::core::labels::Labels;
use crate::core::pool::Pool;
use crate::core::record::{Change, Record};
use crate::core::settings::Settings;
use crate::core::slo::Definition;
use crate::core::target::TargetId;
use crate::core::time::Time;
use crate::core::window::{Additive, PARTS, Timeline};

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

#[derive(Debug, thiserror::Error)]
#[error("the record {key} cannot be read")]
pub struct RestoreError {
    key: String,
}

impl Key {
    pub fn all_of_history(pool: &Labels, definition: &Definition) -> Vec<Self> {
        let ledger = (0..PARTS).map(|part| PoolKey::Ledger(definition.clone(), part));
        let keys = ledger.chain([PoolKey::Upkeep(definition.clone())]);
        keys.map(|key| Self::Pool(pool.clone(), key)).collect()
    }

    pub fn all_of_pool(pool: &Pool) -> Vec<Self> {
        let labels = &pool.name.labels;
        let own = (0..PARTS).flat_map(|part| [PoolKey::Activity(part), PoolKey::Sketches(part)]);
        let own = own.chain([PoolKey::Marks]).map(|key| Self::Pool(labels.clone(), key));
        let histories = pool.objectives.histories.iter();
        own.chain(histories.flat_map(|each| Self::all_of_history(labels, &each.definition)))
            .collect()
    }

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
        timeline: &mut Timeline<T>,
        key: impl Fn(usize) -> Key,
    ) {
        timeline.take_changed().for_each(|(part, entries)| self.put(&key(part), entries));
    }
}

fn decode<T: DeserializeOwned>(into: &mut T, bytes: &[u8]) -> Option<()> {
    let (value, rest) = postcard::take_from_bytes(bytes).ok()?;
    *into = value;
    rest.is_empty().then_some(())
}

impl Fleet {
    pub fn restore(
        settings: Settings,
        now: Time,
        records: Vec<Record>,
    ) -> Result<Self, RestoreError> {
        let mut fleet = Self::unconfigured(now);
        fleet.pools.deleted = Some(Vec::new());
        for Record { key, value } in records {
            let restored =
                serde_json::from_str(&key).ok().and_then(|key| fleet.load(key, &value, now));
            restored.ok_or(RestoreError { key })?;
        }
        fleet.configure(settings, now);
        Ok(fleet)
    }

    fn load(&mut self, key: Key, bytes: &[u8], now: Time) -> Option<()> {
        let (labels, key) = match key {
            Key::WatchingSince => return decode(&mut self.watching_since, bytes),
            Key::Target(id) => {
                let mut memory = Memory::default();
                decode(&mut memory, bytes)?;
                let since = memory.departed.unwrap_or(now);
                self.members.absent.insert(id, Absent { memory, since, changed: false });
                return Some(());
            }
            Key::Pool(labels, key) => (labels, key),
        };
        let id = self.pools.unconfigured(labels, now);
        let Pool { marks, measurements, objectives, .. } = self.pools.by_id.get_mut(&id)?;
        match key {
            PoolKey::Marks => decode(marks, bytes),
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
        self.members.listed.values_mut().for_each(|member| member.changed = true);
        self.members.absent.values_mut().for_each(|absent| absent.changed = true);
        for pool in self.pools.by_id.values_mut() {
            pool.changed = true;
            pool.measurements.activity.mark_changed();
            pool.measurements.sketches.mark_changed();
            pool.objectives.histories.iter_mut().for_each(|history| history.ledger.mark_changed());
        }
    }

    /// What changed since the last call, in order. Written as one transaction, it keeps the baselines
    /// and the events booked up to them in step.
    pub fn take_changes(&mut self) -> Vec<Change> {
        self.save_is_urgent = false;
        let deleted = self.pools.deleted.replace(Vec::new()).unwrap_or_default();
        let list = deleted.iter().map(|key| key.change(None)).collect();
        let mut changes = Changes { list, ..Changes::default() };
        changes.put(&Key::WatchingSince, &self.watching_since);
        let listed =
            self.members.listed.iter_mut().map(|(id, each)| (id, &each.memory, &mut each.changed));
        let absent =
            self.members.absent.iter_mut().map(|(id, each)| (id, &each.memory, &mut each.changed));
        for (id, memory, changed) in listed.chain(absent) {
            if std::mem::take(changed) {
                changes.put(&Key::Target(id.clone()), memory);
            }
        }
        for pool in self.pools.by_id.values_mut() {
            let key = |key: PoolKey| Key::Pool(pool.name.labels.clone(), key);
            let changed = std::mem::take(&mut pool.changed);
            if changed {
                changes.put(&key(PoolKey::Marks), &pool.marks);
            }
            let measurements = &mut pool.measurements;
            changes.put_timeline(&mut measurements.activity, |part| key(PoolKey::Activity(part)));
            changes.put_timeline(&mut measurements.sketches, |part| key(PoolKey::Sketches(part)));
            for history in &mut pool.objectives.histories {
                let definition = || history.definition.clone();
                if changed {
                    changes.put(&key(PoolKey::Upkeep(definition())), &history.upkeep);
                }
                changes.put_timeline(&mut history.ledger, |part| {
                    key(PoolKey::Ledger(definition(), part))
                });
            }
        }
        changes.list
    }
}
