//! Shares out file descriptors, so that scrapes leave some for the store and for our own clients.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use crate::core::failure::{Failure, Reason};
use crate::io::limits::{MOST_KEPT_BACK, OTHER_FILES};

const WANTED_FILES: u64 = 1 << 20;

pub struct Sockets {
    free: Arc<Semaphore>,
    total: usize,
    file_limit: u64,
}

impl Sockets {
    pub fn within_raised_limit() -> Self {
        let file_limit = rlimit::increase_nofile_limit(WANTED_FILES).unwrap_or(1_024);
        let kept_back = (file_limit / 4 + OTHER_FILES).min(MOST_KEPT_BACK);
        let total = file_limit.saturating_sub(kept_back).clamp(2, WANTED_FILES) as usize;
        Self { free: Arc::new(Semaphore::new(total)), total, file_limit }
    }

    /// The right to hold one socket.
    pub async fn reserve(&self, patience: Duration) -> Result<OwnedSemaphorePermit, Failure> {
        let permit = timeout(patience, self.free.clone().acquire_owned()).await;
        permit.ok().and_then(Result::ok).ok_or_else(|| {
            let limit = self.file_limit;
            let detail = format!("the exporter may open only {limit} files; raise `ulimit -n`");
            Failure::new(Reason::OutOfResources, detail)
        })
    }

    /// Whether idle sockets should be closed, so that every target gets its turn.
    pub fn are_scarce(&self) -> bool {
        self.free.available_permits() <= self.total / 4
    }
}
