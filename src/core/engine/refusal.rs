//! Says what a reply is, when it is not the page of an engine that we read.

use super::{EngineKind, names};
use crate::core::failure::{Failure, Reason};

/// Engines that have no table, by the beginning of their names.
const OTHER_ENGINES: [(&str, &str); 7] = [
    ("sglang:", "SGLang"),
    ("sglang_", "SGLang"),
    ("tgi_", "Text Generation Inference (TGI)"),
    ("llamacpp", "llama.cpp"),
    ("trtllm_", "TensorRT-LLM"),
    ("nv_inference_", "Triton"),
    ("dynamo_frontend_", "a Dynamo frontend (scrape its vLLM workers instead)"),
];

pub(super) fn router() -> Failure {
    let detail = "this is the page of a router in front of vLLM; scrape the servers behind it";
    Failure::new(Reason::NotOneServer, detail)
}

pub(super) fn gathered() -> Failure {
    let detail = "this page repeats what was scraped elsewhere, as Prometheus's /federate does; \
                  scrape each server at its own address";
    Failure::new(Reason::NotOneServer, detail)
}

#[derive(Debug, Default)]
pub(super) struct Clues {
    first_byte: Option<u8>,
    any_sample: bool,
    other_engine: Option<&'static str>,
    /// The kind whose API server seems to answer.
    server: Option<&'static EngineKind>,
}

impl Clues {
    pub fn saw_bytes(&mut self, bytes: &[u8]) {
        self.first_byte = self.first_byte.or(bytes.trim_ascii_start().first().copied());
    }

    pub fn saw_sample(&mut self) {
        self.any_sample = true;
    }

    pub fn saw_server(&mut self, kind: &'static EngineKind) {
        self.server = Some(kind);
    }

    pub fn saw_unread(&mut self, name: &[u8]) {
        let other = OTHER_ENGINES.iter().find(|(prefix, _)| name.starts_with(prefix.as_bytes()));
        self.other_engine = self.other_engine.or(other.map(|(_, engine)| *engine));
        self.server = self.server.or_else(|| names::kind_by_prefix(name));
    }

    pub fn show_other_engine(&self) -> bool {
        self.other_engine.is_some()
    }

    /// A reply that fails before its first sample is no broken metrics page, but something else.
    pub fn explain(&self, failure: Failure) -> Failure {
        let detail = match self.first_byte {
            _ if self.any_sample => return failure,
            Some(b'#') => return failure,
            Some(b'<') => "the reply is HTML, perhaps a login page or a proxy's error page",
            Some(b'{' | b'[') => "the reply is JSON; the URL should end in /metrics",
            _ => "the reply is not in Prometheus's text format",
        };
        Failure::new(Reason::NotMetrics, detail)
    }

    /// What a well-formed page without engines is.
    pub fn refusal(&self) -> Failure {
        match (self.other_engine, self.server) {
            (Some(engine), _) => Failure::new(
                Reason::NotVllm,
                format!("these are the metrics of {engine}, not vLLM's"),
            ),
            (None, Some(kind)) => {
                Failure::new(Reason::NoEngineMetrics, kind.without_engine_metrics)
            }
            (None, None) if self.any_sample => Failure::new(
                Reason::NotVllm,
                "the page has none of vLLM's metrics: another program, or vLLM with --disable-log-stats",
            ),
            (None, None) => Failure::new(Reason::NotMetrics, "the reply has no metrics at all"),
        }
    }
}
