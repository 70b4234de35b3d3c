//! How finely the past is kept, and for how long.

use std::time::Duration;

use crate::core::settings::Settings;
use crate::core::time::{DAY, HOUR, MINUTE};

pub const ACTIVITY_SLOT: Duration = MINUTE;
pub const CURVE_SLOT: Duration = HOUR;
pub const MEANS_SLOT: Duration = MINUTE.saturating_mul(15);
pub const MEANS_KEPT_FOR: Duration = LONGEST_MONTH;
/// A whole calendar month stays sharp for some days after its end.
const SHARP: Duration = DAY.saturating_mul(35);
const LONGEST_MONTH: Duration = DAY.saturating_mul(31);

#[derive(Clone, Copy, Debug)]
pub struct Resolution {
    pub slot: Duration,
    /// Or for the retention, if that is shorter.
    pub kept_for: Duration,
    /// Up to this age, burn windows need no less.
    pub needed_for: Duration,
}

/// Each holds every event of its time, so a reader takes each stretch of time from one of them.
pub const TALLY_RESOLUTIONS: [Resolution; 3] = [
    Resolution {
        slot: MINUTE,
        kept_for: MINUTE.saturating_mul(130),
        needed_for: HOUR.saturating_mul(2),
    },
    Resolution { slot: MINUTE.saturating_mul(5), kept_for: SHARP, needed_for: DAY },
    Resolution { slot: HOUR, kept_for: Duration::MAX, needed_for: Duration::MAX },
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Retention {
    pub history: Duration,
    /// Older curves are joined by the day.
    pub hourly_curves: Duration,
    /// The totals behind the figures.
    pub activity: Duration,
}

impl Retention {
    pub fn of(settings: &Settings, activity: Duration) -> Self {
        let period = settings.longest_period();
        let history = settings.retention.max(period);
        Self { history, hourly_curves: period.max(LONGEST_MONTH + DAY).min(history), activity }
    }
}
