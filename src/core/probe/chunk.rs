//! What one event of a Chat Completions stream says. The text itself is never kept.
//!
//! Fields are looked up one by one, since servers and gateways differ in what they omit or set to null.

use serde_json::Value;

pub struct Chunk {
    pub choices: Vec<Choice>,
    pub usage: Usage,
}

pub struct Choice {
    pub index: u64,
    /// Content or a part of a tool call.
    pub has_answer: bool,
    pub has_reasoning: bool,
    pub finish_reason: Option<String>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub prompt_tokens: Option<u64>,
    pub cached_tokens: Option<u64>,
    pub completion_tokens: Option<u64>,
}

impl Chunk {
    pub fn of(event: &Value) -> Self {
        let usage = &event["usage"];
        Self {
            choices: items(&event["choices"]).iter().map(Choice::of).collect(),
            usage: Usage {
                prompt_tokens: usage["prompt_tokens"].as_u64(),
                cached_tokens: usage["prompt_tokens_details"]["cached_tokens"].as_u64(),
                completion_tokens: usage["completion_tokens"].as_u64(),
            },
        }
    }
}

impl Choice {
    fn of(choice: &Value) -> Self {
        let delta = &choice["delta"];
        let calls = |function: &Value| filled(&function["name"]) || filled(&function["arguments"]);
        let has_answer =
            [&delta["content"], &delta["refusal"], &choice["text"]].into_iter().any(filled)
                || calls(&delta["function_call"])
                || items(&delta["tool_calls"])
                    .iter()
                    .any(|call| filled(&call["id"]) || calls(&call["function"]));
        let finish_reason = choice["finish_reason"].as_str().filter(|reason| !reason.is_empty());
        Self {
            index: choice["index"].as_u64().unwrap_or(0),
            has_answer,
            has_reasoning: filled(&delta["reasoning"]) || filled(&delta["reasoning_content"]),
            finish_reason: finish_reason.map(str::to_owned),
        }
    }
}

/// What an error event or an error reply says, in any of the shapes that vLLM and gateways use.
pub fn error_message(reply: &Value) -> Option<String> {
    let error = match &reply["error"] {
        error if filled(error) => error,
        _ if reply["object"] == "error" => reply,
        _ => return None,
    };
    let text = [error, &error["message"], &error["type"]].into_iter().find_map(Value::as_str);
    Some(text.unwrap_or("no message").to_owned())
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn filled(value: &Value) -> bool {
    match value {
        Value::String(text) => !text.is_empty(),
        Value::Array(parts) => !parts.is_empty(),
        Value::Object(fields) => !fields.is_empty(),
        _ => false,
    }
}
