//! What is wrong outside any pool.

use super::dates::Dates;
use super::finding::{Finding, Harm, Tone};
use super::probe;
use super::runbook::Runbook;
use super::trouble::Trouble;
use super::words::{counted, percent, sentence, visible};
use crate::core::report::{ExporterReport, Report, TargetReport, TargetState};

/// Worst first.
pub fn of(report: &Report) -> Vec<Finding> {
    let (mut notices, dates) = (Vec::new(), Dates::of_report(report));
    notices.extend(stray_targets(report, &dates));
    notices.extend(unscraped_targets(report, &dates));
    for source in report.discovery.iter().filter(|source| !source.healthy) {
        let (state, detail) = match &source.error {
            Some(error) => ("is failing", sentence(error)),
            None => ("has not answered", "Its targets are not known.".to_owned()),
        };
        let claim = format!("Discovery {} {state}", visible(&source.source));
        notices.push(Finding::notice(Tone::Warning, claim, detail).see(Runbook::Discovery));
    }
    let stray_probes = report.probes.iter().filter(|each| each.pool.is_none());
    notices.extend(stray_probes.filter_map(probe::finding));
    notices.extend(super::spans::notices(report));
    for each in &report.unmatched {
        let finding = Finding::notice(Tone::Warning, visible(&each.claim()), visible(&each.hint()));
        notices.push(finding.advise(each.advice()).see(Runbook::MatchesNothing));
    }
    notices.extend(exporter(&report.exporter, &dates));
    notices.sort_by_key(Finding::rank);
    notices
}

/// Targets that have never answered, so that no pool speaks for them.
fn stray_targets(report: &Report, dates: &Dates) -> Option<Finding> {
    let is_down = |target: &TargetReport| target.state == Some(TargetState::Down);
    let strays: Vec<&TargetReport> =
        report.targets.iter().filter(|target| is_down(target) && target.pools.is_empty()).collect();
    let trouble = Trouble::of(strays.first()?, None, report.timestamp_seconds)?;
    let claim = match strays.as_slice() {
        [only] => format!("Target {} is down", visible(&only.name)),
        all if all.len() == report.targets.len() => {
            format!("All {} are down", counted(all.len(), "target"))
        }
        some => format!("{} in no pool are down", counted(some.len(), "target")),
    };
    let any_up = report.targets.iter().any(|target| target.state == Some(TargetState::Up));
    let rank = if any_up { (Tone::Warning, Harm::Risk) } else { (Tone::Critical, Harm::NoService) };
    Some(
        Finding::new(rank, &claim.clone(), claim, String::new())
            .see(Runbook::TargetDown)
            .about(&trouble, dates),
    )
}

fn unscraped_targets(report: &Report, dates: &Dates) -> Option<Finding> {
    let all: Vec<&TargetReport> =
        report.targets.iter().filter(|it| it.is_tried && it.state.is_none()).collect();
    let trouble = Trouble::of(all.first()?, None, report.timestamp_seconds)?;
    let claim = format!("The exporter is not managing to scrape {}", counted(all.len(), "target"));
    Some(Finding::notice(Tone::Warning, claim, String::new()).about(&trouble, dates))
}

fn exporter(exporter: &ExporterReport, dates: &Dates) -> Vec<Finding> {
    let (mut notices, notice) = (Vec::new(), Finding::notice);
    if !exporter.config_last_reload_successful {
        notices.push(
            notice(
                Tone::Warning,
                "The configuration failed to reload".to_owned(),
                "The exporter goes on with the previous one. Its log names the mistake.".to_owned(),
            )
            .see(Runbook::Reload),
        );
    }
    if exporter.store_healthy == Some(false) {
        let since = exporter.store_last_write_timestamp_seconds.map(|time| dates.recent(time));
        let since = since.map(|time| format!(" since {time}")).unwrap_or_default();
        notices.push(
            notice(
                Tone::Warning,
                "The exporter cannot save its history".to_owned(),
                format!(
                    "A restart would lose what it has counted{since}. Its log names the cause."
                ),
            )
            .see(Runbook::Store),
        );
    }
    if let Some(prometheus) = &exporter.prometheus {
        let failing = |error: &String| {
            notice(Tone::Warning, "Prometheus cannot be read".to_owned(), sentence(error))
                .see(Runbook::Prometheus)
        };
        notices.extend(prometheus.error.as_ref().map(failing));
        if prometheus.backfill_progress_ratio < 1.0 {
            let claim = format!(
                "The history is being filled from Prometheus: {}",
                percent(prometheus.backfill_progress_ratio)
            );
            notices.push(notice(
                Tone::Quiet,
                claim,
                "Until that is done, budgets and reports lack some of the past.".to_owned(),
            ));
        }
    }
    // These count since the start, so they do not say that anything is wrong now.
    let totals = [
        (exporter.scrapes_missed_total, "missed", "scrape", "It was behind at the time."),
        (exporter.web_refused_total, "refused", "request", "Its clients were past a limit."),
        (exporter.log_lines_dropped_total, "dropped", "log line", "The log's reader was too slow."),
    ];
    for (count, verb, noun, why) in totals.into_iter().filter(|(count, ..)| *count > 0) {
        let amount = counted(count as usize, noun);
        let claim = format!("The exporter has {verb} {amount} since it started");
        notices.push(notice(Tone::Quiet, claim, why.to_owned()));
    }
    notices
}
