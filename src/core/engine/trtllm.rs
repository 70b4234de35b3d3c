//! TensorRT-LLM's table. It records everything when a request finishes, even its gauges.

use super::Family::*;
use super::{
    Counter, Dialect, Engine, EngineKind, Feature, Grouping, LabelNames, Mark, Metric, Part,
    Prefix, Process, Support, Version, WantedBound, bounds,
};
use crate::core::failure::Failure;

pub static TRTLLM: EngineKind = EngineKind {
    id: "trtllm",
    name: "TensorRT-LLM",
    prefixes: &[
        Prefix {
            spellings: &[""],
            mark: Some(Mark {
                label: "engine_type",
                values: &["undefined", "pytorch", "tensorrt", "trtllm"],
            }),
            host: None,
            dialect: |_, _| &DIALECT,
        },
        Prefix {
            spellings: &["trtllm_", "trtllm:"],
            mark: None,
            host: Some("trtllm_"),
            dialect: |_, _| &DIALECT,
        },
    ],
    may_be_renamed: false,
    metrics: &[
        ("time_to_first_token_seconds", Metric::Histogram(Ttft)),
        // Unlike vLLM's of this name, it has one sample for each request.
        ("time_per_output_token_seconds", Metric::Histogram(Tpot)),
        ("e2e_request_latency_seconds", Metric::Histogram(E2e)),
        ("request_queue_time_seconds", Metric::Histogram(Queue)),
        ("request_prefill_time_seconds", Metric::Histogram(Prefill)),
        ("request_decode_time_seconds", Metric::Histogram(Decode)),
        ("generation_tokens_total", Metric::Counter(Counter::GeneratedTokens)),
        ("prompt_tokens_total", Metric::Counter(Counter::PromptTokens)),
        ("prompt_cached_tokens_total", Metric::Counter(Counter::CachedTokens)),
        ("request_success_total", Metric::Counter(Counter::Finished)),
        ("num_requests_running", Metric::Present),
    ],
    work: "time_to_first_token_seconds_count",
    server_metrics: &[],
    introduced: &[],
    labels: LabelNames { model: &["model_name"], no_model: "undefined", ..LabelNames::NONE },
    grouping: Grouping::ByModel { sift, complete },
    default_buckets: &[],
    dialects: &[&DIALECT],
    scrapes_wait_for_steps: false,
    support,
    setup: "TensorRT-LLM needs return_perf_metrics: true in its options file, and the path /prometheus/metrics.",
    notes: &["A hung TensorRT-LLM server looks idle, so it is never reported as stalled. \
              Add a probe, and an SLO on probe_success."],
    stall_advice: EngineKind::USUAL_STALL_ADVICE,
    bucket_advice,
};

const DIALECT: Dialect =
    Dialect { name: "trtllm", describe: |_| "TensorRT-LLM".to_owned(), ..Dialect::PLAIN };

/// The first releases do not know their model's name.
fn sift(parts: &mut Vec<Part>) -> Result<(), Failure> {
    for part in parts {
        part.engine.model.take_if(|model| &**model == TRTLLM.labels.no_model);
    }
    Ok(())
}

fn complete(process: &mut Process) {
    for Engine { counts, .. } in &mut process.engines {
        counts.zero_if_absent(Counter::Finished);
        let less = |whole: Counter, part: Counter| {
            Some(counts.counter(whole)?.saturating_sub(counts.counter(part).unwrap_or(0)))
        };
        let later_tokens = less(Counter::GeneratedTokens, Counter::Finished);
        let computed = less(Counter::PromptTokens, Counter::CachedTokens);
        counts.set(Counter::DecodeTokens, later_tokens);
        counts.set(Counter::ComputedTokens, computed);
        if computed.is_some() {
            counts.zero_if_absent(Counter::CachedTokens);
        }
    }
}

fn support(feature: Feature) -> Support {
    use Support::*;
    match feature {
        Feature::FirstToken => Roughly(
            "trtllm_time_to_first_token_seconds",
            "A first token is counted only when its request finishes, and never if the client leaves.",
        ),
        Feature::OutputGaps | Feature::LiveDecode => No("single tokens are not timed"),
        Feature::RequestDecode => Yes("trtllm_time_per_output_token_seconds"),
        Feature::EndToEnd => Yes("trtllm_e2e_request_latency_seconds"),
        Feature::QueueTime => Yes("trtllm_request_queue_time_seconds"),
        Feature::FinishedDecode
        | Feature::PrefillTime
        | Feature::PrefillSpeed
        | Feature::Throughput
        | Feature::CachedShare => With("a release that has trtllm_generation_tokens_total"),
        Feature::Load | Feature::KvCache | Feature::Stalls => {
            No("nothing changes until a request finishes")
        }
        Feature::Errors | Feature::Endings => No("a request that fails is not recorded"),
        Feature::StartTime => No("restarts are found from falling counts instead"),
    }
}

fn bucket_advice(engines: &[&Engine], _: Version, wanted: &[WantedBound]) -> Vec<String> {
    let keys = [
        (Ttft, "time_to_first_token_buckets"),
        (Tpot, "time_per_output_token_buckets"),
        (E2e, "e2e_request_latency_buckets"),
        (Queue, "request_queue_time_buckets"),
    ];
    let entry =
        |(key, list): (&str, Vec<f64>)| format!("  {key}: [{}]", bounds::joined(&list, ", "));
    let mut entries: Vec<String> =
        bounds::lists(&keys, engines, wanted).into_iter().map(entry).collect();
    if !entries.is_empty() {
        entries.insert(0, "prometheus_metrics_config:".to_owned());
    }
    bounds::advice("add this to the options file of a recent TensorRT-LLM", entries)
}
