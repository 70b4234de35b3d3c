//! The figures of a pool's windows.

use std::time::Duration;

use enum_map::EnumMap;
use strum::IntoEnumIterator;

use super::measurements::Measurements;
use crate::core::bounded::Quantile;
use crate::core::delta::{Activity, Measure, Ratio, Totals};
use crate::core::engine::Family;
use crate::core::history::Means;
use crate::core::report::{Distribution, Figures, TrendPoint, Weightings};
use crate::core::time::{HOUR, MINUTE, Time, duration_label};
use crate::core::window::{SLOT, TimeRange};

type Quantiles = EnumMap<Family, [Option<Quantile>; 4]>;

/// A count per second, if any server has told it.
pub(super) fn rate(counted: Ratio, covered_seconds: f64) -> Option<f64> {
    Ratio::new(counted.sum, covered_seconds).value().filter(|_| counted.count > 0.0)
}

/// Some servers record no finish for a client that leaves, and others record no first token
/// for a client that leaves the queue. Whichever shows more is nearer the truth.
fn abandoned_ratio(totals: &Totals) -> Option<f64> {
    let (unfinished, aborted) = (totals[Measure::Unfinished], totals[Measure::Aborted]);
    let abandoned = unfinished.sum.max(aborted.sum).max(0.0);
    let began = unfinished.count.max(aborted.count - aborted.sum + abandoned);
    let finishes_are_told = totals[Measure::Requests].count > 0.0;
    Ratio::new(abandoned, began)
        .value()
        .filter(|_| finishes_are_told && unfinished.count + aborted.sum > 0.0)
}

impl Measurements {
    /// The lengths must be ascending.
    pub fn figures(&self, now: Time, lengths: &[Duration]) -> Vec<Figures> {
        let windows = Vec::from_iter(lengths.iter().map(|&it| TimeRange::trailing(now, it)));
        let mut quantiles = vec![Quantiles::default(); windows.len()];
        for family in Family::iter() {
            for (own, sketch) in
                quantiles.iter_mut().zip(self.distributions.sketches(family, &windows))
            {
                own[family] = sketch.quantiles([0.5, 0.9, 0.95, 0.99]);
            }
        }
        lengths.iter().zip(&quantiles).map(|(&length, own)| self.window(now, length, own)).collect()
    }

    fn window(&self, now: Time, length: Duration, quantiles: &Quantiles) -> Figures {
        let Activity { totals, covered_seconds } = self.within(TimeRange::trailing(now, length));
        let distribution = |family: Family| {
            let ([p50, p90, p95, p99], total) = (quantiles[family], totals[family]);
            Distribution { count: total.count, mean: total.value(), p50, p90, p95, p99 }
        };
        let per_second = |measure: Measure| rate(totals[measure], covered_seconds);
        let share = |measure: Measure| totals[measure].value().map(|share| share.min(1.0));
        let (tpot, live) = (totals[Family::Tpot], totals[Measure::LiveTimePerToken]);
        let time = Weightings::of(tpot, live, totals[Measure::FinishedTimePerToken]);
        let mut paired_tpot = tpot;
        paired_tpot.add_weighted(totals[Measure::UnpairedTpot], -1.0);
        let paired = Weightings::of(paired_tpot, live, totals[Measure::PairedTimePerToken]);
        Figures {
            window: duration_label(length),
            covered_seconds,
            decode_seconds_per_token: time,
            decode_tokens_per_second: Weightings {
                request: time.request.map(f64::recip),
                token: time.token.map(f64::recip),
                token_finished: time.token_finished.map(f64::recip),
            },
            decode_weighting_ratio: (paired.request.zip(paired.token_finished))
                .and_then(|(request, token)| Ratio::new(request, token).value()),
            tokens_per_output_event: totals[Measure::TokensPerEvent].value(),
            single_token_request_ratio: share(Measure::SingleTokenShare),
            ttft_seconds: distribution(Family::Ttft),
            itl_seconds: distribution(Family::Itl),
            tpot_seconds: distribution(Family::Tpot),
            e2e_seconds: distribution(Family::E2e),
            queue_seconds: distribution(Family::Queue),
            prefill_seconds: distribution(Family::Prefill),
            decode_seconds: distribution(Family::Decode),
            prompt_tokens: distribution(Family::PromptTokens),
            output_tokens: distribution(Family::OutputTokens),
            prefill_tokens_per_second: totals[Measure::PrefillSpeed].value(),
            output_tokens_per_second: per_second(Measure::OutputTokens),
            requests_per_second: per_second(Measure::Requests),
            preemptions_per_second: per_second(Measure::Preemptions),
            prompt_cached_ratio: share(Measure::CachedShare),
            abandoned_request_ratio: abandoned_ratio(&totals),
        }
    }

    /// By the minute, or by the slot while there are only a few minutes to show.
    pub fn trend(&self, now: Time) -> Vec<TrendPoint> {
        let length = self.start().map_or(Duration::ZERO, |start| now.since(start).min(HOUR));
        let step = if length > 5 * MINUTE { MINUTE } else { SLOT };
        let points = length.as_millis().div_ceil(step.as_millis()) as u32;
        let point = |steps_back: u32| {
            let end = now - step * steps_back;
            Means::of(&self.within(TimeRange::trailing(end, step)).totals).point(end)
        };
        (0..points).rev().map(point).collect()
    }
}
