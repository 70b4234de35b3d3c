//! One target's recent means in a pool, over each figure window. It keeps no buckets.

use std::time::Duration;

use super::figures::rate;
use crate::core::delta::{Measure, Ratio, Totals};
use crate::core::engine::Family;
use crate::core::report::{Replica, ReplicaLatencies, Weightings};
use crate::core::time::Time;
use crate::core::window::{SLOT, Slot, TimeRange, When};

/// A fleet has thousands of these, so a window has few slots.
const SLOTS_PER_WINDOW: u32 = 5;
const SLOTS_PER_SHORTER_WINDOW: u32 = 3;

/// `N` ratios in each slot of one window, oldest first.
#[derive(Debug, Default)]
struct Sums<const N: usize>(Vec<(When, [Ratio; N])>);

fn add<const N: usize>(sums: &mut [Ratio; N], more: &[Ratio; N], weight: f64) {
    sums.iter_mut().zip(more).for_each(|(ours, theirs)| ours.add_weighted(*theirs, weight));
}

impl<const N: usize> Sums<N> {
    fn book(&mut self, when: When, more: [Ratio; N], window: Duration, slots: u32) {
        let length = SLOT.max(window / slots);
        let slot = Slot::of(when, length);
        let is_same = |kept: When| kept.is_gap == when.is_gap && Slot::of(kept, length) == slot;
        if let Some((kept, sums)) = self.0.iter_mut().rfind(|(kept, _)| is_same(*kept)) {
            kept.range = kept.range.hull(when.range);
            add(sums, &more, 1.0);
        } else {
            self.0.retain(|(kept, _)| kept.range.to > when.range.to - window);
            // All at once, since growing would leave holes in the heap.
            self.0.reserve_exact((slots as usize + 1).saturating_sub(self.0.len()).max(1));
            self.0.push((when, more));
        }
    }

    fn within(&self, window: TimeRange) -> [Ratio; N] {
        let mut total = [Ratio::default(); N];
        for (when, sums) in &self.0 {
            when.share_in(window).into_iter().for_each(|share| add(&mut total, sums, share.weight));
        }
        total
    }
}

#[derive(Debug, Default)]
pub struct ReplicaMeans {
    /// TTFT, the three decode weightings, output tokens, requests and the seconds covered.
    longest: Sums<7>,
    /// TTFT and the token-weighted time per token, for each of the other windows.
    shorter: Vec<Sums<2>>,
    covered_until: Option<Time>,
}

impl ReplicaMeans {
    pub fn book(&mut self, when: When, totals: &Totals, windows: &[Duration]) {
        let Some((longest, shorter)) = windows.split_last() else { return };
        let (ttft, per_token) = (totals[Family::Ttft], totals[Measure::LiveTimePerToken]);
        let all = [
            ttft,
            totals[Family::Tpot],
            per_token,
            totals[Measure::FinishedTimePerToken],
            totals[Measure::OutputTokens],
            totals[Measure::Requests],
            Ratio::new(when.range.extend(&mut self.covered_until).as_secs_f64(), 0.0),
        ];
        self.longest.book(when, all, *longest, SLOTS_PER_WINDOW);
        self.shorter.reserve_exact(shorter.len().saturating_sub(self.shorter.len()));
        self.shorter.resize_with(shorter.len(), Sums::default);
        for (sums, window) in self.shorter.iter_mut().zip(shorter) {
            sums.book(when, [ttft, per_token], *window, SLOTS_PER_SHORTER_WINDOW);
        }
    }

    /// Fills in the means, and gives how many first tokens those of the longest window rest on.
    pub fn fill(&self, replica: &mut Replica, now: Time, windows: &[Duration]) -> f64 {
        let Some((longest, shorter)) = windows.split_last() else { return 0.0 };
        let [ttft, request, token, token_finished, tokens, requests, covered] =
            self.longest.within(TimeRange::trailing(now, *longest));
        replica.ttft_seconds = ttft.value();
        replica.decode_seconds_per_token = Weightings::of(request, token, token_finished);
        replica.output_tokens_per_second = rate(tokens, covered.sum);
        replica.requests_per_second = rate(requests, covered.sum);
        let latencies = |(place, window): (usize, &Duration)| {
            let sums =
                self.shorter.get(place).map(|each| each.within(TimeRange::trailing(now, *window)));
            let [ttft_seconds, seconds_per_token] = sums.unwrap_or_default().map(Ratio::value);
            ReplicaLatencies { ttft_seconds, seconds_per_token }
        };
        replica.shorter_windows = shorter.iter().enumerate().map(latencies).collect();
        ttft.count
    }
}
