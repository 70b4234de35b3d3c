//! Says what a reply is, when it is not the page of an engine that we read.

use super::{EngineKind, names};
use crate::core::failure::{Failure, Reason};

/// Programs that have no table, by the beginning of their names.
const OTHER_PROGRAMS: [(&str, &str); 11] = [
    ("tgi_", "Text Generation Inference (TGI)"),
    ("nv_inference_", "Triton"),
    ("smg_", "SGLang's router"),
    ("sgl_router_", "SGLang's router"),
    ("gen_ai_server_", "a gateway, such as Envoy AI Gateway"),
    ("inference_objective_", "the Gateway API's inference extension"),
    ("inference_model_", "the Gateway API's inference extension"),
    ("llm_d_epp_", "llm-d's router"),
    ("litellm_", "LiteLLM"),
    ("nv_llm_http_service_", "a Dynamo frontend of 0.4.0 or older"),
    ("dynamo_component_", "a Dynamo worker whose engine exports none of its own"),
];

pub(super) fn other_program(name: &[u8]) -> Option<&'static str> {
    let found = OTHER_PROGRAMS.iter().find(|(prefix, _)| name.starts_with(prefix.as_bytes()));
    found.map(|(_, program)| *program)
}

pub(super) fn router() -> Failure {
    let detail = "these are a router's metrics; scrape the servers behind it";
    Failure::new(Reason::NotOneServer, detail)
}

pub(super) fn gathered() -> Failure {
    let detail = "this page repeats what was scraped elsewhere, as Prometheus's /federate does; \
                  scrape each server at its own address";
    Failure::new(Reason::NotOneServer, detail)
}

const STATUS_LINE: &[u8] = b"HTTP/";

#[derive(Debug, Default)]
pub(super) struct Clues {
    /// The first bytes that are not white space.
    opening: Vec<u8>,
    any_sample: bool,
    other_engine: Option<&'static str>,
    /// The kind whose API server seems to answer.
    server: Option<&'static EngineKind>,
}

impl Clues {
    pub fn saw_bytes(&mut self, bytes: &[u8]) {
        let bytes = if self.opening.is_empty() { bytes.trim_ascii_start() } else { bytes };
        self.opening.extend(bytes.iter().take(STATUS_LINE.len() - self.opening.len()));
    }

    pub fn saw_sample(&mut self) {
        self.any_sample = true;
    }

    pub fn has_seen_sample(&self) -> bool {
        self.any_sample
    }

    /// Whether [`Self::saw_unread`] can learn anything from this name.
    pub fn is_one(name: &[u8]) -> bool {
        other_program(name).is_some() || names::kind_by_prefix(name).is_some()
    }

    pub fn saw_server(&mut self, kind: &'static EngineKind) {
        self.server = Some(kind);
    }

    pub fn saw_unread(&mut self, name: &[u8]) {
        self.other_engine = self.other_engine.or_else(|| other_program(name));
        self.server = self.server.or_else(|| names::kind_by_prefix(name));
    }

    pub fn show_other_engine(&self) -> bool {
        self.other_engine.is_some()
    }

    /// A reply that fails before its first sample is no broken metrics page, but something else.
    /// Its text is not repeated, since it may hold a secret.
    pub fn explain(&self, failure: Failure, line: u64) -> Failure {
        let detail = match self.opening.as_slice() {
            _ if self.any_sample => return failure,
            [b'#', ..] => return failure,
            [b'<', ..] => "the reply is HTML, perhaps a login form or a proxy's error",
            [b'{' | b'[', ..] => "the reply is JSON, so the URL has the wrong path",
            STATUS_LINE => {
                "line 1 is an HTTP status line, so the headers were saved too; run curl without -i"
            }
            _ if failure.reason == Reason::LineTooLong => return failure,
            _ => &format!("line {line} of the reply is not in Prometheus's text format"),
        };
        Failure::new(Reason::NotMetrics, detail)
    }

    /// What a well-formed page without engines is.
    pub fn refusal(&self) -> Failure {
        match (self.other_engine, self.server) {
            (Some(program), _) => {
                Failure::new(Reason::NotVllm, format!("these are the metrics of {program}"))
            }
            (None, Some(EngineKind { name, setup, .. })) => {
                let detail = format!("the reply has no engine metrics of {name}. {setup}");
                Failure::new(Reason::NoEngineMetrics, detail.trim_end_matches('.'))
            }
            (None, None) if self.any_sample => {
                Failure::new(Reason::NotVllm, "the reply has no metrics of an engine that is read")
            }
            (None, None) => Failure::new(Reason::NotMetrics, Failure::EMPTY),
        }
    }
}
