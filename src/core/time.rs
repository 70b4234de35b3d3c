//! Instants that can be stored, and the way durations are written.

use std::ops::{Add, Sub};
use std::time::Duration;

pub const SECOND: Duration = Duration::from_secs(1);
pub const MINUTE: Duration = Duration::from_secs(60);
pub const HOUR: Duration = Duration::from_secs(3_600);
pub const DAY: Duration = Duration::from_secs(86_400);

/// Milliseconds on an axis that begins as Unix time and then follows the monotonic clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(i64);

impl Time {
    pub const fn from_millis(millis: i64) -> Self {
        Self(millis)
    }

    pub fn from_seconds(seconds: f64) -> Self {
        Self((seconds * 1e3).round() as i64)
    }

    pub const fn millis(self) -> i64 {
        self.0
    }

    pub fn seconds(self) -> f64 {
        self.0 as f64 / 1e3
    }

    /// Rounded down.
    pub const fn whole_seconds(self) -> i64 {
        self.0.div_euclid(1_000)
    }

    /// The time since `earlier`, or zero if it is not earlier.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis(self.0.saturating_sub(earlier.0).max(0) as u64)
    }

    pub fn shifted(self, millis: i64) -> Self {
        Self(self.0.saturating_add(millis))
    }

    /// How far the wall clock is ahead of this time, if that is enough to matter for a date.
    pub fn offset_to(self, wall: Self) -> i64 {
        Some(wall.0.saturating_sub(self.0))
            .filter(|millis| millis.unsigned_abs() >= 60_000)
            .unwrap_or(0)
    }

    /// The last multiple of `step` that is not after this instant.
    pub fn floor(self, step: Duration) -> Self {
        Self(self.0.saturating_sub(self.0.rem_euclid(millis_of(step).max(1))))
    }
}

fn millis_of(duration: Duration) -> i64 {
    i64::try_from(duration.as_millis()).unwrap_or(i64::MAX)
}

impl Add<Duration> for Time {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(millis_of(duration)))
    }
}

impl Sub<Duration> for Time {
    type Output = Self;

    fn sub(self, duration: Duration) -> Self {
        Self(self.0.saturating_sub(millis_of(duration)))
    }
}

/// A duration in the largest unit that divides it, as the `window` label has it: `90s`, `5m`, `30d`.
pub fn duration_label(duration: Duration) -> String {
    let millis = duration.as_millis();
    [(DAY, "d"), (HOUR, "h"), (MINUTE, "m"), (SECOND, "s")]
        .into_iter()
        .map(|(unit, suffix)| (unit.as_millis(), suffix))
        .find(|(unit, _)| millis >= *unit && millis.is_multiple_of(*unit))
        .map_or_else(
            || format!("{millis}ms"),
            |(unit, suffix)| [itoa::Buffer::new().format(millis / unit), suffix].concat(),
        )
}

/// A latency for people to read, to about three figures: `9.35 ms`, `379 ms`, `12.0 s`.
pub fn latency_text(seconds: f64) -> String {
    let (value, unit) = if seconds.abs() < 0.9995 { (seconds * 1e3, "ms") } else { (seconds, "s") };
    let decimals = match value.abs() {
        size if size < 9.995 => 2,
        size if size < 99.95 => 1,
        _ => 0,
    };
    format!("{value:.decimals$} {unit}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_uses_the_largest_whole_unit() {
        let labels = [500, 90_000, 300_000, 3_600_000, 2_592_000_000]
            .map(|millis| duration_label(Duration::from_millis(millis)));
        assert_eq!(labels, ["500ms", "90s", "5m", "1h", "30d"]);
    }

    #[test]
    fn a_latency_keeps_three_figures() {
        let texts = [0.00935, 0.05658, 0.379, 0.9999, 12.0].map(latency_text);
        assert_eq!(texts, ["9.35 ms", "56.6 ms", "379 ms", "1.00 s", "12.0 s"]);
    }
}
