//! One target's recent means in a pool: enough to find the slow replica, and no buckets.

use std::time::Duration;

use super::figures::{rate, weightings};
use crate::core::delta::{Measure, Ratio, Totals};
use crate::core::engine::Family;
use crate::core::report::Replica;
use crate::core::time::Time;
use crate::core::window::{Additive, SLOT, TimeRange, Timeline, When};

/// A fleet has thousands of these, so a window has few slots.
const SLOTS_PER_WINDOW: u32 = 5;

#[derive(Debug, Default)]
struct Sums {
    /// TTFT, the three decode weightings, output tokens and requests.
    ratios: [Ratio; 6],
    covered_seconds: f64,
}

impl Sums {
    fn add_weighted(&mut self, other: &Self, weight: f64) {
        for (ours, theirs) in self.ratios.iter_mut().zip(other.ratios) {
            ours.add_weighted(theirs, weight);
        }
        self.covered_seconds += other.covered_seconds * weight;
    }
}

impl Additive for Sums {
    fn add(&mut self, other: &Self) {
        self.add_weighted(other, 1.0);
    }
}

#[derive(Debug, Default)]
pub struct ReplicaMeans {
    sums: Timeline<Sums>,
    covered_until: Option<Time>,
}

impl ReplicaMeans {
    pub fn book(&mut self, when: When, totals: &Totals, window: Duration) {
        let ratios = [
            totals[Family::Ttft],
            totals[Family::Tpot],
            totals[Measure::LiveTimePerToken],
            totals[Measure::FinishedTimePerToken],
            totals[Measure::OutputTokens],
            totals[Measure::Requests],
        ];
        let covered_seconds = when.range.extend(&mut self.covered_until).as_secs_f64();
        self.sums.set_youngest_slot(SLOT.max(window / SLOTS_PER_WINDOW));
        self.sums.age(when.range.to, window);
        self.sums.at(when).add(&Sums { ratios, covered_seconds });
    }

    /// Fills in the means, and gives how many first tokens they rest on.
    pub fn fill(&self, replica: &mut Replica, window: TimeRange) -> f64 {
        let mut sums = Sums::default();
        self.sums.visit(window, |each, share| sums.add_weighted(each, share.weight));
        let [ttft, request, token, token_finished, tokens, requests] = sums.ratios;
        replica.ttft_seconds = ttft.value();
        replica.decode_seconds_per_token = weightings(request, token, token_finished);
        replica.output_tokens_per_second = rate(tokens, sums.covered_seconds);
        replica.requests_per_second = rate(requests, sums.covered_seconds);
        ttft.count
    }
}
