//! When to open a new connection. A load balancer picks its server for each one, so a connection
//! that is kept for ever would hide the others.

use crate::core::engine::Snapshot;

const MOST_SCRAPES_ON_ONE: u8 = 60;
/// So many scrapes get a connection each: a target's first, and those after a change of process.
const AT_FIRST: u8 = 3;
const AFTER_A_CHANGE: u8 = 30;

pub struct Renewal {
    /// The start time and the work done on the last page.
    last: Option<(Option<f64>, u64)>,
    scrapes: u8,
    single_ones_left: u8,
}

impl Default for Renewal {
    fn default() -> Self {
        Self { last: None, scrapes: 0, single_ones_left: AT_FIRST }
    }
}

impl Renewal {
    /// Whether the connection that brought this page, or failed to, may serve the next scrape.
    pub fn keeps_after(&mut self, page: Option<&Snapshot>) -> bool {
        if let Some(page) = page {
            let started = page.processes.iter().find_map(|process| process.started);
            let work =
                page.engines().map(|engine| engine.counts.work()).fold(0, u64::saturating_add);
            if self
                .last
                .replace((started, work))
                .is_some_and(|old| old.0 != started || old.1 > work)
            {
                self.single_ones_left = AFTER_A_CHANGE;
            }
        }
        self.scrapes += 1;
        let keeps = self.single_ones_left == 0 && self.scrapes < MOST_SCRAPES_ON_ONE;
        if !keeps {
            (self.scrapes, self.single_ones_left) = (0, self.single_ones_left.saturating_sub(1));
        }
        keeps
    }
}
