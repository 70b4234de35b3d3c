//! What one page says, in our own terms.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use strum::{EnumCount, EnumIter, IntoEnumIterator};

use super::Flavor;
use crate::core::exposition::Ending;
use crate::core::histogram::Histogram;
use crate::core::settings::Indicator;

#[derive(Clone, Debug)]
pub struct Snapshot {
    /// One, except on Ray, where each worker is a process.
    pub processes: Vec<Process>,
    pub flavor: Flavor,
    pub ending: Ending,
}

impl Snapshot {
    pub fn engines(&self) -> impl Iterator<Item = &Engine> {
        self.processes.iter().flat_map(|process| &process.engines)
    }
}

/// The series whose counts begin together.
#[derive(Clone, Debug, Default)]
pub struct Process {
    /// Ray's worker; otherwise empty.
    pub worker: Box<str>,
    /// Unix seconds, by the server's clock.
    pub started: Option<f64>,
    /// Absent until the first response, on servers without HTTP metrics, and where several models
    /// share them, since they do not name the model.
    pub responses: Option<Responses>,
    pub engines: Vec<Engine>,
}

impl Process {
    /// Whether an SLO on this indicator can be computed from this engine.
    pub fn offers(&self, engine: &Engine, indicator: Indicator) -> bool {
        match (indicator, Family::of(indicator)) {
            (Indicator::Errors, _) => self.responses.is_some(),
            (_, Some(Family::Tpot)) => engine.counts.has_true_tpot(),
            (_, Some(family)) => engine.counts.histogram(family).is_some(),
            (_, None) => true,
        }
    }
}

/// Answers to POSTs on inference routes, without the 4xx ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Responses {
    pub served: u64,
    pub server_errors: u64,
}

/// The samples that share one label set.
#[derive(Clone, Debug)]
pub struct Engine {
    /// That label set, in a canonical form.
    pub key: Box<str>,
    pub model: Option<Arc<str>>,
    /// For people: the `engine` label, after the replica on Ray.
    pub name: Arc<str>,
    pub load: Load,
    pub counts: Counts,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Load {
    pub running: Option<f64>,
    pub waiting: Option<f64>,
    pub kv_cache_usage: Option<f64>,
    pub sleeping: bool,
}

impl Load {
    pub fn in_flight(&self) -> f64 {
        self.running.unwrap_or(0.0) + self.waiting.unwrap_or(0.0)
    }
}

/// Everything cumulative. What a version does not export is `None`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Counts {
    pub counters: [Option<u64>; Counter::COUNT],
    pub histograms: [Option<Histogram>; Family::COUNT],
}

impl Counts {
    pub fn counter(&self, counter: Counter) -> Option<u64> {
        self.counters[counter as usize]
    }

    pub fn histogram(&self, family: Family) -> Option<&Histogram> {
        self.histograms[family as usize].as_ref()
    }

    /// How many samples a histogram has.
    pub fn samples(&self, family: Family) -> Option<u64> {
        self.histogram(family).map(Histogram::count)
    }

    /// Finished requests, by whichever family has seen most.
    pub fn finished(&self) -> u64 {
        let histograms = Family::iter().filter(|family| !family.is_live());
        let counts = histograms.map(|family| self.samples(family));
        counts.chain([self.counter(Counter::Finished)]).flatten().max().unwrap_or(0)
    }

    /// vLLM's TPOT has a zero for each one-token answer, which only that bucket lets us remove.
    fn has_true_tpot(&self) -> bool {
        let tokens = self.histogram(Family::OutputTokens);
        self.histogram(Family::Tpot).is_some()
            && tokens.is_some_and(|tokens| tokens.layout().bounds().contains(&1.0))
    }
}

/// The histograms that we read. Stored by position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumCount, EnumIter, Serialize, Deserialize)]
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

    /// Whether it is observed as tokens come, rather than when a request finishes.
    pub fn is_live(self) -> bool {
        matches!(self, Self::Ttft | Self::Itl)
    }
}

/// The counters that we read. Stored by position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumCount, EnumIter)]
pub enum Counter {
    GeneratedTokens,
    PromptTokens,
    CachedTokens,
    /// Prompt tokens of finished requests that were not cached. A `_sum`, so it proves no restart.
    ComputedTokens,
    Preemptions,
    /// For any reason, the next two included.
    Finished,
    Aborted,
    Errored,
}
