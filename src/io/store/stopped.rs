//! Opens the history of an exporter that is not running, and changes no byte of its folder.

use std::fs::{File, TryLockError};
use std::path::Path;

use super::database::Database;
use super::error::Fault;
use super::folder::Folder;
use super::format1;
use super::found::{Found, look_in};
use super::queries::ReadError;

pub fn open_stopped(path: &Path) -> Result<Database, ReadError> {
    let refused = |why: &str| ReadError::Refused(format!("{}: {why}", path.display()));
    let folder = File::open(path).map_err(|error| refused(&error.to_string()))?;
    if !path.is_dir() {
        return Err(refused("this is a file; give the folder that it is in"));
    }
    // The lock is given up at once, so that a report never keeps the exporter from starting.
    if let Err(TryLockError::WouldBlock) = folder.try_lock_shared() {
        return Err(refused("an exporter is running on this folder; ask it with --url instead"));
    }
    drop(folder);
    let open = || -> Result<Option<Database>, Fault> {
        Ok(match look_in(&Folder::new(path))? {
            Found::Nothing => None,
            Found::Current(database) => Some(*database),
            Found::Format1(old) => {
                let (mut database, save) = (Database::in_memory()?, format1::read(&old)?);
                database.write(database.next_head(&format1::clock(&old)?, &save), &save)?;
                Some(database)
            }
        })
    };
    open()
        .map_err(|fault| ReadError::Unreadable(fault.to_string()))?
        .ok_or_else(|| refused("this folder holds no history"))
}
