//! What the client of a recording measured, from its `requests.jsonl`. Times are in seconds.

use std::fs;

use serde::Deserialize;

use super::recordings;

#[derive(Deserialize)]
struct Request {
    status: Option<u16>,
    /// Whether the stream reached its end.
    done: bool,
    disconnected: bool,
    first_token: Option<f64>,
    chunk_times: Vec<f64>,
    completion_tokens: u32,
}

pub struct Client(Vec<Request>);

impl Client {
    pub fn of(recording: &str) -> Self {
        let text =
            fs::read_to_string(recordings::folder(recording).join("requests.jsonl")).unwrap();
        Self(text.lines().map(|line| serde_json::from_str(line).unwrap()).collect())
    }

    pub fn answered_with(&self, status: u16) -> f64 {
        self.0.iter().filter(|request| request.status == Some(status)).count() as f64
    }

    pub fn disconnects(&self) -> f64 {
        self.0.iter().filter(|request| request.disconnected).count() as f64
    }

    /// Of each whole answer of two or more tokens: the time after its first token, and the tokens and chunks in it.
    fn decodes(&self) -> impl Iterator<Item = [f64; 3]> {
        let whole = self.0.iter().filter(|request| request.done && request.completion_tokens > 1);
        whole.map(|Request { first_token, chunk_times, completion_tokens, .. }| {
            let first = first_token.unwrap();
            // The chunks' times are rounded.
            let chunks = chunk_times.iter().filter(|time| **time > first - 1e-4).count() - 1;
            [chunk_times.last().unwrap() - first, f64::from(completion_tokens - 1), chunks as f64]
        })
    }

    fn ratio(&self, parts: impl Fn([f64; 3]) -> [f64; 2]) -> f64 {
        let sum = |part: usize| self.decodes().map(|each| parts(each)[part]).sum::<f64>();
        sum(0) / sum(1)
    }

    pub fn request_weighted_token_time(&self) -> f64 {
        self.ratio(|[seconds, tokens, _]| [seconds / tokens, 1.0])
    }

    pub fn token_weighted_token_time(&self) -> f64 {
        self.ratio(|[seconds, tokens, _]| [seconds, tokens])
    }

    pub fn mean_gap(&self) -> f64 {
        self.ratio(|[seconds, _, chunks]| [seconds, chunks])
    }
}
