//! The rows that are keyed by a slot of time, from and to the core's values.

use std::time::Duration;

use prost::Message;
use strum::IntoEnumIterator;

use super::indicators::stream_text;
use super::{ActivityRow, CurveRow, MeansRow, TallyRow};
use crate::core::bounded::Bounded;
use crate::core::delta::{Activity, Ratio, Totals};
use crate::core::histogram::Curve;
use crate::core::history::{ACTIVITY_SLOT, Means, Origin};
use crate::core::slo::{Stream, Tally};
use crate::core::stored;
use crate::core::time::Time;
use crate::core::window::{Additive, Slot, TimeRange, When};

/// The columns `slot`, `gap_from`, `from_ms` and `to_ms`.
fn time_columns(when: When, length: Duration) -> [i64; 4] {
    let slot = Slot::of(when, length);
    let gap_from = slot.gap_from.map_or(0, Time::whole_seconds);
    [slot.start.whole_seconds(), gap_from, when.range.from.millis(), when.range.to.millis()]
}

macro_rules! in_time {
    ($($row:ty),*) => {
        $(impl $row {
            pub fn when(&self) -> When {
                let [from, to] = [self.from_ms, self.to_ms].map(Time::from_millis);
                When { range: TimeRange { from, to }, is_gap: self.gap_from != 0 }
            }

            fn widen_to(&mut self, other: &Self) {
                (self.from_ms, self.to_ms) = (self.from_ms.min(other.from_ms), self.to_ms.max(other.to_ms));
            }
        })*
    };
}
in_time!(CurveRow, ActivityRow);

fn origin_number(origin: Origin) -> i64 {
    match origin {
        Origin::Counted => 0,
        Origin::Recounted => 1,
        Origin::CarriedOver => 2,
    }
}

impl TallyRow {
    pub fn new(ledger: i64, origin: Origin, when: When, length: Duration, tally: &Tally) -> Self {
        let [slot, gap_from, from_ms, to_ms] = time_columns(when, length);
        Self {
            slot,
            ledger,
            origin: origin_number(origin),
            gap_from,
            early_ms: slot * 1_000 - from_ms,
            short_ms: slot * 1_000 + length.as_millis() as i64 - to_ms,
            events: tally.events,
            bad_lower: tally.bad.lower,
            bad_estimate: tally.bad.estimate,
            bad_upper: tally.bad.upper,
            requests: tally.requests,
        }
    }

    /// `length` is that of its table's slots.
    pub fn when(&self, length: Duration) -> When {
        let before =
            |time: Time, millis: i64| Time::from_millis(time.millis().saturating_sub(millis));
        let start = Time::from_seconds(self.slot as f64);
        let range = TimeRange {
            from: before(start, self.early_ms),
            to: before(start + length, self.short_ms),
        };
        When { range, is_gap: self.gap_from != 0 }
    }

    pub fn origin(&self) -> Option<Origin> {
        Origin::iter().find(|&origin| origin_number(origin) == self.origin)
    }

    pub fn tally(&self) -> Tally {
        let bad =
            Bounded { lower: self.bad_lower, estimate: self.bad_estimate, upper: self.bad_upper };
        Tally { events: self.events, bad, requests: self.requests }
    }

    pub fn absorb(&mut self, old: Self) {
        (self.early_ms, self.short_ms) =
            (self.early_ms.max(old.early_ms), self.short_ms.min(old.short_ms));
        self.events += old.events;
        self.bad_lower += old.bad_lower;
        self.bad_estimate += old.bad_estimate;
        self.bad_upper += old.bad_upper;
        self.requests += old.requests;
    }
}

impl CurveRow {
    pub fn new(pool: i64, stream: Stream, when: When, length: Duration, curve: &Curve) -> Self {
        let [slot, gap_from, from_ms, to_ms] = time_columns(when, length);
        let (samples, points) = (curve.count(), curve.to_stored().encode_to_vec());
        Self {
            slot,
            pool,
            indicator: stream_text(stream),
            gap_from,
            from_ms,
            to_ms,
            samples,
            points,
        }
    }

    pub fn curve(&self) -> Option<Curve> {
        Curve::from_stored(self.samples, &stored::Curve::decode(&self.points[..]).ok()?)
    }

    pub fn absorb(&mut self, old: Self) {
        let Some((mut curve, earlier)) = self.curve().zip(old.curve()) else { return };
        curve.add(&earlier);
        self.widen_to(&old);
        (self.samples, self.points) = (curve.count(), curve.to_stored().encode_to_vec());
    }
}

impl MeansRow {
    pub fn new(slot: i64, pool: i64, Means([ttft, itl, request, token]): Means) -> Self {
        Self {
            slot,
            pool,
            ttft_seconds: ttft.sum,
            first_tokens: ttft.count,
            itl_seconds: itl.sum,
            gaps: itl.count,
            tpot_seconds: request.sum,
            requests: request.count,
            decode_seconds: token.sum,
            tokens: token.count,
        }
    }

    pub fn means(&self) -> Means {
        Means([
            Ratio::new(self.ttft_seconds, self.first_tokens),
            Ratio::new(self.itl_seconds, self.gaps),
            Ratio::new(self.tpot_seconds, self.requests),
            Ratio::new(self.decode_seconds, self.tokens),
        ])
    }

    pub fn absorb(&mut self, old: Self) {
        let mut means = self.means();
        means.add(&old.means());
        *self = Self::new(self.slot, self.pool, means);
    }
}

impl ActivityRow {
    pub fn new(pool: i64, when: When, activity: &Activity) -> Self {
        let [slot, gap_from, from_ms, to_ms] = time_columns(when, ACTIVITY_SLOT);
        let (covered_seconds, totals) = (activity.covered_seconds, activity.totals.to_stored());
        Self {
            slot,
            pool,
            gap_from,
            from_ms,
            to_ms,
            covered_seconds,
            totals: totals.encode_to_vec(),
        }
    }

    pub fn activity(&self) -> Option<Activity> {
        let totals = Totals::from_stored(&stored::Totals::decode(&self.totals[..]).ok()?);
        Some(Activity { totals, covered_seconds: self.covered_seconds })
    }

    pub fn absorb(&mut self, old: Self) {
        let Some((mut activity, earlier)) = self.activity().zip(old.activity()) else { return };
        activity.add(&earlier);
        self.widen_to(&old);
        *self = Self::new(self.pool, self.when(), &activity);
    }
}
