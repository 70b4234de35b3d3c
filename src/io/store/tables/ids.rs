//! An id is a hash of what it names. So history is found even if the row that explains its id is lost.

use ring::digest::{SHA256, digest};
use serde::Serialize;

use super::indicators::definition_text;
use crate::core::labels::Labels;
use crate::core::settings::EventSource;
use crate::core::slo::Definition;

/// The first 47 bits of the SHA-256 of its JSON, which SQLite keeps in six bytes.
fn id_of(value: impl Serialize) -> i64 {
    let hash = digest(&SHA256, json(&value).as_bytes());
    hash.as_ref().iter().take(6).fold(0, |id, &byte| id << 8 | i64::from(byte)) >> 1
}

pub(super) fn json(value: &impl Serialize) -> String {
    // Strings, numbers, lists and maps with string keys always serialize.
    serde_json::to_string(value).unwrap_or_default()
}

pub fn target_id(url: &str) -> i64 {
    id_of(url)
}

pub fn source_id(name: &str) -> i64 {
    id_of([name])
}

pub fn pool_id(labels: &Labels) -> i64 {
    id_of(labels)
}

/// What owns the time that a pool's curves from this source account for.
pub fn curves_id(pool: &Labels, source: EventSource) -> i64 {
    if source == EventSource::Spans { id_of((pool, source)) } else { pool_id(pool) }
}

pub fn ledger_id(pool: &Labels, definition: &Definition) -> i64 {
    id_of((pool, definition_text(definition), definition.threshold_nanos, &definition.probe_slo))
}

/// A parameter for `IN (SELECT value FROM json_each(?))`.
pub fn id_list(ids: impl IntoIterator<Item = impl Serialize>) -> String {
    json(&ids.into_iter().collect::<Vec<_>>())
}
