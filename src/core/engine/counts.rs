//! What an engine counts, in our own terms.

use enum_map::{Enum, EnumMap};
use strum::{EnumCount, EnumIter, IntoEnumIterator};

use crate::core::histogram::Histogram;
use crate::core::settings::Indicator;

/// Everything cumulative. What a version does not export is `None`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Counts {
    pub counters: EnumMap<Counter, Option<u64>>,
    pub histograms: EnumMap<Family, Option<Histogram>>,
}

impl Counts {
    pub fn counter(&self, counter: Counter) -> Option<u64> {
        self.counters[counter]
    }

    /// Those that are absent count as zero.
    pub(super) fn total(&self, counters: &[Counter]) -> u64 {
        counters.iter().filter_map(|&counter| self.counter(counter)).fold(0, u64::saturating_add)
    }

    pub(super) fn set(&mut self, counter: Counter, count: Option<u64>) {
        self.counters[counter] = count;
    }

    /// For a counter that appears with its first event. A restart then shows as its fall.
    pub(super) fn zero_if_absent(&mut self, counter: Counter) {
        self.counters[counter].get_or_insert(0);
    }

    /// `None` if a histogram has other bounds in each.
    pub(super) fn add(&mut self, other: Self) -> Option<()> {
        for (ours, theirs) in self.counters.values_mut().zip(other.counters.into_values()) {
            *ours = ours.iter().copied().chain(theirs).reduce(u64::saturating_add);
        }
        for (ours, theirs) in self.histograms.values_mut().zip(other.histograms.into_values()) {
            *ours = match (ours.take(), theirs) {
                (Some(ours), Some(theirs)) => Some(ours.plus(&theirs)?),
                (ours, theirs) => ours.or(theirs),
            };
        }
        Some(())
    }

    pub fn histogram(&self, family: Family) -> Option<&Histogram> {
        self.histograms[family].as_ref()
    }

    /// How many samples a histogram has.
    pub fn samples(&self, family: Family) -> Option<u64> {
        self.histogram(family).map(Histogram::count)
    }

    /// Whether it has what an indicator of responses compares them with.
    pub fn can_judge_responses(&self, indicator: Indicator) -> bool {
        indicator == Indicator::Errors
            || (self.counter(Counter::Finished).is_some() && self.histogram(Family::Ttft).is_some())
    }

    /// A size by which to compare two readings.
    pub fn work(&self) -> u64 {
        self.counter(Counter::GeneratedTokens).unwrap_or(0).max(self.finished())
    }

    /// Finished requests, by whichever family has seen most.
    pub fn finished(&self) -> u64 {
        let histograms = Family::iter().filter(|family| family.proves_a_finish());
        let counts = histograms.map(|family| self.samples(family));
        counts.chain([self.counter(Counter::Finished)]).flatten().max().unwrap_or(0)
    }
}

/// The histograms that we read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Enum, EnumCount, EnumIter)]
pub enum Family {
    Ttft,
    Itl,
    Tpot,
    E2e,
    Queue,
    Prefill,
    Decode,
    PromptTokens,
    OutputTokens,
}

impl Family {
    /// The histogram behind a latency indicator.
    pub fn of(indicator: Indicator) -> Option<Self> {
        match indicator {
            Indicator::Ttft => Some(Self::Ttft),
            Indicator::Itl => Some(Self::Itl),
            Indicator::Tpot => Some(Self::Tpot),
            Indicator::E2e => Some(Self::E2e),
            Indicator::Queue => Some(Self::Queue),
            _ => None,
        }
    }

    /// The latency indicator that it is behind.
    pub fn indicator(self) -> Option<Indicator> {
        Indicator::iter().find(|&indicator| Self::of(indicator) == Some(self))
    }

    /// Whether no engine observes it before a request has finished.
    fn proves_a_finish(self) -> bool {
        !matches!(self, Self::Ttft | Self::Itl | Self::Queue | Self::PromptTokens)
    }
}

/// The counters that we read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Enum, EnumCount, EnumIter)]
pub enum Counter {
    GeneratedTokens,
    PromptTokens,
    CachedTokens,
    /// Prompt tokens of finished requests that were not cached.
    ComputedTokens,
    Preemptions,
    /// For any reason, the next two included.
    Finished,
    Aborted,
    Errored,
    /// Prompt tokens that the scheduler has looked up in its cache.
    CacheQueries,
    /// Finished requests, each once however many choices it asked for.
    Prompts,
    /// The choices that those asked for.
    Choices,
    /// Grows with every step of the engine's loop, by any amount.
    Steps,
    /// Time between outputs and the tokens that those brought, where no histogram of gaps is true.
    GapMicros,
    GapTokens,
    /// Decode time of finished requests and the tokens in it, where histograms do not give them.
    DecodeMicros,
    DecodeTokens,
    PrefillMicros,
    /// Requests that were turned away through no fault of the client.
    Refused,
    /// Requests that failed, for which either side may be to blame.
    Unexplained,
}

impl Counter {
    /// Whether it only sharpens what others say. A scrape is as good without it, and its fall proves nothing.
    pub fn is_hint(self) -> bool {
        use Counter::*;
        matches!(
            self,
            ComputedTokens
                | CacheQueries
                | Prompts
                | Choices
                | GapMicros
                | DecodeMicros
                | DecodeTokens
                | PrefillMicros
        )
    }
}
