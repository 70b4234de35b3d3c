//! What can go wrong with the store.

use std::io;
use std::path::PathBuf;

use rusqlite::ErrorCode;
use thiserror::Error;

/// Why the exporter must not start.
#[derive(Debug, Error)]
pub enum OpenError {
    #[error(
        "the storage folder {0} is in use by another process; stop that one, or give each exporter \
         its own --storage.path"
    )]
    InUse(PathBuf),
    #[error(
        "{file} has storage format {found}, which is newer than the format {known} of this version; \
         it was left untouched. Run a newer exporter, or choose another --storage.path"
    )]
    NewerFormat { file: PathBuf, found: i64, known: i64 },
    #[error("cannot start the store: {0}")]
    System(#[from] io::Error),
}

#[derive(Debug, Error)]
pub enum Fault {
    #[error(transparent)]
    Refused(#[from] OpenError),
    #[error("the file is corrupt: {0}")]
    Corrupt(String),
    #[error(
        "it holds a history that this process did not start from. That history is left as it is: \
         restart the exporter to resume it"
    )]
    OtherHistory,
    #[error("its file was removed or damaged, and will be written anew from memory")]
    Lost,
    /// Says nothing about the contents, and may pass.
    #[error("{0}")]
    Disk(String),
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::Disk(error.to_string())
    }
}

impl From<rusqlite::Error> for Fault {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            // `Unknown` is SQLite's plain error, such as a missing table. Without a code, a value
            // had the wrong type or a row was missing.
            None
            | Some(
                ErrorCode::DatabaseCorrupt
                | ErrorCode::NotADatabase
                | ErrorCode::TooBig
                | ErrorCode::Unknown,
            ) => Self::Corrupt(error.to_string()),
            Some(_) => Self::Disk(error.to_string()),
        }
    }
}
