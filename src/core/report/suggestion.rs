//! Thresholds that the past would have met. Serialized, this is `/api/v1/suggestions`.

use serde::{Deserialize, Serialize};

use super::{Period, PoolName};
use crate::core::bounded::Bounded;
use crate::core::prompt_tier::PromptTier;
use crate::core::settings::{EventSource, Indicator};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Suggestions {
    #[serde(flatten)]
    pub period: Period,
    pub suggestions: Vec<Suggestion>,
    /// What the reader should know about the objective.
    pub warning: Option<String>,
}

impl AsMut<Period> for Suggestions {
    fn as_mut(&mut self) -> &mut Period {
        &mut self.period
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Suggestion {
    #[serde(flatten)]
    pub pool: PoolName,
    pub indicator: Indicator,
    #[serde(default)]
    pub source: EventSource,
    pub prompt_tier: Option<PromptTier>,
    pub objective_ratio: f64,
    /// Both are absent with too few events, and where too many are beyond the last bucket bound.
    pub threshold_seconds: Option<f64>,
    pub attainment_ratio: Option<Bounded>,
    /// Ascending, with the suggested one among them.
    pub candidates: Vec<Candidate>,
    pub events: f64,
    /// How many more it takes to suggest anything.
    pub missing_events: f64,
    pub covered_seconds: f64,
    /// The part of that in which pages could be counted, since it is kept by the hour.
    pub hourly_seconds: f64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Candidate {
    pub threshold_seconds: f64,
    pub attainment_ratio: Bounded,
    pub error_budget_remaining_ratio: Bounded,
    pub pages: u32,
    /// For how long they would have lasted, together.
    pub paging_seconds: f64,
}
