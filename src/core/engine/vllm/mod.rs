//! vLLM's table: its names, and how its counts behave.

mod buckets;
mod custom_buckets;
mod support;
mod version;

use super::Family::*;
use super::{
    Appearance, Counter, Dialect, Endings, EngineKind, Gauge, Grouping, LabelNames, Metric,
    Patience, Prefix, ServerMetric, UptimeLeak,
};
use crate::core::exposition::{Ending, Sample};

pub static VLLM: EngineKind = EngineKind {
    id: "vllm",
    name: "vLLM",
    prefixes: &[
        Prefix { spellings: &[""], mark: None, host: None, dialect: |_, _| &NIM },
        Prefix {
            spellings: &["ray_vllm:", "ray_vllm_"],
            mark: None,
            host: Some("ray_node_"),
            dialect: |_, _| &RAY,
        },
        Prefix {
            spellings: &["vllm:", "vllm_"],
            mark: None,
            host: None,
            dialect: |ending, has_start_time| match (ending, has_start_time) {
                (Ending::Marked, false) => &RUST_FRONTEND,
                _ => &PYTHON_FRONTEND,
            },
        },
    ],
    may_be_renamed: true,
    metrics: &[
        ("time_to_first_token_seconds", Metric::Histogram(Ttft)),
        ("inter_token_latency_seconds", Metric::Histogram(Itl)),
        // Despite its name, this has the samples of ITL and is not per request.
        ("time_per_output_token_seconds", Metric::FormerHistogram(Itl)),
        ("request_time_per_output_token_seconds", Metric::Histogram(Tpot)),
        ("e2e_request_latency_seconds", Metric::Histogram(E2e)),
        ("request_queue_time_seconds", Metric::Histogram(Queue)),
        ("request_prefill_time_seconds", Metric::Histogram(Prefill)),
        ("request_decode_time_seconds", Metric::Histogram(Decode)),
        ("request_prompt_tokens", Metric::Histogram(PromptTokens)),
        ("request_generation_tokens", Metric::Histogram(OutputTokens)),
        ("generation_tokens_total", Metric::Counter(Counter::GeneratedTokens)),
        ("prompt_tokens_total", Metric::Counter(Counter::PromptTokens)),
        ("prompt_tokens_cached_total", Metric::Counter(Counter::CachedTokens)),
        ("request_prefill_kv_computed_tokens_sum", Metric::Counter(Counter::ComputedTokens)),
        ("num_preemptions_total", Metric::Counter(Counter::Preemptions)),
        ("request_success_total", Metric::Sorted(by_finish_reason)),
        ("prefix_cache_queries_total", Metric::Counter(Counter::CacheQueries)),
        ("request_params_n_count", Metric::Counter(Counter::Prompts)),
        ("request_params_n_sum", Metric::Counter(Counter::Choices)),
        ("num_requests_running", Metric::Gauge(Gauge::Running)),
        ("num_requests_waiting", Metric::Gauge(Gauge::Waiting)),
        ("kv_cache_usage_perc", Metric::Gauge(Gauge::KvCacheUsage)),
        ("gpu_cache_usage_perc", Metric::Gauge(Gauge::KvCacheUsage)),
        ("engine_sleep_state", Metric::Gauge(Gauge::SleepState)),
        // The V0 engine exports nothing else until its first statistics.
        ("cache_config_info", Metric::Loaded),
        ("current_qps", Metric::Router),
        ("healthy_pods_total", Metric::Router),
    ],
    work: "generation_tokens_total",
    server_metrics: &[
        ("process_start_time_seconds", ServerMetric::StartTime),
        ("http_requests_total", ServerMetric::Responses),
        ("vllm:request_render_duration_seconds_count", ServerMetric::Arrivals),
        ("http_request_duration_highr_seconds_count", ServerMetric::Present),
    ],
    introduced: &[
        ("request_queue_time_seconds_count", 6),
        ("inter_token_latency_seconds_count", 10),
        ("request_time_per_output_token_seconds_count", 11),
        ("engine_sleep_state", 12),
        ("request_prefill_kv_computed_tokens_count", 13),
        ("prompt_tokens_cached_total", 16),
        ("num_requests_waiting_by_reason", 20),
        ("request_num_preemptions_count", 30),
        ("admission_rejections_total", 32),
    ],
    labels: LabelNames {
        // Triton's vLLM backend calls it `model`.
        model: &["model_name", "model"],
        engine: &["engine"],
        worker: &["WorkerId", "ReplicaId"],
        replica: &["ReplicaId", "WorkerId"],
        route: "handler",
        status: "status",
        within_engine: &["finished_reason", "sleep_state", "pid"],
        copy: "pid",
        sleep_state: "sleep_state",
        awake: "awake",
        ..LabelNames::NONE
    },
    grouping: Grouping::EachLabelSet,
    default_buckets: &[
        buckets::FIRST_TOKEN,
        buckets::INTER_TOKEN,
        buckets::REQUEST,
        buckets::TOKENS,
    ],
    dialects: &[&PYTHON_FRONTEND, &RUST_FRONTEND, &RAY, &NIM],
    scrapes_wait_for_steps: false,
    support: support::support,
    setup: "Start vLLM without --disable-log-stats. It serves /metrics, and NVIDIA NIM /v1/metrics.",
    notes: &[],
    stall_advice: "Send it a short request. If that hangs, save its log, take it out of rotation and \
        restart it. If it fails at once, read the error in its log, or end a pause with POST /resume.",
    bucket_advice: custom_buckets::advice,
};

fn by_finish_reason(sample: &Sample<'_>) -> &'static [Counter] {
    match sample.label("finished_reason") {
        Some(b"abort") => &[Counter::Finished, Counter::Aborted],
        Some(b"error") => &[Counter::Finished, Counter::Errored],
        _ => &[Counter::Finished],
    }
}

const PYTHON_FRONTEND: Dialect = Dialect {
    name: "vllm",
    describe: version::with_python_frontend,
    // The zeros in the first are counted in the last.
    advance_together: &[Tpot, Decode, OutputTokens],
    fed_by_each_finish: &[
        &[Tpot, E2e, Queue, Prefill, Decode, OutputTokens, PromptTokens],
        // Releases without TPOT count tokens by choice, and latencies by request.
        &[E2e, Queue, Prefill, Decode],
    ],
    tpot_has_zeros: true,
    uptime_leak: Some(UptimeLeak { added_to: Prefill, taken_from: Queue, on_any_failure: true }),
    endings: Endings::Inferred,
    progress_counters: &[Counter::GeneratedTokens, Counter::PromptTokens],
    progress_families: &[Ttft, Itl, OutputTokens],
    successes: |_| 0,
    patience: |_| Patience::USUAL,
    series_appear: Appearance::AtStart,
};

const RUST_FRONTEND: Dialect = Dialect {
    name: "vllm-rust",
    describe: version::with_rust_frontend,
    uptime_leak: Some(UptimeLeak { added_to: Prefill, taken_from: Queue, on_any_failure: false }),
    series_appear: Appearance::OnFirstUse,
    ..PYTHON_FRONTEND
};

const RAY: Dialect = Dialect {
    name: "vllm-ray",
    describe: version::on_ray,
    series_appear: Appearance::WhileUsed,
    ..PYTHON_FRONTEND
};

const NIM: Dialect = Dialect {
    name: "vllm-nim",
    describe: |_| "NVIDIA NIM (vLLM's names without a prefix)".to_owned(),
    ..PYTHON_FRONTEND
};
