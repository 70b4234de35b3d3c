//! The validated part of the configuration that the arithmetic depends on.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter, EnumString, IntoStaticStr};

use super::calendar::Calendar;
use super::exclusion::Exclusion;
use super::labels::{Labels, Matchers};
use super::prompt_tier::PromptTier;
use super::time::{DAY, MINUTE};

#[derive(Clone, Debug)]
pub struct Settings {
    pub scrape_interval: Duration,
    /// The pool labels after `model_name`: `group_by`, then any namespace labels.
    pub pool_labels: Vec<String>,
    /// Pools that must have a server. Each holds `model_name` and every pool label.
    pub expect: Vec<Labels>,
    /// The windows of the derived figures: ascending, distinct and not empty.
    pub windows: Vec<Duration>,
    /// The configured SLOs, with distinct names. [`Settings::all_slos`] adds the defaults.
    pub slos: Vec<Slo>,
    pub default_slos: bool,
    pub stall_after: Duration,
    pub startup_grace: Duration,
    /// The first that matches a pool applies, else [`CongestionLimits::default`].
    pub congestion: Vec<(Matchers, CongestionLimits)>,
    pub probes: Vec<ProbeIdentity>,
    /// Whether servers can send their spans here.
    pub receives_spans: bool,
    /// Whether to export each target's latency and load.
    pub target_details: bool,
    /// For how long history is kept.
    pub retention: Duration,
    pub calendar: Calendar,
    pub exclusions: Vec<Exclusion>,
    /// Where people reach the exporter, without a slash at the end.
    pub external_url: Option<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            scrape_interval: Duration::from_secs(5),
            pool_labels: Vec::new(),
            expect: Vec::new(),
            windows: vec![MINUTE, 5 * MINUTE],
            slos: Vec::new(),
            default_slos: true,
            stall_after: MINUTE,
            startup_grace: 15 * MINUTE,
            congestion: Vec::new(),
            probes: Vec::new(),
            receives_spans: false,
            target_details: true,
            retention: 400 * DAY,
            calendar: Calendar::default(),
            exclusions: Vec::new(),
            external_url: None,
        }
    }
}

impl Settings {
    /// The configured SLOs, then the defaults. In each pool the first of a name that matches counts.
    pub fn all_slos(&self) -> Vec<Slo> {
        let mut slos = self.slos.clone();
        if !self.default_slos {
            return slos;
        }
        let named = |indicator: Indicator, objective: f64| {
            Slo::new(indicator.into(), indicator, None, objective)
        };
        if self.slos.is_empty() {
            // These thresholds are guesses, so they never page.
            for (indicator, threshold) in [(Indicator::Ttft, 2.5), (Indicator::Tpot, 0.1)] {
                slos.push(Slo {
                    threshold: Some(threshold),
                    alerts: Alerts::Ticket,
                    ..named(indicator, 0.99)
                });
            }
        }
        slos.extend([Indicator::Errors, Indicator::Availability].map(|each| named(each, 0.999)));
        slos.push(Slo { alerts: Alerts::Ticket, ..named(Indicator::Unanswered, 0.99) });
        slos
    }

    /// A warning, if some SLOs need spans and none can come.
    pub fn slos_without_their_spans(&self) -> Option<String> {
        let on_spans = self.slos.iter().filter(|slo| slo.terms.source == EventSource::Spans);
        let names: Vec<&str> = on_spans.map(|slo| slo.name.as_str()).collect();
        (!self.receives_spans && !names.is_empty()).then(|| {
            let names = names.join(", ");
            format!("these SLOs get no events, since they need spans and `otlp.listen_address` is not set: {names}")
        })
    }

    /// For how long a scrape tells what a server is doing.
    pub fn evidence_lasts(&self) -> Duration {
        self.scrape_interval.saturating_mul(4).max(Duration::from_secs(10))
    }

    pub fn longest_period(&self) -> Duration {
        self.all_slos().iter().map(|slo| slo.period).max().unwrap_or(Slo::MIN_PERIOD)
    }

    pub fn longest_window(&self) -> Duration {
        self.windows.last().copied().unwrap_or_default()
    }

    pub fn congestion_limits(&self, pool: &Labels) -> CongestionLimits {
        let rule = self.congestion.iter().find(|(rule, _)| rule.matches(pool));
        rule.map(|(_, limits)| *limits).unwrap_or_default()
    }
}

#[derive(Clone, Debug)]
pub struct Slo {
    pub name: String,
    pub indicator: Indicator,
    /// Seconds; present exactly when [`Indicator::needs_threshold`].
    pub threshold: Option<f64>,
    pub terms: Terms,
    /// The share of events that must be good, strictly between 0 and 1.
    pub objective: f64,
    pub period: Duration,
    pub matchers: Matchers,
    /// Leaves out what matches all of these, unless there are none.
    pub exclude: Matchers,
    pub min_bad_events: u32,
    pub alerts: Alerts,
    pub labels: Labels,
    pub description: Option<String>,
    pub runbook_url: Option<String>,
}

impl Slo {
    pub const MIN_PERIOD: Duration = DAY.saturating_mul(7);
    pub const DEFAULT_PERIOD: Duration = DAY.saturating_mul(30);
    pub const MAX_PERIOD: Duration = DAY.saturating_mul(90);

    /// An SLO with every optional key at its default.
    pub fn new(name: &str, indicator: Indicator, threshold: Option<f64>, objective: f64) -> Self {
        Self {
            name: name.to_owned(),
            indicator,
            threshold,
            terms: Terms { source: indicator.sources()[0], ..Terms::default() },
            objective,
            period: Self::DEFAULT_PERIOD,
            matchers: Matchers::default(),
            exclude: Matchers::default(),
            min_bad_events: 5,
            alerts: Alerts::Page,
            labels: Labels::new(),
            description: None,
            runbook_url: None,
        }
    }

    /// The share of events that may be bad. Rounded, since `1.0 - 0.99` is not quite `0.01`.
    pub fn budget(&self) -> f64 {
        ((1.0 - self.objective) * 1e14).round().max(1.0) / 1e14
    }

    /// Of those that match a pool, the first of each name counts.
    pub fn first_of_each_name<'a>(
        matching: impl Iterator<Item = &'a Arc<Self>>,
    ) -> Vec<&'a Arc<Self>> {
        let mut names = HashSet::new();
        matching.filter(|slo| names.insert(&slo.name)).collect()
    }

    pub fn selects(&self, labels: &Labels) -> bool {
        self.matchers.matches(labels) && (self.exclude.is_empty() || !self.exclude.matches(labels))
    }
}

/// Which events an SLO judges and by what, beyond its indicator and threshold.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Terms {
    pub source: EventSource,
    /// Only requests of this size count. Spans alone can tell.
    pub prompt_tier: Option<PromptTier>,
    /// What a request must meet to count as `goodput`. Empty for other indicators.
    pub limits_seconds: BTreeMap<Indicator, f64>,
}

/// Where an SLO's events come from. Each SLO has one, so that nothing counts twice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[derive(Display, EnumIter, EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum EventSource {
    #[default]
    Metrics,
    Probes,
    Spans,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[derive(Display, EnumIter, EnumString, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Indicator {
    Ttft,
    Tpot,
    Itl,
    E2e,
    Queue,
    Errors,
    Unanswered,
    Incomplete,
    Availability,
    ProbeSuccess,
    ProbeFirstOutput,
    ProbeChunkGap,
    Goodput,
}

impl Indicator {
    /// The latencies that a user feels, and that `goodput` can limit.
    pub const FELT: [Self; 3] = [Self::Ttft, Self::Tpot, Self::E2e];
    /// The latencies that a span gives.
    pub const IN_SPANS: [Self; 4] = [Self::Ttft, Self::Tpot, Self::E2e, Self::Queue];

    /// Where its events can come from, the usual source first.
    pub fn sources(self) -> &'static [EventSource] {
        match self {
            Self::Goodput => &[EventSource::Spans],
            _ if self.is_probe() => &[EventSource::Probes],
            _ if Self::IN_SPANS.contains(&self) => &[EventSource::Metrics, EventSource::Spans],
            _ => &[EventSource::Metrics],
        }
    }

    pub fn needs_threshold(self) -> bool {
        !matches!(
            self,
            Self::Errors
                | Self::Unanswered
                | Self::Incomplete
                | Self::Availability
                | Self::ProbeSuccess
                | Self::Goodput
        )
    }

    pub fn is_probe(self) -> bool {
        matches!(self, Self::ProbeSuccess | Self::ProbeFirstOutput | Self::ProbeChunkGap)
    }
}

/// A set of indicators.
#[derive(Clone, Copy, Debug, Default)]
pub struct Indicators(u16);

impl Indicators {
    pub fn insert(&mut self, indicator: Indicator) {
        self.0 |= 1 << indicator as u16;
    }

    pub fn add_all(&mut self, other: Self) {
        self.0 |= other.0;
    }

    pub fn contains(self, indicator: Indicator) -> bool {
        self.0 & 1 << indicator as u16 != 0
    }
}

/// The loudest alert that an SLO may raise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Display, EnumIter, EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Alerts {
    Page,
    Ticket,
    None,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CongestionLimits {
    pub window: Duration,
    pub ttft: Duration,
    pub tokens_per_second: f64,
    pub min_samples: u32,
    pub stale_after: Duration,
}

impl Default for CongestionLimits {
    fn default() -> Self {
        Self {
            window: 3 * MINUTE,
            ttft: Duration::from_secs(6),
            tokens_per_second: 10.0,
            min_samples: 3,
            stale_after: Duration::from_secs(30),
        }
    }
}

/// What ties a standing probe to a pool.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProbeIdentity {
    pub name: String,
    /// Without one, the model is known from the probe's first result that names it.
    pub model: Option<String>,
    pub labels: Labels,
}
