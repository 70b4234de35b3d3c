//! Dates, times, months and zones as people type them. An error completes a sentence that begins with the text.

use std::sync::LazyLock;

use jiff::civil::{Date, Time as TimeOfDay};
use jiff::tz::{self, Offset};
use regex::{Captures, Regex};

use super::yaml::suggest;
use crate::core::calendar::Calendar;
use crate::core::review::Moment;
use crate::core::time::Time;

#[rustfmt::skip]
const MONTHS: [&str; 12] = [
    "january", "february", "march", "april", "may", "june", "july", "august", "september", "october", "november", "december",
];
const YEARS: std::ops::RangeInclusive<i16> = 1970..=2999;
const NO_DATE: &str = "is not a date such as 2026-11-03, or a time such as 2026-11-03T22:00:00Z";

/// The time of day at the end of a text. A `+` in a URL's query arrives as a space.
static CLOCK: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(concat!(
        r"^(?<date>.*?[0-9a-z])(?:t|,?\s+)(?<hour>[0-9]{1,2})(?::(?<minute>[0-9]{2})(?::(?<second>[0-9]{2})(?:\.[0-9]+)?)?)?\s*(?<half>[ap]m)?",
        r"(?:\s*(?<utc>z|utc|gmt)|\s*(?:utc|gmt)?(?<sign>[-+ ])(?<hours>[0-9]{1,2}):?(?<minutes>[0-5][0-9])?)?$",
    ))
    .ok()
});

pub fn zone(text: &str) -> Result<Calendar, String> {
    tz::db().get(text).ok().filter(|zone| !zone.is_unknown()).map(Calendar).ok_or_else(|| {
        let names: Vec<String> = tz::db().available().map(|name| name.to_string()).collect();
        let hint = Some(suggest(text, &names)).filter(|hint| hint.starts_with("did you mean"));
        format!(
            "is not a time zone; {}",
            hint.as_deref().unwrap_or("give one such as UTC or Europe/Berlin")
        )
    })
}

/// Such as `2026-11`, `11/2026` or `Nov 2026`. Gives its first day.
pub fn month(text: &str) -> Result<Date, String> {
    let no_month = || "is not a month such as 2026-11".to_owned();
    let text = text.to_lowercase();
    let (year, month) = match words(&text)[..] {
        [year, month] | [month, year] if year.len() == 4 && year.parse::<i16>().is_ok() => {
            (year, month)
        }
        _ => return Err(no_month()),
    };
    date_of(year, month, "1").ok_or_else(no_month)
}

/// A date, a date and a time with or without an offset, or Unix seconds.
pub fn moment(text: &str) -> Result<Moment, String> {
    let text = text.trim().to_lowercase();
    if let Ok(seconds @ 1e8..3e10) = text.parse::<f64>() {
        return Ok(Moment::Exact(Time::from_seconds(seconds)));
    }
    if let Ok(millis @ 100_000_000_000..30_000_000_000_000) = text.parse::<i64>() {
        return Ok(Moment::Exact(Time::from_millis(millis)));
    }
    if text.contains(':')
        && text.rsplit(' ').next().is_some_and(|word| {
            word.len() > 2
                && word.bytes().all(|byte| byte.is_ascii_alphabetic())
                && !["utc", "gmt"].contains(&word)
        })
    {
        return Err("has a zone's name, which can mean several; leave it out, or give an offset such as +01:00".to_owned());
    }
    match CLOCK
        .as_ref()
        .and_then(|clock| clock.captures(&text))
        .filter(|parts| parts.name("minute").or(parts.name("half")).is_some())
    {
        Some(parts) => with_clock(date(&parts["date"])?, &parts)
            .ok_or_else(|| "has a time of day that does not exist".to_owned()),
        None => date(&text).map(Moment::Day),
    }
}

fn with_clock(mut date: Date, parts: &Captures<'_>) -> Option<Moment> {
    let number =
        |name: &str| parts.name(name).map_or(Some(0), |part| part.as_str().parse::<i8>().ok());
    let (minute, second) = (number("minute")?, number("second")?);
    let hour = match (number("hour")?, parts.name("half").map(|half| half.as_str())) {
        (24, None) if (minute, second) == (0, 0) => {
            date = date.tomorrow().ok()?;
            0
        }
        (hour, None) => hour,
        (hour @ 1..=12, Some(half)) => hour % 12 + if half == "pm" { 12 } else { 0 },
        _ => return None,
    };
    let local = date.to_datetime(TimeOfDay::new(hour, minute, second, 0).ok()?);
    let sign = match (parts.name("utc"), parts.name("sign")) {
        (None, None) => return Some(Moment::Local(local)),
        (_, Some(sign)) if sign.as_str() == "-" => -1,
        _ => 1,
    };
    let offset = Offset::from_seconds(
        sign * (i32::from(number("hours")?) * 3_600 + i32::from(number("minutes")?) * 60),
    )
    .ok()?;
    Some(Moment::Exact(Time::from_millis(offset.to_timestamp(local).ok()?.as_millisecond())))
}

fn words(text: &str) -> Vec<&str> {
    text.split(|each: char| each.is_whitespace() || "-/.,".contains(each))
        .filter(|word| !word.is_empty())
        .collect()
}

fn date(text: &str) -> Result<Date, String> {
    let is_year = |word: &str| word.len() == 4 && word.parse::<i16>().is_ok();
    let readings = match words(text)[..] {
        [all] if all.len() == 8 && all.is_ascii() => {
            [date_of(&all[..4], &all[4..6], &all[6..]), None]
        }
        [year, month, day] if is_year(year) => [date_of(year, month, day), None],
        [first, second, year] if is_year(year) => {
            [date_of(year, second, first), date_of(year, first, second)]
        }
        _ => [None, None],
    };
    match readings {
        [Some(one), Some(other)] if one != other => {
            Err(format!("is ambiguous; write {one} or {other}"))
        }
        [one, other] => one.or(other).ok_or_else(|| NO_DATE.to_owned()),
    }
}

fn date_of(year: &str, month: &str, day: &str) -> Option<Date> {
    let named = (1..).zip(MONTHS).find(|(_, name)| month.len() >= 3 && name.starts_with(month));
    let month = named.map(|(number, _)| number).or(month.parse().ok())?;
    let day =
        ["st", "nd", "rd", "th"].iter().find_map(|ending| day.strip_suffix(ending)).unwrap_or(day);
    Date::new(year.parse().ok().filter(|year| YEARS.contains(year))?, month, day.parse().ok()?).ok()
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    #[test]
    fn a_date_is_read_as_people_type_it() {
        #[rustfmt::skip]
        let texts = [
            "2026-11-23", "2026/11/23", "20261123", "23.11.2026", "11/23/2026", "23 Nov 2026", "November 23rd, 2026", "23-nov-2026",
        ];
        assert_eq!(texts.map(moment), texts.map(|_| Ok(Moment::Day(date(2026, 11, 23)))));
        assert_eq!(
            moment("03/11/2026"),
            Err("is ambiguous; write 2026-11-03 or 2026-03-11".to_owned())
        );
        for text in [
            "",
            "2026-02-30",
            "2026-13-01",
            "23/11/26",
            "2026-11",
            "2026-11-23 25:00",
            "2026-11-23 22:00 CET",
            "é1234567",
        ] {
            assert!(moment(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_time_has_its_offset_or_waits_for_a_zone() {
        // `date -u -d 2026-11-03T22:00:00Z +%s`
        #[rustfmt::skip]
        let texts = [
            "2026-11-03T22:00:00Z", "2026-11-03 22:00 UTC", "2026-11-03T23:00:00.000+01:00", "2026-11-03T23:00:00 01:00",
            "2026-11-03 17:00 -0500", "3 Nov 2026, 10:00 pm GMT", "2026-11-03 24:00+02", "1793743200", "1793743200000", "2026-11-03 10pm UTC",
        ];
        assert_eq!(
            texts.map(moment),
            texts.map(|_| Ok(Moment::Exact(Time::from_millis(1_793_743_200_000))))
        );
        let berlin = zone("europe/berlin").unwrap();
        assert_eq!(
            moment("2026-11-03 23:00").unwrap().by(&berlin),
            Ok(Time::from_millis(1_793_743_200_000))
        );
        assert!(
            ["2026-10-25 02:30", "2026-03-29 02:30"]
                .iter()
                .all(|text| moment(text).unwrap().by(&berlin).is_err())
        );
    }

    #[test]
    fn a_month_has_a_year() {
        assert!(
            ["2026-06", "2026-6", "06/2026", "June 2026", "2026 jun"].iter().all(|text| month(
                text
            ) == Ok(
                date(2026, 6, 1)
            ))
        );
        assert!(
            ["2026-13", "2026", "June", "26-06", "2026-06-01"]
                .iter()
                .all(|text| month(text).is_err())
        );
    }
}
