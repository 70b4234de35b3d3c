//! What is wrong outside any pool.

use super::findings::first_failure;
use super::words::{counted, instant, percent, sentence, visible};
use super::{Finding, Tone, probe, target};
use crate::core::report::{ExporterReport, Report, TargetReport, TargetState};

/// Worst first.
pub fn of(report: &Report) -> Vec<Finding> {
    let mut notices = Vec::new();
    notices.extend(stray_targets(report));
    notices.extend(unscraped_targets(report));
    for source in report.discovery.iter().filter(|source| !source.healthy) {
        let name = visible(&source.source);
        notices.push(match &source.error {
            Some(error) => {
                notice(Tone::Warning, format!("Discovery {name} is failing"), sentence(error))
            }
            None => notice(
                Tone::Warning,
                format!("Discovery {name} has not answered"),
                "Its targets are not known.".to_owned(),
            ),
        });
    }
    let stray_probes = report.probes.iter().filter(|each| each.pool.is_none());
    notices.extend(stray_probes.filter_map(probe::finding));
    notices.extend(exporter(&report.exporter));
    notices.sort_by_key(|notice| notice.tone);
    notices
}

fn notice(tone: Tone, claim: String, detail: String) -> Finding {
    Finding { tone, title: claim.clone(), claim, detail }
}

/// Targets that have never answered, so that no pool speaks for them.
fn stray_targets(report: &Report) -> Option<Finding> {
    let is_down = |target: &TargetReport| target.state == Some(TargetState::Down);
    let strays: Vec<&TargetReport> =
        report.targets.iter().filter(|target| is_down(target) && target.pools.is_empty()).collect();
    let detail = match strays.as_slice() {
        [only] => target::failure(only).unwrap_or_default(),
        several => first_failure(several)?,
    };
    let any_up = report.targets.iter().any(|target| target.state == Some(TargetState::Up));
    let claim = match strays.as_slice() {
        [only] => format!("Target {} is down", visible(&only.name)),
        all if all.len() == report.targets.len() => {
            format!("All {} are down", counted(all.len(), "target"))
        }
        some => format!("{} in no pool are down", counted(some.len(), "target")),
    };
    Some(notice(if any_up { Tone::Warning } else { Tone::Critical }, claim, detail))
}

fn unscraped_targets(report: &Report) -> Option<Finding> {
    let all: Vec<&TargetReport> =
        report.targets.iter().filter(|it| it.is_tried && it.state.is_none()).collect();
    let claim = format!("The exporter is not managing to scrape {}", counted(all.len(), "target"));
    Some(notice(Tone::Warning, claim, first_failure(&all)?))
}

fn exporter(exporter: &ExporterReport) -> Vec<Finding> {
    let mut notices = Vec::new();
    if !exporter.config_last_reload_successful {
        notices.push(notice(
            Tone::Warning,
            "The configuration failed to reload".to_owned(),
            "The exporter goes on with the previous one. Its log names the mistake.".to_owned(),
        ));
    }
    if exporter.store_healthy == Some(false) {
        let since = exporter.store_last_write_timestamp_seconds.map(instant);
        let since = since.map(|time| format!(" since {time}")).unwrap_or_default();
        notices.push(notice(
            Tone::Warning,
            "The exporter cannot save its history".to_owned(),
            format!("A restart would lose what it has counted{since}. Its log names the cause."),
        ));
    }
    if let Some(prometheus) = &exporter.prometheus {
        let failing = |error: &String| {
            notice(Tone::Warning, "Prometheus cannot be read".to_owned(), sentence(error))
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
    // These two count since the start, so they do not say that anything is wrong now.
    let totals = [
        (exporter.scrapes_missed_total, "missed", "scrape", "It was behind at the time."),
        (exporter.web_refused_total, "refused", "request", "Its clients were past a limit."),
    ];
    for (count, verb, noun, why) in totals.into_iter().filter(|(count, ..)| *count > 0) {
        let amount = counted(count as usize, noun);
        let claim = format!("The exporter has {verb} {amount} since it started");
        notices.push(notice(Tone::Quiet, claim, why.to_owned()));
    }
    notices
}
