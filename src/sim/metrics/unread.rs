//! The rest of a real page: families that a scraper has to get past, with plausible values.

use super::CHAT_ROUTE;
use super::histogram::Histogram;
use super::page::Page;
use super::writer::{Labels, Writer, with};

/// Some of the settings in `cache_config_info`, padded below to the kilobyte of the real line.
const CACHE_SETTINGS: [&str; 12] = [
    "block_size",
    "cache_dtype",
    "enable_prefix_caching",
    "gpu_memory_utilization",
    "is_attention_free",
    "kv_cache_memory_bytes",
    "kv_offloading_backend",
    "mamba_cache_dtype",
    "num_cpu_blocks",
    "num_gpu_blocks",
    "prefix_caching_hash_algo",
    "sliding_window",
];

pub(super) fn process(out: &mut Writer) {
    let none = Labels::new();
    let generations = ["0", "1", "2"].map(|each| (with(&none, "generation", each), 1000.0));
    for name in ["objects_collected", "objects_uncollectable", "collections"] {
        out.plain(&format!("python_gc_{name}_total"), "counter", &generations);
    }
    out.gauge("python_info", &[(with(&none, "implementation", "CPython"), 1.0)]);
    out.plain("process_cpu_seconds_total", "counter", &[(none.clone(), 60.0)]);
    for (name, value) in [
        ("process_virtual_memory_bytes", 6e9),
        ("process_resident_memory_bytes", 1.5e9),
        ("process_open_fds", 40.0),
        ("process_max_fds", 65_536.0),
    ] {
        out.gauge(name, &[(none.clone(), value)]);
    }
}

pub(super) fn engines(page: &mut Page) {
    for name in [
        "vllm:estimated_flops_per_gpu",
        "vllm:estimated_read_bytes_per_gpu",
        "vllm:estimated_write_bytes_per_gpu",
        "vllm:external_prefix_cache_queries",
        "vllm:external_prefix_cache_hits",
        "vllm:mm_cache_queries",
        "vllm:mm_cache_hits",
    ] {
        page.counter(name, |_| 0);
    }
    let waiting = page.each_by("reason", ["capacity", "deferred"], |e| [e.waiting as u64, 0]);
    page.out.gauge("vllm:num_requests_waiting_by_reason", &waiting);
    let tiers = ["device", "host", "p2p", "disk", "external_unspecified"];
    let cached = page.each_by("source", tiers, |engine| [engine.cached_tokens, 0, 0, 0, 0]);
    page.out.counter("vllm:prompt_tokens_cached_by_source", &cached);

    page.histogram("vllm:request_max_num_generation_tokens", |engine| &engine.output_lengths);
    page.histogram("vllm:request_params_max_tokens", |engine| &engine.output_lengths);
    let batch_sizes: Vec<_> = [0].into_iter().chain(3..=14).map(|n| f64::from(1 << n)).collect();
    let (mut steps, mut preemptions, mut settings) = (Vec::new(), Vec::new(), Vec::new());
    for (labels, engine) in &page.engines {
        steps.push((labels.clone(), filled(&batch_sizes, 1.0, engine.generation_tokens)));
        let never = filled(&[1.0, 2.0, 3.0, 4.0, 5.0, 10.0, 20.0], 0.0, engine.e2e.count());
        preemptions.push((labels.clone(), never));
        let rank = labels.iter().filter(|(name, _)| *name == "engine").cloned();
        let values = CACHE_SETTINGS.map(|name| (name, "unset ".repeat(11)));
        settings.push((rank.chain(values).collect(), 1.0));
    }
    page.out.histogram("vllm:iteration_tokens_total", &borrowed(&steps));
    page.out.histogram("vllm:request_num_preemptions", &borrowed(&preemptions));
    page.out.gauge("vllm:cache_config_info", &settings);
}

pub(super) fn frontend(out: &mut Writer, model: &Labels, responses: u64) {
    let none = Labels::new();
    let limits = ["max_num_queued_reqs", "max_num_queued_tokens"];
    out.counter("vllm:admission_rejections", &limits.map(|l| (with(model, "reason", l), 0.0)));

    let routes = ["/v1/completions", CHAT_ROUTE].map(|route| with(&none, "handler", route));
    let sizes = filled(&[], 700.0, responses);
    for name in ["http_request_size_bytes", "http_response_size_bytes"] {
        out.summary(name, &routes.clone().map(|route| (route, &sizes)));
    }
    let fine = [
        0.01, 0.025, 0.05, 0.075, 0.1, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0, 2.5, 3.0, 3.5, 4.0, 4.5,
        5.0, 7.5, 10.0, 30.0, 60.0,
    ];
    out.histogram("http_request_duration_highr_seconds", &[(none, &filled(&fine, 1.1, responses))]);
    let coarse = filled(&[0.1, 0.5, 1.0], 1.1, responses);
    let posts = routes.map(|route| (with(&route, "method", "POST"), &coarse));
    out.histogram("http_request_duration_seconds", &posts);

    let mut calls = Vec::new();
    for mode in ["streaming", "non_streaming"] {
        for outcome in ["tool_call", "no_tool_call"] {
            let labels = with(&with(model, "mode", mode), "outcome", outcome);
            let kinds = ["chat_completions", "responses", "other"];
            calls.extend(kinds.map(|kind| (with(&labels, "request_type", kind), 0.0)));
        }
    }
    out.counter("vllm:tool_call_parser_invocations", &calls);

    let bounds = [
        0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5,
        5.0, 10.0,
    ];
    let [none, renders] = [0, responses].map(|count| filled(&bounds, 0.003, count));
    let kinds = [("completion", &none), ("chat", &renders)];
    let kinds = kinds.map(|(kind, renders)| (with(model, "request_type", kind), renders));
    out.histogram("vllm:request_render_duration_seconds", &kinds);
}

fn filled(bounds: &[f64], value: f64, times: u64) -> Histogram {
    let mut histogram = Histogram::new(bounds);
    histogram.observe_many(value, times);
    histogram
}

fn borrowed(series: &[(Labels, Histogram)]) -> Vec<(Labels, &Histogram)> {
    series.iter().map(|(labels, histogram)| (labels.clone(), histogram)).collect()
}
