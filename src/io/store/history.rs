//! Reading and checking a stored history, without changing a byte of it.

use std::fs::File;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};
use url::Url;

use super::error::{Fault, OpenError};
use super::folder::Folder;
use super::format::{Format, Head, checksum, unpack};
use crate::core::record::Record;

pub(super) struct History {
    pub version: i64,
    pub head: Head,
    pub records: Vec<Record>,
}

/// The history in a locked folder, or `None` if there certainly is none.
pub(super) fn read(folder: &Folder, format: Format) -> Result<Option<History>, Fault> {
    let corrupt = |why: &str| Err(Fault::Corrupt(why.to_owned()));
    let has_log = folder.log().try_exists()?;
    if !folder.database().try_exists()? {
        return if has_log { corrupt("only its write-ahead log is left") } else { Ok(None) };
    }
    // Opened here first because the system's error says more than SQLite's. SQLite would also
    // delete the log of an empty file.
    if File::open(folder.database())?.metadata()?.len() == 0 {
        return corrupt("it is empty");
    }
    let connection = connect(folder, has_log)?;

    let version = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    if version > format.version() {
        let (file, known) = (folder.database(), format.version());
        return Err(OpenError::NewerFormat { file, found: version, known }.into());
    }
    if version < 1 {
        return corrupt("it has no format version");
    }
    let verdict: String =
        connection.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
    if verdict != "ok" {
        return corrupt(&verdict.replace('\n', " "));
    }

    let head = Head::read(&connection)?;
    let (mut records, mut total) = (Vec::new(), 0_u32);
    let mut statement =
        connection.prepare("SELECT key, checksum, value FROM records ORDER BY key")?;
    for row in statement.query_map([], |row| row.try_into())? {
        let (key, stored, value): (String, u32, Vec<u8>) = row?;
        if stored != checksum(&key, &value) {
            return corrupt("a record fails its checksum");
        }
        total = total.wrapping_add(stored);
        records.push(Record { key, value: unpack(&value)? });
    }
    if total != head.total {
        return corrupt("its records are not those of the last write");
    }
    Ok(Some(History { version, head, records }))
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
    connection.execute_batch(super::database::SMALL_AND_PRIVATE)?;
    Ok(connection)
}
