//! What each metric name means to us.

use super::version::{Prefix, Release};
use super::{Counter, Family};

/// Histograms as they are read: ITL under its old name is kept apart, since some pages have both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Source {
    Current(Family),
    OldItl,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Field {
    Bucket(Source),
    Count(Source),
    Sum(Source),
    Counter(Counter),
    Running,
    Waiting,
    KvCacheUsage,
    SleepState,
}

pub(super) fn split_prefix(name: &[u8]) -> (Prefix, &[u8]) {
    match name {
        [b'v', b'l', b'l', b'm', b':' | b'_', rest @ ..] => (Prefix::Vllm, rest),
        [b'r', b'a', b'y', b'_', b'v', b'l', b'l', b'm', b':' | b'_', rest @ ..] => {
            (Prefix::Ray, rest)
        }
        _ => (Prefix::Bare, name),
    }
}

/// The field that a name without its prefix feeds.
pub(super) fn field(name: &[u8]) -> Option<Field> {
    if name.ends_with(b"_created") {
        return None;
    }
    let histogram = |suffix: &[u8]| name.strip_suffix(suffix).and_then(source);
    Some(match name {
        b"generation_tokens_total" => Field::Counter(Counter::GeneratedTokens),
        b"prompt_tokens_total" => Field::Counter(Counter::PromptTokens),
        b"prompt_tokens_cached_total" => Field::Counter(Counter::CachedTokens),
        b"request_prefill_kv_computed_tokens_sum" => Field::Counter(Counter::ComputedTokens),
        b"num_preemptions_total" => Field::Counter(Counter::Preemptions),
        b"request_success_total" => Field::Counter(Counter::Finished),
        b"num_requests_running" => Field::Running,
        b"num_requests_waiting" => Field::Waiting,
        b"kv_cache_usage_perc" | b"gpu_cache_usage_perc" => Field::KvCacheUsage,
        b"engine_sleep_state" => Field::SleepState,
        _ => {
            return (histogram(b"_bucket").map(Field::Bucket))
                .or_else(|| histogram(b"_count").map(Field::Count))
                .or_else(|| histogram(b"_sum").map(Field::Sum));
        }
    })
}

const HISTOGRAMS: [(Source, &str); 10] = [
    (Source::Current(Family::Ttft), "time_to_first_token_seconds"),
    (Source::Current(Family::Itl), "inter_token_latency_seconds"),
    // Despite its name, this has the samples of ITL and is not per request.
    (Source::OldItl, "time_per_output_token_seconds"),
    (Source::Current(Family::Tpot), "request_time_per_output_token_seconds"),
    (Source::Current(Family::E2e), "e2e_request_latency_seconds"),
    (Source::Current(Family::Queue), "request_queue_time_seconds"),
    (Source::Current(Family::Prefill), "request_prefill_time_seconds"),
    (Source::Current(Family::Decode), "request_decode_time_seconds"),
    (Source::Current(Family::PromptTokens), "request_prompt_tokens"),
    (Source::Current(Family::OutputTokens), "request_generation_tokens"),
];

fn source(name: &[u8]) -> Option<Source> {
    HISTOGRAMS.iter().find(|(_, known)| known.as_bytes() == name).map(|(source, _)| *source)
}

impl Source {
    pub(super) fn name(self) -> &'static str {
        HISTOGRAMS.iter().find(|(source, _)| *source == self).map_or("", |(_, name)| name)
    }
}

impl Family {
    /// Its name in today's vLLM, without the prefix.
    pub fn name(self) -> &'static str {
        Source::Current(self).name()
    }
}

/// The first minor release that has this name, for names that date a server.
pub(super) fn introduced(name: &[u8]) -> Option<Release> {
    Some(match name {
        b"request_queue_time_seconds_count" => 6,
        b"inter_token_latency_seconds_count" => 10,
        b"request_time_per_output_token_seconds_count" => 11,
        b"engine_sleep_state" => 12,
        b"request_prefill_kv_computed_tokens_count" => 13,
        b"prompt_tokens_cached_total" => 16,
        b"num_requests_waiting_by_reason" => 20,
        b"request_num_preemptions_count" => 30,
        b"admission_rejections_total" => 32,
        _ => return None,
    })
}

/// The engine that exports this name, when it is a known one other than vLLM.
pub(super) fn other_engine(name: &[u8]) -> Option<&'static str> {
    const PREFIXES: [(&str, &str); 7] = [
        ("sglang:", "SGLang"),
        ("sglang_", "SGLang"),
        ("tgi_", "Text Generation Inference (TGI)"),
        ("llamacpp", "llama.cpp"),
        ("trtllm_", "TensorRT-LLM"),
        ("nv_inference_", "Triton"),
        ("dynamo_frontend_", "a Dynamo frontend (scrape its vLLM workers instead)"),
    ];
    PREFIXES.iter().find(|(prefix, _)| name.starts_with(prefix.as_bytes())).map(|(_, name)| *name)
}

/// Whether a POST to this route runs the model. Matched at the end, to allow for a root path.
pub(super) fn is_inference_route(handler: &[u8]) -> bool {
    #[rustfmt::skip]
    const ENDINGS: [&str; 18] = [
        "/completions", "/completions/batch", "/responses", "/messages", "/chat", "/generate",
        "/invocations", "/embeddings", "/embed", "/pooling", "/classify", "/score", "/rerank",
        "/generative_scoring", "/transcriptions", "/translations", "/decisions", "/systemone",
    ];
    ENDINGS.iter().any(|ending| handler.ends_with(ending.as_bytes()))
}
