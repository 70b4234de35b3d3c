//! One target's recent means in a pool, over each figure window. It keeps no buckets.

use std::time::Duration;

use super::figures::rate;
use crate::core::delta::{Measure, Ratio, Totals};
use crate::core::engine::Family;
use crate::core::report::{Replica, ReplicaLatencies, Weightings};
use crate::core::time::Time;
use crate::core::window::{Additive, SLOT, TimeRange, Timeline, When};

/// A fleet has thousands of these, so a window has few slots.
const SLOTS_PER_WINDOW: u32 = 5;
const SLOTS_PER_SHORTER_WINDOW: u32 = 3;

#[derive(Debug)]
struct Sums<const N: usize>([Ratio; N]);

impl<const N: usize> Default for Sums<N> {
    fn default() -> Self {
        Self([Ratio::default(); N])
    }
}

impl<const N: usize> Sums<N> {
    fn add_weighted(&mut self, other: &Self, weight: f64) {
        self.0.iter_mut().zip(other.0).for_each(|(ours, theirs)| ours.add_weighted(theirs, weight));
    }

    fn book(self, timeline: &mut Timeline<Self>, when: When, window: Duration, slots: u32) {
        timeline.set_youngest_slot(SLOT.max(window / slots));
        timeline.age(when.range.to, window);
        timeline.at(when).add(&self);
    }

    fn within(timeline: &Timeline<Self>, window: TimeRange) -> [Ratio; N] {
        let mut sums = Self::default();
        timeline.visit(window, |each, share| sums.add_weighted(each, share.weight));
        sums.0
    }
}

impl<const N: usize> Additive for Sums<N> {
    fn add(&mut self, other: &Self) {
        self.add_weighted(other, 1.0);
    }
}

#[derive(Debug, Default)]
pub struct ReplicaMeans {
    /// TTFT, the three decode weightings, output tokens, requests and the seconds covered.
    longest: Timeline<Sums<7>>,
    /// TTFT and the token-weighted time per token, for each of the other windows.
    shorter: Vec<Timeline<Sums<2>>>,
    covered_until: Option<Time>,
}

impl ReplicaMeans {
    pub fn book(&mut self, when: When, totals: &Totals, windows: &[Duration]) {
        let Some((longest, shorter)) = windows.split_last() else { return };
        let (ttft, per_token) = (totals[Family::Ttft], totals[Measure::LiveTimePerToken]);
        let all = Sums([
            ttft,
            totals[Family::Tpot],
            per_token,
            totals[Measure::FinishedTimePerToken],
            totals[Measure::OutputTokens],
            totals[Measure::Requests],
            Ratio::new(when.range.extend(&mut self.covered_until).as_secs_f64(), 0.0),
        ]);
        all.book(&mut self.longest, when, *longest, SLOTS_PER_WINDOW);
        self.shorter.reserve_exact(shorter.len().saturating_sub(self.shorter.len()));
        self.shorter.resize_with(shorter.len(), Timeline::default);
        for (timeline, window) in self.shorter.iter_mut().zip(shorter) {
            Sums([ttft, per_token]).book(timeline, when, *window, SLOTS_PER_SHORTER_WINDOW);
        }
    }

    /// Fills in the means, and gives how many first tokens those of the longest window rest on.
    pub fn fill(&self, replica: &mut Replica, now: Time, windows: &[Duration]) -> f64 {
        let Some((longest, shorter)) = windows.split_last() else { return 0.0 };
        let [ttft, request, token, token_finished, tokens, requests, covered] =
            Sums::within(&self.longest, TimeRange::trailing(now, *longest));
        replica.ttft_seconds = ttft.value();
        replica.decode_seconds_per_token = Weightings::of(request, token, token_finished);
        replica.output_tokens_per_second = rate(tokens, covered.sum);
        replica.requests_per_second = rate(requests, covered.sum);
        let latencies = |(place, window): (usize, &Duration)| {
            let sums = self
                .shorter
                .get(place)
                .map(|each| Sums::within(each, TimeRange::trailing(now, *window)));
            let [ttft_seconds, seconds_per_token] = sums.unwrap_or_default().map(Ratio::value);
            ReplicaLatencies { ttft_seconds, seconds_per_token }
        };
        replica.shorter_windows = shorter.iter().enumerate().map(latencies).collect();
        ttft.count
    }
}
