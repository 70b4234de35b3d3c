//! The sums behind the charts of a pool's latencies.

use crate::core::delta::{Measure, Ratio, Totals};
use crate::core::engine::Family;
use crate::core::report::{TrendPoint, Weightings};
use crate::core::time::Time;
use crate::core::window::Additive;

/// First tokens, output gaps, and time per token by request and by token.
#[derive(Clone, Copy, Debug, Default)]
pub struct Means(pub [Ratio; 4]);

impl Means {
    pub fn of(totals: &Totals) -> Self {
        Self([
            totals[Family::Ttft],
            totals[Family::Itl],
            totals[Family::Tpot],
            totals[Measure::LiveTimePerToken],
        ])
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|each| *each == Ratio::default())
    }

    pub fn point(self, end: Time) -> TrendPoint {
        let [ttft, itl, request, token] = self.0;
        let Weightings { request, token, .. } = Weightings::of(request, token, Ratio::default());
        TrendPoint {
            timestamp_seconds: end.seconds(),
            ttft_seconds: ttft.value(),
            itl_seconds: itl.value(),
            request_weighted_seconds_per_token: request,
            token_weighted_seconds_per_token: token,
        }
    }
}

impl Additive for Means {
    fn add(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(ours, theirs)| ours.add_weighted(theirs, 1.0));
    }
}
