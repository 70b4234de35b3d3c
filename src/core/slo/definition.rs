//! What a ledger counts.

use std::collections::BTreeMap;

use strum::IntoEnumIterator;

use crate::core::engine::Family;
use crate::core::prompt_tier::PromptTier;
use crate::core::settings::{EventSource, Indicator, Slo};

/// One kind of event in a pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stream {
    pub source: EventSource,
    pub prompt_tier: Option<PromptTier>,
    pub indicator: Indicator,
}

impl Stream {
    /// From the indicator's usual source.
    pub fn usual(indicator: Indicator) -> Self {
        Self { source: indicator.sources()[0], prompt_tier: None, indicator }
    }

    pub fn of(slo: &Slo) -> Self {
        let (source, prompt_tier) = (slo.terms.source, slo.terms.prompt_tier);
        Self { source, prompt_tier, indicator: slo.indicator }
    }

    pub fn of_spans(indicator: Indicator, prompt_tier: Option<PromptTier>) -> Self {
        Self { source: EventSource::Spans, prompt_tier, indicator }
    }

    /// The histogram that its events come from.
    pub fn family(self) -> Option<Family> {
        Family::of(self.indicator).filter(|_| self.source == EventSource::Metrics)
    }

    /// The streams whose curves add up to this one's. None, if no curve can judge its past.
    ///
    /// Each span is in the curves of its own tier alone, or of no tier if its size is unknown.
    pub fn curves(self) -> Vec<Self> {
        match (Family::of(self.indicator), self.source, self.prompt_tier) {
            (None, ..) => Vec::new(),
            (_, EventSource::Spans, None) => {
                let tiers = PromptTier::iter().map(Some).chain([None]);
                tiers.map(|prompt_tier| Self { prompt_tier, ..self }).collect()
            }
            _ => vec![self],
        }
    }
}

/// What makes an event bad. A ledger belongs to this, and so outlives a change of the SLO's name,
/// objective or period.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Definition {
    pub events: Stream,
    pub threshold_nanos: Option<u64>,
    pub limits_nanos: BTreeMap<Indicator, u64>,
    /// SLOs on probes may select different probes of one pool, so each keeps its own events.
    pub probe_slo: Option<String>,
}

impl Definition {
    pub fn of(slo: &Slo) -> Self {
        let nanos = |seconds: f64| (seconds * 1e9).round() as u64;
        let limits = slo.terms.limits_seconds.iter();
        Self {
            events: Stream::of(slo),
            threshold_nanos: slo.threshold.map(nanos),
            limits_nanos: limits.map(|(latency, limit)| (*latency, nanos(*limit))).collect(),
            probe_slo: slo.indicator.is_probe().then(|| slo.name.clone()),
        }
    }

    /// Whether pools keep curves that can judge their past by it.
    pub fn has_curves(&self) -> bool {
        Family::of(self.events.indicator).is_some()
    }
}
