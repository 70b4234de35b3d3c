//! A target in words.

use super::finding::Tone;
use super::row::{Figure, Row};
use super::trouble::{Kind, Trouble, address};
use super::words::{counted, percent, sentence, token_time, visible, whole};
use crate::core::report::{Replica, ReplicaLatencies, TargetReport, TargetState};
use crate::core::time::latency_text;

pub const COLUMNS: [&str; 5] = ["Running", "Waiting", "KV cache", "First token", "Per token"];

/// Worst first: one for each pool that a target is in, or a single one where it is in none.
/// `window` is the place of a figure window, and the longest stands in for any other.
pub fn rows(targets: &[TargetReport], window: usize, now: f64) -> Vec<Row<'_>> {
    let mut rows = Vec::with_capacity(targets.len());
    for target in targets {
        let replicas = target.pools.iter().map(Some).chain(target.pools.is_empty().then_some(None));
        rows.extend(replicas.map(|replica| (target.state, row(target, replica, window, now))));
    }
    // The healthy come last, since they are the many.
    rows.sort_by_key(|(state, row)| (row.tone == Tone::Good, row.tone, *state));
    rows.into_iter().map(|(_, row)| row).collect()
}

fn row<'a>(
    target: &TargetReport,
    replica: Option<&'a Replica>,
    window: usize,
    now: f64,
) -> Row<'a> {
    let trouble = Trouble::of(target, replica, now);
    let why = match &trouble {
        Some(trouble) => {
            Some(format!("{}. {}", trouble.clause, trouble.evidence).trim_end().to_owned())
        }
        None => target.failure.as_ref().map(|failure| sentence(&failure.explanation())),
    };
    let restarts = (target.restarts_total > 0)
        .then(|| format!("{}.", counted(target.restarts_total as usize, "restart")));
    let kind = trouble.as_ref().map(|trouble| trouble.kind);
    let latencies = replica.map(|replica| {
        let longest = ReplicaLatencies {
            ttft_seconds: replica.ttft_seconds,
            seconds_per_token: replica.decode_seconds_per_token.token,
        };
        replica.shorter_windows.get(window).copied().unwrap_or(longest)
    });
    Row {
        name: visible(&target.name),
        url: Some(address(target)),
        state: match target.state {
            _ if kind == Some(Kind::Slow) => "slow",
            Some(state) => state.into(),
            None if target.is_tried => "unknown",
            None => "untried",
        },
        tone: tone(target.state, kind),
        pool: replica.map(|replica| replica.name.pool.as_str()),
        remark: why.into_iter().chain(restarts).collect::<Vec<_>>().join(" "),
        runbook: trouble.map(|trouble| trouble.runbook().link()),
        figures: [
            Figure::new(replica.and_then(|each| each.requests_running), whole),
            Figure::new(replica.and_then(|each| each.requests_waiting), whole),
            Figure::new(replica.and_then(|each| each.kv_cache_usage_ratio), percent),
            Figure::new(latencies.and_then(|each| each.ttft_seconds), latency_text),
            Figure::new(latencies.and_then(|each| each.seconds_per_token), token_time),
        ],
    }
}

fn tone(state: Option<TargetState>, trouble: Option<Kind>) -> Tone {
    match (state, trouble) {
        (Some(TargetState::Down), Some(Kind::Unread)) => Tone::Warning,
        (None, _) | (_, Some(Kind::Unread)) => Tone::Unknown,
        (Some(TargetState::Down | TargetState::Stalled), _) => Tone::Critical,
        (_, Some(_)) => Tone::Warning,
        (Some(TargetState::Up), None) => Tone::Good,
        (Some(TargetState::Sleeping | TargetState::Starting | TargetState::Draining), None) => {
            Tone::Quiet
        }
    }
}
