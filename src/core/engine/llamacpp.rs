//! The table of llama.cpp's server. It has no histograms, and counts no requests.

use std::time::Duration;

use super::{
    Appearance, Counter, Dialect, Engine, EngineKind, Feature, Gauge, Grouping, LabelNames, Metric,
    Patience, Prefix, Process, Support,
};

pub static LLAMACPP: EngineKind = EngineKind {
    id: "llamacpp",
    name: "llama.cpp",
    prefixes: &[Prefix {
        spellings: &["llamacpp:", "llamacpp_"],
        mark: None,
        host: None,
        dialect: |_, _| &DIALECT,
    }],
    may_be_renamed: false,
    metrics: &[
        ("tokens_predicted_total", Metric::Counter(Counter::GeneratedTokens)),
        ("tokens_predicted_seconds_total", Metric::Seconds(Counter::DecodeMicros)),
        // Unlike vLLM's of this name, it leaves out cached tokens.
        ("prompt_tokens_total", Metric::Counter(Counter::ComputedTokens)),
        ("prompt_tokens_cached_total", Metric::Counter(Counter::CachedTokens)),
        ("prompt_seconds_total", Metric::Seconds(Counter::PrefillMicros)),
        ("n_decode_total", Metric::Counter(Counter::Steps)),
        ("requests_processing", Metric::Gauge(Gauge::Running)),
        ("requests_deferred", Metric::Gauge(Gauge::Waiting)),
        ("kv_cache_usage_ratio", Metric::Gauge(Gauge::KvCacheUsage)),
    ],
    work: "n_decode_total",
    server_metrics: &[],
    introduced: &[],
    labels: LabelNames { model: &["model_name"], ..LabelNames::NONE },
    grouping: Grouping::ByModel { sift: |_| Ok(()), complete },
    default_buckets: &[],
    dialects: &[&DIALECT],
    scrapes_wait_for_steps: true,
    support,
    setup: "Start llama.cpp with --metrics. Its /metrics needs the API key, and in router mode ?model=NAME.",
    notes: &[
        "Each scrape wakes a llama.cpp server that --sleep-idle-seconds has put to sleep.",
        "Builds before August 2026 answer a scrape only between two batches. So timeouts become an \
         outage only after health.stall_after. To avoid them, raise scrape.timeout or lower --batch-size.",
    ],
    stall_advice: EngineKind::USUAL_STALL_ADVICE,
    bucket_advice: |_, _, _| Vec::new(),
};

const DIALECT: Dialect = Dialect {
    name: "llamacpp",
    describe: |_| "llama.cpp".to_owned(),
    // The token counters stand still until a request finishes.
    progress_counters: &[Counter::Steps, Counter::GeneratedTokens, Counter::ComputedTokens],
    patience,
    series_appear: Appearance::AtStart,
    ..Dialect::PLAIN
};

fn complete(process: &mut Process) {
    for Engine { counts, load, .. } in &mut process.engines {
        counts.set(Counter::DecodeTokens, counts.counter(Counter::GeneratedTokens));
        let parts =
            counts.counter(Counter::ComputedTokens).zip(counts.counter(Counter::CachedTokens));
        counts.set(Counter::PromptTokens, parts.map(|(computed, cached)| computed + cached));
        // Without a count of batches, a long answer would look like a stall.
        if counts.counter(Counter::Steps).is_none() {
            (load.running, load.waiting) = (None, None);
        }
    }
}

/// Counters are printed with six digits, so a large one shows only every so many batches. A slow
/// server still takes no more than a second for each.
fn patience(engine: &Engine) -> Patience {
    let digits =
        engine.counts.counter(Counter::Steps).and_then(u64::checked_ilog10).unwrap_or(0) + 1;
    Patience {
        at_least: Duration::from_secs(10u64.pow(digits.saturating_sub(6))),
        ..Patience::USUAL
    }
}

fn support(feature: Feature) -> Support {
    use Support::*;
    match feature {
        Feature::FirstToken
        | Feature::OutputGaps
        | Feature::LiveDecode
        | Feature::RequestDecode
        | Feature::EndToEnd
        | Feature::QueueTime
        | Feature::PrefillTime => No("it has no histograms"),
        Feature::FinishedDecode => Roughly(
            "llamacpp:tokens_predicted_seconds_total",
            "Decode time is divided by all of an answer's tokens, the first too, so it reads 5% low for answers of 20 tokens.",
        ),
        Feature::PrefillSpeed => Yes("llamacpp:prompt_seconds_total"),
        Feature::Throughput => Yes("llamacpp:tokens_predicted_total"),
        Feature::CachedShare => With("a build from August 2026 or later"),
        Feature::Load | Feature::Stalls => Yes("llamacpp:n_decode_total"),
        Feature::KvCache => With("an old build that has llamacpp:kv_cache_usage_ratio"),
        Feature::Errors | Feature::Endings => No("it does not count requests"),
        Feature::StartTime => No("restarts are found from falling counts instead"),
    }
}
