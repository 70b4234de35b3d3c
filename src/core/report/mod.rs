//! Everything known at one instant, as plain data.
//!
//! Serialized, this is `/api/v1/report`, so fields are only ever added. What is unknown is `None`,
//! never zero or NaN. Timestamps are Unix seconds.

mod figures;
mod gate;
mod history;
mod pool;
mod pool_name;
mod probe;
mod slo;
mod spans;
mod suggestion;
mod target;
mod unmatched;

use std::sync::Arc;

use serde::Serialize;

pub use super::bounded::{Bounded, Quantile};
use super::calendar::Calendar;
pub use figures::*;
pub use gate::*;
pub use history::*;
pub use pool::*;
pub use pool_name::*;
pub use probe::*;
pub use slo::*;
pub use spans::*;
pub use suggestion::*;
pub use target::*;
pub use unmatched::*;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Report {
    pub timestamp_seconds: f64,
    /// Sorted by name.
    pub pools: Vec<PoolReport>,
    /// Sorted by name.
    pub targets: Vec<TargetReport>,
    pub discovery: Vec<SourceReport>,
    /// In the order of the configuration.
    pub probes: Vec<ProbeReport>,
    /// Absent unless spans are received.
    pub spans: Option<SpansReport>,
    /// The configured SLOs. Empty until every target has been tried, and while no pool is served.
    pub slos: Vec<SloMatches>,
    pub unmatched: Vec<Unmatched>,
    pub exporter: ExporterReport,
}

/// One discovery entry.
#[derive(Clone, Debug, Serialize)]
pub struct SourceReport {
    pub source: Arc<str>,
    pub healthy: bool,
    pub error: Option<String>,
    pub targets: StateCounts,
}

/// The exporter's own condition. The daemon fills in what the core cannot know.
#[derive(Clone, Debug, Serialize)]
pub struct ExporterReport {
    pub version: &'static str,
    /// Where people reach it, without a slash at the end.
    pub external_url: Option<String>,
    /// The zone of the times that people read.
    #[serde(skip)]
    pub calendar: Calendar,
    /// Whether `/metrics` carries each target's latency and load.
    pub target_details: bool,
    pub config_last_reload_successful: bool,
    pub config_last_reload_success_timestamp_seconds: Option<f64>,
    /// Absent where nothing is stored, as in `replay`.
    pub store_healthy: Option<bool>,
    pub store_last_write_timestamp_seconds: Option<f64>,
    /// Scrapes that were not started because the exporter was behind.
    pub scrapes_missed_total: u64,
    /// Connections and requests to the exporter that were refused at a limit.
    pub web_refused_total: u64,
    pub log_lines_dropped_total: u64,
    /// In the demo: the history before this instant is simulated rather than scraped.
    pub simulated_until_timestamp_seconds: Option<f64>,
    pub prometheus: Option<PrometheusReport>,
    pub otlp: Option<ReceiverReport>,
}

#[derive(Clone, Debug, Serialize)]
pub struct PrometheusReport {
    pub url: String,
    /// Whether the targets and their scrapes are its own. Otherwise it only fills holes.
    pub follows: bool,
    pub healthy: bool,
    pub error: Option<String>,
    pub backfill_progress_ratio: f64,
}

impl Default for ExporterReport {
    fn default() -> Self {
        Self {
            version: env!("CARGO_PKG_VERSION"),
            external_url: None,
            calendar: Calendar::default(),
            target_details: true,
            config_last_reload_successful: true,
            config_last_reload_success_timestamp_seconds: None,
            store_healthy: None,
            store_last_write_timestamp_seconds: None,
            scrapes_missed_total: 0,
            web_refused_total: 0,
            log_lines_dropped_total: 0,
            simulated_until_timestamp_seconds: None,
            prometheus: None,
            otlp: None,
        }
    }
}
