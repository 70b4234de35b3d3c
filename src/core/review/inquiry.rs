//! What is asked about: a stretch of time, and some pools and SLOs.

use std::sync::Arc;
use std::time::Duration;

use jiff::civil::{Date, DateTime};

use crate::core::calendar::Calendar;
use crate::core::labels::MODEL_NAME;
use crate::core::report::{Interval, Period, PoolName};
use crate::core::settings::{Settings, Slo};
use crate::core::time::{DAY, Time};
use crate::core::window::TimeRange;

const DEFAULT_LENGTH: Duration = DAY.saturating_mul(30);
pub const MAX_DAYS: u32 = 3_660;
/// Days times SLOs in one report.
pub const MAX_DAILY_FIGURES: usize = 500_000;

#[derive(Clone, Debug, Default)]
pub struct Inquiry {
    pub stretch: Stretch,
    /// By name or by model. None stands for all, in both.
    pub pools: Vec<String>,
    pub slos: Vec<String>,
}

#[derive(Clone, Copy, Debug)]
pub enum Stretch {
    /// That of this date.
    Month(Date),
    /// Without an end, up to that of the history.
    Between(Option<Moment>, Option<Moment>),
    Last(Duration),
}

impl Default for Stretch {
    fn default() -> Self {
        Self::Last(DEFAULT_LENGTH)
    }
}

/// A time as someone has given it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Moment {
    Exact(Time),
    /// The start of this day.
    Day(Date),
    Local(DateTime),
}

impl Moment {
    /// The error completes a sentence that begins with the time.
    pub fn by(self, calendar: &Calendar) -> Result<Time, String> {
        match self {
            Self::Exact(time) => Ok(time),
            Self::Day(date) => Ok(calendar.instant(date.into())),
            Self::Local(local) if calendar.0.to_ambiguous_timestamp(local).is_ambiguous() => {
                Err(format!(
                    "is skipped or repeated when the clocks change in {}; add an offset, such as +01:00",
                    calendar.name()
                ))
            }
            Self::Local(local) => Ok(calendar.instant(local)),
        }
    }
}

/// Why an inquiry has no answer.
#[derive(Debug)]
pub enum Refusal {
    Invalid(String),
    Unknown { what: &'static str, name: String, known: Vec<String> },
}

/// An inquiry's times.
#[derive(Clone, Debug)]
pub struct Frame {
    pub range: TimeRange,
    pub previous: TimeRange,
    pub days: Vec<TimeRange>,
    pub history_ends: Time,
    pub calendar: Calendar,
}

impl Frame {
    /// The end of the history, with even steps in the place of days, and with no period before it.
    pub fn in_steps(
        history_ends: Time,
        length: Duration,
        step: Duration,
        calendar: &Calendar,
    ) -> Self {
        let range = TimeRange { from: (history_ends - length).floor(step), to: history_ends };
        let starts = std::iter::successors(Some(range.from), |from| Some(*from + step));
        let steps = starts
            .take_while(|from| *from < range.to)
            .map(|from| TimeRange { from, to: (from + step).min(range.to) });
        let previous = TimeRange { to: range.from, ..range };
        Self { range, previous, days: steps.collect(), history_ends, calendar: calendar.clone() }
    }

    /// Both periods together.
    pub fn whole(&self) -> TimeRange {
        self.previous.hull(self.range)
    }

    pub fn period(&self) -> Period {
        let Interval { from, to } = interval(self.range);
        Period {
            from,
            to,
            timezone: self.calendar.name().to_owned(),
            history_ends: self.history_ends.seconds(),
            prometheus_interval_seconds: None,
        }
    }

    pub fn previous_interval(&self) -> Interval {
        interval(self.previous)
    }

    pub fn check_size(&self, slos: usize) -> Result<(), Refusal> {
        if slos.saturating_mul(self.days.len()) <= MAX_DAILY_FIGURES {
            return Ok(());
        }
        Err(Refusal::Invalid(format!(
            "{slos} SLOs over {} days are more than {MAX_DAILY_FIGURES} daily figures; choose a pool, an SLO or a shorter time",
            self.days.len()
        )))
    }
}

fn interval(range: TimeRange) -> Interval {
    Interval { from: range.from.seconds(), to: range.to.seconds() }
}

impl Inquiry {
    pub fn frame(&self, calendar: &Calendar, history_ends: Time) -> Result<Frame, Refusal> {
        let time = |name: &str, moment: Option<Moment>| {
            let time = moment.map(|moment| moment.by(calendar)).transpose();
            time.map_err(|cause| Refusal::Invalid(format!("the time in `{name}` {cause}")))
        };
        let range = match self.stretch {
            Stretch::Month(date) => calendar.month(date, 0),
            Stretch::Last(length) => TimeRange::trailing(history_ends, length),
            Stretch::Between(from, to) => {
                let to = time("to", to)?.unwrap_or(history_ends);
                TimeRange { from: time("from", from)?.unwrap_or(to - DEFAULT_LENGTH), to }
            }
        };
        let [from, to] = [range.from, range.to].map(|it| calendar.local(it).strftime("%F %T %Z"));
        if range.from >= range.to {
            let end = if matches!(self.stretch, Stretch::Between(_, None)) {
                "the end of the history"
            } else {
                "`to`"
            };
            return Err(Refusal::Invalid(format!("{end}, {to}, is not after `from`, {from}")));
        }
        if range.length() > DAY * MAX_DAYS {
            return Err(Refusal::Invalid(format!(
                "from {from} to {to} is more than {MAX_DAYS} days"
            )));
        }
        let before = TimeRange::trailing(range.from, range.length());
        let previous = calendar.as_month(range).map_or(before, |month| calendar.month(month, -1));
        Ok(Frame {
            range,
            previous,
            days: calendar.days(range),
            history_ends,
            calendar: calendar.clone(),
        })
    }

    /// Those that are asked about, sorted.
    pub fn choose_pools(&self, mut pools: Vec<PoolName>) -> Result<Vec<PoolName>, Refusal> {
        let is_named = |pool: &PoolName, name: &String| {
            pool.pool == *name || pool.labels.get(MODEL_NAME) == Some(name)
        };
        pools.sort();
        if let Some(name) =
            self.pools.iter().find(|name| !pools.iter().any(|pool| is_named(pool, name)))
        {
            let known = pools.into_iter().map(|pool| pool.pool).collect();
            return Err(Refusal::Unknown { what: "pool", name: name.clone(), known });
        }
        pools.retain(|pool| {
            self.pools.is_empty() || self.pools.iter().any(|name| is_named(pool, name))
        });
        Ok(pools)
    }

    pub fn choose_slos(&self, settings: &Settings) -> Result<Vec<Arc<Slo>>, Refusal> {
        let all = settings.all_slos();
        if let Some(name) = self.slos.iter().find(|name| all.iter().all(|slo| slo.name != **name)) {
            let known = all.into_iter().map(|slo| slo.name).collect();
            return Err(Refusal::Unknown { what: "SLO", name: name.clone(), known });
        }
        let is_chosen = |slo: &Slo| self.slos.is_empty() || self.slos.contains(&slo.name);
        Ok(all.into_iter().filter(is_chosen).map(Arc::new).collect())
    }
}
