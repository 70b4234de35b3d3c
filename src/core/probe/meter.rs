//! Times one stream as its bytes arrive.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::time::Duration;

use serde_json::Value;
use sse_core::{MessageEvent, SseDecoder, SseEvent};

use super::chunk::{Choice, Chunk, Usage, error_message};
use super::{Measurement, ProbeFailure, ProbeReason, PromptTier};

const MIB: usize = 1 << 20;
pub const MAX_STREAM_BYTES: usize = 32 * MIB;
pub const MAX_EVENT_BYTES: NonZeroUsize = NonZeroUsize::new(MIB).unwrap();
pub const MAX_CHOICES: usize = 128;
/// What arrives within this many seconds came in one piece, which hides its pace.
const ONE_PIECE: f64 = 0.001;

/// An event is timed by the read that completes it. Times count from the sending of the request.
pub struct StreamMeter {
    decoder: SseDecoder,
    bytes: usize,
    events: u64,
    saw_done: bool,
    answers: BTreeMap<u64, Answer>,
    usage: Usage,
    /// Whether `usage` counts all choices, as the closing chunk does, rather than one.
    usage_is_total: bool,
    has_running_usage: bool,
    measurement: Measurement,
}

/// The progress of one choice. With `n` over 1, each is a stream of its own.
#[derive(Default)]
struct Answer {
    first_chunk: f64,
    last_chunk: f64,
    last_output: Option<f64>,
    tokens: u64,
    finished: bool,
}

impl Default for StreamMeter {
    fn default() -> Self {
        Self {
            decoder: SseDecoder::with_limit(MAX_EVENT_BYTES),
            bytes: 0,
            events: 0,
            saw_done: false,
            answers: BTreeMap::new(),
            usage: Usage::default(),
            usage_is_total: false,
            has_running_usage: true,
            measurement: Measurement::default(),
        }
    }
}

impl StreamMeter {
    /// Takes one read of the body. After an error, call [`Self::fail`].
    pub fn feed(&mut self, elapsed: Duration, mut bytes: &[u8]) -> Result<(), ProbeFailure> {
        self.bytes = self.bytes.saturating_add(bytes.len());
        if self.bytes > MAX_STREAM_BYTES {
            return Err(too_large("the stream", MAX_STREAM_BYTES));
        }
        while !self.saw_done
            && let Some(event) = self.decoder.next(&mut bytes)
        {
            let event = event.map_err(|_| too_large("an event", MAX_EVENT_BYTES.get()))?;
            if let SseEvent::Message(message) = event {
                self.take_event(elapsed.as_secs_f64(), &message)?;
            }
        }
        Ok(())
    }

    pub fn has_events(&self) -> bool {
        self.events > 0
    }

    /// Whether the server has said `[DONE]`, so that there is nothing more to wait for.
    pub fn is_done(&self) -> bool {
        self.saw_done
    }

    /// Ends the measurement when the stream is done or the body has ended.
    pub fn finish(mut self, elapsed: Duration) -> Measurement {
        // Some servers close without the blank line that ends their last event.
        let failure = match self.feed(elapsed, b"\n\n") {
            Err(failure) if failure.reason == ProbeReason::NotStream => Some(self.truncated()),
            Err(failure) => Some(failure),
            Ok(()) => self.incompleteness(),
        };
        match failure {
            Some(failure) => self.fail(elapsed, failure),
            None => self.complete(elapsed),
        }
    }

    /// Ends the measurement early. It keeps the clocks and gaps so far, and gives no speeds.
    pub fn fail(self, elapsed: Duration, failure: ProbeFailure) -> Measurement {
        self.so_far(elapsed).failing(failure)
    }

    /// How far the stream has got, to end a sentence about its failure.
    pub fn progress(&self) -> String {
        match self.measurement.output_chunks {
            0 => "before any output".to_owned(),
            1 => "after 1 chunk of output".to_owned(),
            chunks => format!("after {chunks} chunks of output"),
        }
    }

    fn take_event(&mut self, now: f64, message: &MessageEvent) -> Result<(), ProbeFailure> {
        self.events += 1;
        let data = message.data.trim();
        let json = serde_json::from_str::<Value>(data).ok();
        let error = json.as_ref().and_then(error_message);
        if let Some(text) = error.or_else(|| (message.event == "error").then(|| data.to_owned())) {
            let detail = format!("the stream carried an error: {text}");
            return Err(ProbeFailure::new(ProbeReason::StreamError, detail));
        }
        match json {
            Some(json) => return self.take_chunk(now, &Chunk::of(&json)),
            None if data == "[DONE]" => self.saw_done = true,
            // Gateways keep a connection alive with empty events, or with named ones.
            None if data.is_empty() || message.event != "message" => {}
            None => {
                let detail = format!("event {} of the stream is not JSON", self.events);
                return Err(ProbeFailure::new(ProbeReason::NotStream, detail));
            }
        }
        Ok(())
    }

    fn take_chunk(&mut self, now: f64, chunk: &Chunk) -> Result<(), ProbeFailure> {
        let Usage { prompt_tokens, cached_tokens, completion_tokens } = chunk.usage;
        self.usage.prompt_tokens = prompt_tokens.or(self.usage.prompt_tokens);
        self.usage.cached_tokens = cached_tokens.or(self.usage.cached_tokens);
        if completion_tokens.is_some() {
            self.usage.completion_tokens = completion_tokens;
            self.usage_is_total = chunk.choices.is_empty();
        }
        chunk.choices.iter().try_for_each(|choice| self.take_choice(now, choice, completion_tokens))
    }

    fn take_choice(
        &mut self,
        now: f64,
        choice: &Choice,
        running_tokens: Option<u64>,
    ) -> Result<(), ProbeFailure> {
        if self.answers.len() == MAX_CHOICES && !self.answers.contains_key(&choice.index) {
            let detail = format!("the stream has more than {MAX_CHOICES} choices");
            return Err(ProbeFailure::new(ProbeReason::TooLarge, detail));
        }
        let first = Answer { first_chunk: now, ..Answer::default() };
        let answer = self.answers.entry(choice.index).or_insert(first);
        answer.last_chunk = now;

        let seen = &mut self.measurement;
        seen.first_chunk_seconds.get_or_insert(now);
        if choice.has_answer {
            seen.first_answer_seconds.get_or_insert(now);
        }
        let has_output = choice.has_answer || choice.has_reasoning;
        if has_output {
            seen.first_output_seconds.get_or_insert(now);
            seen.output_chunks += 1;
            seen.gaps.extend(answer.last_output.replace(now).map(|before| now - before));
        }

        // Usage that comes only at the end must not read as one large chunk.
        self.has_running_usage &= !has_output || running_tokens.is_some_and(|tokens| tokens > 0);
        if let Some(tokens) = running_tokens {
            let added = tokens.saturating_sub(answer.tokens);
            seen.max_tokens_per_chunk = seen.max_tokens_per_chunk.max(Some(added));
            answer.tokens = tokens;
        }

        answer.finished |= choice.finish_reason.is_some();
        match choice.finish_reason.as_deref() {
            Some(reason @ ("abort" | "error")) => Err(ProbeFailure::new(
                ProbeReason::StreamError,
                format!("the server ended the answer with the finish reason \"{reason}\""),
            )),
            _ => Ok(()),
        }
    }

    fn incompleteness(&self) -> Option<ProbeFailure> {
        if self.answers.is_empty() && self.events > 0 {
            let detail = "the stream holds no Chat Completions chunk";
            return Some(ProbeFailure::new(ProbeReason::NotStream, detail));
        }
        let finished = !self.answers.is_empty() && self.answers.values().all(|each| each.finished);
        (!finished).then(|| self.truncated())
    }

    fn truncated(&self) -> ProbeFailure {
        let detail = format!("the stream stopped without a finish reason, {}", self.progress());
        ProbeFailure::new(ProbeReason::Truncated, detail)
    }

    fn completion_tokens(&self) -> Option<u64> {
        let reported = self.usage.completion_tokens?;
        if self.usage_is_total || !self.has_running_usage {
            return Some(reported);
        }
        Some(self.answers.values().fold(0, |sum, answer| sum.saturating_add(answer.tokens)))
    }

    fn so_far(self, elapsed: Duration) -> Measurement {
        let end = elapsed.as_secs_f64();
        let outputs = self.answers.values().filter_map(|answer| answer.last_output);
        let gaps = &self.measurement.gaps;
        let bursts = gaps.split(|&gap| gap >= ONE_PIECE).map(|run| run.len() as u64 + 1);
        Measurement {
            largest_burst: bursts.max().unwrap_or(0),
            mean_chunk_gap_seconds: (!gaps.is_empty())
                .then(|| gaps.iter().sum::<f64>() / gaps.len() as f64),
            max_chunk_gap_seconds: gaps.iter().copied().reduce(f64::max),
            max_tokens_per_chunk: (self.measurement.max_tokens_per_chunk)
                .filter(|&most| self.has_running_usage && most > 0),
            prompt_tokens: self.usage.prompt_tokens,
            cached_tokens: self.usage.cached_tokens,
            completion_tokens: self.completion_tokens(),
            prompt_tier: self.usage.prompt_tokens.map(PromptTier::of),
            duration_seconds: end,
            closing_silence_seconds: outputs.reduce(f64::max).map(|last| end - last),
            ..self.measurement
        }
    }

    fn complete(self, elapsed: Duration) -> Measurement {
        let spans = self.answers.values().map(|answer| answer.last_chunk - answer.first_chunk);
        let decode_seconds: f64 = spans.sum();
        // Each choice's first token comes out of prefill.
        let seconds_per_token = (self.completion_tokens())
            .map(|tokens| tokens.saturating_sub(self.answers.len() as u64))
            .filter(|&decoded| decoded > 0 && decode_seconds >= ONE_PIECE)
            .map(|decoded| decode_seconds / decoded as f64);
        let seen = self.so_far(elapsed);
        let prefill_seconds = seen.first_chunk_seconds.filter(|&seconds| seconds > 0.0);
        Measurement {
            ok: true,
            seconds_per_token,
            decode_tokens_per_second: seconds_per_token.map(f64::recip),
            prefill_tokens_per_second: (seen.uncached_tokens().zip(prefill_seconds))
                .map(|(tokens, seconds)| tokens as f64 / seconds),
            ..seen
        }
    }
}

fn too_large(what: &str, limit: usize) -> ProbeFailure {
    let detail = format!("{what} is larger than the limit of {} MiB", limit / MIB);
    ProbeFailure::new(ProbeReason::TooLarge, detail)
}
