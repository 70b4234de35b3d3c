//! The storage folder: its files, its lock, and setting a damaged history aside.

use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use super::error::{Fault, OpenError};

const DATABASE: &str = "history.db";
const LOG_SUFFIX: &str = "-wal";
/// A process that was just killed may take a moment to let go.
const LOCK_PATIENCE: Duration = Duration::from_secs(1);

pub(super) struct Folder {
    pub path: PathBuf,
    locks: Vec<File>,
}

/// Changes when one of the history's files is removed, replaced or written to.
#[derive(PartialEq)]
pub(super) struct Fingerprint([Option<(u64, u64, Option<SystemTime>)>; 2]);

impl Folder {
    pub fn new(path: &Path) -> Self {
        // SQLite would read a relative path that starts with `file:` as a URI.
        let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        Self { path, locks: Vec::new() }
    }

    pub fn database(&self) -> PathBuf {
        self.path.join(DATABASE)
    }

    /// Where a new history is written before it takes the place of any other.
    pub fn draft(&self) -> PathBuf {
        self.path.join("history.new")
    }

    /// Makes the draft the history, in one step that outlasts a power cut.
    pub fn adopt_draft(&self) -> io::Result<()> {
        fs::rename(self.draft(), self.database())?;
        // Not every file system can sync a folder.
        let _ = File::open(&self.path).and_then(|folder| folder.sync_all());
        Ok(())
    }

    /// Copies a history without a log, for whoever goes back to the exporter that wrote it.
    pub fn keep_copy(&self, format: i64) -> io::Result<String> {
        let name = format!("{DATABASE}.format-{format}");
        fs::copy(self.database(), self.path.join(&name))?;
        File::open(self.path.join(&name))?.sync_all()?;
        Ok(name)
    }

    /// SQLite's write-ahead log, which is part of the history while it exists.
    pub fn log(&self) -> PathBuf {
        self.path.join(format!("{DATABASE}{LOG_SUFFIX}"))
    }

    /// Makes the folder if need be, and keeps other processes out of it.
    pub fn lock(&mut self) -> Result<(), Fault> {
        if !self.locks.is_empty() {
            return Ok(());
        }
        fs::create_dir_all(&self.path)?;
        // The folder itself can be locked on a read-only disk, but over NFS only a file's lock
        // reaches other machines.
        let mut locks = vec![File::open(&self.path)?];
        locks.extend(File::options().append(true).create(true).open(self.path.join("lock")));
        let deadline = Instant::now() + LOCK_PATIENCE;
        for file in &locks {
            // Where the file system has no locks, the writer still notices another's writes.
            while let Err(TryLockError::WouldBlock) = file.try_lock() {
                if Instant::now() > deadline {
                    return Err(OpenError::InUse(self.path.clone()).into());
                }
                std::thread::sleep(LOCK_PATIENCE / 20);
            }
        }
        self.locks = locks;
        Ok(())
    }

    /// Lets go, for when the path may now lead to another folder.
    pub fn unlock(&mut self) {
        self.locks.clear();
    }

    pub fn fingerprint(&self) -> Fingerprint {
        let of = |path| {
            fs::metadata(path).ok().map(|file| (file.ino(), file.len(), file.modified().ok()))
        };
        Fingerprint([of(self.database()), of(self.log())])
    }

    /// Renames the history to a name that nothing has, and returns that name.
    pub fn set_aside(&self) -> io::Result<String> {
        let stamp = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
        let mut name = format!("{DATABASE}.corrupt-{}", stamp.replace([':', '-'], ""));
        let log_of = |name: &str| self.path.join(format!("{name}{LOG_SUFFIX}"));
        while self.path.join(&name).try_exists()? || log_of(&name).try_exists()? {
            name.push('+');
        }
        for (from, to) in [(self.database(), self.path.join(&name)), (self.log(), log_of(&name))] {
            if from.try_exists()? {
                fs::rename(from, to)?;
            }
        }
        Ok(name)
    }
}
