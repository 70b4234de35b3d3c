//! What a ledger counts.

use crate::core::engine::Family;
use crate::core::settings::{Indicator, Slo};

/// What makes an event bad. A ledger belongs to this, and so outlives a change of the SLO's name,
/// objective or period.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Definition {
    pub indicator: Indicator,
    pub threshold_nanos: Option<u64>,
    /// SLOs on probes may select different probes of one pool, so each keeps its own events.
    pub probe_slo: Option<String>,
}

impl Definition {
    pub fn of(slo: &Slo) -> Self {
        Self {
            indicator: slo.indicator,
            threshold_nanos: slo.threshold.map(|seconds| (seconds * 1e9).round() as u64),
            probe_slo: slo.indicator.is_probe().then(|| slo.name.clone()),
        }
    }

    /// Whether pools keep curves that can judge their past by it.
    pub fn has_curves(&self) -> bool {
        Family::of(self.indicator).is_some()
    }
}
