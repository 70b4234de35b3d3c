//! The gate's question and answer, in HTTP.

use axum::Json;
use axum::response::{IntoResponse, Response};
use http::{StatusCode, header};
use serde_json::json;

use crate::core::labels::{Labels, MODEL_NAME};
use crate::core::report::{Gate, GateStatus};

/// The default scrape interval: the answer cannot change much sooner.
const RETRY_AFTER_SECONDS: &str = "5";

/// The pool labels that a query string selects on. `model` is short for `model_name`.
pub(super) fn selector(query: &str) -> Result<Labels, String> {
    let mut selector = Labels::new();
    for (name, value) in url::form_urlencoded::parse(query.as_bytes()) {
        let label = if name == "model" { MODEL_NAME } else { &name };
        if selector.insert(label.to_owned(), value.into_owned()).is_some() {
            return Err(format!("`{name}` is given twice"));
        }
    }
    if selector.get(MODEL_NAME).is_none_or(String::is_empty) {
        return Err("the `model` parameter is missing: ask for /api/v1/gate?model=NAME".to_owned());
    }
    Ok(selector)
}

pub(super) fn bad_request(reason: &str) -> Response {
    (StatusCode::BAD_REQUEST, Json(json!({"status": "bad_request", "reason": reason})))
        .into_response()
}

pub(super) fn answer(gate: Option<Gate>) -> Response {
    let gate = gate.unwrap_or_else(|| Gate {
        status: GateStatus::Unavailable,
        reason: "the exporter's core does not answer".to_owned(),
        pool: None,
        known_models: Vec::new(),
    });
    let retry = Some([(header::RETRY_AFTER, RETRY_AFTER_SECONDS)]);
    let (status, retry) = match gate.status {
        GateStatus::Open => (StatusCode::OK, None),
        GateStatus::Congested => (StatusCode::TOO_MANY_REQUESTS, retry),
        GateStatus::Unavailable => (StatusCode::SERVICE_UNAVAILABLE, retry),
        GateStatus::UnknownModel => (StatusCode::NOT_FOUND, None),
    };
    (status, retry, Json(gate)).into_response()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_query_becomes_pool_labels() {
        let labels = [("model_name", "org/m 1"), ("role", "")];
        let labels = labels.map(|(name, value)| (name.to_owned(), value.to_owned())).into();
        assert_eq!(selector("model=org%2Fm+1&role="), Ok(labels));
    }

    #[test]
    fn the_model_is_needed_exactly_once() {
        for query in ["", "model=", "role=decode"] {
            assert!(selector(query).unwrap_err().contains("`model` parameter is missing"));
        }
        assert_eq!(selector("model=a&model_name=b").unwrap_err(), "`model_name` is given twice");
    }
}
