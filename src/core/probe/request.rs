//! The body of a Chat Completions request.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

const TOKEN_LIMITS: [&str; 2] = ["max_completion_tokens", "max_tokens"];

/// Each field is kept as the JSON text it was written in, so that what the probe does not set
/// reaches the server untouched.
#[derive(Clone, PartialEq, Eq)]
pub struct ChatRequest(BTreeMap<String, String>);

/// How much usage a request asks the server to report.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum UsageLevel {
    /// On every chunk: vLLM's extension.
    #[default]
    Running,
    /// In a closing chunk.
    Closing,
    None,
}

impl UsageLevel {
    /// What to ask of a server that refuses this level.
    pub fn lower(self) -> Option<Self> {
        match self {
            Self::Running => Some(Self::Closing),
            Self::Closing => Some(Self::None),
            Self::None => None,
        }
    }
}

impl ChatRequest {
    /// The error is the end of a sentence that begins with the file's name.
    pub fn parse(text: &str) -> Result<Self, String> {
        if text.trim().is_empty() {
            return Err("is empty".to_owned());
        }
        let fields: BTreeMap<String, &RawValue> =
            serde_json::from_str(text).map_err(|error| match error.is_data() {
                true => "must hold one JSON object: the body of a Chat Completions request".into(),
                false => format!("is not valid JSON (no comments or code fences): {error}"),
            })?;
        let request =
            Self(fields.into_iter().map(|(key, value)| (key, value.get().to_owned())).collect());
        if request.get("messages").as_array().is_none_or(Vec::is_empty) {
            return Err("needs \"messages\": a list of at least one message".to_owned());
        }
        if !matches!(request.get("model"), Value::Null | Value::String(_)) {
            return Err("has a \"model\" that is not a string".to_owned());
        }
        Ok(request)
    }

    pub fn with_prompt(prompt: &str) -> Self {
        let mut request = Self(BTreeMap::new());
        request.set("messages", json!([{"role": "user", "content": prompt}]));
        request
    }

    pub fn model(&self) -> Option<String> {
        self.get("model").as_str().filter(|model| !model.is_empty()).map(str::to_owned)
    }

    pub fn limits_tokens(&self) -> bool {
        self.token_limit_keys().next().is_some()
    }

    /// Sets the limit under whichever names the request already uses.
    pub fn limit_tokens(&mut self, limit: u32) {
        let used: Vec<_> = self.token_limit_keys().collect();
        for key in if used.is_empty() { vec!["max_tokens"] } else { used } {
            self.set(key, limit.into());
        }
    }

    /// The text to send: this request for `model`, as a stream.
    pub fn body(&self, model: &str, usage: UsageLevel) -> String {
        let mut request = self.clone();
        request.set("model", model.into());
        request.set("stream", true.into());
        request.0.remove("stream_options");
        if usage != UsageLevel::None {
            let own = self.get("stream_options");
            let mut options = own.as_object().cloned().unwrap_or_else(Map::new);
            options.insert("include_usage".to_owned(), true.into());
            match usage {
                UsageLevel::Running => options.insert("continuous_usage_stats".into(), true.into()),
                _ => options.remove("continuous_usage_stats"),
            };
            request.set("stream_options", options.into());
        }
        let field = |(key, value): (String, String)| format!("{}:{value}", Value::from(key));
        format!("{{{}}}", request.0.into_iter().map(field).collect::<Vec<_>>().join(","))
    }

    fn token_limit_keys(&self) -> impl Iterator<Item = &'static str> {
        TOKEN_LIMITS.into_iter().filter(|key| !self.get(key).is_null())
    }

    fn get(&self, key: &str) -> Value {
        self.0.get(key).and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
    }

    fn set(&mut self, key: &str, value: Value) {
        self.0.insert(key.to_owned(), value.to_string());
    }
}

/// Prompts are never shown.
impl fmt::Debug for ChatRequest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_set().entries(self.0.keys()).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fields_pass_through_to_the_letter() {
        let text = r#"{"messages": [{"z": 1, "a": 1.10}], "seed": 123456789012345678901234567890,
            "max_completion_tokens": 9, "stream": false, "stream_options": {"own": 1}}"#;
        let mut request = ChatRequest::parse(text).unwrap();
        request.limit_tokens(5);
        assert_eq!(
            request.body("a\"b", UsageLevel::Closing),
            concat!(
                r#"{"max_completion_tokens":5,"messages":[{"z": 1, "a": 1.10}],"model":"a\"b","#,
                r#""seed":123456789012345678901234567890,"stream":true,"#,
                r#""stream_options":{"own":1,"include_usage":true}}"#
            )
        );
    }

    #[test]
    fn a_body_that_is_no_chat_request_is_refused_with_the_cause() {
        for (text, cause) in [
            (" \n", "is empty"),
            ("[1]", "one JSON object"),
            ("{\n\"messages\": [1],}", "line 2"),
            (r#"{"prompt": "hi"}"#, "needs \"messages\""),
            (r#"{"messages": [{}], "model": 7}"#, "not a string"),
        ] {
            let error = ChatRequest::parse(text).unwrap_err();
            assert!(error.contains(cause), "{error}");
        }
    }
}
