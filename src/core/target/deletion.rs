//! Whether a pod's deletion explains that it does not answer. The pods of a dead node are marked for
//! deletion too, and then stay as they are.

use std::time::Duration;

use super::Phase;
use crate::core::time::{MINUTE, Time};

/// How long after its deadline a pod may still be listed.
const SLACK: Duration = MINUTE.saturating_mul(2);
/// A server may stop answering a moment before we hear of its deletion.
const FAILURES_THAT_CAME_FIRST: u8 = 3;

#[derive(Clone, Copy, Debug, Default)]
pub struct Deletion {
    /// Scrapes in a row that failed before it began.
    earlier_failures: u8,
    is_under_way: bool,
}

impl Deletion {
    pub fn scraped(&mut self, phase: Phase, succeeded: bool, wall: Time) {
        if succeeded {
            self.earlier_failures = 0;
        } else if !phase.is_terminating() {
            self.earlier_failures = self.earlier_failures.saturating_add(1);
        }
        self.is_under_way = match phase {
            Phase::Terminating { deadline } => {
                deadline.is_none_or(|deadline| wall <= deadline + SLACK)
            }
            Phase::Pending | Phase::Running => false,
        };
    }

    pub fn excuses_failure(self) -> bool {
        self.is_under_way && self.earlier_failures < FAILURES_THAT_CAME_FIRST
    }
}
