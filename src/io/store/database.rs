//! The SQLite file, open for writing.

use std::fs::{self, File};
use std::time::Duration;

use rusqlite::{Connection, OpenFlags, OptionalExtension};

use super::backlog::Batch;
use super::error::Fault;
use super::folder::Folder;
use super::format::{Format, Head, SCHEMA, checksum, pack};

/// Each write visits a page once, so a larger cache would only cost memory. Exclusive locking
/// keeps the log's index off the disk, so that no shared memory is needed.
pub(super) const SMALL_AND_PRIVATE: &str =
    "PRAGMA locking_mode = EXCLUSIVE; PRAGMA cache_size = -128;";

/// Most pages change in every write. Folding the log into the file after every fourth costs a
/// quarter more bytes than the writes themselves, where a rollback journal would double them.
const WRITES_PER_CHECKPOINT: u64 = 4;

pub(super) struct Database {
    connection: Connection,
    pub head: Head,
    writes: u64,
}

impl Database {
    /// Makes an empty history under another name first, so that a crash leaves no half of one.
    pub fn create(folder: &Folder, format: Format, head: &Head) -> Result<(), Fault> {
        let draft = folder.database().with_extension("new");
        File::create(&draft)?;
        let connection = Connection::open(&draft)?;
        connection.execute_batch(
            "PRAGMA locking_mode = EXCLUSIVE; PRAGMA page_size = 8192; PRAGMA journal_mode = OFF;
             PRAGMA synchronous = OFF; PRAGMA auto_vacuum = FULL;",
        )?;
        connection.execute_batch(SCHEMA)?;
        connection.pragma_update(None, "user_version", format.version())?;
        head.write(&connection)?;
        connection.pragma_update(None, "journal_mode", "WAL")?;
        connection.close().map_err(|(_, error)| error)?;
        File::open(&draft)?.sync_all()?;
        fs::rename(draft, folder.database())?;
        Ok(())
    }

    pub fn open(folder: &Folder) -> Result<Self, Fault> {
        // SQLite would quietly fall back to reading, and not say why.
        File::options().write(true).open(folder.database())?;
        let connection =
            Connection::open_with_flags(folder.database(), OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        connection.busy_timeout(Duration::ZERO)?;
        connection.execute_batch(SMALL_AND_PRIVATE)?;
        connection.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA wal_autocheckpoint = 0;
             PRAGMA temp_store = MEMORY;",
        )?;
        Ok(Self { head: Head::read(&connection)?, connection, writes: 0 })
    }

    pub fn keys(&self) -> Result<Vec<String>, Fault> {
        let mut statement = self.connection.prepare("SELECT key FROM records")?;
        Ok(statement.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    /// Writes the batch in one transaction. Writing a batch again does no harm.
    pub fn write(&mut self, batch: &Batch, format: Format) -> Result<(), Fault> {
        let transaction = self.connection.transaction()?;
        let total = change_records(&transaction, batch, self.head.total)?;
        let head = Head { total, clock: batch.clock.clone() };
        head.write(&transaction)?;
        if self.writes == 0 {
            transaction.pragma_update(None, "user_version", format.version())?;
        }
        transaction.commit()?;
        self.head = head;
        if self.writes.is_multiple_of(WRITES_PER_CHECKPOINT) {
            self.connection.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?;
        }
        self.writes += 1;
        Ok(())
    }
}

/// Applies the changes, and returns the new sum of the checksums.
fn change_records(connection: &Connection, batch: &Batch, mut total: u32) -> Result<u32, Fault> {
    let mut find = connection.prepare("SELECT checksum FROM records WHERE key = ?")?;
    let mut delete = connection.prepare("DELETE FROM records WHERE key = ?")?;
    let mut upsert = connection.prepare(
        "INSERT INTO records VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET checksum = ?2, value = ?3",
    )?;
    for (key, value) in &batch.changes {
        let old: Option<u32> = find.query_one([key], |row| row.get(0)).optional()?;
        total = total.wrapping_sub(old.unwrap_or(0));
        if let Some(value) = value {
            let packed = pack(value);
            let new = checksum(key, &packed);
            total = total.wrapping_add(new);
            upsert.execute((key, new, packed))?;
        } else {
            delete.execute([key])?;
        }
    }
    Ok(total)
}
