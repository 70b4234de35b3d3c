//! The times of the configured exclusions, by our clock.

use crate::core::exclusion::Exclusion;
use crate::core::settings::{Settings, Slo};
use crate::core::time::{DAY, Time};
use crate::core::window::TimeRange;

#[derive(Default)]
pub(super) struct Schedule {
    /// From a period back to some days ahead.
    pub times: Vec<(Exclusion, Vec<TimeRange>)>,
    pub made: Time,
    /// How far the wall clock was ahead then.
    pub offset: i64,
}

impl Schedule {
    pub fn new(settings: &Settings, now: Time, offset: i64) -> Self {
        let window = TimeRange { from: now - Slo::MAX_PERIOD, to: now + 3 * DAY }.shifted(offset);
        let times = |each: &Exclusion| {
            let times = each.times(&settings.calendar, window).into_iter();
            Some((each.clone(), times.map(|time| time.shifted(-offset)).collect::<Vec<_>>()))
                .filter(|it| !it.1.is_empty())
        };
        Self { times: settings.exclusions.iter().filter_map(times).collect(), made: now, offset }
    }

    /// It is after a day, and when the wall clock is set.
    pub fn is_outdated(&self, now: Time, offset: i64) -> bool {
        now.since(self.made) > DAY || offset.abs_diff(self.offset) > 1_000
    }
}
