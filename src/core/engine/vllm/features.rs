//! What a vLLM server may offer, and what it needs for that.

use crate::core::engine::{Counter, Engine, Family, Feature};
use crate::core::settings::Indicator;

fn has(engine: &Engine, family: Family) -> bool {
    engine.counts.histogram(family).is_some()
}

fn counts(engine: &Engine, counter: Counter) -> bool {
    engine.counts.counter(counter).is_some()
}

pub const FEATURES: &[Feature] = &[
    Feature {
        name: "first-token latency",
        needs: "vllm:time_to_first_token_seconds",
        is_offered: |_, engine| has(engine, Family::Ttft),
    },
    Feature {
        name: "inter-output latency",
        needs: "vllm:inter_token_latency_seconds",
        is_offered: |_, engine| has(engine, Family::Itl),
    },
    Feature {
        name: "token-weighted decode",
        needs: "first-token and inter-output latency, and vllm:generation_tokens_total",
        is_offered: |_, engine| {
            has(engine, Family::Ttft)
                && has(engine, Family::Itl)
                && counts(engine, Counter::GeneratedTokens)
        },
    },
    Feature {
        name: "request-weighted decode (tpot)",
        needs: "vLLM 0.11 or newer, with a bucket bound at one token",
        is_offered: |process, engine| process.offers(engine, Indicator::Tpot),
    },
    Feature {
        name: "end-to-end latency",
        needs: "vllm:e2e_request_latency_seconds",
        is_offered: |_, engine| has(engine, Family::E2e),
    },
    Feature {
        name: "queue and prefill time",
        needs: "vLLM 0.6.6 or newer",
        is_offered: |_, engine| has(engine, Family::Queue) && has(engine, Family::Prefill),
    },
    Feature {
        name: "prefill speed",
        needs: "vLLM 0.13 or newer",
        is_offered: |_, engine| counts(engine, Counter::ComputedTokens),
    },
    Feature {
        name: "cached prompt share",
        needs: "vLLM 0.16 or newer",
        is_offered: |_, engine| counts(engine, Counter::CachedTokens),
    },
    Feature {
        name: "running and waiting requests",
        needs: "vllm:num_requests_running, without which no stall is seen",
        is_offered: |_, engine| engine.load.running.is_some(),
    },
    Feature {
        name: "KV cache usage",
        needs: "vllm:kv_cache_usage_perc",
        is_offered: |_, engine| engine.load.kv_cache_usage.is_some(),
    },
    Feature {
        name: "HTTP errors",
        needs: "http_requests_total, which vLLM 0.8.5 or newer exports after its first response",
        is_offered: |process, _| process.responses.is_some(),
    },
    Feature {
        name: "start time",
        needs: "a single Python API server; restarts are found from falling counts instead",
        is_offered: |process, _| process.started.is_some(),
    },
];
