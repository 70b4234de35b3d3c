//! Puts what went wrong with a request into words that are safe to show.

use reqwest::header::{CONTENT_TYPE, HeaderName, LOCATION};
use reqwest::{Response, StatusCode};
use serde_json::Value;

use crate::core::probe::{ProbeFailure, ProbeReason, error_message};
use crate::io::net::read_up_to;

const MAX_ERROR_BODY_BYTES: usize = 64 << 10;

/// Why a reply that is not a success is a failure.
pub async fn refusal(mut response: Response) -> ProbeFailure {
    let status = response.status();
    let answered = format!("{} answered HTTP {status}", response.url().path());
    // The body of these may quote a part of the key, so it is not read.
    if matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) {
        let detail = format!("{answered}: the API key is missing or was refused");
        return ProbeFailure::new(ProbeReason::Unauthorized, detail);
    }
    if status.is_redirection() {
        let place = header(&response, LOCATION).split(['?', '#']).next().unwrap_or_default();
        let detail = format!("{answered}, and a probe follows no redirect. It leads to: {place}");
        return ProbeFailure::new(ProbeReason::HttpStatus, detail);
    }
    match message_in(&read_up_to(&mut response, MAX_ERROR_BODY_BYTES).await) {
        Some(message) => {
            let (reason, meaning) = classify(status, &message);
            ProbeFailure::new(reason, format!("{meaning}{answered}: {message}"))
        }
        None => ProbeFailure::new(ProbeReason::HttpStatus, answered),
    }
}

/// Whether a success says by its type that it is something else than a stream.
pub fn is_labelled_otherwise(response: &Response) -> bool {
    !header(response, CONTENT_TYPE).to_ascii_lowercase().starts_with("text/event-stream")
}

/// Why a success whose body began with `start`, and held no event, is a failure.
pub fn not_a_stream(response: &Response, start: &[u8]) -> ProbeFailure {
    let kind = Some(header(response, CONTENT_TYPE)).filter(|kind| !kind.is_empty());
    let hint = match message_in(start) {
        Some(message) => format!("it says: {message}"),
        None if start.trim_ascii_start().starts_with(b"<") => "is it a login form?".to_owned(),
        None => "does a gateway drop \"stream\": true?".to_owned(),
    };
    let detail = format!("the reply is not a stream but {}; {hint}", kind.unwrap_or("untyped"));
    ProbeFailure::new(ProbeReason::NotStream, detail)
}

fn header(response: &Response, name: HeaderName) -> &str {
    response.headers().get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

fn message_in(body: &[u8]) -> Option<String> {
    let reply: Value = serde_json::from_slice(body).ok()?;
    let plain = [&reply["detail"], &reply["detail"][0]["msg"], &reply["message"]];
    let message = error_message(&reply)
        .or_else(|| plain.into_iter().find_map(Value::as_str).map(Into::into))?;
    // vLLM's validation errors go on to quote the request, and prompts are never shown.
    let before_input = message.split(", 'input':").next()?.split("input_value=").next()?;
    Some(before_input.to_owned())
}

fn classify(status: StatusCode, message: &str) -> (ProbeReason, &'static str) {
    let message = message.to_lowercase();
    let says = |phrases: &[&str]| {
        status.is_client_error() && phrases.iter().any(|phrase| message.contains(phrase))
    };
    if says(&["context length", "context window", "maximum model length", "max_model_len"]) {
        (ProbeReason::PromptTooLong, "prompt too long: ")
    } else if says(&["model"])
        && says(&["does not exist", "not found", "invalid model", "unknown model"])
    {
        (ProbeReason::UnknownModel, "unknown model: ")
    } else {
        (ProbeReason::HttpStatus, "")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_validation_error_does_not_quote_the_prompt() {
        let body = br#"{"error": {"message": "{'msg': 'Field required', 'input': 'my prompt'}"}}"#;
        assert_eq!(message_in(body).unwrap(), "{'msg': 'Field required'");
    }
}
