//! How long the exporter was away, by clocks that may have been set meanwhile.

use std::time::Duration;

use thiserror::Error;

use super::tables::HeadRow;
use crate::core::time::{HOUR, Time, duration_label};
use crate::io::clock::wall_clock;

/// Long enough to empty the windows that page, and short enough to keep the budget.
const ASSUMED_ABSENCE: Duration = HOUR.saturating_mul(6);

/// What the clocks read at one moment, to find out later how long the exporter was away.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct ClockReading {
    /// The core's time.
    pub time: Time,
    pub wall: Time,
    /// The machine's boot id and the time since that boot, where the system tells them.
    pub boot: Option<(String, Duration)>,
}

impl ClockReading {
    pub fn of(head: &HeadRow) -> Self {
        let uptime = head.uptime_ms.map(|millis| Duration::from_millis(millis.cast_unsigned()));
        let [time, wall] = [head.time_ms, head.wall_ms].map(Time::from_millis);
        Self { time, wall, boot: head.boot_id.clone().zip(uptime) }
    }
}

/// The system's clocks now, beside the core's `time`.
pub(super) fn read(time: Time) -> ClockReading {
    ClockReading { time, wall: wall_clock(), boot: boot() }
}

#[cfg(target_os = "linux")]
fn boot() -> Option<(String, Duration)> {
    use procfs::{Current, Uptime, sys::kernel::random};
    let uptime = Duration::try_from_secs_f64(Uptime::current().ok()?.uptime).ok()?;
    Some((random::boot_id().ok()?.trim().to_owned(), uptime))
}

#[cfg(not(target_os = "linux"))]
fn boot() -> Option<(String, Duration)> {
    None
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Away {
    pub duration: Duration,
    pub doubt: Option<Doubt>,
}

#[derive(Debug, PartialEq, Eq, Error)]
pub(super) enum Doubt {
    #[error("the clock reads earlier than at the store's last write; counting no time away")]
    Backwards,
    #[error(
        "the clock says that the store was last written {} days ago, which is longer than any SLO \
         period and cannot be told from a wrong clock; counting {} away",
        .0.as_secs() / 86_400,
        duration_label(ASSUMED_ABSENCE)
    )]
    TooLong(Duration),
}

/// The time between two readings. Nobody can set the time since boot, so it is always believed.
pub(super) fn time_away(
    saved: &ClockReading,
    now: &ClockReading,
    longest_period: Duration,
) -> Away {
    let (measured, is_proven) = match (&saved.boot, &now.boot) {
        (Some((saved_id, then)), Some((id, now))) if saved_id == id => {
            (now.checked_sub(*then), true)
        }
        _ => ((now.wall >= saved.wall).then(|| now.wall.since(saved.wall)), false),
    };
    match measured {
        None => Away { duration: Duration::ZERO, doubt: Some(Doubt::Backwards) },
        Some(measured) if measured > longest_period && !is_proven => {
            Away { duration: ASSUMED_ABSENCE, doubt: Some(Doubt::TooLong(measured)) }
        }
        Some(duration) => Away { duration, doubt: None },
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::time::DAY;

    /// The seconds away since a reading at wall time 1,000,000 s, 500 s into the boot `a`.
    fn away(wall: i64, boot: Option<(&str, u64)>) -> (u64, Option<Doubt>) {
        let reading = |wall: i64, boot: Option<(&str, u64)>| ClockReading {
            time: Time::default(),
            wall: Time::from_millis(wall * 1_000),
            boot: boot.map(|(id, seconds)| (id.to_owned(), Duration::from_secs(seconds))),
        };
        let away = time_away(&reading(1_000_000, Some(("a", 500))), &reading(wall, boot), 30 * DAY);
        (away.duration.as_secs(), away.doubt)
    }

    #[test]
    fn within_one_boot_the_wall_clock_does_not_matter() {
        for wall in [0, 1_000_060, 900_000_000] {
            assert_eq!(away(wall, Some(("a", 560))), (60, None));
        }
    }

    #[test]
    fn across_boots_the_wall_clock_counts() {
        assert_eq!(away(1_000_300, Some(("b", 9_000))), (300, None));
        assert_eq!(away(1_000_300, None), (300, None));
    }

    #[test]
    fn a_negative_absence_counts_as_none() {
        assert_eq!(away(999_999, None), (0, Some(Doubt::Backwards)));
        assert_eq!(away(1_000_300, Some(("a", 499))), (0, Some(Doubt::Backwards)));
    }

    #[test]
    fn an_absence_that_uptime_proves_is_believed_however_long() {
        assert_eq!(away(0, Some(("a", 5_000_500))), (5_000_000, None));
        // Another boot may be another machine's, whose uptime proves nothing.
        assert_eq!(away(6_000_000, Some(("b", 3_000_000))).0, 21_600);
    }

    #[test]
    fn an_absence_longer_than_the_period_counts_as_six_hours() {
        assert_eq!(away(3_592_000, None), (2_592_000, None));
        let measured = Duration::from_secs(2_592_001);
        assert_eq!(away(3_592_001, None), (21_600, Some(Doubt::TooLong(measured))));
    }
}
