//! The table that describes a kind of engine. The reader and the rest of the core follow it.

use super::{Counter, Dialect, Engine, Family, Feature, Part, Process, Release, Support, Version};
use crate::core::exposition::{Ending, Sample};
use crate::core::failure::Failure;
use crate::core::settings::Indicator;

#[derive(Debug)]
pub struct EngineKind {
    /// The value of the `engine_kind` label. It is stored, so it never changes.
    pub id: &'static str,
    pub name: &'static str,
    /// From the least telling to the most. A page with series under two of them counts once.
    pub prefixes: &'static [Prefix],
    /// Whether its names are also read under a prefix that is not listed.
    pub may_be_renamed: bool,
    /// By their names after a prefix.
    pub metrics: &'static [(&'static str, Metric)],
    /// The one among them that is cheapest to follow and grows whenever there is work.
    pub work: &'static str,
    /// By their whole names.
    pub server_metrics: &'static [(&'static str, ServerMetric)],
    /// The release that introduced each of these names, which dates a server.
    pub introduced: &'static [(&'static str, Release)],
    pub labels: LabelNames,
    pub grouping: Grouping,
    /// Kept once, however many servers use them.
    pub default_buckets: &'static [&'static [f64]],
    pub dialects: &'static [&'static Dialect],
    /// Whether a scrape waits for the engine's step to end, so that a busy server may time out.
    pub scrapes_wait_for_steps: bool,

    pub support: fn(Feature) -> Support,
    /// A sentence on how to get its metrics.
    pub setup: &'static str,
    /// Sentences on what else someone who watches it must know.
    pub notes: &'static [&'static str],
    /// What to do about a server that seems to have hung.
    pub stall_advice: &'static str,
    /// Lines that say how to give these engines the wanted bucket bounds. None if they have them.
    pub bucket_advice: fn(&[&Engine], Version, &[WantedBound]) -> Vec<String>,
}

pub type WantedBound = (Family, f64);

impl EngineKind {
    pub const USUAL_STALL_ADVICE: &str = "Send it a short request. If that hangs, save its log, take it out of \
        rotation and restart it. If it fails at once, read the error in its log.";

    pub fn is_a_frontend(&self) -> bool {
        !self.labels.on_its_workers.is_empty()
    }

    pub fn never_gives(&self, indicator: Indicator) -> bool {
        Feature::behind(indicator).is_some_and(|it| matches!((self.support)(it), Support::No(_)))
    }
}

#[derive(Debug)]
pub struct Prefix {
    /// An empty one counts only on series that name their model, since such names are too common.
    pub spellings: &'static [&'static str],
    /// What its series must have, where another kind has the same names.
    pub mark: Option<Mark>,
    /// Begins the names of a server that is well without any engine's series.
    pub host: Option<&'static str>,
    /// By how the page ends, and whether it has a start time.
    pub dialect: fn(Ending, bool) -> &'static Dialect,
}

/// A label with one of these values.
#[derive(Clone, Copy, Debug)]
pub struct Mark {
    pub label: &'static str,
    pub values: &'static [&'static str],
}

impl Mark {
    pub(super) fn is_on(self, sample: &Sample<'_>) -> bool {
        let is_listed = |value: &[u8]| self.values.iter().any(|each| each.as_bytes() == value);
        sample.label(self.label).is_some_and(is_listed)
    }
}

/// How a page's label sets become engines.
#[derive(Clone, Copy, Debug)]
pub enum Grouping {
    EachLabelSet,
    /// The label sets of one model add up to one engine.
    ByModel {
        /// Before that, takes out what must not be added, or refuses a page that would mislead.
        sift: fn(&mut Vec<Part>) -> Result<(), Failure>,
        /// After it, works out what the page gives only in pieces.
        complete: fn(&mut Process),
    },
}

#[derive(Clone, Copy, Debug)]
pub enum Metric {
    Histogram(Family),
    /// A family under a former name, which counts where a page lacks the current one.
    FormerHistogram(Family),
    Counter(Counter),
    /// A sum of seconds, kept as microseconds.
    Seconds(Counter),
    /// A counter whose labels say which of ours it adds to.
    Sorted(fn(&Sample<'_>) -> &'static [Counter]),
    Gauge(Gauge),
    /// Shows a release that has this gauge, which is therefore zero where it is missing.
    ZeroUnlessGiven(Gauge),
    /// Shows its label set, and says no more.
    Present,
    /// Shows an engine that exports nothing else yet.
    Loaded,
    /// Shows a router in front of the servers, which borrows their names.
    Router,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gauge {
    Running,
    Waiting,
    Accepted,
    WithoutFirstToken,
    KvCacheUsage,
    SleepState,
    Ready,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ServerMetric {
    StartTime,
    /// By `method`, and the labels of the route and the status.
    Responses,
    /// Requests that the API server has begun to handle.
    Arrivals,
    /// Those that it handles now, by `method` and route.
    Accepted,
    /// Shows this kind's API server, and says no more.
    Present,
}

/// Where there is a list, the first that a series has counts. An empty name is one that it lacks.
#[derive(Debug)]
pub struct LabelNames {
    pub model: &'static [&'static str],
    /// Stands where it knows no model.
    pub no_model: &'static str,
    pub engine: &'static [&'static str],
    pub worker: &'static [&'static str],
    pub replica: &'static [&'static str],
    /// Series that differ only in these have one label set.
    pub within_engine: &'static [&'static str],
    /// The others that its table reads.
    pub sifted: &'static [&'static str],
    pub route: &'static str,
    pub status: &'static str,
    /// Tells apart the copies of one gauge, of which all but one are zero.
    pub copy: &'static str,
    pub sleep_state: &'static str,
    /// Its value for an engine that does not sleep.
    pub awake: &'static str,
    /// Is on the page of a router that repeats its servers' series.
    pub gathered: &'static str,
    /// A frontend's workers add this to the series of their own engines.
    pub on_its_workers: &'static str,
}

impl LabelNames {
    pub const NONE: Self = Self {
        model: &[],
        no_model: "",
        engine: &[],
        worker: &[],
        replica: &[],
        within_engine: &[],
        sifted: &[],
        route: "",
        status: "",
        copy: "",
        sleep_state: "",
        awake: "",
        gathered: "",
        on_its_workers: "",
    };
}
