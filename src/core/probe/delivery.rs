//! Sets a probe's timings beside the server's own, to tell when delivery is what is slow.

use std::time::Duration;

use super::{Measurement, PromptTier};
use crate::core::report::{Distribution, Figures};
use crate::core::time::latency_text;

/// Requests older than the server's figures cannot be compared with them.
pub const WINDOW: Duration = Duration::from_secs(300);
/// "Far worse" is this many times the server's figure, and at least `MARGIN` seconds more.
const FACTOR: f64 = 3.0;
const MARGIN: f64 = 0.2;
/// Most of this many newest requests must be far worse, and never fewer than `QUORUM`.
const PANEL: usize = 5;
const QUORUM: usize = 2;
/// A probe sees a slowdown before the scraped pages show it. This is how long they get.
const PAGE_LAG: Duration = Duration::from_secs(15);

/// One request's wait, beside what the server's figures allow it.
#[derive(Clone, Copy)]
struct Wait {
    client: f64,
    server: f64,
    /// The stream itself shows tokens held back, which a slow engine does not cause.
    held: bool,
}

impl Wait {
    fn is_far_worse(&self) -> bool {
        self.client > FACTOR * self.server && self.client > self.server + MARGIN
    }
}

/// `samples` are one tier's successful requests, newest first, each with its age.
pub fn evidence(
    name: &str,
    samples: &[(Duration, &Measurement)],
    server: &Figures,
) -> Option<String> {
    let texts = |wait: Wait| (latency_text(wait.client), latency_text(wait.server));
    let finding = if let Some(wait) = persistent(samples, |each| first_output(each, server)) {
        let (client, server) = texts(wait);
        format!(
            "waits {client} for its first output, where the server's first token takes {server}"
        )
    } else {
        let (client, server) = texts(persistent(samples, |each| longest_gap(each, server))?);
        format!("waits up to {client} between chunks, where the server's timings explain {server}")
    };
    Some(format!("Probe {name} {finding}: look at the parser or gateway."))
}

/// The typical wait, if the newest requests agree that it is far worse than the server's.
fn persistent(
    samples: &[(Duration, &Measurement)],
    wait_of: impl Fn(&Measurement) -> Option<Wait>,
) -> Option<Wait> {
    let far_worse = |(_, sample): &(_, &Measurement)| wait_of(sample).filter(Wait::is_far_worse);
    let mut waits: Vec<Wait> = samples.iter().take(PANEL).filter_map(far_worse).collect();
    if waits.len() < QUORUM || 2 * waits.len() <= samples.len().min(PANEL) {
        return None;
    }
    let held = waits.iter().filter(|wait| wait.held).count();
    let scraped = samples.iter().filter(|(age, _)| *age >= PAGE_LAG).take(PANEL);
    if held < QUORUM && scraped.filter_map(far_worse).count() < QUORUM {
        return None;
    }
    waits.sort_by(|a, b| a.client.total_cmp(&b.client));
    waits.get(waits.len() / 2).copied()
}

fn first_output(sample: &Measurement, server: &Figures) -> Option<Wait> {
    let client = sample.first_output_seconds?;
    let first_chunk = sample.first_chunk_seconds?;
    let typical = server.ttft_seconds.mean?;
    let held = client - first_chunk + time_buffered(sample, server).unwrap_or(0.0);
    if 2.0 * held > client {
        // What was not held back is the most that this request's first token can have taken.
        return Some(Wait { client, server: typical.max(client - held), held: true });
    }
    // Otherwise it may be one of the server's own slow requests, or have a longer prompt than most.
    let slow = tail(&server.ttft_seconds)?;
    let tokens = sample.uncached_tokens().map(|tokens| tokens as f64);
    let positive = |figure: Option<f64>| figure.filter(|&value| value > 0.0);
    let allowed = match (tokens, positive(server.prefill_tokens_per_second)) {
        (Some(tokens), Some(speed)) => slow.max(tokens / speed),
        _ => match tokens.zip(positive(server.prompt_tokens.mean)) {
            Some((tokens, usual)) => slow.max(typical * tokens / usual),
            None if sample.prompt_tier > Some(PromptTier::Short) => return None,
            None => slow,
        },
    };
    Some(Wait { client, server: allowed, held: false })
}

/// How long an answer that came far faster than the server decodes must have lain in a buffer.
fn time_buffered(sample: &Measurement, server: &Figures) -> Option<f64> {
    let decoded = sample.completion_tokens?.checked_sub(1)? as f64;
    let generation = decoded * server.decode_seconds_per_token.token?;
    let arrival = sample.duration_seconds - sample.first_chunk_seconds?;
    (10.0 * arrival < generation).then_some(generation - arrival)
}

fn longest_gap(sample: &Measurement, server: &Figures) -> Option<Wait> {
    let client = sample.max_chunk_gap_seconds?;
    let slow = tail(&server.itl_seconds)?;
    // A parser or buffer releases all that the engine made meanwhile at once.
    let per_chunk = sample.completion_tokens.and_then(|all| all.checked_div(sample.output_chunks));
    let released = sample.max_tokens_per_chunk.or(per_chunk).unwrap_or(0).max(sample.largest_burst);
    let pace = server.decode_seconds_per_token.token.or(server.itl_seconds.mean)?;
    if FACTOR * released as f64 * pace > client {
        return Some(Wait { client, server: slow, held: true });
    }
    // Otherwise the engine may have paused to prefill another prompt, too rarely to show in its p99.
    let pause = tail(&server.ttft_seconds).unwrap_or(0.0);
    Some(Wait { client, server: slow.max(pause), held: false })
}

/// What the server's slow samples take.
fn tail(samples: &Distribution) -> Option<f64> {
    let mean = samples.mean?;
    Some(samples.p99.map_or(mean, |p99| p99.estimate.max(mean)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::report::{Quantile, Weightings};

    /// A server with this mean TTFT and ITL, whose slow samples take half as long again.
    fn server(ttft: f64, itl: f64) -> Figures {
        let around = |mean: f64| Distribution {
            mean: Some(mean),
            p99: Some(Quantile { lower: mean, estimate: 1.5 * mean, upper: None }),
            ..Distribution::default()
        };
        Figures {
            ttft_seconds: around(ttft),
            itl_seconds: around(itl),
            decode_seconds_per_token: Weightings { token: Some(itl), ..Weightings::default() },
            prefill_tokens_per_second: Some(5_000.0),
            ..Figures::default()
        }
    }

    /// A request of 64 tokens.
    fn request(first_chunk: f64, first_output: f64, gap: f64, per_token: f64) -> Measurement {
        Measurement {
            ok: true,
            first_chunk_seconds: Some(first_chunk),
            first_output_seconds: Some(first_output),
            max_chunk_gap_seconds: Some(gap),
            seconds_per_token: Some(per_token),
            duration_seconds: first_chunk + 63.0 * per_token,
            prompt_tokens: Some(100),
            completion_tokens: Some(64),
            ..Measurement::default()
        }
    }

    fn judge(every: u64, newest_first: &[&Measurement], server: &Figures) -> Option<String> {
        let ages = (0..).map(|step| Duration::from_secs(step * every));
        evidence("chat", &ages.zip(newest_first.iter().copied()).collect::<Vec<_>>(), server)
    }

    #[test]
    fn a_parser_that_holds_tokens_back_is_delivery() {
        let held = request(0.064, 0.379, 0.08, 0.02);
        assert_eq!(
            judge(1, &[&held; 2], &server(0.064, 0.02)).unwrap(),
            "Probe chat waits 379 ms for its first output, where the server's first token takes \
             64.0 ms: look at the parser or gateway."
        );
    }

    #[test]
    fn a_buffer_is_delivery_whether_it_flushes_now_and_then_or_once() {
        let (bursts, whole) = (request(0.06, 0.06, 0.5, 0.02), request(1.32, 1.32, 0.0, 0.0));
        let bursts = Measurement { largest_burst: 25, ..bursts };
        let mut server = server(0.06, 0.02);
        server.ttft_seconds.p99 = Some(Quantile { lower: 5.0, estimate: 6.0, upper: None });
        assert!(judge(1, &[&bursts; 3], &server).unwrap().contains("500 ms between chunks"));
        assert!(judge(1, &[&whole; 3], &server).unwrap().contains("1.32 s for its first output"));
    }

    #[test]
    fn an_engine_that_pauses_to_prefill_other_prompts_is_not_delivery() {
        let paused = Measurement { largest_burst: 1, ..request(0.25, 0.25, 0.8, 0.023) };
        assert_eq!(judge(30, &[&paused; 5], &server(0.5, 0.02)), None);
        let parsed = Measurement { max_tokens_per_chunk: Some(40), ..paused };
        assert!(judge(30, &[&parsed; 5], &server(0.5, 0.02)).is_some());
    }

    #[test]
    fn one_request_neither_raises_nor_clears_it() {
        let (good, bad) = (request(0.06, 0.06, 0.03, 0.02), request(0.06, 2.0, 2.0, 0.02));
        let found = |samples: &[&Measurement]| judge(30, samples, &server(0.06, 0.02)).is_some();
        assert!(!found(&[&bad]));
        assert!(!found(&[&bad, &good, &bad, &good, &good]));
        assert!(found(&[&good, &bad, &bad, &bad, &bad]));
        assert!(!found(&[&good, &good, &good, &bad, &bad, &bad, &bad]));
    }

    #[test]
    fn a_slow_server_is_not_delivery_even_before_its_pages_show_it() {
        let slow = request(3.0, 3.0, 0.5, 0.4);
        assert_eq!(judge(30, &[&slow; 5], &server(3.0, 0.4)), None);
        assert_eq!(judge(2, &[&slow; 5], &server(0.06, 0.02)), None);
        // By now the pages would show it, so the delay arises on the way.
        assert!(judge(30, &[&slow; 5], &server(0.06, 0.02)).is_some());
        assert_eq!(judge(30, &[&slow; 5], &Figures::default()), None);
    }

    #[test]
    fn a_long_prompt_or_visible_reasoning_is_not_delivery() {
        let long = Measurement {
            prompt_tokens: Some(12_000),
            prompt_tier: Some(PromptTier::Long),
            ..request(2.5, 2.5, 0.03, 0.02)
        };
        let thinking =
            Measurement { first_answer_seconds: Some(9.0), ..request(0.06, 0.06, 0.03, 0.02) };
        let mut server = server(0.06, 0.02);
        assert_eq!(judge(30, &[&thinking; 5], &server), None);
        assert_eq!(judge(30, &[&long; 5], &server), None);
        server.prefill_tokens_per_second = None;
        assert_eq!(judge(30, &[&long; 5], &server), None);
        server.prompt_tokens.mean = Some(300.0);
        assert_eq!(judge(30, &[&long; 5], &server), None);
    }
}
