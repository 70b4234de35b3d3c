//! Streamed chat completions, chunk for chunk as vLLM sends them.

use std::convert::Infallible;
use std::sync::Arc;

use axum::Json;
use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use futures_util::stream;
use http::StatusCode;
use http::header::CONTENT_TYPE;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Live;
use crate::sim::{Ending, FinishReason};

pub(super) const MAX_MODEL_LEN: u32 = 32_768;
/// The length of an answer when the request sets no limit.
const DEFAULT_ANSWER_TOKENS: u32 = 64;
const BYTES_PER_TOKEN: usize = 4;

#[derive(Deserialize)]
struct ChatRequest {
    model: Option<String>,
    messages: Value,
    #[serde(default)]
    stream: bool,
    stream_options: Option<StreamOptions>,
    max_tokens: Option<u32>,
    max_completion_tokens: Option<u32>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
struct StreamOptions {
    include_usage: bool,
    continuous_usage_stats: bool,
}

pub(super) async fn complete(State(live): State<Arc<Live>>, body: Bytes) -> Response {
    match Answer::begin(&live, &body) {
        Ok(answer) => {
            let chunks = stream::unfold(answer, async |mut answer| {
                let events = answer.next_events().await?;
                Some((Ok::<_, Infallible>(events), answer))
            });
            ([(CONTENT_TYPE, "text/event-stream; charset=utf-8")], Body::from_stream(chunks))
                .into_response()
        }
        Err((status, message)) => {
            live.with(|simulator| simulator.metrics.respond(status.as_u16()));
            (status, Json(error(status, &message))).into_response()
        }
    }
}

fn error(status: StatusCode, message: &str) -> Value {
    let kind = status.canonical_reason();
    json!({"error": {"message": message, "type": kind, "param": null, "code": status.as_u16()}})
}

/// A request being answered. Dropping it is the client's disconnect.
struct Answer {
    live: Arc<Live>,
    id: u64,
    model: String,
    options: StreamOptions,
    prompt_tokens: u32,
    sent_tokens: u32,
    done: bool,
}

impl Answer {
    fn begin(live: &Arc<Live>, body: &[u8]) -> Result<Self, (StatusCode, String)> {
        let bad = |message: String| (StatusCode::BAD_REQUEST, message);
        let request: ChatRequest =
            serde_json::from_slice(body).map_err(|error| bad(error.to_string()))?;
        let model = live.model();
        if let Some(asked) = request.model.filter(|asked| *asked != model) {
            return Err((StatusCode::NOT_FOUND, format!("The model `{asked}` does not exist.")));
        }
        if !request.stream {
            return Err(bad("The simulator only streams: set `stream` to true.".to_owned()));
        }
        let prompt_tokens = request.messages.to_string().len().div_ceil(BYTES_PER_TOKEN);
        let prompt_tokens = u32::try_from(prompt_tokens).unwrap_or(u32::MAX);
        let limit = request.max_completion_tokens.or(request.max_tokens);
        let output_tokens = limit.unwrap_or(DEFAULT_ANSWER_TOKENS);
        if prompt_tokens.saturating_add(output_tokens) > MAX_MODEL_LEN {
            return Err(bad(format!("The model's context holds {MAX_MODEL_LEN} tokens.")));
        }
        Ok(Self {
            id: live.with(|simulator| simulator.submit(prompt_tokens, output_tokens)),
            live: Arc::clone(live),
            model,
            options: request.stream_options.unwrap_or_default(),
            prompt_tokens,
            sent_tokens: 0,
            done: false,
        })
    }

    /// Waits for more output. A reader that lags gets several tokens in one chunk.
    async fn next_events(&mut self) -> Option<String> {
        if self.done {
            return None;
        }
        let progress = loop {
            let progress = self.live.with(|simulator| simulator.progress(self.id));
            if progress.tokens > self.sent_tokens || progress.ending.is_some() {
                break progress;
            }
            self.live.next_step().await;
        };
        self.done = progress.ending.is_some();
        let reason: Option<FinishReason> = match progress.ending {
            None => None,
            Some(Ending::Finished(reason)) => Some(reason),
            Some(_) => {
                let error = error(StatusCode::INTERNAL_SERVER_ERROR, "The engine died.");
                return Some(format!("data: {error}\n\ndata: [DONE]\n\n"));
            }
        };

        let mut events = String::new();
        if self.sent_tokens == 0 {
            events += &self.choice(json!({"role": "assistant", "content": ""}), None);
        }
        let text = " token".repeat((progress.tokens - self.sent_tokens) as usize);
        self.sent_tokens = progress.tokens;
        events += &self.choice(json!({"content": text}), reason.map(<&str>::from));
        if self.done {
            if self.options.include_usage {
                events += &self.chunk(json!([]), true);
            }
            events += "data: [DONE]\n\n";
        }
        Some(events)
    }

    fn choice(&self, delta: Value, reason: Option<&str>) -> String {
        let choice = json!({"index": 0, "delta": delta, "logprobs": null, "finish_reason": reason});
        let usage = self.options.include_usage && self.options.continuous_usage_stats;
        self.chunk(json!([choice]), usage)
    }

    fn chunk(&self, choices: Value, usage: bool) -> String {
        let mut chunk = json!({
            "id": format!("chatcmpl-{:016x}", self.id),
            "object": "chat.completion.chunk",
            "model": self.model,
            "choices": choices,
        });
        if usage {
            chunk["usage"] = json!({
                "prompt_tokens": self.prompt_tokens,
                "total_tokens": self.prompt_tokens + self.sent_tokens,
                "completion_tokens": self.sent_tokens,
                "prompt_tokens_details": {"cached_tokens": 0},
            });
        }
        format!("data: {chunk}\n\n")
    }
}

impl Drop for Answer {
    fn drop(&mut self) {
        self.live.with(|simulator| simulator.hang_up(self.id));
    }
}
