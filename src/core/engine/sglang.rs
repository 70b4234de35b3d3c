//! SGLang's table.

use std::time::Duration;

use super::Family::*;
use super::{
    Counter, Counts, Dialect, Engine, EngineKind, Feature, Gauge, Grouping, LabelNames, Metric,
    Part, Patience, Prefix, Process, ServerMetric, Support, Version, WantedBound, bounds,
};
use crate::core::exposition::Sample;
use crate::core::failure::Failure;

pub static SGLANG: EngineKind = EngineKind {
    id: "sglang",
    name: "SGLang",
    prefixes: &[Prefix {
        spellings: &["sglang:", "sglang_"],
        mark: None,
        host: Some("sglang:"),
        dialect: |_, _| &DIALECT,
    }],
    may_be_renamed: false,
    metrics: &[
        ("time_to_first_token_seconds", Metric::Histogram(Ttft)),
        // An output of k tokens adds k samples of a k-th of its gap, so the buckets hide every pause.
        ("inter_token_latency_seconds_sum", Metric::Seconds(Counter::GapMicros)),
        ("inter_token_latency_seconds_count", Metric::Counter(Counter::GapTokens)),
        ("request_time_per_output_token_seconds", Metric::Histogram(Tpot)),
        ("e2e_request_latency_seconds", Metric::Histogram(E2e)),
        ("queue_time_seconds", Metric::Histogram(Queue)),
        ("prompt_tokens_histogram", Metric::Histogram(PromptTokens)),
        ("generation_tokens_histogram", Metric::Histogram(OutputTokens)),
        ("realtime_tokens_total", Metric::Sorted(by_mode)),
        ("generation_tokens_total", Metric::Counter(Counter::GeneratedTokens)),
        ("prompt_tokens_total", Metric::Counter(Counter::PromptTokens)),
        ("cached_tokens_total", Metric::Counter(Counter::CachedTokens)),
        ("num_requests_total", Metric::Counter(Counter::Finished)),
        ("num_aborted_requests_total", Metric::Counter(Counter::Aborted)),
        ("num_running_reqs", Metric::Gauge(Gauge::Running)),
        ("num_queue_reqs", Metric::Gauge(Gauge::Waiting)),
        ("token_usage", Metric::Gauge(Gauge::KvCacheUsage)),
        ("scheduler_idle_seconds_total", Metric::Present),
    ],
    work: "realtime_tokens_total",
    server_metrics: &[
        ("sglang:http_responses_total", ServerMetric::Responses),
        ("sglang_http_responses_total", ServerMetric::Responses),
        ("sglang:http_requests_active", ServerMetric::Accepted),
        ("sglang_http_requests_active", ServerMetric::Accepted),
    ],
    introduced: &[],
    labels: LabelNames {
        model: &["model_name", "name"],
        within_engine: &["mode"],
        sifted: &["dp_rank", "pp_rank", "tp_rank", "moe_ep_rank", "priority", "is_streaming"],
        route: "endpoint",
        status: "status_code",
        gathered: "worker_addr",
        ..LabelNames::NONE
    },
    grouping: Grouping::ByModel { sift, complete },
    default_buckets: &[],
    dialects: &[&DIALECT],
    scrapes_wait_for_steps: false,
    support,
    setup: "Start SGLang with --enable-metrics. Older releases export nothing until their first request.",
    notes: &[
        "Prefill and decode servers both count a request, so in one pool requests, prompt tokens, \
              queue and end-to-end times and responses count twice. Give the two sides different labels, \
              list that label in group_by, and set SLOs on the decode side.",
    ],
    stall_advice: EngineKind::USUAL_STALL_ADVICE,
    bucket_advice,
};

const DIALECT: Dialect = Dialect {
    name: "sglang",
    describe: |_| "SGLang".to_owned(),
    // The token counters stand still until a request finishes.
    progress_counters: &[Counter::Steps, Counter::GapTokens],
    progress_families: &[Queue],
    successes,
    patience,
    ..Dialect::PLAIN
};

/// An abort can add a finish or a first token. Where steps are counted, they show each true first token.
fn successes(counts: &Counts) -> i64 {
    let first_tokens = counts.samples(Ttft).filter(|_| counts.counter(Counter::Steps).is_none());
    let signs = counts.total(&[Counter::Finished]).wrapping_add(first_tokens.unwrap_or(0));
    signs.wrapping_sub(counts.total(&[Counter::Aborted])) as i64
}

fn by_mode(sample: &Sample<'_>) -> &'static [Counter] {
    match sample.label("mode") {
        Some(b"decode") => &[Counter::Steps, Counter::GeneratedTokens],
        _ => &[Counter::Steps],
    }
}

fn sift(parts: &mut Vec<Part>) -> Result<(), Failure> {
    keep_one_rank_of_each_group(parts);
    // The total stands without a priority, and each priority repeats its share.
    for part in parts.iter_mut().filter(|part| part.label("priority").is_some()) {
        part.engine.load = Default::default();
    }
    count_tokens_as_they_come(parts);
    // Releases without TPOT time a plain request's first token when its fiftieth is sent.
    if parts.iter().all(|part| part.engine.counts.histogram(Tpot).is_none()) {
        for part in parts.iter_mut().filter(|part| part.label("is_streaming") == Some("false")) {
            part.engine.counts.histograms[Ttft] = None;
        }
    }
    Ok(())
}

/// The ranks of one data-parallel group all work on the same requests.
fn keep_one_rank_of_each_group(parts: &mut Vec<Part>) {
    let place = |part: &Part| {
        let number = |name: &str| part.label(name).and_then(|rank| rank.parse::<u32>().ok());
        let rank = (number("pp_rank"), number("tp_rank")?, number("moe_ep_rank"));
        Some(((part.engine.model.clone(), number("dp_rank")), rank))
    };
    let all: Vec<_> = parts.iter().filter_map(place).collect();
    parts.retain(|part| {
        place(part).is_none_or(|own| all.iter().all(|it| it.0 != own.0 || it.1 >= own.1))
    });
}

/// The scheduler counts every token but a request's first, and the API server counts those.
fn count_tokens_as_they_come(parts: &mut [Part]) {
    let is_scheduler = |part: &Part| part.engine.counts.counter(Counter::Steps).is_some();
    let counts_tokens =
        |part: &Part| part.engine.counts.counter(Counter::GeneratedTokens).is_some();
    if parts.iter().any(|part| is_scheduler(part) && counts_tokens(part)) {
        for Part { engine, .. } in parts.iter_mut().filter(|part| !is_scheduler(part)) {
            engine.counts.set(Counter::GeneratedTokens, engine.counts.samples(Ttft));
        }
    }
}

fn complete(process: &mut Process) {
    for Engine { counts, .. } in &mut process.engines {
        // A client that gives up may get no response.
        let ended = &mut process.arrivals.ended;
        *ended = ended.saturating_add(counts.total(&[Counter::Aborted]));
        if counts.counter(Counter::Finished).is_some() {
            counts.zero_if_absent(Counter::CachedTokens);
        } else if counts.histogram(E2e).is_none() {
            counts.zero_if_absent(Counter::Finished);
        }
    }
}

/// Releases without TPOT may go on showing a finished request as running, until their idle report.
const IDLE_REPORT: Duration = Duration::from_secs(35);

fn patience(engine: &Engine) -> Patience {
    let at_least = engine.counts.histogram(Tpot).map_or(IDLE_REPORT, |_| Duration::ZERO);
    Patience { at_least, ..Patience::with_few_accepted(engine.load.held(), engine.load.accepted) }
}

fn support(feature: Feature) -> Support {
    use Support::*;
    match feature {
        Feature::FirstToken => Roughly(
            "sglang:time_to_first_token_seconds",
            "Before 0.5.22, SGLang times the first token of a request without streaming at its \
             fiftieth. The exporter leaves those requests out, but cannot tell them apart before 0.5.17.",
        ),
        Feature::OutputGaps => No("its histogram spreads each gap over the tokens that follow it"),
        Feature::LiveDecode => Roughly(
            "sglang:inter_token_latency_seconds",
            "Token-weighted decode leaves out the first 50 tokens of a request without streaming.",
        ),
        Feature::RequestDecode => With("SGLang 0.5.22 or newer"),
        Feature::FinishedDecode | Feature::PrefillTime | Feature::PrefillSpeed => {
            No("the phases of a request are not timed")
        }
        Feature::EndToEnd => Yes("sglang:e2e_request_latency_seconds"),
        Feature::QueueTime => With("SGLang 0.5.3 or newer"),
        Feature::Throughput => Yes("sglang:generation_tokens_total"),
        Feature::CachedShare => Yes("sglang:cached_tokens_total"),
        Feature::Load | Feature::Stalls => Yes("sglang:num_running_reqs"),
        Feature::KvCache => Yes("sglang:token_usage"),
        Feature::Errors => Roughly(
            "sglang:http_responses_total, which SGLang 0.5.7 or newer exports",
            "Errors are answers of 5xx. A stream that fails after its 200 counts as good.",
        ),
        Feature::Endings => No("an aborted request can also count as finished"),
        Feature::StartTime => No("restarts are found from falling counts instead"),
    }
}

fn bucket_advice(engines: &[&Engine], _: Version, wanted: &[WantedBound]) -> Vec<String> {
    let flags = [
        (Ttft, "--bucket-time-to-first-token"),
        (Tpot, "--bucket-inter-token-latency"),
        (E2e, "--bucket-e2e-request-latency"),
    ];
    let flag = |(flag, list): (&str, Vec<f64>)| format!("{flag} {}", bounds::joined(&list, " "));
    let flags = bounds::lists(&flags, engines, wanted).into_iter().map(flag).collect();
    let mut lines = bounds::advice("start SGLang with these flags", flags);
    let fixed = [(Queue, "SGLang has no flag for the bounds of queue time.")];
    lines.extend(bounds::fixed(&fixed, engines, wanted));
    lines
}
