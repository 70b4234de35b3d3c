//! The thread that writes, and retries for as long as the disk fails.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use tracing::{error, info, warn};

use super::backlog::Backlog;
use super::database::Database;
use super::error::Fault;
use super::folder::{Fingerprint, Folder};
use super::format::{Format, Head};
use super::{Status, clock, history};
use crate::core::record::ClockReading;
use crate::core::time::Time;
use crate::io::clock::wall_clock;

const FIRST_RETRY: Duration = Duration::from_secs(1);
const SLOWEST_RETRY: Duration = Duration::from_secs(8);
/// A write that takes longer than this makes the store unhealthy.
const HUNG_AFTER: Duration = Duration::from_secs(60);

/// What the writer and the [`super::Store`] share. It is never locked during I/O.
#[derive(Default)]
pub(super) struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
pub(super) struct State {
    pub backlog: Backlog,
    /// The stored records are gone, so changes are of no use until the core has given them all.
    pub needs_everything: bool,
    failing: bool,
    writing_since: Option<Instant>,
    last_write: Option<Time>,
    stopping: bool,
    stopped: bool,
}

impl State {
    pub fn status(&self) -> Status {
        let hung = self.writing_since.is_some_and(|since| since.elapsed() > HUNG_AFTER);
        Status { healthy: !self.failing && !hung, last_write: self.last_write }
    }

    #[cfg(test)]
    pub fn is_idle(&self) -> bool {
        self.backlog.is_empty() && self.writing_since.is_none()
    }
}

impl Shared {
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn update(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.state());
        self.changed.notify_all();
    }

    /// Asks for a last write, and says whether the writer ended in time.
    pub fn stop(&self, timeout: Duration) -> bool {
        self.update(|state| state.stopping = true);
        self.wait(timeout, |state| state.stopped).stopped
    }

    fn wait(&self, timeout: Duration, until: impl Fn(&State) -> bool) -> MutexGuard<'_, State> {
        let waited = self.changed.wait_timeout_while(self.state(), timeout, |state| !until(state));
        waited.unwrap_or_else(PoisonError::into_inner).0
    }
}

/// What the core's records grew from. Changes may only be written on top of that.
pub(super) enum Origin {
    /// No stored history, so the backlog holds all the core's records.
    Nothing,
    /// The same, having rejected this history for this reason.
    Rejected(Head, String),
    /// The history whose last write had these clocks.
    Resumed(ClockReading),
}

pub(super) struct Writer {
    // Before the folder, so that it is closed before the lock goes.
    database: Option<(Database, Fingerprint)>,
    folder: Folder,
    format: Format,
    origin: Origin,
    /// The last write that was tried, which may have reached the disk even if it failed.
    attempt: Option<ClockReading>,
    /// Whether to check the whole file before writing to it again.
    suspect: bool,
    shared: Arc<Shared>,
    /// While writes fail: the fault as it was logged, and the time to the next try.
    failure: Option<(String, Duration)>,
}

impl Writer {
    pub fn new(folder: Folder, format: Format, origin: Origin, shared: Arc<Shared>) -> Self {
        Self {
            database: None,
            folder,
            format,
            origin,
            attempt: None,
            suspect: false,
            shared,
            failure: None,
        }
    }

    pub fn run(mut self) {
        let shared = Arc::clone(&self.shared);
        loop {
            let stopping = match &self.failure {
                Some((_, pause)) => shared.wait(*pause, |state| state.stopping),
                None => {
                    shared.wait(Duration::MAX, |state| state.stopping || !state.backlog.is_empty())
                }
            }
            .stopping;
            self.write_backlog();
            if stopping {
                break;
            }
        }
        drop(self);
        shared.update(|state| state.stopped = true);
    }

    pub fn write_backlog(&mut self) {
        self.shared.state().writing_since = Some(Instant::now());
        let outcome = self.try_write();
        self.suspect |= matches!(outcome, Err(Fault::Corrupt(_)));
        let path = self.folder.path.display();
        match (outcome, self.failure.take()) {
            (Ok(()), None) => {}
            (Ok(()), Some(_)) => info!("the store in {path} is written again, and has caught up"),
            (Err(fault), before) => {
                let fault = fault.to_string();
                if before.as_ref().is_none_or(|(logged, _)| *logged != fault) {
                    warn!(
                        "cannot write to the store in {path}, so new history is kept in memory: {fault}"
                    );
                }
                let pause = before.map_or(FIRST_RETRY, |(_, pause)| SLOWEST_RETRY.min(2 * pause));
                self.failure = Some((fault, pause));
            }
        }
        let mut state = self.shared.state();
        (state.failing, state.writing_since) = (self.failure.is_some(), None);
    }

    /// After a fault the file is opened anew, which also tells what really reached it.
    fn try_write(&mut self) -> Result<(), Fault> {
        let reused = self.database.take().and_then(|(database, as_left)| {
            self.suspect |= self.folder.fingerprint() != as_left;
            (!self.suspect).then_some(database)
        });
        let stale = reused.is_none() || self.shared.state().backlog.is_stale();
        let mut database = reused.map_or_else(|| self.connect(), Ok)?;
        if stale {
            let keys = database.keys()?;
            self.shared.state().backlog.know_stored(&keys);
        }
        let batch = self.shared.state().backlog.take();
        if let Some(batch) = batch {
            self.attempt = Some(batch.clock.clone());
            if let Err(fault) = database.write(&batch, self.format) {
                self.shared.state().backlog.put_back(batch);
                return Err(fault);
            }
            self.origin = Origin::Resumed(batch.clock);
            self.shared.state().last_write = Some(wall_clock());
        }
        self.database = Some((database, self.folder.fingerprint()));
        Ok(())
    }

    fn connect(&mut self) -> Result<Database, Fault> {
        self.notice_loss()?;
        if self.shared.state().needs_everything {
            return Err(Fault::Lost);
        }
        self.folder.lock()?;
        if !matches!(self.origin, Origin::Resumed(_)) {
            self.make_room()?;
            let head = Head { total: 0, clock: clock::read(wall_clock()) };
            Database::create(&self.folder, self.format, &head)?;
            info!("starting a new file of history in {}", self.folder.path.display());
            (self.origin, self.attempt) = (Origin::Resumed(head.clock), None);
        }
        let database = Database::open(&self.folder)?;
        let found = &database.head.clock;
        let is_last = matches!(&self.origin, Origin::Resumed(last) if last == found);
        if !is_last && self.attempt.as_ref() != Some(found) {
            return Err(Fault::OtherHistory);
        }
        self.origin = Origin::Resumed(found.clone());
        Ok(database)
    }

    fn notice_loss(&mut self) -> Result<(), Fault> {
        let Origin::Resumed(_) = self.origin else { return Ok(()) };
        if self.suspect || !self.folder.database().try_exists()? {
            match history::read(&self.folder, self.format) {
                Ok(Some(_)) => {}
                Ok(None) | Err(Fault::Corrupt(_)) => {
                    if !self.folder.database().try_exists()? {
                        self.folder.unlock();
                    }
                    self.origin = Origin::Nothing;
                    self.shared.state().needs_everything = true;
                }
                Err(fault) => return Err(fault),
            }
        }
        self.suspect = false;
        Ok(())
    }

    /// Sets a corrupt history aside. A sound one stays, and then nothing can be written.
    fn make_room(&self) -> Result<(), Fault> {
        let why = match (history::read(&self.folder, self.format), &self.origin) {
            (Ok(None), _) => return Ok(()),
            (Ok(Some(found)), Origin::Rejected(head, why)) if found.head == *head => why.clone(),
            (Ok(Some(_)), _) => return Err(Fault::OtherHistory),
            (Err(Fault::Corrupt(why)), _) => why,
            (Err(fault), _) => return Err(fault),
        };
        let name = self.folder.set_aside().map_err(|error| {
            Fault::Disk(format!("the file is corrupt ({why}), and cannot be set aside: {error}"))
        })?;
        error!(
            "{} is corrupt ({why}); it is set aside as {name}",
            self.folder.database().display()
        );
        Ok(())
    }
}
