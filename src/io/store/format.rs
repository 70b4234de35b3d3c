//! What the file holds, and the way from older formats to this one.

use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::error::Fault;
use crate::core::record::{Change, ClockReading, Record};

/// Every format keeps its number in SQLite's `user_version`. The one row of `head` is a [`Head`].
pub(super) const SCHEMA: &str = "
    CREATE TABLE head (checksum INTEGER NOT NULL, value BLOB NOT NULL);
    CREATE TABLE records (key TEXT PRIMARY KEY, checksum INTEGER NOT NULL, value BLOB NOT NULL);";

type Upgrade = fn(Vec<Record>) -> Vec<Record>;

#[derive(Clone, Copy)]
pub(super) struct Format {
    /// The first turns the records of format 1 into those of format 2, and so on.
    pub upgrades: &'static [Upgrade],
}

impl Format {
    /// When the core's records change in a released format, add an upgrade here.
    pub const CURRENT: Self = Self { upgrades: &[] };

    pub fn version(self) -> i64 {
        self.upgrades.len() as i64 + 1
    }

    /// The records in this format, and the changes that make the file hold them.
    pub fn upgrade(self, from: i64, mut records: Vec<Record>) -> (Vec<Record>, Vec<Change>) {
        if from == self.version() {
            return (records, Vec::new());
        }
        let mut changes: Vec<_> =
            records.iter().map(|old| Change { key: old.key.clone(), value: None }).collect();
        for (_, upgrade) in (1..).zip(self.upgrades).filter(|(version, _)| *version >= from) {
            records = upgrade(records);
        }
        let written = records.iter().cloned();
        changes.extend(written.map(|new| Change { key: new.key, value: Some(new.value) }));
        (records, changes)
    }
}

/// Describes the last write, and by its clocks tells it from any other.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Head {
    /// The wrapping sum of the records' checksums, which shows a lost or outdated record.
    pub total: u32,
    pub clock: ClockReading,
}

impl Head {
    pub fn read(connection: &Connection) -> Result<Self, Fault> {
        let (stored, value): (u32, Vec<u8>) =
            connection.query_one("SELECT checksum, value FROM head", [], |row| row.try_into())?;
        let head = postcard::from_bytes(&value).ok().filter(|_| stored == checksum("", &value));
        head.ok_or_else(|| Fault::Corrupt("its head fails its checksum".to_owned()))
    }

    pub fn write(&self, connection: &Connection) -> Result<(), Fault> {
        let value = postcard::to_stdvec(self).map_err(std::io::Error::other)?;
        let replace = "REPLACE INTO head (rowid, checksum, value) VALUES (1, ?, ?)";
        connection.execute(replace, (checksum("", &value), &value))?;
        Ok(())
    }
}

/// LZ4 leaves a third of a record, at a fraction of deflate's cost.
pub(super) fn pack(value: &[u8]) -> Vec<u8> {
    lz4_flex::compress_prepend_size(value)
}

pub(super) fn unpack(packed: &[u8]) -> Result<Vec<u8>, Fault> {
    lz4_flex::decompress_size_prepended(packed).map_err(|error| Fault::Corrupt(error.to_string()))
}

/// CRC-32. SQLite checks its own structure, but not what the rows hold.
pub(super) fn checksum(key: &str, value: &[u8]) -> u32 {
    let mut crc = flate2::Crc::new();
    crc.update(key.as_bytes());
    crc.update(value);
    crc.sum()
}
