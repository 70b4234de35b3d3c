//! What standing probes saw from the client's side.

use super::pool_labels;
use crate::core::labels::PROBE;
use crate::core::report::{GapHistogram, ProbeReport, Report, TierReport};
use crate::render::metrics::Kind::{Counter, Gauge, Histogram};
use crate::render::metrics::family::{Rows, Section, family};

pub const REQUESTS: Section<ProbeReport> = Section {
    title: "Probes",
    labels: "`probe`, and the pool labels once the probe is tied to one pool.",
    rows: probe_rows,
    families: &[
        family(
            Counter,
            "probe_requests_total",
            &[],
            "Requests that the probe has finished, failed or not.",
            |probe, out| out.put(probe.requests_total),
        ),
        family(
            Counter,
            "probe_failures_total",
            &["reason"],
            "Requests that failed.",
            |probe, out| {
                out.each(probe.failures_total.iter().map(|(reason, count)| (reason.into(), *count)))
            },
        ),
        family(
            Gauge,
            "probe_ok",
            &[],
            "1 when the last request had a finish reason and no error. Absent before the first.",
            |probe, out| out.put(probe.last.as_ref().map(|last| last.ok)),
        ),
        family(
            Gauge,
            "probe_excused",
            &[],
            "1 while the servers of the probe's own pool are starting, asleep or scaled to zero.",
            |probe, out| out.put(probe.excused),
        ),
        family(
            Gauge,
            "probe_last_timestamp_seconds",
            &[],
            "When the last request ended.",
            |probe, out| out.put(probe.last_timestamp_seconds),
        ),
    ],
};

pub const FIGURES: Section<TierReport> = Section {
    title: "Probe figures",
    labels: "Those of the probe, and `prompt_tier` where the server reports usage. \
             Gauges cover the successful requests of the last 180 s, 100 at most.",
    rows: tier_rows,
    families: &[
        family(
            Gauge,
            "probe_samples",
            &[],
            "Successful requests behind these figures.",
            |tier, out| out.put(tier.figures.samples),
        ),
        family(
            Gauge,
            "probe_first_chunk_seconds",
            &[],
            "Mean time to the first chunk with a choice, even an empty one.",
            |tier, out| out.put(tier.figures.first_chunk_seconds),
        ),
        family(
            Gauge,
            "probe_first_output_seconds",
            &[],
            "Mean time to the first content, reasoning or tool-call delta.",
            |tier, out| out.put(tier.figures.first_output_seconds),
        ),
        family(
            Gauge,
            "probe_first_answer_seconds",
            &[],
            "Mean time to the first output that is not reasoning.",
            |tier, out| out.put(tier.figures.first_answer_seconds),
        ),
        family(
            Gauge,
            "probe_seconds_per_token",
            &[],
            "Time per token after the first, by the counts in usage.",
            |tier, out| out.put(tier.figures.seconds_per_token),
        ),
        family(
            Gauge,
            "probe_mean_chunk_gap_seconds",
            &[],
            "Mean gap between chunks that carry output.",
            |tier, out| out.put(tier.figures.mean_chunk_gap_seconds),
        ),
        family(
            Gauge,
            "probe_max_chunk_gap_seconds",
            &[],
            "Longest gap between chunks that carry output.",
            |tier, out| out.put(tier.figures.max_chunk_gap_seconds),
        ),
        family(
            Gauge,
            "probe_max_tokens_per_chunk",
            &[],
            "Most tokens in one chunk, by running usage.",
            |tier, out| out.put(tier.figures.max_tokens_per_chunk),
        ),
        family(
            Gauge,
            "probe_prompt_tokens",
            &[],
            "Mean prompt tokens, from usage.",
            |tier, out| out.put(tier.figures.prompt_tokens),
        ),
        family(
            Gauge,
            "probe_cached_tokens",
            &[],
            "Mean prompt tokens served from cache, from usage.",
            |tier, out| out.put(tier.figures.cached_tokens),
        ),
        family(
            Gauge,
            "probe_completion_tokens",
            &[],
            "Mean output tokens, from usage.",
            |tier, out| out.put(tier.figures.completion_tokens),
        ),
        family(
            Gauge,
            "probe_prefill_tokens_per_second",
            &[],
            "Uncached prompt tokens over time to first token.",
            |tier, out| out.put(tier.figures.prefill_tokens_per_second),
        ),
        family(
            Gauge,
            "probe_decode_tokens_per_second",
            &[],
            "The speed of the stream: the reciprocal of probe_seconds_per_token.",
            |tier, out| out.put(tier.figures.decode_tokens_per_second),
        ),
        family(
            Histogram,
            "probe_chunk_gap_seconds",
            &[],
            "Every gap between chunks that carry output, since the exporter started.",
            |tier, out| {
                let GapHistogram { buckets, count, sum } = &tier.chunk_gap_seconds;
                out.histogram(buckets.iter().map(|bucket| (bucket.le, bucket.count)), *count, *sum);
            },
        ),
    ],
};

fn probe_rows(report: &Report) -> Rows<'_, ProbeReport> {
    let rows = report.probes.iter().map(|probe| {
        let pool = probe.pool.as_deref().map(pool_labels).unwrap_or_default();
        (pool.with(PROBE, &probe.probe), probe)
    });
    rows.collect()
}

fn tier_rows(report: &Report) -> Rows<'_, TierReport> {
    let mut rows = Rows::new();
    for (labels, probe) in probe_rows(report) {
        rows.extend(probe.tiers.iter().map(|tier| {
            (labels.with("prompt_tier", tier.prompt_tier.map_or("", Into::into)), tier)
        }));
    }
    rows
}
