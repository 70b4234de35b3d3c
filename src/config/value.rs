//! Durations, shares and names as people type them. An error completes a sentence that begins
//! with the text.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;
use std::time::Duration;

use bytesize::ByteSize;
use strum::IntoEnumIterator;

use super::yaml::suggest;
use crate::config::limits::{MAX_NAME_BYTES, MAX_PROSE_BYTES};
use crate::core::time::duration_label;

/// Such as `450ms`, `0.5 s`, `1h30m` or `30D`.
pub fn duration(text: &str) -> Result<Duration, String> {
    let text = text.trim().to_lowercase();
    if text != "0" && text.parse::<f64>().is_ok_and(f64::is_finite) && !text.starts_with('-') {
        return Err(format!("needs a unit, such as {text}s or {text}ms"));
    }
    let zero = if text.starts_with('.') { "0" } else { "" };
    humantime::parse_duration(&format!("{zero}{text}"))
        .map_err(|_| "is not a duration such as 450ms, 2.5s, 5m, 1h30m or 30d".to_owned())
}

pub fn duration_within(text: &str, range: RangeInclusive<Duration>) -> Result<Duration, String> {
    within(duration(text)?, range, duration_label)
}

/// The double nearest to the duration, which is also what its decimal in seconds parses to. So a
/// threshold that is written like a bucket bound equals that bound.
pub fn exact_seconds(duration: Duration) -> f64 {
    duration.as_nanos() as f64 / 1e9
}

/// Such as `0.999` or `99.9 %`.
pub fn objective(text: &str) -> Result<f64, String> {
    let percent = text.strip_suffix('%').map(str::trim_end);
    // Moving the point in the text rounds once; dividing by 100 would round twice.
    let number = percent.map_or_else(|| text.to_owned(), |number| format!("{number}e-2"));
    match number.parse::<f64>() {
        Ok(share) if share > 0.0 && share < 1.0 => Ok(share),
        Ok(1.0) => Err("leaves no error budget; the objective must be below 100%".to_owned()),
        Ok(share) if percent.is_none() && share > 1.0 && share < 100.0 => {
            let ratio: f64 = format!("{share}e-2").parse().unwrap_or_default();
            Err(format!("is not a share; write \"{share}%\" or {ratio}"))
        }
        _ => Err("is not a share between 0 and 1, such as 0.99 or \"99.9%\"".to_owned()),
    }
}

pub fn bytes_within(text: &str, range: RangeInclusive<u64>) -> Result<u64, String> {
    let size: ByteSize = text.parse().map_err(|_| "is not a size such as 32MiB")?;
    within(size.0, range, |bytes| ByteSize(bytes).to_string())
}

pub fn number_within<T>(text: &str, range: RangeInclusive<T>) -> Result<T, String>
where
    T: Copy + Display + FromStr + PartialOrd,
{
    let number = text.parse().ok().filter(|number| range.contains(number));
    number.ok_or_else(|| {
        let kind = if "0.5".parse::<T>().is_ok() { "number" } else { "whole number" };
        format!("is not a {kind} from {} to {}", range.start(), range.end())
    })
}

/// One of an enum's words, in any letter case, with `-` for `_`.
pub fn choice<T: IntoEnumIterator + Display>(text: &str) -> Result<T, String> {
    let word = text.replace('-', "_");
    T::iter().find(|choice| choice.to_string().eq_ignore_ascii_case(&word)).ok_or_else(|| {
        let words: Vec<String> = T::iter().map(|choice| choice.to_string()).collect();
        format!("is unknown; {}", suggest(text, &words))
    })
}

/// A name that becomes a label's value.
pub fn name(text: &str) -> Result<String, String> {
    if text.is_empty() {
        return Err("is empty".to_owned());
    }
    label_value(text)
}

pub fn label_value(text: &str) -> Result<String, String> {
    if text.len() > MAX_NAME_BYTES {
        return Err(format!("is longer than {MAX_NAME_BYTES} bytes"));
    }
    if text.contains(char::is_control) {
        return Err("holds a control character".to_owned());
    }
    Ok(text.to_owned())
}

/// Words for people, on one line.
pub fn prose(text: &str) -> Result<String, String> {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match line.len() {
        0 => Err("is empty".to_owned()),
        length if length > MAX_PROSE_BYTES => {
            Err(format!("is longer than {MAX_PROSE_BYTES} bytes"))
        }
        _ if line.contains(char::is_control) => Err("holds a control character".to_owned()),
        _ => Ok(line),
    }
}

/// An address that people are sent to.
pub fn link(text: &str) -> Result<String, String> {
    let url =
        url::Url::parse(&prose(text)?).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.map(String::from)
        .ok_or_else(|| "is not a URL that begins with https:// or http://".to_owned())
}

/// An address to which paths are added. Every reader of an alert sees it.
pub fn base_of_links(text: &str) -> Result<String, String> {
    let url = url::Url::parse(&link(text)?).map_err(|error| error.to_string())?;
    if url.authority().contains('@') || url.query().is_some() || url.fragment().is_some() {
        return Err(
            "must hold no password, `?` or `#`, since links in alerts begin with it".to_owned()
        );
    }
    Ok(url.as_str().trim_end_matches('/').to_owned())
}

/// A name that every version of Prometheus takes for a label.
pub fn label_name(text: &str) -> Result<String, String> {
    let plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if !plain || text.starts_with(|first: char| first.is_ascii_digit()) || text.starts_with("__") {
        return Err("is not a label name: use letters, digits and `_`, and begin with neither a \
                    digit nor `__`"
            .to_owned());
    }
    name(text)
}

fn within<T: Copy + PartialOrd>(
    value: T,
    range: RangeInclusive<T>,
    show: impl Fn(T) -> String,
) -> Result<T, String> {
    if !range.contains(&value) {
        return Err(format!("must be from {} to {}", show(*range.start()), show(*range.end())));
    }
    Ok(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_are_read_as_people_type_them() {
        for text in ["500ms", "500 ms", "0.5s", ".5s", "0.5 S", "500MS", "0.5 seconds"] {
            assert_eq!(duration(text), Ok(Duration::from_millis(500)), "{text}");
        }
        assert_eq!(duration("1h30m"), Ok(Duration::from_secs(5_400)));
        assert_eq!(duration("4w"), duration("28 days"));
        for text in ["", "5", "-1s", "0,5s", "soon", "inf", "99999999999999999999d"] {
            assert!(duration(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_threshold_equals_the_bucket_bound_of_the_same_decimal() {
        for millis in 1..20_000 {
            let decimal = format!("{}.{:03}", millis / 1_000, millis % 1_000);
            for text in [format!("{millis}ms"), format!("{decimal}s")] {
                assert_eq!(Ok(exact_seconds(duration(&text).unwrap())), decimal.parse(), "{text}");
            }
        }
    }

    #[test]
    fn a_percentage_equals_its_ratio() {
        for (text, share) in [("99.9%", 0.999), ("99.9 %", 0.999), ("99.99%", 0.9999), (".5", 0.5)]
        {
            assert_eq!(objective(text), Ok(share));
        }
    }
}
