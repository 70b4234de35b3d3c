//! Each target's scrapes, engines, latency and load.

use super::pool_labels;
use crate::core::failure::Reason;
use crate::core::report::{Condition, EngineReport, Replica, Report, TargetReport};
use crate::render::metrics::Kind::{Counter, Gauge};
use crate::render::metrics::family::{Rows, Section, family};
use crate::render::metrics::page::{LabelText, Samples};

pub const SCRAPING: Section<TargetReport> = Section {
    title: "Targets",
    labels: "`target`, and the pool labels where they are known.",
    rows: |report| targets(report).map(|(labels, target, _)| (labels, target)).collect(),
    families: &[
        family(
            Gauge,
            "target_up",
            &[],
            "1 when the last scrape succeeded. Absent while none has ended of late.",
            |target, out| out.put(target.up),
        ),
        family(
            Gauge,
            "target_info",
            &["engine_kind"],
            "1, with the kind of engine: vllm, sglang, dynamo, trtllm or llamacpp. Absent until the target has answered.",
            |target, out| out.each(target.engine_kind.map(|kind| (kind, true))),
        ),
        family(
            Gauge,
            "target_state",
            &["state"],
            "1 for the target's current state.",
            |target, out| out.each(target.state.map(|state| (state.into(), true))),
        ),
        family(
            Gauge,
            "target_scrape_duration_seconds",
            &[],
            "How long the last scrape took.",
            |target, out| out.put(target.scrape_duration_seconds),
        ),
        family(
            Counter,
            "target_scrape_failures_total",
            &["reason"],
            "Scrapes that failed. Reasons other than connect appear once they \
             occur.",
            failures,
        ),
        family(
            Counter,
            "target_restarts_total",
            &[],
            "Restarts of the server. From process_start_time_seconds and falling counts.",
            |target, out| out.put(target.restarts_total),
        ),
    ],
};

pub const CONDITIONS: Section<Condition> = Section {
    title: "Condition of each target",
    labels: "`target`, and the pool labels where they are known.",
    rows: |report| {
        let rows = targets(report)
            .map(|(labels, all, own)| (labels, own.map_or(&all.condition, |own| &own.condition)));
        rows.collect()
    },
    families: &[family(
        Gauge,
        "target_condition",
        &["condition"],
        "1 for what the evidence says of the server. Availability follows this.",
        |&condition, out| out.with(&[condition.into()], true),
    )],
};

pub const ENGINES: Section<EngineReport> = Section {
    title: "Engines",
    labels: "`target`, the pool labels and `engine`. Absent while the target does not answer.",
    rows: engine_rows,
    families: &[
        family(
            Gauge,
            "target_stalled",
            &[],
            "1 when a hang is suspected: for health.stall_after, there has been demand and \
             no progress.",
            |engine, out| out.put(engine.stalled),
        ),
        family(
            Gauge,
            "target_last_progress_timestamp_seconds",
            &[],
            "When a token counter or the KV cache was last seen to move.",
            |engine, out| out.put(engine.last_progress_timestamp_seconds),
        ),
    ],
};

pub const DETAILS: Section<Replica> = Section {
    title: "Latency and load of each target",
    labels: "`target` and the pool labels. Means and rates are over the longest of `windows`.",
    rows: detail_rows,
    families: &[
        family(
            Gauge,
            "target_ttft_seconds",
            &[],
            "Mean time to first token. From vllm:time_to_first_token_seconds.",
            |replica, out| out.put(replica.ttft_seconds),
        ),
        family(
            Gauge,
            "target_decode_seconds_per_token",
            &["weighting"],
            "Decode time per token, from the same sources as decode_seconds_per_token.",
            |replica, out| out.each(replica.decode_seconds_per_token.named()),
        ),
        family(
            Gauge,
            "target_requests_running",
            &[],
            "Requests being served. From vllm:num_requests_running.",
            |replica, out| out.put(replica.requests_running),
        ),
        family(
            Gauge,
            "target_requests_waiting",
            &[],
            "Requests waiting to be scheduled. From vllm:num_requests_waiting.",
            |replica, out| out.put(replica.requests_waiting),
        ),
        family(
            Gauge,
            "target_kv_cache_usage_ratio",
            &[],
            "KV cache in use on the fullest engine. From vllm:kv_cache_usage_perc.",
            |replica, out| out.put(replica.kv_cache_usage_ratio),
        ),
        family(
            Gauge,
            "target_output_tokens_per_second",
            &[],
            "Tokens generated. From vllm:generation_tokens_total.",
            |replica, out| out.put(replica.output_tokens_per_second),
        ),
        family(
            Gauge,
            "target_requests_per_second",
            &[],
            "Requests finished. From vllm:request_success_total.",
            |replica, out| out.put(replica.requests_per_second),
        ),
    ],
};

/// Each target once for each of its pools, or once if it is in none.
pub(super) fn targets(
    report: &Report,
) -> impl Iterator<Item = (LabelText, &TargetReport, Option<&Replica>)> {
    let mut previous = None;
    report.targets.iter().flat_map(move |target| {
        // Two URLs can have one name. They are sorted by it, and the later ones go by their URL.
        let taken = previous.replace(&target.name) == Some(&target.name);
        let name = if taken { &target.url } else { &target.name };
        let replicas = target.pools.iter().map(Some).chain(target.pools.is_empty().then_some(None));
        replicas.map(move |replica| {
            let pool = replica.map(|replica| pool_labels(&replica.name)).unwrap_or_default();
            (pool.with("target", name), target, replica)
        })
    })
}

pub(super) fn replicas(report: &Report) -> impl Iterator<Item = (LabelText, &Replica)> {
    targets(report).filter_map(|(labels, _, replica)| Some((labels, replica?)))
}

fn engine_rows(report: &Report) -> Rows<'_, EngineReport> {
    let mut rows = Rows::new();
    for (labels, replica) in replicas(report) {
        rows.extend(replica.engines.iter().map(|each| (labels.with("engine", &each.engine), each)));
    }
    rows
}

fn detail_rows(report: &Report) -> Rows<'_, Replica> {
    if report.exporter.target_details { replicas(report).collect() } else { Rows::new() }
}

/// Only the commonest reason starts at zero: all of them would more than double a target's series.
fn failures(target: &TargetReport, out: &mut Samples) {
    let failures = &target.scrape_failures_total;
    if !failures.iter().any(|each| each.reason == Reason::Connect) {
        out.with(&[Reason::Connect.into()], 0.0);
    }
    out.each(failures.iter().map(|each| (each.reason.into(), each.count)));
}
