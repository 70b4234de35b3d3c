//! A pool's targets by state, and whether that makes the pool available.

use crate::core::report::StateCounts;
use crate::core::target::Presence;

#[derive(Clone, Copy, Debug, Default)]
pub struct TargetCounts {
    pub states: StateCounts,
    unknown: u32,
    untried: u32,
    busy: u32,
    all: u32,
}

impl TargetCounts {
    /// Adds a target, or with a `change` of -1 takes it away.
    pub fn count(&mut self, presence: Presence, change: i32) {
        let by_state = match presence.state {
            Some(state) => self.states.get_mut(state),
            None => &mut self.unknown,
        };
        for (count, applies) in [
            (by_state, true),
            (&mut self.all, true),
            (&mut self.untried, !presence.tried),
            (&mut self.busy, presence.in_flight),
        ] {
            *count = count.saturating_add_signed(change * i32::from(applies));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.all == 0
    }

    pub fn has_work(&self) -> bool {
        self.busy > 0
    }

    /// `None` while the pool is not watched. `fleet_is_known` means that discovery has answered and
    /// every target has been tried, without which a pool that looks empty may not be.
    pub fn is_available(&self, expected: bool, fleet_is_known: bool) -> Option<bool> {
        let broken = self.states.down + self.states.stalled > 0;
        if self.states.up > 0 {
            Some(true)
        } else if self.unknown == 0 && (fleet_is_known || (broken && self.untried == 0)) {
            Some(!broken && !expected)
        } else {
            None
        }
    }
}
