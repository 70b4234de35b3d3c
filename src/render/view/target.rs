//! A target in words.

use super::words::{counted, known, percent, sentence, span, token_time, visible, whole};
use super::{Row, Tone};
use crate::core::report::{Condition, Replica, TargetReport, TargetState};
use crate::core::time::latency_text;

pub const COLUMNS: [&str; 5] = ["Running", "Waiting", "KV cache", "First token", "Per token"];

/// One for each pool that the target is in, or a single one where it is in none.
pub fn rows(target: &TargetReport, now: f64) -> Vec<Row<'_>> {
    if target.pools.is_empty() {
        return vec![row(target, None, now)];
    }
    target.pools.iter().map(|replica| row(target, Some(replica), now)).collect()
}

fn row<'a>(target: &TargetReport, replica: Option<&'a Replica>, now: f64) -> Row<'a> {
    let stall = replica.and_then(|replica| stall(replica, now));
    let restarts = (target.restarts_total > 0)
        .then(|| format!("{}.", counted(target.restarts_total as usize, "restart")));
    let remarks = [failure(target), stall.map(|why| format!("Suspected stall: {why}")), restarts];
    let figure = |pick: fn(&Replica) -> Option<f64>, write| known(replica.and_then(pick), write);
    Row {
        name: visible(&target.name),
        url: Some(visible(&target.url)),
        state: target.state.map_or(if target.is_tried { "unknown" } else { "untried" }, Into::into),
        tone: tone(target),
        pool: replica.map(|replica| replica.name.pool.as_str()),
        remark: remarks.into_iter().flatten().collect::<Vec<_>>().join(" "),
        figures: [
            figure(|replica| replica.requests_running, whole),
            figure(|replica| replica.requests_waiting, whole),
            figure(|replica| replica.kv_cache_usage_ratio, percent),
            figure(|replica| replica.ttft_seconds, latency_text),
            figure(|replica| replica.decode_seconds_per_token.token, token_time),
        ],
    }
}

fn tone(target: &TargetReport) -> Tone {
    let mut engines = target.pools.iter().flat_map(|replica| &replica.engines);
    match target.state {
        Some(TargetState::Down) if target.condition == Condition::Unknown => Tone::Warning,
        Some(TargetState::Up) if target.condition == Condition::Unknown => Tone::Unknown,
        Some(TargetState::Down | TargetState::Stalled) => Tone::Critical,
        Some(TargetState::Up) if engines.any(|engine| engine.stalled) => Tone::Warning,
        Some(TargetState::Up) => Tone::Good,
        Some(TargetState::Sleeping | TargetState::Starting | TargetState::Draining) => Tone::Quiet,
        None => Tone::Unknown,
    }
}

/// Sorts the worst first and the healthy last, since they are the many.
pub fn rank(target: &TargetReport) -> impl Ord + use<> {
    let tone = tone(target);
    (tone == Tone::Good, tone, target.state)
}

pub fn failure(target: &TargetReport) -> Option<String> {
    target.failure.as_ref().map(|failure| sentence(&failure.to_string()))
}

/// The evidence for a suspected stall, if there is one.
pub fn stall(replica: &Replica, now: f64) -> Option<String> {
    let stalled: Vec<_> = replica.engines.iter().filter(|engine| engine.stalled).collect();
    let who = match stalled.as_slice() {
        [] => return None,
        all if all.len() == replica.engines.len() => "it has".to_owned(),
        [one] => format!("engine {} has", visible(&one.engine)),
        some => format!("{} of {} engines have", some.len(), replica.engines.len()),
    };
    let progress = stalled.iter().filter_map(|engine| engine.last_progress_timestamp_seconds);
    Some(match progress.reduce(f64::max) {
        Some(last) => {
            format!("{who} requests, and the last progress was {} ago.", span(now - last))
        }
        None => format!("{who} requests, and no progress has been seen."),
    })
}
