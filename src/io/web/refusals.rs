//! Counting the clients that met a limit, and logging them without a flood.

use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use strum::Display;
use tracing::warn;

use super::lock;

const LOG_EVERY: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display)]
pub(super) enum Refusal {
    #[strum(to_string = "it took too long to send its request")]
    SlowRequest,
    #[strum(to_string = "it took too long to read the answer")]
    SlowReader,
    #[strum(to_string = "its request is too large")]
    Oversized,
    #[strum(to_string = "there are too many connections, and it was the quietest")]
    Crowded,
    #[strum(to_string = "too many passwords are waiting to be checked")]
    TooManyLogins,
    #[strum(to_string = "the exporter is out of file descriptors or memory; see `ulimit -n`")]
    OutOfResources,
}

#[derive(Debug, Default)]
pub struct Refusals {
    total: AtomicU64,
    logged: Mutex<HashMap<Refusal, Instant>>,
}

impl Refusals {
    pub fn total(&self) -> u64 {
        self.total.load(Ordering::Relaxed)
    }

    pub(super) fn count(&self, refusal: Refusal) {
        let total = self.total.fetch_add(1, Ordering::Relaxed) + 1;
        let mut logged = lock(&self.logged);
        if logged.get(&refusal).is_none_or(|last| last.elapsed() >= LOG_EVERY) {
            logged.insert(refusal, Instant::now());
            warn!(
                "refused a web client: {refusal} ({total} refusals in all; each cause is logged once a minute)"
            );
        }
    }
}
