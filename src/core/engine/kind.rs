//! The table that describes a kind of engine. The reader and the rest of the core follow it.

use super::{Counter, Dialect, Engine, Family, Process, Release};
use crate::core::exposition::Ending;

#[derive(Debug)]
pub struct EngineKind {
    /// From the least telling to the most. A page with series under two of them counts once.
    pub prefixes: &'static [Prefix],
    /// By their names after a prefix.
    pub metrics: &'static [(&'static str, Metric)],
    /// By their whole names.
    pub server_metrics: &'static [(&'static str, ServerMetric)],
    /// The release that introduced each of these names, which dates a server.
    pub introduced: &'static [(&'static str, Release)],
    pub labels: LabelNames,
    /// The routes on which a POST runs the model. Matched at the end, to allow for a root path.
    pub inference_routes: &'static [&'static str],
    /// Kept once, however many servers use them.
    pub default_buckets: &'static [&'static [f64]],
    pub dialects: &'static [&'static Dialect],
    /// What to say of a page that has the server's metrics and not the engine's.
    pub without_engine_metrics: &'static str,
    /// What `check` says that a page offers or lacks.
    pub features: &'static [Feature],
}

#[derive(Debug)]
pub struct Prefix {
    /// An empty one counts only on series that name their model, since such names are too common.
    pub spellings: &'static [&'static str],
    /// Begins the names of a host that engines come to and leave, and that is well without any.
    pub host: Option<&'static str>,
    /// By how the page ends, and whether it has a start time.
    pub dialect: fn(Ending, bool) -> &'static Dialect,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Metric {
    Histogram(Family),
    /// A family under a former name, which counts where a page lacks the current one.
    FormerHistogram(Family),
    Counter(Counter),
    Gauge(Gauge),
    /// Shows an engine that exports nothing else yet.
    Loaded,
    /// Shows a router in front of the servers, which borrows their names.
    Router,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gauge {
    Running,
    Waiting,
    KvCacheUsage,
    SleepState,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ServerMetric {
    StartTime,
    /// By `method`, `status` and the route's label.
    Responses,
    /// Requests that the API server has begun to handle.
    Arrivals,
    /// Shows this kind's API server, and says no more.
    Present,
}

/// Where there is a list, the first that a series has counts.
#[derive(Debug)]
pub struct LabelNames {
    pub model: &'static [&'static str],
    pub engine: &'static [&'static str],
    pub worker: &'static [&'static str],
    pub replica: &'static [&'static str],
    pub route: &'static str,
    /// Tells apart the copies of one gauge, of which all but one are zero.
    pub copy: &'static str,
    pub finish_reason: &'static str,
    /// Its values for [`Counter::Aborted`] and [`Counter::Errored`].
    pub finish_reasons: &'static [(&'static str, Counter)],
    pub sleep_state: &'static str,
    /// Its value for an engine that does not sleep.
    pub awake: &'static str,
}

#[derive(Debug)]
pub struct Feature {
    pub name: &'static str,
    /// What a server needs in order to have it.
    pub needs: &'static str,
    pub is_offered: fn(&Process, &Engine) -> bool,
}
