//! The stretch of time that the charts show, and its axis.

use std::time::Duration;

use jiff::Zoned;
use jiff::civil::Weekday;

use crate::core::time::{DAY, HOUR, MINUTE};
use crate::render::view::dates::Dates;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[derive(strum::Display, strum::EnumIter, strum::EnumString)]
#[strum(ascii_case_insensitive)]
pub enum Range {
    #[default]
    #[strum(serialize = "1h")]
    Hour,
    #[strum(serialize = "1d")]
    Day,
    #[strum(serialize = "7d")]
    Week,
    #[strum(serialize = "30d")]
    Month,
}

impl Range {
    pub fn length_and_step(self) -> (Duration, Duration) {
        match self {
            Self::Hour => (HOUR, MINUTE),
            Self::Day => (DAY, MINUTE * 15),
            Self::Week => (DAY * 7, HOUR),
            Self::Month => (DAY * 30, HOUR * 6),
        }
    }

    /// How a quarter of an hour is labelled, if it is.
    fn tick(self, time: &Zoned) -> Option<&'static str> {
        let every = |hours: i8| time.minute() == 0 && time.hour() % hours == 0;
        match self {
            Self::Hour => Some("%H:%M"),
            Self::Day => every(6).then_some("%H:%M"),
            Self::Week => every(24).then_some("%a"),
            Self::Month => (every(24) && time.weekday() == Weekday::Monday).then_some("%-d %b"),
        }
    }
}

pub struct Timeline<'a> {
    pub range: Range,
    pub from: f64,
    pub to: f64,
    pub dates: &'a Dates,
    /// The place of each, and its label.
    pub ticks: Vec<(f64, String)>,
}

impl<'a> Timeline<'a> {
    pub fn new(range: Range, now: f64, dates: &'a Dates) -> Self {
        /// Every zone's clocks differ from UTC by some of these.
        const QUARTER: f64 = 900.0;
        let from = now - range.length_and_step().0.as_secs_f64();
        let mut timeline = Self { range, from, to: now, dates, ticks: Vec::new() };
        for quarter in (from / QUARTER).ceil() as i64..=(now / QUARTER) as i64 {
            let (time, local) = (quarter as f64 * QUARTER, dates.local(quarter as f64 * QUARTER));
            let label = range.tick(&local).map(|form| local.strftime(form).to_string());
            timeline.ticks.extend(label.map(|label| (timeline.place(time), label)));
        }
        timeline
    }

    /// In percent from the left edge.
    pub fn place(&self, time: f64) -> f64 {
        percent_of((time - self.from) / (self.to - self.from))
    }

    /// A time, as a reading gives it.
    pub fn label(&self, time: f64) -> String {
        let form = if self.range == Range::Hour { "%H:%M" } else { "%-d %b %H:%M" };
        self.dates.local(time).strftime(form).to_string()
    }
}

/// A share of a chart's width or height.
pub fn percent_of(share: f64) -> f64 {
    (share.clamp(0.0, 1.0) * 1e3).round() / 10.0
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::calendar::Calendar;

    #[test]
    fn ticks_follow_the_clocks_of_the_zone() {
        // Sunday 25 October 2026, 12:00 UTC. Berlin's clocks went back in the night.
        let labels = |zone: &str, range| {
            let dates = Dates(Calendar(jiff::tz::TimeZone::get(zone).unwrap()));
            let ticks = Timeline::new(range, 1_792_929_600.0, &dates).ticks;
            ticks.iter().map(|(place, label)| format!("{label} at {place}")).collect::<Vec<_>>()
        };
        assert_eq!(
            labels("Europe/Berlin", Range::Day),
            ["18:00 at 16.7", "00:00 at 41.7", "06:00 at 70.8", "12:00 at 95.8"]
        );
        assert_eq!(labels("Asia/Kathmandu", Range::Hour)[..2], ["16:45 at 0", "17:00 at 25"]);
        assert_eq!(labels("UTC", Range::Month)[..2], ["28 Sep at 8.3", "5 Oct at 31.7"]);
    }
}
