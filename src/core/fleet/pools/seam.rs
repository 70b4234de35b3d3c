//! What keeps live events and filled ones apart, so that none counts twice.

use crate::core::history::Additions;
use crate::core::time::Time;
use crate::core::window::TimeRange;

#[derive(Default)]
pub struct Seam {
    /// Nothing is booked live up to here, nor anything that reaches back past it.
    filled_until: Option<Time>,
    /// How far back live events have reached since the store was asked what it covers.
    caught_up_from: Option<Time>,
}

impl Seam {
    pub fn filled_until(&self) -> Option<Time> {
        self.filled_until
    }

    pub fn hand_over(&mut self, until: Time) {
        self.filled_until = self.filled_until.max(Some(until));
    }

    /// Whether live events of this time may be booked.
    pub fn admits(&mut self, range: TimeRange) -> bool {
        let admits = self.filled_until.is_none_or(|until| range.from >= until && range.to > until);
        if admits && self.caught_up_from.is_none_or(|from| range.from < from) {
            self.caught_up_from = Some(range.from);
        }
        admits
    }

    pub fn begin_filling(&mut self) {
        self.caught_up_from = None;
    }

    /// Refuses events into whose time live ones have reached.
    pub fn claim(&mut self, filled: &Additions) -> bool {
        let newest = filled
            .0
            .values()
            .filter_map(|pool| pool.coverage.ranges().last())
            .map(|range| range.to)
            .max();
        let is_free = newest.zip(self.caught_up_from).is_none_or(|(newest, from)| newest <= from);
        self.filled_until = self.filled_until.max(newest.filter(|_| is_free));
        is_free
    }
}
