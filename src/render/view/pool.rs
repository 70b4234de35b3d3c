//! A pool in words, and how it ranks among the others.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use super::dates::Dates;
use super::figures::FiguresView;
use super::finding::{Finding, Harm, Tone};
use super::findings;
use super::slo::{self, SloView};
use super::spans::SpansView;
use super::trouble::Trouble;
use super::words::{census, percent, visible, whole};
use crate::core::engine::{EngineKind, kind_with_id};
use crate::core::report::{Bounded, PoolName, PoolReport, PoolState, Report, SloReport};
use crate::core::settings::Indicator;

/// One pool's servers.
#[derive(Default)]
pub struct Members {
    pub count: usize,
    pub troubles: Vec<Trouble>,
    /// Of those that have answered, by id.
    pub kinds: BTreeMap<&'static str, &'static EngineKind>,
}

impl Members {
    pub fn by_pool(report: &Report) -> BTreeMap<&PoolName, Self> {
        let mut pools = BTreeMap::<&PoolName, Self>::new();
        for target in &report.targets {
            for replica in &target.pools {
                let members = pools.entry(&replica.name).or_default();
                members.count += 1;
                members
                    .kinds
                    .extend(target.engine_kind.and_then(|id| Some((id, kind_with_id(id)?))));
                members.troubles.extend(Trouble::of(
                    target,
                    Some(replica),
                    report.timestamp_seconds,
                ));
            }
        }
        pools
    }
}

pub struct PoolView<'a> {
    pub report: &'a PoolReport,
    pub name: String,
    pub tone: Tone,
    /// Worst first.
    pub findings: Vec<Finding>,
    kinds: Vec<&'static EngineKind>,
    dates: Dates,
}

impl<'a> PoolView<'a> {
    pub(super) fn new(whole: &Report, report: &'a PoolReport, members: &Members) -> Self {
        let findings = findings::of_pool(whole, report, members);
        let worst = findings.first().map_or(Tone::Quiet, |finding| finding.tone);
        Self {
            report,
            name: visible(&report.name.pool),
            tone: worst.min(state_tone(report.state)),
            findings,
            kinds: members.kinds.values().copied().collect(),
            dates: Dates::of_report(whole),
        }
    }

    /// The worse is the lesser. Pools without trouble are equal, so that they keep their places as traffic ebbs.
    pub(super) fn compare(&self, other: &Self) -> Ordering {
        let rank = |pool: &Self| {
            (
                pool.tone.min(Tone::Good),
                pool.trouble().map(|finding| finding.harm).unwrap_or(Harm::Past),
            )
        };
        rank(self)
            .cmp(&rank(other))
            .then_with(|| other.extent_of_harm().total_cmp(&self.extent_of_harm()))
    }

    /// The worst finding, if it needs attention.
    pub fn trouble(&self) -> Option<&Finding> {
        self.findings.first().filter(|finding| finding.tone.needs_attention())
    }

    /// An outage weighs as much as the traffic that the pool usually has, and anything else as its burn.
    fn extent_of_harm(&self) -> f64 {
        let usual_requests = |slo: &SloReport| {
            let period = slo
                .windows
                .last()
                .filter(|_| matches!(slo.indicator, Indicator::Errors | Indicator::Ttft))?;
            Some(period.events / (period.coverage_ratio * slo.period_seconds).max(1.0))
        };
        match self.trouble().map(|finding| finding.harm) {
            None => 0.0,
            Some(Harm::NoService) => {
                self.report.slos.iter().filter_map(usual_requests).fold(0.0, f64::max)
            }
            Some(_) => self.fastest_burn().map_or(0.0, |burn| burn.estimate),
        }
    }

    /// Over the last hour.
    pub fn fastest_burn(&self) -> Option<Bounded> {
        let burns = self.report.slos.iter().filter_map(|each| slo::window(each, "1h")?.burn_rate);
        burns.max_by(|left, right| left.estimate.total_cmp(&right.estimate))
    }

    /// A pool in trouble is not green for being up.
    pub fn state_tone(&self) -> Tone {
        match state_tone(self.report.state) {
            Tone::Good if self.tone != Tone::Good => Tone::Quiet,
            tone => tone,
        }
    }

    /// Why a latency has no figure.
    pub fn why_absent(&self, indicator: &Indicator, window: &str) -> String {
        if !self.kinds.is_empty() && self.kinds.iter().all(|kind| kind.never_gives(*indicator)) {
            let names = Vec::from_iter(self.kinds.iter().map(|kind| kind.name));
            format!("not given by {}", names.join(" or "))
        } else {
            format!("no samples in the last {window}")
        }
    }

    /// Its targets and what they hold right now.
    pub fn load(&self) -> Vec<String> {
        let pool = self.report;
        let targets = (pool.state != PoolState::Unknown).then(|| census(pool.targets));
        let running = pool.requests_running.map(|count| format!("{} running", whole(count)));
        let waiting = pool.requests_waiting.map(|count| format!("{} waiting", whole(count)));
        let cache = pool.kv_cache_usage_ratio.map(|used| format!("KV cache {}", percent(used)));
        [targets, running, waiting, cache].into_iter().flatten().collect()
    }

    /// The figures of the window at this place, or else of the longest.
    pub fn figures(&self, window: usize) -> Option<FiguresView> {
        let all = &self.report.figures;
        all.get(window).or(all.last()).map(FiguresView::new)
    }

    /// Likewise, if any of its spans have come.
    pub fn spans(&self, window: usize) -> Option<SpansView> {
        SpansView::new(self.report.spans.as_ref()?, window, &self.dates)
    }

    /// Worst first. None is green while the pool pages, or cannot be observed.
    pub fn slos(&self) -> Vec<SloView> {
        let mut slos: Vec<SloView> = self.report.slos.iter().map(SloView::new).collect();
        slos.sort_by_key(|slo| slo.tone.min(Tone::Unknown));
        if self.tone == Tone::Critical || self.report.state == PoolState::Unknown {
            slos.iter_mut()
                .filter(|slo| slo.tone == Tone::Good)
                .for_each(|slo| slo.tone = Tone::Quiet);
        }
        slos
    }
}

fn state_tone(state: PoolState) -> Tone {
    match state {
        PoolState::Stalled | PoolState::Down => Tone::Critical,
        PoolState::Congested | PoolState::Degraded => Tone::Warning,
        PoolState::Unknown => Tone::Unknown,
        PoolState::Serving => Tone::Good,
        PoolState::Starting | PoolState::Sleeping | PoolState::Empty | PoolState::Idle => {
            Tone::Quiet
        }
    }
}
