//! Why a scrape gave no usable page.

use serde::Serialize;
use strum::{Display, EnumIter, EnumMessage, EnumString, IntoStaticStr};

/// The `reason` label of a failed scrape. The doc comments are the reference page's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[derive(Display, EnumIter, EnumMessage, EnumString, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Reason {
    /// The host name did not resolve.
    Dns,
    /// The connection was refused, or broke before a reply.
    Connect,
    /// The TLS handshake failed, or the certificate is not trusted.
    Tls,
    /// The reply was not complete within `scrape.timeout`.
    Timeout,
    /// A token, password, certificate or key file could not be read.
    Credentials,
    /// The server answered 401 or 403.
    Unauthorized,
    /// The server redirected to another host, or too often.
    Redirect,
    /// The server answered with another status than 200.
    HttpStatus,
    /// The reply is larger than `scrape.max_body_size`.
    BodyTooLarge,
    /// The reply ends before it is complete.
    Truncated,
    /// A line does not parse, a count is negative or not a number, or buckets are not cumulative.
    Malformed,
    /// The reply holds no metrics at all, as with a login form.
    NotMetrics,
    /// The metrics are not those of an engine that the exporter reads.
    NotVllm,
    /// The server answers without its engine metrics, as vLLM does under `--disable-log-stats`.
    NoEngineMetrics,
    /// The URL answers from several processes in turn.
    LoadBalancer,
    /// The reply gathers several servers' metrics, as a router's or Prometheus's `/federate` does.
    NotOneServer,
    /// A line is longer than the limit.
    LineTooLong,
    /// A series has more labels, or longer ones, than the limit.
    TooManyLabels,
    /// The target has more engines, models or buckets than the limit.
    TooManySeries,
    /// The target would add a pool past the limit.
    TooManyPools,
    /// The exporter itself ran out of file descriptors, memory or CPU. This burns no availability.
    OutOfResources,
    /// A recording notes a failure without a known reason.
    Unknown,
}

/// A reason, and a sentence for the operator. The sentence never holds a secret.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, thiserror::Error)]
#[error("{reason}: {detail}")]
pub struct Failure {
    pub reason: Reason,
    pub detail: String,
}

impl Failure {
    /// Details quote what targets send, so their length is capped.
    const MAX_DETAIL_BYTES: usize = 400;

    pub fn new(reason: Reason, detail: impl Into<String>) -> Self {
        let mut detail: String = detail.into();
        detail.truncate(detail.floor_char_boundary(Self::MAX_DETAIL_BYTES));
        Self { reason, detail }
    }

    /// For a reader, to whom an unknown reason says nothing.
    pub fn explanation(&self) -> String {
        if self.reason == Reason::Unknown { self.detail.clone() } else { self.to_string() }
    }

    pub const EMPTY: &str = "the reply has no metrics at all";

    pub fn is_an_empty_reply(&self) -> bool {
        self.reason == Reason::NotMetrics && self.detail == Self::EMPTY
    }

    pub const NO_RESOLVER: &str = "the resolver did not answer";
    pub const HANDSHAKE_BROKE: &str = "the handshake broke off";

    /// Whether nothing answers at the server's address. Any other failure leaves us blind, and says
    /// nothing of the server. This goes by the sentence too, since a recording keeps no more.
    pub fn is_silence(&self) -> bool {
        let says = |words: &str| self.detail.contains(words);
        match self.reason {
            Reason::Connect | Reason::Timeout | Reason::Unknown => true,
            Reason::Dns => !says(Self::NO_RESOLVER),
            Reason::Tls => says(Self::HANDSHAKE_BROKE),
            // That is a proxy's way of saying so.
            Reason::HttpStatus => {
                let mut numbers = self.detail.split(|each: char| !each.is_ascii_digit());
                matches!(numbers.find(|each| each.len() == 3), Some("502" | "503" | "504"))
            }
            _ => false,
        }
    }
}
