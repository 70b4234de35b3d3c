//! One SLO in one pool.

use serde::Serialize;

use crate::core::bounded::Bounded;
use crate::core::labels::Labels;
use crate::core::settings::{Alerts, Indicator, Terms};

#[derive(Clone, Debug, Serialize)]
pub struct SloReport {
    pub name: String,
    pub indicator: Indicator,
    pub threshold_seconds: Option<f64>,
    #[serde(flatten)]
    pub terms: Terms,
    pub objective_ratio: f64,
    pub period_seconds: f64,
    pub min_bad_events: u32,
    pub alerts: Alerts,
    pub labels: Labels,
    pub description: Option<String>,
    pub runbook_url: Option<String>,
    /// Whether an exclusion is in force.
    pub excluded: bool,
    /// Since this process started.
    pub events_total: f64,
    pub bad_events_total: Bounded,
    /// 5m, 30m, 1h, 2h, 6h, 1d, 3d, and last the period.
    pub windows: Vec<BurnWindow>,
    pub error_budget_remaining_ratio: Option<Bounded>,
    /// When this definition was first tracked in this pool.
    pub history_since_timestamp_seconds: Option<f64>,
    pub source_missing: bool,
    pub alert_active: Verdict,
    /// When the trouble behind its page, or else its ticket, began.
    pub alert_since_timestamp_seconds: Option<f64>,
}

impl SloReport {
    /// The bad events of its period.
    pub fn spent(&self) -> Option<Bounded> {
        let period = self.windows.last()?;
        Some(period.burn_rate?.map(|burn| burn * period.events * (1.0 - self.objective_ratio)))
    }

    /// The bad events that a whole period allows, if the time that was not watched is like the rest.
    pub fn allowance(&self) -> Option<f64> {
        let period = self.windows.last()?;
        let events = period.events / period.coverage_ratio;
        Some(events * (1.0 - self.objective_ratio)).filter(|allowance| allowance.is_normal())
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct BurnWindow {
    pub window: String,
    pub events: f64,
    pub bad_events: f64,
    /// Absent without events.
    pub burn_rate: Option<Bounded>,
    pub coverage_ratio: f64,
    /// The factor that alerts, for the long window of each pair.
    pub burn_rate_threshold: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Verdict {
    pub page: bool,
    pub ticket: bool,
    /// The estimate alone would page, but the lower bound does not prove it.
    pub undecided: bool,
}

impl Verdict {
    /// Each with its `severity` label.
    pub fn named(&self) -> [(&'static str, bool); 3] {
        [("page", self.page), ("ticket", self.ticket), ("undecided", self.undecided)]
    }
}
