//! Days and months in one time zone.

use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, Zoned};

use super::time::Time;
use super::window::TimeRange;

#[derive(Clone, Debug, PartialEq)]
pub struct Calendar(pub TimeZone);

impl Default for Calendar {
    fn default() -> Self {
        Self(TimeZone::UTC)
    }
}

impl Calendar {
    pub fn name(&self) -> &str {
        self.0.iana_name().unwrap_or("UTC")
    }

    pub fn local(&self, time: Time) -> Zoned {
        Timestamp::from_millisecond(time.millis()).unwrap_or_default().to_zoned(self.0.clone())
    }

    /// A time that the clocks skip or repeat is taken as the offset before the change has it.
    pub fn instant(&self, local: DateTime) -> Time {
        Time::from_millis(self.0.to_timestamp(local).unwrap_or(Timestamp::MAX).as_millisecond())
    }

    /// What the clock reads as at `time`, so many days later.
    pub fn days_after(&self, time: Time, days: i64) -> Time {
        let span = Span::new().try_days(days).unwrap_or_default();
        if days == 0 {
            time
        } else {
            self.instant(self.local(time).datetime().saturating_add(span))
        }
    }

    /// The month that is so many after this date's.
    pub fn month(&self, date: Date, later: i8) -> TimeRange {
        let first = |later: i8| {
            self.instant(date.first_of_month().saturating_add(Span::new().months(later)).into())
        };
        TimeRange { from: first(later), to: first(later + 1) }
    }

    /// The first day of the month that this range is, if it is one.
    pub fn as_month(&self, range: TimeRange) -> Option<Date> {
        Some(self.local(range.from).date()).filter(|date| self.month(*date, 0) == range)
    }

    /// The range, cut at each midnight.
    pub fn days(&self, range: TimeRange) -> Vec<TimeRange> {
        let dates = self.local(range.from).date().series(Span::new().days(1)).skip(1);
        let ends = dates.map(|date| self.instant(date.into())).take_while(|end| *end < range.to);
        let mut from = range.from;
        let days = ends
            .chain([range.to])
            .map(|to| TimeRange { from: std::mem::replace(&mut from, to), to });
        days.filter(|day| day.from < day.to).collect()
    }
}
