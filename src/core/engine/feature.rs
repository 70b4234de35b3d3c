//! What an engine may give. `check` and the docs list these.

use strum::{EnumIter, EnumMessage};

use super::{Counter, Engine, Family, Process};
use crate::core::settings::Indicator;

/// The doc comments are the names that people read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumIter, EnumMessage)]
pub enum Feature {
    /// first-token latency
    FirstToken,
    /// inter-output latency
    OutputGaps,
    /// token-weighted decode
    LiveDecode,
    /// request-weighted decode (tpot)
    RequestDecode,
    /// decode of finished requests
    FinishedDecode,
    /// end-to-end latency
    EndToEnd,
    /// queue time
    QueueTime,
    /// prefill time
    PrefillTime,
    /// prefill speed
    PrefillSpeed,
    /// output throughput
    Throughput,
    /// cached prompt share
    CachedShare,
    /// running and waiting requests
    Load,
    /// KV cache usage
    KvCache,
    /// errors
    Errors,
    /// unanswered and incomplete requests
    Endings,
    /// stall detection
    Stalls,
    /// start time
    StartTime,
}

/// Whether a kind of engine has a feature.
#[derive(Clone, Copy, Debug)]
pub enum Support {
    /// From these series.
    Yes(&'static str),
    /// Given this release or setting.
    With(&'static str),
    /// What it needs, and a sentence on how it differs from vLLM's.
    Roughly(&'static str, &'static str),
    /// The reason.
    No(&'static str),
}

impl Feature {
    pub fn name(self) -> &'static str {
        self.get_documentation().unwrap_or_default()
    }

    /// The one that an SLO on this indicator needs.
    pub fn behind(indicator: Indicator) -> Option<Self> {
        match indicator {
            Indicator::Ttft => Some(Self::FirstToken),
            Indicator::Itl => Some(Self::OutputGaps),
            Indicator::Tpot => Some(Self::RequestDecode),
            Indicator::E2e => Some(Self::EndToEnd),
            Indicator::Queue => Some(Self::QueueTime),
            Indicator::Errors => Some(Self::Errors),
            Indicator::Unanswered | Indicator::Incomplete => Some(Self::Endings),
            _ => None,
        }
    }

    /// Whether a request has finished that would have fed it. An invalid request or an embedding has
    /// no token to time.
    pub fn is_due(self, Engine { counts, .. }: &Engine) -> bool {
        let needs_no_token = matches!(self, Self::EndToEnd | Self::QueueTime | Self::Errors);
        counts.finished() > 0
            && (needs_no_token || counts.counter(Counter::GeneratedTokens) != Some(0))
    }

    pub fn is_offered(self, process: &Process, engine: &Engine) -> bool {
        let has = |family: Family| engine.counts.histogram(family).is_some();
        let counts = |counter: Counter| engine.counts.counter(counter).is_some();
        match self {
            Self::FirstToken => has(Family::Ttft),
            Self::OutputGaps => has(Family::Itl),
            Self::LiveDecode => {
                counts(Counter::GapTokens)
                    || (has(Family::Ttft) && has(Family::Itl) && counts(Counter::GeneratedTokens))
            }
            Self::RequestDecode => process.offers(engine, Indicator::Tpot),
            Self::FinishedDecode => {
                counts(Counter::DecodeTokens) || (has(Family::Decode) && has(Family::OutputTokens))
            }
            Self::EndToEnd => has(Family::E2e),
            Self::QueueTime => has(Family::Queue),
            Self::PrefillTime => has(Family::Prefill),
            Self::PrefillSpeed => counts(Counter::ComputedTokens),
            Self::Throughput => counts(Counter::GeneratedTokens),
            Self::CachedShare => {
                counts(Counter::CachedTokens)
                    || (counts(Counter::ComputedTokens) && has(Family::PromptTokens))
            }
            Self::Load => engine.load.running.is_some(),
            Self::KvCache => engine.load.kv_cache_usage.is_some(),
            Self::Errors => process.offers(engine, Indicator::Errors),
            Self::Endings => process.offers(engine, Indicator::Unanswered),
            Self::Stalls => engine.load.running.or(engine.load.accepted).is_some(),
            Self::StartTime => process.started.is_some(),
        }
    }
}
