//! Time that spends no budget. It applies when history is read, so nothing is deleted for it.

use std::time::Duration;

use strum::{Display, EnumIter};

use super::calendar::Calendar;
use super::labels::{Labels, Matchers};
use super::time::DAY;
use super::window::TimeRange;

#[derive(Clone, Debug)]
pub struct Exclusion {
    /// Its first time, by the wall clock.
    pub range: TimeRange,
    pub repeat: Option<Repeat>,
    pub reason: String,
    pub matchers: Matchers,
    /// None stands for all.
    pub slos: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumIter)]
#[strum(serialize_all = "snake_case")]
pub enum Repeat {
    Daily = 1,
    Weekly = 7,
}

impl Repeat {
    pub fn period(self) -> Duration {
        DAY * self as u32
    }
}

impl Exclusion {
    pub fn applies_to(&self, pool: &Labels, slo: &str) -> bool {
        (self.slos.is_empty() || self.slos.iter().any(|name| name == slo))
            && self.matchers.matches(pool)
    }

    /// Its times that reach into a window, whole. Repeats keep to the zone's clock.
    pub fn times(&self, calendar: &Calendar, window: TimeRange) -> Vec<TimeRange> {
        let (days, turns) = self.repeat.map_or((0, 0..1), |repeat| {
            let turns = |gap: Duration| (gap.as_secs() / repeat.period().as_secs()).cast_signed();
            let first = turns(window.from.since(self.range.to + DAY));
            (repeat as i64, first..turns(window.to.since(self.range.from)) + 2)
        });
        let time = |turn: i64| {
            let [from, to] =
                [self.range.from, self.range.to].map(|end| calendar.days_after(end, turn * days));
            // The clocks have skipped its beginning.
            TimeRange { from, to: if to > from { to } else { from + self.range.length() } }
        };
        turns.map(time).filter(|range| !range.overlap(window).is_zero()).collect()
    }
}
