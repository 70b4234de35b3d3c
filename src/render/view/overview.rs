//! The whole fleet in words, worst first.

use super::dates::Dates;
use super::finding::{Finding, Tone};
use super::pool::{Members, PoolView};
use super::row::Row;
use super::words::{census, counted};
use super::{notices, probe};
use crate::core::report::{PoolReport, Report, StateCounts};

pub struct Overview<'a> {
    pub report: &'a Report,
    pub tone: Tone,
    /// The whole answer, in one line.
    pub headline: String,
    /// What belongs to no pool: stray targets, discovery and the exporter itself. Worst first.
    pub notices: Vec<Finding>,
    /// Worst first.
    pub pools: Vec<PoolView<'a>>,
    pub dates: Dates,
}

impl<'a> Overview<'a> {
    pub fn new(report: &'a Report) -> Self {
        let (members, none) = (Members::by_pool(report), Members::default());
        let view = |pool: &'a PoolReport| {
            PoolView::new(report, pool, members.get(&*pool.name).unwrap_or(&none))
        };
        let mut pools: Vec<PoolView> = report.pools.iter().map(view).collect();
        pools.sort_by(PoolView::compare);
        let notices = notices::of(report);
        let (tone, headline) = verdict(report, &pools, &notices);
        Self { report, tone, headline, notices, pools, dates: Dates::of_report(report) }
    }

    pub fn time(&self) -> String {
        self.dates.second(self.report.timestamp_seconds)
    }

    /// `3 pools, 8 targets up`.
    pub fn extent(&self) -> String {
        let stateless = || self.report.targets.iter().filter(|target| target.state.is_none());
        let mut parts = vec![counted(self.pools.len(), "pool")];
        if self.report.targets.is_empty() || stateless().count() < self.report.targets.len() {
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
        let until = self.dates.recent(self.report.exporter.simulated_until_timestamp_seconds?);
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
    if let Some(worst) = troubles.iter().min_by_key(|finding| finding.rank()) {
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
