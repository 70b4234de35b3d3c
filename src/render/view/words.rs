//! Figures and names, written for people.

use std::time::{Duration, SystemTime};

use crate::core::report::{Bounded, Quantile, StateCounts, TargetState};
use crate::core::time::latency_text;

/// Stands for a figure that is not known, so that it cannot be taken for zero.
pub const UNKNOWN: &str = "–";

/// Whether a character could steer a terminal, break a line, reorder text or hide.
pub fn is_invisible(character: char) -> bool {
    character.is_control()
        || matches!(character,
            '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}'
            | '\u{2060}'..='\u{206f}' | '\u{feff}')
}

/// Outside text with its control characters spelled out, as in `\u{1b}`.
pub fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if is_invisible(character) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// A best estimate, and its bounds where they differ from it.
#[derive(Clone)]
pub struct Estimate {
    pub value: String,
    pub bounds: Option<String>,
}

impl Estimate {
    pub fn of(figure: Option<Bounded>, write: fn(f64) -> String) -> Self {
        let ends = figure.map(|figure| (write(figure.lower), write(figure.upper)));
        Self {
            value: known(figure.map(|figure| figure.estimate), write),
            bounds: ends
                .filter(|(lower, upper)| lower != upper)
                .map(|(a, b)| format!("{a} to {b}")),
        }
    }

    pub fn of_quantile(quantile: Option<Quantile>) -> Self {
        match quantile {
            Some(Quantile { lower, estimate, upper: None }) => Self {
                value: latency_text(estimate),
                bounds: Some(format!("{} or more", latency_text(lower))),
            },
            Some(Quantile { lower, estimate, upper: Some(upper) }) => {
                Self::of(Some(Bounded { lower, estimate, upper }), latency_text)
            }
            None => Self::of(None, latency_text),
        }
    }

    /// The value alone, with a sign if it is an estimate: `≈14×`.
    pub fn marked(&self) -> String {
        format!("{}{}", if self.bounds.is_some() { "≈" } else { "" }, self.value)
    }

    /// What stands under the value: its bounds, or that it needs none.
    pub fn certainty(&self) -> &str {
        self.bounds.as_deref().unwrap_or(if self.value == UNKNOWN { "" } else { "exact" })
    }

    /// Both on one line: `14× (12× to 53×)`.
    pub fn inline(&self) -> String {
        match &self.bounds {
            Some(bounds) => format!("{} ({bounds})", self.value),
            None => self.value.clone(),
        }
    }
}

pub fn known(value: Option<f64>, write: fn(f64) -> String) -> String {
    value.filter(|value| value.is_finite()).map_or_else(|| UNKNOWN.to_owned(), write)
}

/// A whole number with its thousands marked.
pub fn whole(value: f64) -> String {
    let digits = format!("{:.0}", value.abs());
    let mut text = String::from(if value < -0.5 { "-" } else { "" });
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// About three figures.
pub fn number(value: f64) -> String {
    match value.abs() {
        0.0 => "0".to_owned(),
        size if size < 9.995 => format!("{value:.2}"),
        size if size < 99.95 => format!("{value:.1}"),
        _ => whole(value),
    }
}

pub fn percent(ratio: f64) -> String {
    match ratio * 100.0 {
        share if share == 0.0 || share.abs() >= 99.95 => format!("{}%", whole(share)),
        share => format!("{share:.1}%"),
    }
}

/// A share of good events. It is rounded down, so that a miss never reads as the objective.
pub fn attainment(ratio: f64) -> String {
    let bad_percent = (1.0 - ratio) * 100.0;
    if bad_percent < 1e-9 {
        return "100%".to_owned();
    }
    let places = (1.0 - bad_percent.log10().floor()).clamp(2.0, 6.0);
    let scale = 10_f64.powf(places);
    format!("{:.*}%", places as usize, (ratio * 100.0 * scale + 1e-6).floor() / scale)
}

/// Thousands of percent mean nothing to anyone.
pub fn budget_left(ratio: f64) -> String {
    if ratio > -9.0 { percent(ratio) } else { format!("spent {}×", whole(1.0 - ratio)) }
}

pub fn times(factor: f64) -> String {
    format!("{}×", number(factor))
}

/// A configured number, without the noise of binary fractions: `99.9`.
pub fn as_configured(value: f64) -> String {
    let text = format!("{value:.6}");
    text.trim_end_matches('0').trim_end_matches('.').to_owned()
}

/// A configured latency, with all its figures and no others: `450 ms`, `2.5 s`.
pub fn threshold(seconds: f64) -> String {
    let (value, unit) = if seconds < 1.0 { (seconds * 1e3, "ms") } else { (seconds, "s") };
    format!("{} {unit}", as_configured(value))
}

/// A time per token. The weightings are compared closely, so it keeps one more figure.
pub fn token_time(seconds: f64) -> String {
    if seconds < 0.099_995 { format!("{:.2} ms", seconds * 1e3) } else { latency_text(seconds) }
}

/// A rough length of time: `40 s`, `12 min`, `3 h`, `30 days`.
pub fn span(seconds: f64) -> String {
    let (unit, name) = [(86_400.0, "days"), (3_600.0, "h"), (60.0, "min")]
        .into_iter()
        .find(|(unit, _)| seconds >= 2.0 * unit)
        .unwrap_or((1.0, "s"));
    format!("{} {name}", whole(seconds.max(0.0) / unit))
}

/// `2026-03-01 09:30:00 UTC`.
pub fn instant(unix_seconds: f64) -> String {
    const YEAR_10000: f64 = 253_402_300_800.0;
    if !(0.0..YEAR_10000).contains(&unix_seconds) {
        return "an unknown time".to_owned();
    }
    let time = SystemTime::UNIX_EPOCH + Duration::from_secs(unix_seconds as u64);
    humantime::format_rfc3339_seconds(time).to_string().replace(['T', 'Z'], " ") + "UTC"
}

/// `1 pool`, `3 pools`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", whole(count as f64), if count == 1 { "" } else { "s" })
}

/// `4 targets: 3 up, 1 down`.
pub fn census(counts: StateCounts) -> String {
    let present: Vec<(TargetState, u32)> = <TargetState as strum::IntoEnumIterator>::iter()
        .map(|state| (state, counts.get(state)))
        .filter(|(_, count)| *count > 0)
        .collect();
    let total = counted(present.iter().map(|(_, count)| *count as usize).sum(), "target");
    match present.as_slice() {
        [] => "no targets".to_owned(),
        [(state, _)] => format!("{total} {state}"),
        _ => {
            let parts =
                present.iter().map(|(state, n)| format!("{} {state}", whole(f64::from(*n))));
            format!("{total}: {}", parts.collect::<Vec<_>>().join(", "))
        }
    }
}

/// Outside text as a sentence that another can follow.
pub fn sentence(text: &str) -> String {
    let text = visible(text.trim());
    if text.is_empty() || text.ends_with(['.', '?', '!']) { text } else { text + "." }
}

pub fn capitalized(text: &str) -> String {
    let mut characters = text.chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn controls_are_spelled_out_and_other_scripts_are_kept() {
        assert_eq!(
            visible("a\x1b[2J\r\n\u{9b}\u{202e}\u{2066}模型 é"),
            r"a\u{1b}[2J\r\n\u{9b}\u{202e}\u{2066}模型 é"
        );
    }

    #[test]
    fn numbers_keep_their_sign_and_size() {
        assert_eq!([0.0, -0.2, 999.5, -1234567.0].map(whole), ["0", "0", "1,000", "-1,234,567"]);
        assert_eq!([-0.0, 0.004, 1.0, -43.0].map(percent), ["0%", "0.4%", "100%", "-4,300%"]);
        assert_eq!(
            [0.45, 0.0125, 2.5, 10.0].map(threshold),
            ["450 ms", "12.5 ms", "2.5 s", "10 s"]
        );
    }

    #[test]
    fn an_attainment_is_never_rounded_up() {
        let ratios = [1.0, 0.99, 0.989_999, 0.999_999_6, 0.999_46, 0.0];
        assert_eq!(
            ratios.map(attainment),
            ["100%", "99.00%", "98.99%", "99.999960%", "99.946%", "0.00%"]
        );
    }

    #[test]
    fn bounds_are_given_only_where_they_differ() {
        let loose = Bounded { lower: 12.4, estimate: 20.0, upper: 53.1 };
        assert_eq!(Estimate::of(Some(loose), times).inline(), "20.0× (12.4× to 53.1×)");
        assert_eq!(Estimate::of(Some(Bounded::exact(2.0)), times).inline(), "2.00×");
        assert_eq!(Estimate::of(None, times).inline(), UNKNOWN);
        let open = Quantile { lower: 80.0, estimate: 95.0, upper: None };
        assert_eq!(Estimate::of_quantile(Some(open)).inline(), "95.0 s (80.0 s or more)");
    }

    #[test]
    fn any_instant_can_be_written() {
        assert_eq!(instant(86_461.9), "1970-01-02 00:01:01 UTC");
        assert_eq!([-1.0, 1e18, f64::NAN].map(instant), ["an unknown time"; 3]);
    }
}
