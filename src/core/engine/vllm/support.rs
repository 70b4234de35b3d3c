//! What a vLLM server needs for each feature.

use crate::core::engine::{Feature, Support};

pub fn support(feature: Feature) -> Support {
    use Support::*;
    match feature {
        Feature::FirstToken => Yes("vllm:time_to_first_token_seconds"),
        Feature::OutputGaps => Yes("vllm:inter_token_latency_seconds"),
        Feature::LiveDecode => {
            Yes("first-token and inter-output latency, and vllm:generation_tokens_total")
        }
        Feature::RequestDecode => With("vLLM 0.11 or newer, with a bucket bound at one token"),
        Feature::FinishedDecode | Feature::QueueTime | Feature::PrefillTime => {
            With("vLLM 0.6.6 or newer")
        }
        Feature::EndToEnd => Yes("vllm:e2e_request_latency_seconds"),
        Feature::PrefillSpeed | Feature::CachedShare => With("vLLM 0.13 or newer"),
        Feature::Throughput => Yes("vllm:generation_tokens_total"),
        Feature::Load | Feature::Stalls => Yes("vllm:num_requests_running"),
        Feature::KvCache => Yes("vllm:kv_cache_usage_perc"),
        Feature::Errors | Feature::Endings => {
            With("http_requests_total, which vLLM 0.8.5 or newer exports after its first response")
        }
        Feature::StartTime => {
            With("a single Python API server; restarts are found from falling counts instead")
        }
    }
}
