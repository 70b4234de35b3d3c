//! Holds the work that senders cause to a rate.

use std::time::{Duration, Instant};

use super::limits::{BYTES_OF_A_SPAN, LEAST_SPANS_OF_AN_EXPORT, SPANS_PER_SECOND};

/// So much of the rate may be used ahead of time.
const BURST: Duration = Duration::from_secs(1);

pub(super) struct Rate {
    /// When all the work so far would have been done at the limit.
    pub paid_until: Instant,
}

impl Rate {
    pub fn allows(&self, now: Instant) -> bool {
        self.paid_until <= now + BURST
    }

    /// An export's cost is known only once it has been read.
    pub fn charge(&mut self, spans: usize, bytes: usize, now: Instant) {
        let cost = spans.max(bytes / BYTES_OF_A_SPAN).max(LEAST_SPANS_OF_AN_EXPORT) as f64;
        self.paid_until =
            self.paid_until.max(now) + Duration::from_secs_f64(cost / SPANS_PER_SECOND);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ten_seconds_of_a_flood_take_the_rate_and_one_burst() {
        let taken = |spans, bytes| {
            let (start, mut exports) = (Instant::now(), 0);
            let mut rate = Rate { paid_until: start };
            for now in (0..=10_000).map(|millis| start + Duration::from_millis(millis)) {
                while rate.allows(now) {
                    rate.charge(spans, bytes, now);
                    exports += 1;
                }
            }
            exports - 1
        };
        assert_eq!([taken(1_000, 0), taken(1, 512_000), taken(0, 0)], [2_750, 2_750, 110_000]);
    }
}
