//! Finds out what a folder holds, without changing a byte of it.

use std::fs::File;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};
use url::Url;

use super::database::{Database, SMALL_AND_PRIVATE};
use super::error::{Fault, OpenError};
use super::folder::Folder;
use super::tables::FORMAT;

/// Its connections can only read.
pub(super) enum Found {
    Nothing,
    Format1(Connection),
    Current(Box<Database>),
}

/// What a locked folder holds.
pub(super) fn look_in(folder: &Folder) -> Result<Found, Fault> {
    let corrupt = |why: &str| Err(Fault::Corrupt(why.to_owned()));
    let has_log = folder.log().try_exists()?;
    if !folder.database().try_exists()? {
        return if has_log {
            corrupt("only its write-ahead log is left")
        } else {
            Ok(Found::Nothing)
        };
    }
    // Opened here first because the system's error says more than SQLite's. SQLite would also
    // delete the log of an empty file.
    if File::open(folder.database())?.metadata()?.len() == 0 {
        return corrupt("it is empty");
    }
    let connection = connect(folder, has_log)?;
    match connection.pragma_query_value(None, "user_version", |row| row.get(0))? {
        ..1 => corrupt("it has no format version"),
        1 => check_structure(&connection).map(|()| Found::Format1(connection)),
        FORMAT => Ok(Found::Current(Box::new(Database::on(connection)?))),
        found => {
            Err(OpenError::NewerFormat { file: folder.database(), found, known: FORMAT }.into())
        }
    }
}

/// This reads the whole file, which a start has no time for.
pub(super) fn check_structure(connection: &Connection) -> Result<(), Fault> {
    let verdict: String =
        connection.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
    if verdict == "ok" { Ok(()) } else { Err(Fault::Corrupt(verdict.replace('\n', " "))) }
}

/// A connection that works on a read-only or full disk: it takes no lock, and creates no file.
fn connect(folder: &Folder, has_log: bool) -> Result<Connection, Fault> {
    let mut uri = Url::from_file_path(folder.database())
        .map_err(|()| Fault::Disk("the path cannot be made absolute".to_owned()))?;
    // `immutable` would overlook a log, and without it SQLite would create one.
    uri.set_query(Some(if has_log { "vfs=unix-none" } else { "immutable=1" }));
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    let connection = Connection::open_with_flags(uri.as_str(), flags)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    connection.execute_batch(SMALL_AND_PRIVATE)?;
    Ok(connection)
}
