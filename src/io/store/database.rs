//! One SQLite database of format 2.

use std::fs::{self, File};
use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, OpenFlags};

use super::clock::ClockReading;
use super::error::Fault;
use super::folder::Folder;
use super::queries::{self, Past, ReadError};
use super::tables::{ALL_TABLES, FORMAT, HeadRow};
use crate::core::history::{Answer, Save, Stored};
use crate::core::time::{MINUTE, Time};

/// Exclusive locking keeps the log's index off the disk, so that no shared memory is needed. Writes
/// go in the order of their keys, so a larger cache would only cost memory.
pub(super) const SMALL_AND_PRIVATE: &str =
    "PRAGMA locking_mode = EXCLUSIVE; PRAGMA cache_size = -256; PRAGMA temp_store = MEMORY;";
/// Every write changes the same pages, so the log is folded into the file only once it is this large,
/// or holds this many writes.
const LOG_BYTES: u64 = 24 << 20;
const WRITES_PER_LOG: u32 = 60;
const EXPIRE_EVERY: Duration = MINUTE.saturating_mul(10);

pub struct Database {
    connection: Connection,
    /// Absent if there is none, or it is unreadable.
    head: Option<HeadRow>,
    writes_in_log: u32,
    expired_at: Option<Time>,
}

impl Database {
    /// A history that lasts as long as this value.
    pub fn in_memory() -> Result<Self, Fault> {
        Self::with_new_tables(Connection::open_in_memory()?)
    }

    fn with_new_tables(connection: Connection) -> Result<Self, Fault> {
        // A write changes a page or two of each table, so its size goes by that of the pages.
        connection.execute_batch("PRAGMA page_size = 2048; PRAGMA auto_vacuum = INCREMENTAL;")?;
        ALL_TABLES.iter().try_for_each(|table| connection.execute_batch(&table.create()))?;
        connection.pragma_update(None, "user_version", FORMAT)?;
        Self::on(connection)
    }

    pub(super) fn on(connection: Connection) -> Result<Self, Fault> {
        connection.set_prepared_statement_cache_capacity(4 * ALL_TABLES.len());
        ALL_TABLES.iter().try_for_each(|table| connection.prepare(&table.select("")).map(drop))?;
        Ok(Self {
            head: queries::read_head(&connection)?,
            connection,
            writes_in_log: 0,
            expired_at: None,
        })
    }

    /// Writes a whole new history to a file that nothing reads yet.
    pub(super) fn create(path: &Path, clock: &ClockReading, save: &Save) -> Result<HeadRow, Fault> {
        File::create(path)?;
        let connection = Connection::open(path)?;
        connection.execute_batch(SMALL_AND_PRIVATE)?;
        connection.execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;")?;
        let mut database = Self::with_new_tables(connection)?;
        let head = database.next_head(clock, save);
        database.write(head.clone(), save)?;
        database.connection.pragma_update(None, "journal_mode", "WAL")?;
        database.connection.close().map_err(|(_, error)| error)?;
        File::open(path)?.sync_all()?;
        Ok(head)
    }

    pub(super) fn open_to_write(folder: &Folder) -> Result<Self, Fault> {
        Self::on(connect_to_write(folder)?)
    }

    pub(super) fn head(&self) -> Option<&HeadRow> {
        self.head.as_ref()
    }

    pub(super) fn connection(&self) -> &Connection {
        &self.connection
    }

    /// What a start resumes from, and the clocks at the last write, as far as they are known.
    pub(super) fn load(&self) -> Result<(Stored, Option<ClockReading>), Fault> {
        let (stored, checkpoint) = queries::load(&self.connection, self.head())?;
        let guess = checkpoint.map(|time| ClockReading { time, wall: time, boot: None });
        Ok((stored, self.head().map(ClockReading::of).or(guess)))
    }

    /// It differs from that of every other write, so it tells later whether this one was made.
    pub(super) fn next_head(&self, clock: &ClockReading, save: &Save) -> HeadRow {
        let watching_since = save.watching_since.map(Time::millis);
        HeadRow {
            id: 1,
            writes: self.head().map_or(0, |head| head.writes).saturating_add(1),
            time_ms: clock.time.millis(),
            wall_ms: clock.wall.millis(),
            boot_id: clock.boot.as_ref().map(|(id, _)| id.clone()),
            uptime_ms: clock.boot.as_ref().map(|(_, uptime)| uptime.as_millis() as i64),
            watching_since_ms: watching_since
                .or(self.head().and_then(|head| head.watching_since_ms)),
            filled_until_ms: save
                .filled_until
                .map(Time::millis)
                .max(self.head().and_then(|head| head.filled_until_ms)),
        }
    }

    /// One transaction.
    pub(super) fn write(&mut self, head: HeadRow, save: &Save) -> Result<(), Fault> {
        let (transaction, now) = (self.connection.transaction()?, Time::from_millis(head.time_ms));
        queries::write(&transaction, &head, save)?;
        if let Some(retention) = save.retention
            && self.expired_at.is_none_or(|last| now.since(last) >= EXPIRE_EVERY)
        {
            queries::expire(&transaction, retention, now)?;
            self.expired_at = Some(now);
        }
        transaction.commit()?;
        (self.head, self.writes_in_log) = (Some(head), self.writes_in_log.saturating_add(1));
        Ok(())
    }

    pub(super) fn fold_log_if_due(&mut self, folder: &Folder) -> Result<(), Fault> {
        let is_large = fs::metadata(folder.log()).is_ok_and(|log| log.len() >= LOG_BYTES);
        if is_large || self.writes_in_log >= WRITES_PER_LOG {
            self.connection.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?;
            self.writes_in_log = 0;
        }
        Ok(())
    }

    /// Answers a save's questions and writes it, on the caller's thread.
    pub fn save(&mut self, now: Time, mut save: Save) -> Result<Vec<Answer>, Fault> {
        let answers = answer(Some(self), &mut save, now)?;
        let clock = ClockReading { time: now, wall: now, boot: None };
        self.write(self.next_head(&clock, &save), &save)?;
        Ok(answers)
    }

    pub fn past(&self) -> Result<Past<'_>, ReadError> {
        Past::new(&self.connection, self.head())
    }

    pub fn stored(&self) -> Result<Stored, Fault> {
        Ok(self.load()?.0)
    }

    /// Of the pages that are in use.
    pub fn bytes(&self) -> Result<u64, Fault> {
        let sql = "SELECT (page_count - freelist_count) * page_size
                   FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
        Ok(self.connection.query_one(sql, [], |row| row.get::<_, i64>(0))?.cast_unsigned())
    }
}

/// Takes the questions out of a save that is not written yet, and answers them. After a fault they
/// are still there.
pub(super) fn answer(
    database: Option<&Database>,
    save: &mut Save,
    now: Time,
) -> Result<Vec<Answer>, Fault> {
    if save.questions.is_empty() {
        return Ok(Vec::new());
    }
    let connection = database.map(Database::connection);
    let found = queries::answer(connection, &mut save.additions, &save.questions, now)?;
    let answer =
        |(question, (ledger, recounted))| Answer { question, ledger: Some(ledger), recounted };
    Ok(save.questions.drain(..).zip(found).map(answer).collect())
}

/// Of any format. Closing it folds the log into the file.
pub(super) fn connect_to_write(folder: &Folder) -> Result<Connection, Fault> {
    // SQLite would quietly fall back to reading, and not say why.
    File::options().write(true).open(folder.database())?;
    let connection =
        Connection::open_with_flags(folder.database(), OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    connection.busy_timeout(Duration::ZERO)?;
    connection.execute_batch(SMALL_AND_PRIVATE)?;
    connection.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA wal_autocheckpoint = 0;",
    )?;
    Ok(connection)
}
