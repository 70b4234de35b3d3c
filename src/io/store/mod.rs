//! Keeps the history in a SQLite file, so that budgets outlive the process.
//!
//! [`Store::open`] reads the history without touching it. After that one thread does all the
//! writing and answers the core's questions, and [`Store::save`] only hands it work.

mod clock;
mod database;
mod error;
mod folder;
mod format1;
mod found;
mod memory;
mod queries;
mod shared;
mod stopped;
mod tables;
#[cfg(test)]
mod tests;
mod writer;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use tracing::{info, warn};

use self::clock::ClockReading;
pub use self::database::Database;
pub use self::error::{Fault, OpenError};
use self::folder::Folder;
use self::found::{Found, look_in};
pub use self::queries::{Holes, Past, ReadError};
pub use self::shared::Status;
use self::shared::{Batch, Shared};
pub use self::stopped::open_stopped;
pub use self::tables::{ALL_TABLES, FORMAT, Schema};
use self::writer::{Base, Writer};
use crate::core::history::{Answer, Save, Stored};
use crate::core::time::Time;
use crate::io::clock::wall_clock;

/// How long a stop waits for a disk that does not answer.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(10);

/// Dropping it writes what waits and releases the folder, which blocks for ten seconds at most.
pub struct Store {
    shared: Arc<Shared>,
}

pub struct Opened {
    pub store: Store,
    /// The core's time at which to go on.
    pub now: Time,
    /// Without a history, start afresh.
    pub stored: Option<Stored>,
}

/// What a save must hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wanted {
    /// What has changed since the last.
    Changes,
    /// All that memory holds, since the file was removed or damaged while it was in use.
    Everything,
}

/// A history as a start finds it.
#[derive(Default)]
struct Resumed {
    stored: Option<Stored>,
    last_write: Option<ClockReading>,
    /// What an older format holds, to be written in this one.
    upgrade: Save,
}

fn resume(folder: &mut Folder) -> Result<(Base, Resumed), Fault> {
    folder.lock()?;
    Ok(match look_in(folder)? {
        Found::Nothing => (Base::Nothing, Resumed::default()),
        Found::Format1(connection) => {
            let (clock, upgrade) = (format1::clock(&connection)?, format1::read(&connection)?);
            let stored = Some(Stored::after(&upgrade, clock.time));
            (Base::Format1(clock.clone()), Resumed { stored, last_write: Some(clock), upgrade })
        }
        Found::Current(database) => {
            let (stored, last_write) = database.load()?;
            let resumed = Resumed { stored: Some(stored), last_write, ..Resumed::default() };
            (Base::Written(database.head().cloned()), resumed)
        }
    })
}

impl Store {
    /// Takes the folder and reads its history, if there is one.
    ///
    /// A disk that cannot be read or written is no error: the store is then unhealthy and keeps
    /// trying. `longest_period` is that of the configured SLOs.
    pub fn open(path: &Path, longest_period: Duration) -> Result<Opened, OpenError> {
        // Unhandled, this signal turns a write past `ulimit -f` into the end of the process.
        signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::default())?;

        let mut folder = Folder::new(path);
        let (base, Resumed { stored, last_write, upgrade }) = match resume(&mut folder) {
            Ok(resumed) => resumed,
            Err(Fault::Refused(refusal)) => return Err(refusal),
            Err(Fault::Corrupt(why)) => (Base::Corrupt(why), Resumed::default()),
            // The writer meets any other fault again, and deals with it.
            Err(_) => (Base::Nothing, Resumed::default()),
        };
        let mut clock = clock::read(wall_clock());
        if let Some(last_write) = last_write {
            let away = clock::time_away(&last_write, &clock, longest_period);
            if let Some(doubt) = away.doubt {
                warn!("{doubt}");
            }
            clock.time = last_write.time + away.duration;
            let away = humantime::format_duration(Duration::from_secs(away.duration.as_secs()));
            info!("resuming the history in {}, last written {away} ago", path.display());
        }

        // A first write at once, so that the status is right from the start.
        let (shared, now) = (Arc::new(Shared::default()), clock.time);
        let watching_since = stored.as_ref().and_then(|stored| stored.watching_since);
        let save = Save { watching_since: watching_since.or(Some(now)), ..upgrade };
        shared.state().push(Batch { clock, save });
        let mut writer = Writer::new(folder, base, Arc::clone(&shared));
        writer.work();
        std::thread::Builder::new().name("store".to_owned()).spawn(move || writer.run())?;
        Ok(Opened { store: Self { shared }, now, stored })
    }

    /// Goes on with a history that is kept only as long as this value.
    pub fn in_memory(database: Database) -> std::io::Result<Self> {
        let shared = Arc::new(Shared::default());
        let own = Arc::clone(&shared);
        std::thread::Builder::new()
            .name("store".to_owned())
            .spawn(move || memory::keep(database, &own))?;
        Ok(Self { shared })
    }

    /// Queues a save, taken at the core's time `now`. Never waits for the disk.
    pub fn save(&self, now: Time, take: impl FnOnce(Wanted) -> Save) {
        let is_lost = self.shared.state().is_lost;
        let save = take(if is_lost { Wanted::Everything } else { Wanted::Changes });
        let clock = clock::read(now);
        self.shared.update(|state| {
            if is_lost {
                (state.queue, state.is_lost) = Default::default();
            }
            state.push(Batch { clock, save });
        });
    }

    /// Reads the history on the store's thread, after the saves that are queued.
    pub fn read(&self, reader: impl FnOnce(Result<Past<'_>, ReadError>) + Send + 'static) {
        self.shared.update(|state| state.readers.push(Box::new(reader)));
    }

    /// The answers that have come since the last call.
    pub fn take_answers(&self) -> Vec<Answer> {
        std::mem::take(&mut self.shared.state().answers)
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
