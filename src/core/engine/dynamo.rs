//! The table of NVIDIA Dynamo's frontend. Its workers are read by the tables of their engines.

use super::Family::*;
use super::{
    Appearance, Counter, Counts, Dialect, Endings, Engine, EngineKind, Feature, Gauge, Grouping,
    LabelNames, Load, Metric, Part, Patience, Prefix, Process, Responses, Support, Version,
    WantedBound, bounds,
};
use crate::core::exposition::Sample;
use crate::core::failure::{Failure, Reason};

pub static DYNAMO: EngineKind = EngineKind {
    id: "dynamo",
    name: "Dynamo frontend",
    prefixes: &[Prefix {
        spellings: &["dynamo_"],
        mark: None,
        host: Some("dynamo_frontend_"),
        dialect: |_, _| &DIALECT,
    }],
    may_be_renamed: false,
    metrics: &[
        ("frontend_time_to_first_token_seconds", Metric::Histogram(Ttft)),
        // An output of k tokens adds k samples of a k-th of its gap, so the buckets hide every pause.
        ("frontend_inter_token_latency_seconds_sum", Metric::Seconds(Counter::GapMicros)),
        ("frontend_inter_token_latency_seconds_count", Metric::Counter(Counter::GapTokens)),
        // Despite its name, this has one sample for each request. It names no model.
        ("component_router_inter_token_latency_seconds", Metric::Histogram(Tpot)),
        ("frontend_request_duration_seconds", Metric::Histogram(E2e)),
        ("frontend_input_sequence_tokens", Metric::Histogram(PromptTokens)),
        ("frontend_output_sequence_tokens", Metric::Histogram(OutputTokens)),
        ("frontend_output_tokens_total", Metric::Counter(Counter::GeneratedTokens)),
        ("frontend_cached_tokens_sum", Metric::Counter(Counter::CachedTokens)),
        ("frontend_requests_total", Metric::Sorted(by_outcome)),
        ("frontend_active_requests", Metric::Gauge(Gauge::Accepted)),
        ("frontend_inflight_requests", Metric::Gauge(Gauge::Accepted)),
        ("frontend_queued_requests", Metric::Gauge(Gauge::WithoutFirstToken)),
        // This goes from the page a few seconds after the model's last worker, and the next stays.
        ("frontend_model_ready", Metric::Gauge(Gauge::Ready)),
        ("frontend_tokenizer_cache_cached_tokens_total", Metric::ZeroUnlessGiven(Gauge::Ready)),
        ("frontend_model_context_length", Metric::Present),
        // This is always there, unless the names have another prefix.
        ("frontend_disconnected_clients", Metric::Present),
    ],
    work: "frontend_output_tokens_total",
    server_metrics: &[],
    introduced: &[],
    labels: LabelNames {
        model: &["model"],
        no_model: "unknown_model",
        // Each model has responses of its own, and begins and ends by itself.
        worker: &["model"],
        within_engine: &["endpoint", "request_type", "status", "error_type"],
        on_its_workers: "dynamo_component",
        ..LabelNames::NONE
    },
    grouping: Grouping::ByModel { sift, complete },
    default_buckets: &[],
    dialects: &[&DIALECT],
    scrapes_wait_for_steps: false,
    support,
    setup: "A Dynamo frontend serves /metrics on its HTTP port. A worker needs DYN_SYSTEM_PORT.",
    notes: &[
        "In a pool that has a frontend, its workers add nothing to the figures and SLOs. \
         To measure both, give them different labels and list that label in group_by.",
        "Before Dynamo 1.4, a model that has lost all its workers can look idle. Add a probe.",
    ],
    stall_advice: "Send it a short request. If that hangs, save the logs of the model's workers and \
        restart them. If it fails at once, read the error in the frontend's log.",
    bucket_advice,
};

const DIALECT: Dialect = Dialect {
    name: "dynamo",
    describe: |_| "a frontend of NVIDIA Dynamo".to_owned(),
    // Each histogram is read at one instant, so no sum needs a sibling to vouch for it.
    fed_by_each_finish: &[&[]],
    endings: Endings::Counted,
    progress_counters: &[Counter::GeneratedTokens, Counter::GapTokens],
    progress_families: &[Ttft],
    successes,
    patience,
    series_appear: Appearance::WhileUsed,
    ..Dialect::PLAIN
};

/// An embedding has no token to show for its work.
fn successes(counts: &Counts) -> i64 {
    let failed = counts.total(&[Counter::Aborted, Counter::Errored, Counter::Unexplained]);
    counts.total(&[Counter::Finished]).wrapping_sub(failed) as i64
}

fn by_outcome(sample: &Sample<'_>) -> &'static [Counter] {
    match sample.label("error_type").unwrap_or_default() {
        _ if sample.label("status") == Some(b"success") => &[Counter::Finished],
        b"cancelled" => &[Counter::Finished, Counter::Aborted],
        b"validation" | b"not_found" | b"not_implemented" => &[],
        b"overload" | b"unavailable" => &[Counter::Refused],
        b"" => &[Counter::Finished, Counter::Unexplained],
        _ => &[Counter::Finished, Counter::Errored],
    }
}

fn sift(parts: &mut Vec<Part>) -> Result<(), Failure> {
    if !parts.is_empty() && parts.iter().all(|part| survives_renaming(&part.engine)) {
        let detail =
            "this Dynamo frontend has renamed its metrics; start it without --metrics-prefix";
        return Err(Failure::new(Reason::NoEngineMetrics, detail));
    }
    parts.retain(|part| part.label("model") != Some(DYNAMO.labels.no_model));
    if parts.iter().all(|part| part.engine.model.is_none()) {
        parts.clear();
    }
    Ok(())
}

/// Only the router's and the tokenizer's series do. Alone, they would read as a model without workers.
fn survives_renaming(Engine { counts, load, .. }: &Engine) -> bool {
    let unready = Load { is_ready: Some(false), ..Load::default() };
    counts.histogram(Tpot).is_some() || (*load == unready && *counts == Default::default())
}

fn complete(process: &mut Process) {
    for Engine { counts, .. } in &mut process.engines {
        counts.zero_if_absent(Counter::Finished);
        if counts.histogram(Ttft).is_none() {
            counts.zero_if_absent(Counter::GeneratedTokens);
        }
        let prompts = counts.histogram(PromptTokens).map(|all| all.sum() as u64);
        counts.set(Counter::PromptTokens, prompts);
        let [served, server_errors, unexplained] =
            [Counter::Finished, Counter::Refused, Counter::Unexplained]
                .map(|counter| counts.counter(counter).unwrap_or(0));
        process.responses = (unexplained == 0).then_some(Responses { served, server_errors });
        process.arrivals.ended = counts.total(&[Counter::Aborted, Counter::Errored]);
    }
}

/// A frontend cannot see a prefill advance, but a stream that has begun has no reason to pause.
fn patience(Engine { load, .. }: &Engine) -> Patience {
    let streams = load.accepted.zip(load.without_first_token).map(|(all, early)| all - early);
    Patience::with_few_accepted(streams.unwrap_or(0.0), load.accepted)
}

fn support(feature: Feature) -> Support {
    use Support::*;
    match feature {
        Feature::FirstToken => Yes("dynamo_frontend_time_to_first_token_seconds"),
        Feature::OutputGaps => No("its histogram spreads each gap over the tokens that follow it"),
        Feature::LiveDecode => Yes("dynamo_frontend_inter_token_latency_seconds"),
        Feature::RequestDecode => Roughly(
            "a frontend that serves only one model",
            "Request-weighted decode includes requests that failed or were cancelled after two tokens.",
        ),
        Feature::FinishedDecode
        | Feature::QueueTime
        | Feature::PrefillTime
        | Feature::PrefillSpeed
        | Feature::Load
        | Feature::KvCache => No("only its workers know"),
        Feature::EndToEnd => Roughly(
            "dynamo_frontend_request_duration_seconds",
            "End-to-end latency includes requests that were refused, failed or were cancelled.",
        ),
        Feature::Throughput => With("Dynamo 0.7 or newer"),
        Feature::CachedShare => Roughly(
            "workers that report cached tokens",
            "The cached share counts a request that ends early as not cached.",
        ),
        Feature::Errors | Feature::Endings => With("a release that has the error_type label"),
        Feature::Stalls => Yes("dynamo_frontend_active_requests"),
        Feature::StartTime => No("restarts are found from falling counts instead"),
    }
}

/// Its bounds are zero and then a geometric series, rounded to two digits. So the whole series is
/// moved until one of its members is the threshold.
fn bucket_advice(engines: &[&Engine], _: Version, wanted: &[WantedBound]) -> Vec<String> {
    let variables = |(family, name): (_, &str)| {
        let present = bounds::present(engines, family)?;
        let mut own = wanted.iter().filter(|each| each.0 == family).map(|each| each.1);
        let threshold = own.find(|bound| !present.contains(bound))?;
        let ([_, first, .., last], steps) = (present, present.len() as f64 - 1.0) else {
            return None;
        };
        let ratio = (last / first).powf((steps - 1.0).recip());
        let place = ((threshold / first).log(ratio).round() + 1.0).clamp(1.0, steps);
        let [min, max] = [-place, steps - place].map(|power| threshold * ratio.powf(power));
        let name = format!("DYN_METRICS_{name}");
        Some(format!("{name}_MIN={min:.5e} {name}_MAX={max:.5e} {name}_COUNT={}", present.len()))
    };
    let settings = [(Ttft, "TTFT"), (E2e, "REQUEST_DURATION")].into_iter().filter_map(variables);
    let mut lines = bounds::advice("start the frontend with these variables", settings.collect());
    if !lines.is_empty() {
        let limit = "Dynamo spaces a histogram's bounds itself, so each line shifts them all until one is on your threshold. \
                     That works for one threshold of each histogram. Bounds are rounded to two digits: 2.5 s can be one, and 2.55 s cannot.";
        lines.push(limit.to_owned());
    }
    let fixed = [(Tpot, "Dynamo has no variable for the bounds of tpot.")];
    lines.extend(bounds::fixed(&fixed, engines, wanted));
    lines
}
