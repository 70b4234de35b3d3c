//! Since when there has been no break in what a pool's SLOs are told.

use crate::core::settings::Indicator;
use crate::core::time::Time;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Unbroken {
    /// The exporter has been running.
    running: Option<Time>,
    /// It has known whether the pool is available.
    known: Option<Time>,
    /// The pool has been available, so that its servers' counts have come in.
    available: Option<Time>,
}

impl Unbroken {
    pub fn extend(&mut self, available: Option<bool>, from: Time) {
        let since = |known: Option<Time>, holds: bool| holds.then(|| known.unwrap_or(from));
        self.running = since(self.running, true);
        self.known = since(self.known, available.is_some());
        self.available = since(self.available, available == Some(true));
    }

    pub fn since(self, indicator: Indicator) -> Option<Time> {
        match indicator {
            Indicator::Availability => self.known,
            _ if indicator.is_probe() => self.running,
            _ => self.available,
        }
    }
}
