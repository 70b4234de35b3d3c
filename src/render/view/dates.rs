//! Times as the clocks of `history.timezone` showed them.

use jiff::Zoned;
use jiff::tz::TimeZone;

use crate::core::calendar::Calendar;
use crate::core::report::{Period, Report};
use crate::core::time::Time;
use crate::core::window::TimeRange;

pub struct Dates(pub Calendar);

pub fn range(from: f64, to: f64) -> TimeRange {
    TimeRange { from: Time::from_seconds(from), to: Time::from_seconds(to) }
}

impl Dates {
    pub fn of(period: &Period) -> Self {
        Self(TimeZone::get(&period.timezone).map(Calendar).unwrap_or_default())
    }

    pub fn of_report(report: &Report) -> Self {
        Self(report.exporter.calendar.clone())
    }

    pub fn local(&self, seconds: f64) -> Zoned {
        self.0.local(Time::from_seconds(seconds))
    }

    /// `3 Nov`.
    pub fn day(&self, seconds: f64) -> String {
        self.local(seconds).strftime("%-d %b").to_string()
    }

    /// `3 Nov 22:00 CET`.
    pub fn recent(&self, seconds: f64) -> String {
        self.local(seconds).strftime("%-d %b %H:%M %Z").to_string()
    }

    /// `2026-11-03 22:00:00 CET`.
    pub fn second(&self, seconds: f64) -> String {
        self.local(seconds).strftime("%F %T %Z").to_string()
    }

    /// `3 Nov 2026 22:00`.
    pub fn minute(&self, seconds: f64) -> String {
        self.local(seconds).strftime("%-d %b %Y %H:%M").to_string()
    }

    /// `November 2026`, or `3 Nov 2026 22:00 to 23:30`.
    pub fn between(&self, from: f64, to: f64) -> String {
        if let Some(month) = self.0.as_month(range(from, to)) {
            return month.strftime("%B %Y").to_string();
        }
        let is_one_day = self.local(from).date() == self.local(to).date();
        let end =
            if is_one_day { self.local(to).strftime("%H:%M").to_string() } else { self.minute(to) };
        format!("{} to {end}", self.minute(from))
    }
}
