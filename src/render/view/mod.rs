//! A report put into words and ranked worst first, so that the page and the text say the same.
//!
//! Every string made here has been through [`words::visible`].

mod figures;
mod findings;
mod notices;
pub mod probe;
pub mod slo;
pub mod target;
pub mod words;

use std::collections::BTreeMap;

pub use figures::{FiguresView, LatencyRow};
pub use slo::SloView;

use crate::core::report::{PoolName, PoolReport, PoolState, Report, StateCounts, TargetReport};
use words::{census, counted, instant, percent, visible, whole};

/// How much something should worry the reader, from most to least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Tone {
    Critical,
    Warning,
    Unknown,
    Good,
    /// Nothing is wrong, and nothing is happening.
    Quiet,
}

impl Tone {
    pub fn needs_attention(self) -> bool {
        self <= Self::Warning
    }
}

/// One thing that the reader should know.
pub struct Finding {
    pub tone: Tone,
    /// Stands alone under its subject: `Congested`.
    pub title: String,
    /// Names its subject: `llama is congested`.
    pub claim: String,
    pub detail: String,
}

/// A line in the list of targets, or of probes.
pub struct Row<'a> {
    pub name: String,
    pub url: Option<String>,
    pub state: &'static str,
    pub tone: Tone,
    /// As the report has it, for links.
    pub pool: Option<&'a str>,
    /// Why it is not simply well, and what has happened to it.
    pub remark: String,
    /// In the order of [`target::COLUMNS`] or [`probe::COLUMNS`].
    pub figures: [String; 5],
}

pub struct PoolView<'a> {
    pub report: &'a PoolReport,
    pub name: String,
    pub tone: Tone,
    /// Worst first.
    pub findings: Vec<Finding>,
}

impl<'a> PoolView<'a> {
    fn new(whole: &Report, report: &'a PoolReport, members: &[&TargetReport]) -> Self {
        let name = visible(&report.name.pool);
        let findings = findings::of_pool(whole, report, &name, members);
        let worst = findings.first().map_or(Tone::Quiet, |finding| finding.tone);
        Self { report, name, tone: worst.min(state_tone(report.state)), findings }
    }

    pub fn state_tone(&self) -> Tone {
        state_tone(self.report.state)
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

    /// The figures of the named window, or else of the longest.
    pub fn figures(&self, window: &str) -> Option<FiguresView> {
        let all = &self.report.figures;
        all.iter().find(|figures| figures.window == window).or(all.last()).map(FiguresView::new)
    }

    pub fn slos(&self) -> Vec<SloView> {
        let mut slos: Vec<SloView> = self.report.slos.iter().map(SloView::new).collect();
        slos.sort_by_key(|slo| slo.tone.min(Tone::Unknown));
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

pub struct Overview<'a> {
    pub report: &'a Report,
    pub tone: Tone,
    /// The whole answer, in one line.
    pub headline: String,
    /// What belongs to no pool: stray targets, discovery and the exporter itself. Worst first.
    pub notices: Vec<Finding>,
    /// Worst first.
    pub pools: Vec<PoolView<'a>>,
    /// Worst first.
    pub targets: Vec<&'a TargetReport>,
}

impl<'a> Overview<'a> {
    pub fn new(report: &'a Report) -> Self {
        let mut members: BTreeMap<&PoolName, Vec<&TargetReport>> = BTreeMap::new();
        for target in &report.targets {
            for replica in &target.pools {
                members.entry(&replica.name).or_default().push(target);
            }
        }
        let mut pools: Vec<PoolView> = (report.pools.iter())
            .map(|pool| {
                PoolView::new(report, pool, members.get(&*pool.name).map_or(&[], Vec::as_slice))
            })
            .collect();
        // Pools without trouble keep their order, so that they do not swap places as traffic ebbs.
        pools.sort_by_key(|pool| {
            (pool.tone.min(Tone::Good), pool.report.state.min(PoolState::Starting))
        });
        let mut targets: Vec<&TargetReport> = report.targets.iter().collect();
        targets.sort_by_cached_key(|target| target::rank(target));
        let notices = notices::of(report);
        let (tone, headline) = verdict(report, &pools, &notices);
        Self { report, tone, headline, notices, pools, targets }
    }

    pub fn time(&self) -> String {
        instant(self.report.timestamp_seconds)
    }

    /// `3 pools, 8 targets up`.
    pub fn extent(&self) -> String {
        let stateless = || self.targets.iter().filter(|target| target.state.is_none());
        let mut parts = vec![counted(self.pools.len(), "pool")];
        if self.targets.is_empty() || stateless().count() < self.targets.len() {
            parts.push(census(state_counts(self.report)));
        }
        for (is_tried, words) in [(false, "not tried yet"), (true, "not being scraped")] {
            let count = stateless().filter(|target| target.is_tried == is_tried).count();
            parts.extend((count > 0).then(|| format!("{} {words}", counted(count, "target"))));
        }
        parts.join(", ")
    }

    pub fn probes(&self) -> Vec<Row<'a>> {
        let Report { probes, timestamp_seconds: now, .. } = self.report;
        let mut rows: Vec<Row> = probes.iter().flat_map(|each| probe::rows(each, *now)).collect();
        rows.sort_by_key(|row| row.tone);
        rows
    }

    pub fn simulation_note(&self) -> Option<String> {
        let until = instant(self.report.exporter.simulated_until_timestamp_seconds?);
        Some(format!(
            "These servers are simulated. The history before {until} is simulated too, not scraped."
        ))
    }
}

fn state_counts(report: &Report) -> StateCounts {
    let mut counts = StateCounts::default();
    for state in report.targets.iter().filter_map(|target| target.state) {
        *counts.get_mut(state) += 1;
    }
    counts
}

fn verdict(report: &Report, pools: &[PoolView], notices: &[Finding]) -> (Tone, String) {
    let worst_of_each = pools.iter().filter_map(|pool| pool.findings.first());
    let troubles: Vec<&Finding> =
        worst_of_each.chain(notices).filter(|finding| finding.tone.needs_attention()).collect();
    if let Some(worst) = troubles.iter().min_by_key(|finding| finding.tone) {
        let rest = match troubles.len() - 1 {
            0 => String::new(),
            1 => ", and 1 more thing needs attention".to_owned(),
            more => format!(", and {} need attention", counted(more, "more thing")),
        };
        return (worst.tone, format!("{}{rest}", worst.claim));
    }
    let untried = report.targets.iter().any(|target| target.state.is_none());
    let (tone, headline) = if untried || pools.iter().any(|pool| pool.tone == Tone::Unknown) {
        (Tone::Unknown, "Not known yet: waiting for the first scrapes")
    } else if report.targets.is_empty() {
        (Tone::Unknown, "There are no targets to watch")
    } else if state_counts(report).up == 0 {
        (Tone::Quiet, "No target is serving, and none has failed")
    } else {
        (Tone::Good, "Nothing needs attention")
    };
    (tone, headline.to_owned())
}
