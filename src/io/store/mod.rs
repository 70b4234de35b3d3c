//! Keeps the core's records in a SQLite file, so that budgets outlive the process.
//!
//! [`Store::open`] reads the history without touching it. After that one thread does all the
//! writing, and [`Store::save`] only hands it changes.

mod backlog;
mod clock;
mod database;
mod error;
mod folder;
mod format;
#[cfg(test)]
mod format1;
mod history;
#[cfg(test)]
mod tests;
mod writer;

use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use tracing::{info, warn};

use self::error::Fault;
pub use self::error::OpenError;
use self::folder::Folder;
use self::format::Format;
use self::writer::{Origin, Shared, Writer};
use crate::core::record::{Change, Record};
use crate::core::time::Time;
use crate::io::clock::wall_clock;

/// How long a stop waits for a disk that does not answer.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(10);

/// Dropping it writes what waits and releases the folder, which blocks for ten seconds at most.
pub struct Store {
    shared: Arc<Shared>,
}

pub struct Opened<T> {
    pub store: Store,
    /// The core's time at which to go on.
    pub now: Time,
    /// What `restore` made of the history. Without one, start afresh.
    pub restored: Option<T>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Status {
    pub healthy: bool,
    /// By the wall clock.
    pub last_write: Option<Time>,
}

/// What a batch must hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wanted {
    /// What changed since the last batch.
    Changes,
    /// Every record, since the file was removed or damaged while it was in use.
    Everything,
}

impl Store {
    /// Takes the folder and hands its history, if there is one, to `restore` with the time to
    /// resume at. A history that `restore` rejects is set aside like any other corrupt one.
    ///
    /// A disk that cannot be read or written is no error: the store is then unhealthy and keeps
    /// trying. `longest_period` is that of the configured SLOs.
    pub fn open<T, E: Display>(
        path: &Path,
        longest_period: Duration,
        restore: impl FnOnce(Time, Vec<Record>) -> Result<T, E>,
    ) -> Result<Opened<T>, OpenError> {
        Self::open_as(Format::CURRENT, path, longest_period, restore)
    }

    fn open_as<T, E: Display>(
        format: Format,
        path: &Path,
        longest_period: Duration,
        restore: impl FnOnce(Time, Vec<Record>) -> Result<T, E>,
    ) -> Result<Opened<T>, OpenError> {
        // Unhandled, this signal turns a write past `ulimit -f` into the end of the process.
        signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::default())?;

        let mut folder = Folder::new(path);
        let found = match folder.lock().and_then(|()| history::read(&folder, format)) {
            Err(Fault::Refused(refusal)) => return Err(refusal),
            // The writer meets any other fault again, and deals with it.
            found => found.ok().flatten(),
        };

        let shared = Arc::new(Shared::default());
        let mut reading = clock::read(wall_clock());
        let (mut origin, mut restored) = (Origin::Nothing, None);
        if let Some(history) = found {
            let away = clock::time_away(&history.head.clock, &reading, longest_period);
            if let Some(doubt) = away.doubt {
                warn!("{doubt}");
            }
            let now = history.head.clock.time + away.duration;
            shared.state().backlog.know_stored(history.records.iter().map(|record| &record.key));
            let (records, upgrade) = format.upgrade(history.version, history.records);
            match restore(now, records) {
                Ok(value) => {
                    let away =
                        humantime::format_duration(Duration::from_secs(away.duration.as_secs()));
                    info!("resuming the history in {}, last written {away} ago", path.display());
                    reading.time = now;
                    shared.state().backlog.add(reading.clone(), upgrade);
                    (origin, restored) = (Origin::Resumed(history.head.clock), Some(value));
                }
                Err(error) => origin = Origin::Rejected(history.head, error.to_string()),
            }
        }

        // A first write at once, so that the status is right from the start.
        let now = reading.time;
        shared.state().backlog.add(reading, Vec::new());
        let mut writer = Writer::new(folder, format, origin, Arc::clone(&shared));
        writer.write_backlog();
        std::thread::Builder::new().name("store".to_owned()).spawn(move || writer.run())?;
        Ok(Opened { store: Self { shared }, now, restored })
    }

    /// Queues one consistent batch, taken at the core's time `now`. Never waits for the disk.
    pub fn save(&self, now: Time, take: impl FnOnce(Wanted) -> Vec<Change>) {
        let everything = self.shared.state().needs_everything;
        let changes = take(if everything { Wanted::Everything } else { Wanted::Changes });
        let reading = clock::read(now);
        self.shared.update(|state| {
            if everything {
                (state.backlog, state.needs_everything) = Default::default();
            }
            state.backlog.add(reading, changes);
        });
    }

    pub fn status(&self) -> Status {
        self.shared.state().status()
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        if !self.shared.stop(CLOSE_TIMEOUT) {
            warn!("stopping without the last write: the disk does not answer");
        }
    }
}
