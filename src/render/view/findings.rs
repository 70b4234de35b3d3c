//! What is wrong with one pool.

use super::dates::Dates;
use super::finding::{Finding, Harm, Tone};
use super::pool::Members;
use super::runbook::Runbook;
use super::story::{Explanation, SHED_LOAD, Story, first_step};
use super::trouble::{Kind, Trouble};
use super::words::{capitalized, counted, sentence, visible};
use super::{budget, probe};
use crate::core::engine::EngineKind;
use crate::core::report::{Cause, Diagnosis, PoolReport, PoolState, Report, SloReport, Verdict};
use crate::core::settings::EventSource;

struct Subject<'a> {
    pool: &'a PoolReport,
    name: String,
    troubles: &'a [Trouble],
    kinds: Vec<&'static EngineKind>,
    dates: Dates,
}

/// Worst first.
pub fn of_pool(
    report: &Report,
    pool: &PoolReport,
    Members { count, troubles, kinds }: &Members,
) -> Vec<Finding> {
    let kinds = kinds.values().copied().collect();
    let subject = Subject {
        pool,
        name: visible(&pool.name.pool),
        troubles,
        kinds,
        dates: Dates::of_report(report),
    };
    let mut findings = Vec::from_iter(subject.outage());
    findings.extend(pool.slos.iter().filter_map(|slo| subject.alert(slo)));
    // A hung or slow server is the likelier cause of congestion than its effect.
    findings.extend(subject.servers(*count));
    findings.extend(subject.congestion());
    findings.extend(pool.diagnosis.as_ref().and_then(|diagnosis| subject.diagnosed(diagnosis)));
    findings.extend(pool.slos.iter().filter_map(|slo| subject.quiet_slo(slo)));
    findings.extend(super::spans::silent_targets(pool));
    let probes = report.probes.iter().filter(|each| each.pool.as_ref() == Some(&pool.name));
    findings.extend(probes.filter_map(probe::finding));
    findings.sort_by_key(Finding::rank);
    // One remedy is often that of several findings, and is told once.
    let mut told = Vec::new();
    for finding in &mut findings {
        let remedy = (finding.advice, finding.url.clone());
        if told.contains(&remedy) {
            (finding.advice, finding.url) = (None, None);
        }
        told.push(remedy);
    }
    findings
}

impl Subject<'_> {
    fn outage(&self) -> Option<Finding> {
        let story = Story::of_outage(self.pool, self.troubles)?;
        let (rank, title, detail) = match self.pool.state {
            // Until a first scrape has ended, nothing is wrong.
            PoolState::Unknown if story.server.is_none() => return None,
            PoolState::Unknown => (
                (Tone::Warning, Harm::BadService),
                "Unobserved",
                "The pool may be serving, but none of its SLOs can alert.",
            ),
            PoolState::Stalled => ((Tone::Critical, Harm::NoService), "Suspected stall", ""),
            _ => ((Tone::Critical, Harm::NoService), "Down", ""),
        };
        let finding = Finding::new(rank, title, story.claim, detail.to_owned()).see(story.runbook);
        Some(match &story.server {
            Some(server) => finding.about(server, &self.dates),
            None => Finding {
                detail: capitalized(&sentence(&story.reason)),
                ..finding.advise(story.advice)
            },
        })
    }

    /// The troubles of single servers, unless the outage has told them.
    fn servers(&self, servers: usize) -> impl Iterator<Item = Finding> {
        let kinds = [Kind::Stalled, Kind::Down, Kind::Unread, Kind::Slow];
        kinds.into_iter().filter_map(move |kind| {
            let count = self.troubles.iter().filter(|each| each.kind == kind).count();
            let share = |state| format!("{count} of {} {state}", counted(servers, "target"));
            let title = match (kind, self.pool.state) {
                (Kind::Stalled, PoolState::Stalled)
                | (Kind::Down, PoolState::Down)
                | (Kind::Unread, PoolState::Unknown) => return None,
                (Kind::Stalled, _) => "a suspected stall".to_owned(),
                (Kind::Down, _) => share("down"),
                (Kind::Unread, _) => share("that cannot be read"),
                (Kind::Slow, _) => "a slow replica".to_owned(),
            };
            let harm = if matches!(kind, Kind::Stalled | Kind::Slow) {
                Harm::BadService
            } else {
                Harm::Risk
            };
            let (claim, title) =
                (format!("{} has {title}", self.name), capitalized(title.trim_start_matches("a ")));
            let finding = Finding::new((Tone::Warning, harm), &title, claim, String::new());
            Some(finding.about(&Trouble::first_of(kind, self.troubles)?, &self.dates))
        })
    }

    fn congestion(&self) -> Option<Finding> {
        let congestion = Some(&self.pool.congestion).filter(|each| each.congested)?;
        let detail = capitalized(&sentence(congestion.reason.as_deref().unwrap_or_default()));
        let finding = Finding::new(
            (Tone::Warning, Harm::BadService),
            "Congested",
            format!("{} is congested", self.name),
            detail,
        );
        let cause = self.pool.diagnosis.as_ref().map(|diagnosis| diagnosis.cause);
        let has_another_cause = cause.is_some_and(|cause| cause != Cause::Queue);
        Some(if has_another_cause && self.pool.requests_waiting == Some(0.0) {
            finding.advise(first_step(Runbook::Slow)).see(Runbook::Slow)
        } else {
            finding.advise(SHED_LOAD).see(Runbook::Overloaded)
        })
    }

    fn diagnosed(&self, diagnosis: &Diagnosis) -> Option<Finding> {
        let Explanation { because, advice, runbook } = Explanation::of(diagnosis.cause);
        let tone = match diagnosis.cause {
            Cause::Stall if self.troubles.iter().any(|each| each.kind == Kind::Stalled) => {
                return None;
            }
            // The servers are as fast as ever, so there is nothing to mend.
            Cause::OutputLength => Tone::Quiet,
            _ => Tone::Warning,
        };
        let mut detail = sentence(&diagnosis.evidence);
        if let Some(target) = &diagnosis.target
            && !diagnosis.evidence.contains(&**target)
        {
            detail += &format!(" {} stands out.", visible(target));
        }
        let (title, claim) = (
            format!("Diagnosis: {}", diagnosis.cause),
            format!("{} is slower because {because}", self.name),
        );
        let finding = Finding::new((tone, Harm::BadService), &title, claim, detail).see(runbook);
        // Advice for the whole pool would contradict that for its slow replica.
        let has_culprit = self.troubles.iter().any(|each| each.kind == Kind::Slow);
        Some(if has_culprit { finding } else { finding.advise(advice) })
    }

    fn alert(&self, slo: &SloReport) -> Option<Finding> {
        let (tone, title, doubt) = match slo.alert_active {
            Verdict { page: true, .. } => (Tone::Critical, "Page", ""),
            Verdict { ticket: true, .. } => (Tone::Warning, "Ticket", ""),
            Verdict { undecided: true, .. } => (
                Tone::Warning,
                "Undecided",
                " The estimate would page, but the bounds do not prove it.",
            ),
            _ => return None,
        };
        let story = Story::of_alert(self.pool, slo, self.troubles);
        // A server's name is not to be capitalized.
        let names_it = story.server.as_ref().is_some_and(|server| server.clause == story.reason);
        let reason = if names_it { story.reason } else { capitalized(&story.reason) };
        let detail = format!("{reason}. {}{doubt}", budget::sentence(slo));
        let runbook = if doubt.is_empty() { story.runbook } else { Runbook::Undecided };
        Some(Finding {
            since: slo.alert_since_timestamp_seconds.map(|since| self.dates.recent(since)),
            url: story.server.map(|server| server.url),
            runbook: Some(slo.runbook_url.clone().unwrap_or_else(|| runbook.link())),
            ..Finding::new(
                (tone, Harm::BadService),
                &format!("{title}: {}", visible(&slo.name)),
                story.claim,
                detail,
            )
            .advise(story.advice)
        })
    }

    fn why_missing(&self, slo: &SloReport) -> String {
        let unable = self.kinds.iter().filter(|kind| kind.never_gives(slo.indicator));
        match Vec::from_iter(unable.map(|kind| kind.name)).join(" or ").as_str() {
            "" => {
                "A target lacks the metric that it needs. The check command says which.".to_owned()
            }
            names => format!(
                "No release or setting of {names} gives what it needs. To end this warning, leave the pool out of the SLO."
            ),
        }
    }

    /// What is wrong with an SLO that raises no alert.
    fn quiet_slo(&self, slo: &SloReport) -> Option<Finding> {
        let (pool, name) = (&self.name, visible(&slo.name));
        if slo.source_missing {
            let (detail, runbook) = match slo.terms.source {
                EventSource::Spans => {
                    (super::spans::why_missing(self.pool).to_owned(), Runbook::Spans)
                }
                _ => (self.why_missing(slo), Runbook::SourceMissing),
            };
            let (title, claim) =
                (format!("No source: {name}"), format!("{pool} cannot measure {name}"));
            return Some(
                Finding::new((Tone::Warning, Harm::Risk), &title, claim, detail).see(runbook),
            );
        }
        let (title, claim) = match budget::Standing::of(slo) {
            _ if slo.alert_active != Verdict::default() => return None,
            budget::Standing::Overspent => {
                ("Overspent", format!("{pool} has overspent its {name} budget"))
            }
            budget::Standing::OffTrack => {
                ("Off track", format!("{pool} is missing its {name} objective so far"))
            }
            _ => return None,
        };
        let finding = Finding::new(
            (Tone::Warning, Harm::Past),
            &format!("{title}: {name}"),
            claim,
            format!("{} {}", budget::share_bad(slo), budget::sentence(slo)),
        );
        Some(finding.see(Runbook::Overspent))
    }
}
