//! What is wrong with one pool.

use super::words::{capitalized, counted, sentence, visible};
use super::{Finding, Tone, probe, slo, target};
use crate::core::report::{
    Cause, Condition, Diagnosis, PoolReport, PoolState, Report, TargetReport, TargetState,
};

/// Worst first.
pub fn of_pool(
    report: &Report,
    pool: &PoolReport,
    name: &str,
    members: &[&TargetReport],
) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut stall = stall(report.timestamp_seconds, pool, name, members);
    let mut diagnosis = pool.diagnosis.as_ref().map(|diagnosis| diagnosed(diagnosis, name));
    // A stall that is also the diagnosis is told once.
    if pool.diagnosis.as_ref().is_some_and(|diagnosis| diagnosis.cause == Cause::Stall)
        && let Some(stall) = &mut stall
        && let Some(diagnosis) = diagnosis.take()
    {
        (stall.title, stall.detail) = (diagnosis.title, diagnosis.detail);
    }
    findings.extend(stall);
    findings.extend(outage(pool, name, members));
    if pool.congestion.congested {
        findings.push(Finding {
            tone: Tone::Warning,
            title: "Congested".to_owned(),
            claim: format!("{name} is congested"),
            detail: capitalized(&sentence(pool.congestion.reason.as_deref().unwrap_or_default())),
        });
    }
    findings.extend(diagnosis);
    findings.extend(pool.slos.iter().filter_map(|each| slo::finding(each, name)));
    let probes = report.probes.iter().filter(|each| each.pool.as_ref() == Some(&pool.name));
    findings.extend(probes.filter_map(probe::finding));
    findings.sort_by_key(|finding| finding.tone);
    findings
}

fn stall(now: f64, pool: &PoolReport, name: &str, members: &[&TargetReport]) -> Option<Finding> {
    let mut stalls = members.iter().filter_map(|target| {
        let replica = target.pools.iter().find(|replica| replica.name == pool.name)?;
        Some(format!("{}: {}", visible(&target.name), target::stall(replica, now)?))
    });
    let first = stalls.next();
    let (tone, claim) = match (pool.state, &first) {
        (PoolState::Stalled, _) => (Tone::Critical, format!("{name} is suspected to be stalled")),
        (_, Some(_)) => (Tone::Warning, format!("{name} has a suspected stall")),
        (_, None) => return None,
    };
    let detail = first.unwrap_or_default() + &others(stalls.count());
    Some(Finding { tone, title: "Suspected stall".to_owned(), claim, detail })
}

fn outage(pool: &PoolReport, name: &str, members: &[&TargetReport]) -> Option<Finding> {
    let is_down = |target: &&TargetReport| target.state == Some(TargetState::Down);
    let mut down: Vec<&TargetReport> = members.iter().copied().filter(is_down).collect();
    down.sort_by_key(|target| target.condition == Condition::Unknown);
    let detail = first_failure(&down);
    if pool.state == PoolState::Down {
        return Some(Finding {
            tone: Tone::Critical,
            title: "Down".to_owned(),
            claim: format!("{name} is down"),
            detail: detail.unwrap_or_else(|| "It is expected, and no server is up.".to_owned()),
        });
    }
    let is_blind =
        |target: &&TargetReport| target.condition == Condition::Unknown && target.is_tried;
    let blind: Vec<&TargetReport> = members.iter().copied().filter(is_blind).collect();
    if pool.state == PoolState::Unknown {
        return Some(Finding {
            tone: Tone::Warning,
            title: "Unobserved".to_owned(),
            claim: format!("{name} cannot be observed"),
            detail: first_failure(&blind)? + " It may be serving, but none of its SLOs can alert.",
        });
    }
    let share = format!("{} of {} down", down.len(), counted(members.len(), "target"));
    Some(Finding {
        tone: Tone::Warning,
        claim: format!("{name} has {share}"),
        title: share,
        detail: detail?,
    })
}

/// Why the first of these targets is down, and how many follow it.
pub fn first_failure(down: &[&TargetReport]) -> Option<String> {
    let (first, rest) = down.split_first()?;
    let why =
        target::failure(first).unwrap_or_else(|| "no scrape has told anything of late.".to_owned());
    Some(format!("{}: {why}{}", visible(&first.name), others(rest.len())))
}

fn others(count: usize) -> String {
    if count == 0 { String::new() } else { format!(" And {}.", counted(count, "more target")) }
}

fn diagnosed(diagnosis: &Diagnosis, name: &str) -> Finding {
    let (tone, claim) = match diagnosis.cause {
        Cause::Queue => (Tone::Warning, "is slower because requests queue"),
        Cause::Prefill => (Tone::Warning, "is slower to process prompts"),
        Cause::Decode => (Tone::Warning, "is slower to generate tokens"),
        Cause::Stall => (Tone::Warning, "has a suspected stall"),
        Cause::Delivery => (Tone::Warning, "is slower for clients than its servers record"),
        // The servers are as fast as ever, so there is nothing to mend.
        Cause::OutputLength => (Tone::Quiet, "gives longer answers"),
    };
    let mut detail = sentence(&diagnosis.evidence);
    if let Some(target) = &diagnosis.target
        && !diagnosis.evidence.contains(&**target)
    {
        detail += &format!(" {} stands out.", visible(target));
    }
    let title = format!("Diagnosis: {}", diagnosis.cause);
    Finding { tone, title, claim: format!("{name} {claim}"), detail }
}
