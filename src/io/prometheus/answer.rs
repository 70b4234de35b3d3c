//! What the API answers, and what to do about an answer that is no use.

use std::borrow::Cow;
use std::time::Duration;

use reqwest::StatusCode;
use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny};

use crate::core::labels::Labels;
use crate::core::series::Series;
use crate::core::time::Time;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Problem {
    /// A smaller query may do.
    #[error("{0}")]
    TooLarge(String),
    /// The same query may do later, and perhaps not before this time has passed.
    #[error("{0}")]
    Passing(String, Option<Duration>),
    #[error("{0}; check the address, and that Prometheus is running")]
    NoReply(String),
    /// Somebody has to change something.
    #[error("{0}")]
    Lasting(String),
}

impl Problem {
    pub(super) fn map(self, change: impl FnOnce(String) -> String) -> Self {
        match self {
            Self::TooLarge(text) => Self::TooLarge(change(text)),
            Self::Passing(text, wait) => Self::Passing(change(text), wait),
            Self::NoReply(text) => Self::NoReply(change(text)),
            Self::Lasting(text) => Self::Lasting(change(text)),
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope<T> {
    status: String,
    data: Option<T>,
    error: Option<String>,
    warnings: Option<Vec<String>>,
    #[serde(default)]
    is_partial: bool,
}

#[derive(Default, Deserialize)]
pub(super) struct Results {
    result: Option<Vec<OneSeries>>,
}

#[derive(Deserialize)]
struct OneSeries {
    metric: Labels,
    #[serde(default)]
    values: Vec<Point>,
    value: Option<Point>,
}

struct Point(Time, f64);

impl<'de> Deserialize<'de> for Point {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Pair<'a>(f64, #[serde(borrow)] Cow<'a, str>);
        let Pair(seconds, value) = Pair::deserialize(from)?;
        Ok(Self(Time::from_seconds(seconds), value.parse().map_err(serde::de::Error::custom)?))
    }
}

impl Results {
    pub fn into_series(self) -> Vec<Series> {
        let series = |OneSeries { metric, values, value }| {
            let mut points: Vec<_> =
                values.into_iter().map(|Point(at, value)| (at, value)).collect();
            points.extend(value.map(|Point(at, value)| (at, value)));
            points.sort_by_key(|(at, _)| *at);
            Series { labels: metric, points }
        };
        self.result.unwrap_or_default().into_iter().map(series).collect()
    }
}

/// The series in the body of a successful answer.
pub fn series_in(body: &[u8]) -> Result<Vec<Series>, Problem> {
    read(StatusCode::OK, body, None).map(Results::into_series)
}

/// Each sentence goes on from the server's name.
pub(super) fn read<T: for<'de> Deserialize<'de> + Default>(
    status: StatusCode,
    body: &[u8],
    wait: Option<Duration>,
) -> Result<T, Problem> {
    if status != StatusCode::OK {
        return Err(refusal(status, body, wait));
    }
    let answer: Envelope<T> = serde_json::from_slice(body).map_err(|error| match error {
        _ if body.trim_ascii_start().starts_with(b"<") => Problem::Lasting(
            "answered with a web page, such as a login form; give the URL of the API itself, and its credentials under `prometheus`".to_owned(),
        ),
        _ if error.is_eof() => Problem::Passing("broke off its answer".to_owned(), None),
        _ => Problem::Lasting(format!("does not answer as Prometheus's query API does ({error})")),
    })?;
    // Remarks on the query itself say nothing of what is missing from its answer.
    let warning =
        answer.warnings.into_iter().flatten().find(|warning| !warning.starts_with("PromQL "));
    match warning.or(answer.is_partial.then(|| "some of its storage did not answer".to_owned())) {
        Some(why) => {
            Err(Problem::Passing(format!("gave a partial answer, which is not used: {why}"), None))
        }
        None if answer.status == "success" => Ok(answer.data.unwrap_or_default()),
        None => Err(refusal(status, body, wait)),
    }
}

fn refusal(status: StatusCode, body: &[u8], wait: Option<Duration>) -> Problem {
    let text = String::from_utf8_lossy(&body[..body.len().min(1 << 10)]);
    let said =
        serde_json::from_slice::<Envelope<IgnoredAny>>(body).ok().and_then(|answer| answer.error);
    let said = said.unwrap_or_else(|| {
        if text.trim_start().starts_with('<') { String::new() } else { text.into_owned() }
    });
    let (answered, lower) = (format!("answered HTTP {status}: {said}"), said.to_lowercase());
    let answered = answered.trim_end_matches([':', ' ']).to_owned();
    let says = |words: &[&str]| words.iter().any(|word| lower.contains(word));
    match status.as_u16() {
        401 | 403 => Problem::Lasting(format!(
            "answered HTTP {status}; give it `basic_auth`, `authorization` or `headers` under `prometheus` in a config file"
        )),
        404 | 405 => Problem::Lasting(format!(
            "has no query API there (HTTP {status}); give the URL that comes before /api/v1/query, such as \
             http://prometheus:9090, or with /prometheus for Mimir"
        )),
        429 => Problem::Passing(answered, wait),
        _ if says(&["parse error", "cannot parse"]) => {
            Problem::Lasting(format!("{answered}; check `prometheus.selector`"))
        }
        413 | 422 | 504 => Problem::TooLarge(answered),
        _ if says(&["exceed", "too many samples", "too large", "timed out"]) => {
            Problem::TooLarge(answered)
        }
        408 | 499.. => Problem::Passing(answered, wait),
        _ => Problem::Lasting(answered),
    }
}
