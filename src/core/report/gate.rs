//! The answer to "may background work send now?".

use serde::Serialize;

/// Serialized, this is the body of `/api/v1/gate`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Gate {
    pub status: GateStatus,
    pub reason: String,
    /// The pool that decided the answer.
    pub pool: Option<String>,
    /// Filled in only when nothing matches.
    pub known_models: Vec<String>,
}

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum GateStatus {
    Open,
    Congested,
    Unavailable,
    UnknownModel,
}
