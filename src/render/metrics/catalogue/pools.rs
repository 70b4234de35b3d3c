//! A pool's state, and its figures over each window.

use strum::IntoEnumIterator;

use super::{by_state, pool_labels, stats};
use crate::core::report::{Cause, Distribution, Figures, PoolReport, Report};
use crate::render::metrics::Kind::Gauge;
use crate::render::metrics::family::{Rows, Section, family};
use crate::render::metrics::page::Samples;

pub const STATE: Section<PoolReport> = Section {
    title: "Pool state",
    labels: "The pool labels.",
    rows: |report| report.pools.iter().map(|pool| (pool_labels(&pool.name), pool)).collect(),
    families: &[
        family(
            Gauge,
            "pool_state",
            &["state"],
            "1 for the one state that sums the pool up.",
            |pool, out| out.with(&[pool.state.into()], true),
        ),
        family(
            Gauge,
            "pool_expected",
            &[],
            "1 when the configuration expects the pool to have a server at all times.",
            |pool, out| out.put(pool.expected),
        ),
        family(
            Gauge,
            "pool_in_maintenance",
            &[],
            "1 while an exclusion covers the pool's availability, or all its SLOs. The alerts about its servers are quiet then.",
            |pool, out| out.put(pool.is_in_maintenance()),
        ),
        family(Gauge, "targets", &["state"], "The pool's targets in each state.", |pool, out| {
            out.each(by_state(pool.targets))
        }),
        family(
            Gauge,
            "requests_running",
            &[],
            "Requests being served. From vllm:num_requests_running.",
            |pool, out| out.put(pool.requests_running),
        ),
        family(
            Gauge,
            "requests_waiting",
            &[],
            "Requests waiting to be scheduled. From vllm:num_requests_waiting.",
            |pool, out| out.put(pool.requests_waiting),
        ),
        family(
            Gauge,
            "kv_cache_usage_ratio",
            &[],
            "KV cache in use on the fullest engine. From vllm:kv_cache_usage_perc.",
            |pool, out| out.put(pool.kv_cache_usage_ratio),
        ),
        family(
            Gauge,
            "congested",
            &[],
            "1 when first-token latency or decode speed is past its congestion limit.",
            |pool, out| out.put(pool.congestion.congested),
        ),
        family(
            Gauge,
            "diagnosis",
            &["cause"],
            "1 for the cause that explains most of a rise in latency. All are 0 in calm or \
             sparse traffic.",
            |pool, out| {
                let found = pool.diagnosis.as_ref().map(|diagnosis| diagnosis.cause);
                out.each(Cause::iter().map(|cause| (cause.into(), found == Some(cause))));
            },
        ),
    ],
};

pub const FIGURES: Section<Figures> = Section {
    title: "Pool figures",
    labels: "The pool labels, and `window`: each of the configured `windows`.",
    rows: figure_rows,
    families: &[
        family(
            Gauge,
            "decode_seconds_per_token",
            &["weighting"],
            "Decode time per token. From vllm:request_time_per_output_token_seconds without \
             one-token requests (request), vllm:inter_token_latency_seconds (token) and \
             vllm:request_decode_time_seconds (token_finished).",
            |figures, out| out.each(figures.decode_seconds_per_token.named()),
        ),
        family(
            Gauge,
            "decode_tokens_per_second",
            &["weighting"],
            "The speed of one stream: the reciprocal of decode_seconds_per_token.",
            |figures, out| out.each(figures.decode_tokens_per_second.named()),
        ),
        family(
            Gauge,
            "decode_weighting_ratio",
            &[],
            "Time per token of the same finished requests, weighted by request over weighted by \
             token. Over 1, short answers are the slower ones.",
            |figures, out| out.put(figures.decode_weighting_ratio),
        ),
        family(
            Gauge,
            "tokens_per_output_event",
            &[],
            "Tokens in each output event after the first; over 1 under speculation. From \
             vllm:generation_tokens_total and vllm:inter_token_latency_seconds.",
            |figures, out| out.put(figures.tokens_per_output_event),
        ),
        family(
            Gauge,
            "single_token_request_ratio",
            &[],
            "Share of requests with at most one token, which vLLM's own TPOT counts as zeros. \
             From vllm:request_generation_tokens.",
            |figures, out| out.put(figures.single_token_request_ratio),
        ),
        family(
            Gauge,
            "ttft_seconds",
            &["stat"],
            "Time to first token. From vllm:time_to_first_token_seconds.",
            |figures, out| stats(&figures.ttft_seconds, out),
        ),
        family(
            Gauge,
            "ttft_bound_seconds",
            &["stat", "bound"],
            "What each quantile of ttft_seconds is known to lie between.",
            |figures, out| quantile_bounds(&figures.ttft_seconds, out),
        ),
        family(
            Gauge,
            "itl_seconds",
            &["stat"],
            "Gap between output events, each of which may hold several tokens. From \
             vllm:inter_token_latency_seconds.",
            |figures, out| stats(&figures.itl_seconds, out),
        ),
        family(
            Gauge,
            "itl_bound_seconds",
            &["stat", "bound"],
            "What each quantile of itl_seconds is known to lie between.",
            |figures, out| quantile_bounds(&figures.itl_seconds, out),
        ),
        family(
            Gauge,
            "tpot_seconds",
            &["stat"],
            "Time per output token of each request with two or more tokens. From \
             vllm:request_time_per_output_token_seconds.",
            |figures, out| stats(&figures.tpot_seconds, out),
        ),
        family(
            Gauge,
            "tpot_bound_seconds",
            &["stat", "bound"],
            "What each quantile of tpot_seconds is known to lie between.",
            |figures, out| quantile_bounds(&figures.tpot_seconds, out),
        ),
        family(
            Gauge,
            "e2e_seconds",
            &["stat"],
            "Time from a request's arrival to its last token. From \
             vllm:e2e_request_latency_seconds.",
            |figures, out| stats(&figures.e2e_seconds, out),
        ),
        family(
            Gauge,
            "e2e_bound_seconds",
            &["stat", "bound"],
            "What each quantile of e2e_seconds is known to lie between.",
            |figures, out| quantile_bounds(&figures.e2e_seconds, out),
        ),
        family(
            Gauge,
            "queue_seconds",
            &["stat"],
            "Time that finished requests waited to be scheduled. From \
             vllm:request_queue_time_seconds.",
            |figures, out| stats(&figures.queue_seconds, out),
        ),
        family(
            Gauge,
            "prefill_seconds",
            &["stat"],
            "Time that finished requests spent in prefill. From \
             vllm:request_prefill_time_seconds.",
            |figures, out| stats(&figures.prefill_seconds, out),
        ),
        family(
            Gauge,
            "decode_seconds",
            &["stat"],
            "Time that finished requests spent in decode. From \
             vllm:request_decode_time_seconds.",
            |figures, out| stats(&figures.decode_seconds, out),
        ),
        family(
            Gauge,
            "prompt_tokens",
            &["stat"],
            "Prompt tokens of each finished request. From vllm:request_prompt_tokens.",
            |figures, out| stats(&figures.prompt_tokens, out),
        ),
        family(
            Gauge,
            "output_tokens",
            &["stat"],
            "Output tokens of each finished request. From vllm:request_generation_tokens.",
            |figures, out| stats(&figures.output_tokens, out),
        ),
        family(
            Gauge,
            "prefill_tokens_per_second",
            &[],
            "Computed (not cached) prompt tokens over prefill time. From \
             vllm:request_prefill_kv_computed_tokens and vllm:request_prefill_time_seconds.",
            |figures, out| out.put(figures.prefill_tokens_per_second),
        ),
        family(
            Gauge,
            "output_tokens_per_second",
            &[],
            "Tokens that the whole pool generates. From vllm:generation_tokens_total.",
            |figures, out| out.put(figures.output_tokens_per_second),
        ),
        family(
            Gauge,
            "requests_per_second",
            &[],
            "Requests that the whole pool finishes. From vllm:request_success_total.",
            |figures, out| out.put(figures.requests_per_second),
        ),
        family(
            Gauge,
            "preemptions_per_second",
            &[],
            "Requests put back for lack of KV cache. From vllm:num_preemptions_total.",
            |figures, out| out.put(figures.preemptions_per_second),
        ),
        family(
            Gauge,
            "prompt_cached_ratio",
            &[],
            "Share of prompt tokens served from cache. From vllm:prompt_tokens_cached_total.",
            |figures, out| out.put(figures.prompt_cached_ratio),
        ),
        family(
            Gauge,
            "abandoned_request_ratio",
            &[],
            "Estimated share of requests that began and never finished. From the count of \
             vllm:time_to_first_token_seconds, less those finished or still running.",
            |figures, out| out.put(figures.abandoned_request_ratio),
        ),
        family(
            Gauge,
            "covered_seconds",
            &[],
            "How much of the window the scrapes cover. Rates are over this time.",
            |figures, out| out.put(figures.covered_seconds),
        ),
    ],
};

fn figure_rows(report: &Report) -> Rows<'_, Figures> {
    let mut rows = Rows::new();
    for pool in &report.pools {
        let labels = pool_labels(&pool.name);
        rows.extend(pool.figures.iter().map(|each| (labels.with("window", &each.window), each)));
    }
    rows
}

fn quantile_bounds(distribution: &Distribution, out: &mut Samples) {
    for (stat, quantile) in distribution.quantiles() {
        out.with(&[stat, "lower"], quantile.map(|quantile| quantile.lower));
        out.with(&[stat, "upper"], quantile.and_then(|quantile| quantile.upper));
    }
}
