//! What passes between the writer's thread and the store's owner.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::clock::ClockReading;
use super::queries::{Past, ReadError};
use crate::core::history::{Answer, Save};
use crate::core::time::Time;
use crate::io::sync::lock;

/// A write that takes longer than this makes the store unhealthy.
const HUNG_AFTER: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Status {
    pub healthy: bool,
    /// By the wall clock.
    pub last_write: Option<Time>,
}

/// Saves that follow each other, as one, with the clocks at the last.
pub(super) struct Batch {
    pub clock: ClockReading,
    pub save: Save,
}

impl Batch {
    pub fn follow_with(&mut self, later: Self) {
        self.save.follow_with(later.save);
        self.clock = later.clock;
    }
}

pub(super) type Reader = Box<dyn FnOnce(Result<Past<'_>, ReadError>) + Send>;

/// It is never locked during I/O.
#[derive(Default)]
pub(super) struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
pub(super) struct State {
    /// Oldest first. Only questions keep two batches apart.
    pub queue: Vec<Batch>,
    pub answers: Vec<Answer>,
    /// Each waits for the batches before it to be written.
    pub readers: Vec<Reader>,
    /// The history is gone, so additions are of no use until the core has carried over what it holds.
    pub is_lost: bool,
    pub failing: bool,
    pub writing_since: Option<Instant>,
    pub last_write: Option<Time>,
    pub stopping: bool,
    pub stopped: bool,
}

impl State {
    pub fn push(&mut self, batch: Batch) {
        let is_stuck = !self.status().healthy;
        match self.queue.last_mut().filter(|last| last.save.questions.is_empty()) {
            Some(last) => {
                last.follow_with(batch);
                if is_stuck {
                    last.save.additions.shrink(last.clock.time);
                }
            }
            None => self.queue.push(batch),
        }
    }

    pub fn has_work(&self) -> bool {
        self.stopping || !self.queue.is_empty() || !self.readers.is_empty()
    }

    pub fn status(&self) -> Status {
        let hung = self.writing_since.is_some_and(|since| since.elapsed() > HUNG_AFTER);
        Status { healthy: !self.failing && !hung, last_write: self.last_write }
    }
}

impl Shared {
    pub fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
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

    pub fn wait(&self, timeout: Duration, until: impl Fn(&State) -> bool) -> MutexGuard<'_, State> {
        let waited = self.changed.wait_timeout_while(self.state(), timeout, |state| !until(state));
        waited.unwrap_or_else(PoisonError::into_inner).0
    }
}
