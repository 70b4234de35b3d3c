//! Counting the clients that met a limit, and logging them without a flood.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use tracing::warn;

use crate::io::sync::lock;

const LOG_EVERY: Duration = Duration::from_secs(60);

#[derive(Debug)]
pub struct Refusals {
    /// What a client of this port is called.
    client: &'static str,
    counted: Mutex<Counted>,
}

#[derive(Debug, Default)]
struct Counted {
    total: u64,
    last: Option<(Instant, &'static str)>,
    logged: HashMap<&'static str, Instant>,
}

impl Refusals {
    pub fn of(client: &'static str) -> Self {
        Self { client, counted: Mutex::default() }
    }

    pub fn total(&self) -> u64 {
        lock(&self.counted).total
    }

    /// The cause of the last one, if that is no older.
    pub fn last_within(&self, age: Duration) -> Option<&'static str> {
        lock(&self.counted).last.filter(|(time, _)| time.elapsed() <= age).map(|(_, cause)| cause)
    }

    pub fn count(&self, cause: impl Into<&'static str>) {
        let (cause, now, mut counted) = (cause.into(), Instant::now(), lock(&self.counted));
        (counted.total, counted.last) = (counted.total + 1, Some((now, cause)));
        if counted.logged.get(cause).is_none_or(|last| now - *last >= LOG_EVERY) {
            counted.logged.insert(cause, now);
            let (client, total) = (self.client, counted.total);
            warn!(
                "refused {client}: {cause} ({total} refusals in all; each cause is logged once a minute)"
            );
        }
    }
}
