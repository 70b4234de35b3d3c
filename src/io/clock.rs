//! The wall clock, the core's time, and noticing when the process has stood still.

use std::time::{Duration, UNIX_EPOCH};

use tokio::time::Instant;

use crate::core::time::Time;

/// The owner wakes every second at least, so a silence this long is a pause.
const PAUSE: Duration = Duration::from_secs(3);

pub fn wall_clock() -> Time {
    Time::default() + UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// Follows the monotonic clock, so it never steps back.
pub struct Clock {
    start: Time,
    started: Instant,
    last_wake: Instant,
    last_pause_ended: Option<Instant>,
}

impl Clock {
    pub fn starting_at(start: Time) -> Self {
        let now = Instant::now();
        Self { start, started: now, last_wake: now, last_pause_ended: None }
    }

    /// Notes that the process runs, and tells how long it was paused, if it was.
    pub fn wake(&mut self, now: Instant) -> Option<Duration> {
        let silence = now - std::mem::replace(&mut self.last_wake, now);
        (silence >= PAUSE).then(|| {
            self.last_pause_ended = Some(now);
            silence
        })
    }

    /// The core's time at the last wake.
    pub fn now(&self) -> Time {
        self.time_at(self.last_wake)
    }

    pub fn time_at(&self, instant: Instant) -> Time {
        self.start + (instant - self.started)
    }

    /// Whether work that ends now, and began at `began`, was under way during a pause.
    pub fn was_interrupted(&self, began: Instant) -> bool {
        self.last_pause_ended.is_some_and(|ended| began < ended)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_follows_the_monotonic_clock_through_a_pause() {
        let mut clock = Clock::starting_at(Time::from_millis(5_000));
        let started = clock.started;
        let at = |seconds| started + Duration::from_secs(seconds);
        assert_eq!(clock.wake(at(1)), None);
        assert!(!clock.was_interrupted(at(0)));
        assert_eq!(clock.wake(at(301)), Some(Duration::from_secs(300)));
        assert_eq!(clock.now(), Time::from_millis(306_000));
        assert!(clock.was_interrupted(at(1)) && !clock.was_interrupted(at(302)));
        clock.wake(at(303));
        assert!(clock.was_interrupted(at(300)) && !clock.was_interrupted(at(301)));
    }
}
