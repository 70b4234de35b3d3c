//! The scrape job of both peers, which keeps only the series that the same SLOs and figures need.

use serde_json::{Value, json};

use super::AUTHORITIES;
use crate::SCRAPE_INTERVAL;
use crate::fleet::Fleet;

/// How often the peers work out their results: as often as the exporter is scraped.
pub const EVALUATION_INTERVAL: &str = "15s";

/// The histograms whose buckets are kept, each with the bound nearest to the exporter's threshold.
pub const LATENCIES: [(&str, &str, &str); 4] = [
    ("ttft", "vllm:time_to_first_token_seconds", "0.75"),
    ("tpot", "vllm:request_time_per_output_token_seconds", "0.1"),
    ("itl", "vllm:inter_token_latency_seconds", "0.3"),
    ("e2e", "vllm:e2e_request_latency_seconds", "50.0"),
];

/// The histograms of which only the sum and count are kept.
const MEANS: &str = "vllm:request_((queue|prefill|decode)_time_seconds\
                     |(prompt|generation|prefill_kv_computed)_tokens)_(sum|count)";
const COUNTERS: &str = "vllm:(generation_tokens|prompt_tokens|prompt_tokens_cached\
                        |request_success|num_preemptions)_total|http_requests_total";
const GAUGES: &str = "vllm:(num_requests_running|num_requests_waiting|kv_cache_usage_perc)";
/// Of this one only `le="1.0"` is kept, which counts the zeros in the time per output token.
pub const ANSWER_LENGTHS: &str = "vllm:request_generation_tokens_bucket";

/// A pattern for the names of everything that is kept and only grows.
pub fn growing() -> String {
    let latencies = LATENCIES.map(|(_, family, _)| family).join("|");
    format!("({latencies})_(bucket|sum|count)|{MEANS}|{COUNTERS}|{ANSWER_LENGTHS}")
}

pub fn scrape_job(fleet: &Fleet) -> Value {
    let mut job = json!({
        "job_name": "vllm",
        "scheme": fleet.layout.scheme(),
        "scrape_interval": format!("{}s", SCRAPE_INTERVAL.as_secs()),
        "scrape_timeout": "4s",
        "static_configs": [{"targets": fleet.addresses}],
        "metric_relabel_configs": [
            {"action": "keep", "source_labels": ["__name__"], "regex": format!("{}|{GAUGES}", growing())},
            {"action": "drop", "source_labels": ["__name__", "le"],
             "regex": format!(r"{ANSWER_LENGTHS};([25]|10|\+).*")},
        ],
    });
    if fleet.layout.tls {
        job["tls_config"] = json!({"ca_file": AUTHORITIES});
    }
    job
}
