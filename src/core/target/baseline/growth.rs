//! How one engine's counts grew between two pages, and the ratios that follow from that.

use enum_map::EnumMap;
use strum::IntoEnumIterator;

use super::endings::Sequences;
use crate::core::delta::{Measure, Ratio, Totals};
use crate::core::engine::{Counter, Dialect, Endings, Family};
use crate::core::histogram::Samples;

/// What is `None` is not exported, or does not advance with this page.
#[derive(Debug, Default)]
pub(super) struct Growth {
    pub counters: EnumMap<Counter, Option<u64>>,
    pub samples: EnumMap<Family, Option<Samples>>,
    /// Sums that must not enter a mean.
    pub corrupt: EnumMap<Family, bool>,
    pub seconds: f64,
    /// The change in running requests.
    pub running: f64,
    /// The mean of the waiting gauge on both pages.
    pub waiting: Option<f64>,
    /// The lower of the two, unless the engine sleeps.
    pub queue_floor: f64,
}

impl Growth {
    pub fn counter(&self, counter: Counter) -> Option<f64> {
        self.counters[counter].map(|count| count as f64)
    }

    pub fn count(&self, family: Family) -> Option<f64> {
        self.samples[family].as_ref().map(|samples| samples.count() as f64)
    }

    pub fn sum(&self, family: Family) -> Option<f64> {
        let samples = self.samples[family].as_ref();
        samples.filter(|_| !self.corrupt[family]).map(Samples::sum)
    }

    fn single_token_requests(&self) -> Option<u64> {
        self.samples[Family::OutputTokens].as_ref()?.count_at_most(1.0)
    }

    /// Where the zeros cannot be counted, there is no true TPOT.
    pub fn remove_tpot_zeros(&mut self, dialect: &Dialect) {
        let zeros = if dialect.tpot_has_zeros { self.single_token_requests() } else { Some(0) };
        let tpot = &mut self.samples[Family::Tpot];
        match (tpot.as_mut(), zeros) {
            (Some(samples), Some(zeros)) => samples.remove_zeros(zeros),
            _ => *tpot = None,
        }
    }

    pub fn totals(&self, dialect: &Dialect) -> Totals {
        let mut totals = Totals::default();
        let ratio = |sum: Option<f64>, count: Option<f64>| {
            sum.zip(count).map(|(sum, count)| Ratio::new(sum, count)).unwrap_or_default()
        };
        let minus = |left: Option<f64>, right: Option<f64>| Some(left? - right?);
        for family in Family::iter() {
            totals[family] = ratio(self.sum(family), self.count(family));
        }

        let generated = self.counter(Counter::GeneratedTokens);
        let first_tokens = self.count(Family::Ttft);
        let later_tokens = minus(generated, first_tokens);
        let seconds = |micros: Counter| self.counter(micros).map(|micros| micros / 1e6);
        totals[Measure::LiveTimePerToken] = match self.counter(Counter::GapTokens) {
            None => ratio(self.sum(Family::Itl), later_tokens),
            tokens => ratio(seconds(Counter::GapMicros), tokens),
        };
        totals[Measure::TokensPerEvent] = ratio(later_tokens, self.count(Family::Itl));

        let answers = self.count(Family::OutputTokens);
        let finished = ratio(
            self.sum(Family::Decode).or(seconds(Counter::DecodeMicros)),
            self.counter(Counter::DecodeTokens).or(minus(self.sum(Family::OutputTokens), answers)),
        );
        totals[Measure::FinishedTimePerToken] = finished;
        if self.sum(Family::Tpot).is_some() {
            totals[Measure::PairedTimePerToken] = finished;
            if finished == Ratio::default() {
                totals[Measure::UnpairedTpot] = totals[Family::Tpot];
            }
        }
        let single = self.single_token_requests().map(|count| count as f64);
        totals[Measure::SingleTokenShare] = ratio(single, answers);

        let computed = self.counter(Counter::ComputedTokens);
        totals[Measure::PrefillSpeed] =
            ratio(computed, self.sum(Family::Prefill).or(seconds(Counter::PrefillMicros)));
        let prompts = self.sum(Family::PromptTokens);
        totals[Measure::CachedShare] = match self.counter(Counter::CachedTokens) {
            None => ratio(minus(prompts, computed), prompts),
            cached => ratio(cached, self.counter(Counter::PromptTokens)),
        };

        let (ended, finished) = (self.count(Family::E2e), self.counter(Counter::Finished));
        let aborted = self.counter(Counter::Aborted).unwrap_or(0.0);
        let (requests, unfinished) = match dialect.endings {
            Endings::Counted => (finished, None),
            // Finishes may be counted by choice, where first tokens and e2e are by request.
            _ => {
                let requests = ended.or(finished);
                (requests, minus(first_tokens, requests.map(|all| all - aborted + self.running)))
            }
        };
        if dialect.endings != Endings::Unknown {
            totals[Measure::Unfinished] = ratio(unfinished.or(Some(0.0)), first_tokens);
            totals[Measure::Aborted] = ratio(Some(aborted), requests);
        }

        let seconds = Some(self.seconds);
        totals[Measure::OutputTokens] = ratio(generated, seconds);
        totals[Measure::Requests] = ratio(requests, seconds);
        totals[Measure::Preemptions] = ratio(self.counter(Counter::Preemptions), seconds);
        totals[Measure::Waiting] = ratio(self.waiting.map(|count| count * self.seconds), seconds);
        let starved = self.queue_floor - first_tokens.unwrap_or(f64::INFINITY);
        if starved > 0.0 {
            totals[Measure::Starved] = Ratio::new(starved * self.seconds, self.seconds);
        }
        totals
    }

    pub fn sequences(&self, in_flight: f64) -> Sequences {
        let count = |counter: Counter| self.counters[counter].unwrap_or(0);
        let first_tokens = self.count(Family::Ttft).unwrap_or(0.0) as u64;
        Sequences {
            first_tokens,
            finished: count(Counter::Finished),
            aborted: count(Counter::Aborted),
            errored: count(Counter::Errored),
            further_choices: count(Counter::Choices).saturating_sub(count(Counter::Prompts)),
            in_flight: in_flight as u64,
        }
    }
}
