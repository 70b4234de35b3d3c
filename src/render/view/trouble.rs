//! What is wrong with one server.

use super::remedy::Remedy;
use super::runbook::Runbook;
use super::words::{counted, span, times, token_time, visible};
use crate::core::engine::{EngineKind, kind_with_id};
use crate::core::report::{Condition, Outlier, Replica, TargetReport, TargetState};
use crate::core::series::SOURCE;
use crate::core::settings::Indicator;
use crate::core::time::latency_text;

/// From worst to least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Stalled,
    Down,
    /// The exporter cannot tell how it is.
    Unread,
    Slow,
}

#[derive(Clone)]
pub struct Trouble {
    pub kind: Kind,
    /// `gpu-1 refuses connections`. It holds no figure, so it stays the same while the trouble does.
    pub clause: String,
    /// Sentences with the figures, or the error itself.
    pub evidence: String,
    pub advice: &'static str,
    pub url: String,
    pub since: Option<f64>,
    /// How many times slower than its peers it is, or zero.
    slowness: f64,
}

impl Trouble {
    /// The worst, if there is any. A server that is starting or draining is excused.
    pub fn of(target: &TargetReport, replica: Option<&Replica>, now: f64) -> Option<Self> {
        if !target.is_tried
            || matches!(target.state, Some(TargetState::Starting | TargetState::Draining))
        {
            return None;
        }
        let condition = replica.map_or(target.condition, |replica| replica.condition);
        let trouble = |kind, symptom: &str, evidence, advice, since| Self {
            kind,
            clause: format!("{} {symptom}", visible(&target.name)),
            evidence,
            advice,
            url: address(target),
            since,
            slowness: 0.0,
        };
        if let Some(failure) = &target.failure {
            let kind = if condition == Condition::Unreachable { Kind::Down } else { Kind::Unread };
            let (Remedy { symptom, advice }, error) = (
                Remedy::of(failure),
                format!("The error is “{}”.", visible(&failure.explanation())),
            );
            return Some(trouble(
                kind,
                symptom,
                error,
                advice,
                target.failing_since_timestamp_seconds,
            ));
        }
        if condition == Condition::Unknown {
            let advice = "Read the exporter's log: it may be paused, short of CPU, or cut off from the Prometheus that it follows.";
            return Some(trouble(
                Kind::Unread,
                "has had no scrape of late that tells how it is",
                String::new(),
                advice,
                None,
            ));
        }
        if condition == Condition::Unreachable {
            let advice = "Read the logs of the model's workers, and start them again.";
            let evidence = "The frontend answers, and turns every request for the model away.";
            return Some(trouble(Kind::Down, "has no workers", evidence.to_owned(), advice, None));
        }
        let replica = replica?;
        if let Some((symptom, evidence, since)) = stall(replica, now) {
            let kind = target.engine_kind.and_then(kind_with_id);
            let advice = kind.map_or(EngineKind::USUAL_STALL_ADVICE, |kind| kind.stall_advice);
            return Some(trouble(Kind::Stalled, &symptom, evidence, advice, since));
        }
        let since =
            replica.outliers.iter().map(|each| each.since_timestamp_seconds).reduce(f64::min)?;
        let evidence: Vec<String> = replica.outliers.iter().map(outlier).collect();
        let advice = "Take it out of rotation, and compare its version, flags and GPU with its peers'. \
            If another server then turns slow, the cause is the routing.";
        let ratios = replica.outliers.iter().map(|it| it.mean_seconds / it.peers_mean_seconds);
        let symptom = "is far slower than its peers";
        Some(Self {
            slowness: ratios.fold(0.0, f64::max),
            ..trouble(Kind::Slow, symptom, evidence.join(" "), advice, Some(since))
        })
    }

    pub fn runbook(&self) -> Runbook {
        match self.kind {
            Kind::Stalled => Runbook::Stalled,
            Kind::Down => Runbook::TargetDown,
            Kind::Unread => Runbook::Unobserved,
            Kind::Slow => Runbook::ReplicaSlow,
        }
    }

    /// The slowest of this kind, or else the first, which also speaks for the others.
    pub fn first_of(kind: Kind, all: &[Self]) -> Option<Self> {
        let alike = all.iter().filter(|each| each.kind == kind);
        let mut first =
            alike.clone().min_by(|left, right| right.slowness.total_cmp(&left.slowness))?.clone();
        let state = match kind {
            Kind::Stalled => "stalled",
            Kind::Down => "down",
            Kind::Unread => "unreadable",
            Kind::Slow => "slow",
        };
        match alike.skip(1).count() {
            0 => {}
            1 => first.clause += &format!(", and 1 more server is {state}"),
            more => first.clause += &format!(", and {} are {state}", counted(more, "more server")),
        }
        Some(first)
    }
}

/// Its URL. Of a server that only Prometheus scrapes, no more than the instance is known.
pub fn address(target: &TargetReport) -> String {
    let instance = target.url.strip_prefix(SOURCE).and_then(|rest| rest.strip_prefix(':'));
    visible(instance.unwrap_or(&target.url))
}

/// The symptom, its evidence, and when it began.
fn stall(replica: &Replica, now: f64) -> Option<(String, String, Option<f64>)> {
    let stalled: Vec<_> = replica.engines.iter().filter(|engine| engine.stalled).collect();
    let place = match stalled.as_slice() {
        [] if replica.condition != Condition::Stalled => return None,
        [] => String::new(),
        all if all.len() == replica.engines.len() => String::new(),
        [one] => format!(" on engine {}", visible(&one.engine)),
        some => format!(" on {} of its {} engines", some.len(), replica.engines.len()),
    };
    let progress = stalled.iter().filter_map(|engine| engine.last_progress_timestamp_seconds);
    let evidence = match progress.reduce(f64::max) {
        Some(last) => format!("Its last progress was {} ago.", span(now - last)),
        None => "No progress has been seen at all.".to_owned(),
    };
    let since = stalled.iter().filter_map(|engine| engine.stalled_since_timestamp_seconds);
    Some((format!("has requests and makes no progress{place}"), evidence, since.reduce(f64::min)))
}

fn outlier(outlier: &Outlier) -> String {
    let (what, write): (_, fn(f64) -> String) = match outlier.indicator {
        Indicator::Ttft => ("A first token", latency_text),
        _ => ("Each token", token_time),
    };
    let (own, peers) = (outlier.mean_seconds, outlier.peers_mean_seconds);
    format!("{what} takes {}, which is {} their {}.", write(own), times(own / peers), write(peers))
}
