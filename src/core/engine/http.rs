//! What an API server says of its requests, while its page is being read.

use super::draft::count_of;
use super::{Arrivals, EngineKind, Process, Responses};
use crate::core::exposition::Sample;
use crate::core::failure::Failure;

/// The routes on which a POST runs the model. Matched at the end, to allow for a root path.
#[rustfmt::skip]
const INFERENCE_ROUTES: &[&str] = &[
    "/completions", "/completions/batch", "/responses", "/messages", "/chat", "/generate",
    "/invocations", "/embeddings", "/embed", "/pooling", "/classify", "/score", "/rerank",
    "/generative_scoring", "/transcriptions", "/translations", "/decisions", "/systemone",
    "/encode", "/vertex_generate",
];

#[derive(Debug)]
pub(super) struct HttpDraft {
    pub kind: &'static EngineKind,
    pub has_inference_route: bool,
    responses: Option<Responses>,
    arrivals: Arrivals,
    accepted: Option<f64>,
}

struct Request {
    is_post: bool,
    is_inference: bool,
    /// The first digit of its status.
    class: Option<u8>,
}

impl HttpDraft {
    pub fn new(kind: &'static EngineKind) -> Self {
        let arrivals = Arrivals::default();
        Self { kind, has_inference_route: false, responses: None, arrivals, accepted: None }
    }

    fn request(&mut self, sample: &Sample<'_>) -> Request {
        let mut request = Request { is_post: false, is_inference: false, class: None };
        let labels = &self.kind.labels;
        for (name, value) in sample.labels() {
            if name == b"method" {
                request.is_post = value.eq_ignore_ascii_case(b"POST");
            } else if name == labels.status.as_bytes() {
                request.class = value.first().copied();
            } else if name == labels.route.as_bytes() {
                let mut routes = INFERENCE_ROUTES.iter();
                request.is_inference = routes.any(|route| value.ends_with(route.as_bytes()));
            }
        }
        self.has_inference_route |= request.is_inference;
        request
    }

    pub fn take_responses(&mut self, sample: &Sample<'_>) -> Result<(), Failure> {
        let Request { is_post, is_inference, class } = self.request(sample);
        let responses = self.responses.get_or_insert_default();
        let total = match class {
            _ if !is_post => return Ok(()),
            Some(b'5') if is_inference => &mut responses.server_errors,
            Some(b'2') if is_inference => &mut responses.served,
            // A redirect is followed by the request itself, and a 4xx is the client's fault.
            _ => &mut self.arrivals.harmless,
        };
        *total = total.saturating_add(count_of(sample)?);
        Ok(())
    }

    pub fn take_arrivals(&mut self, sample: &Sample<'_>) {
        self.arrivals.begun = self.arrivals.begun.saturating_add(count_of(sample).unwrap_or(0));
    }

    pub fn take_accepted(&mut self, sample: &Sample<'_>) {
        if let Request { is_post: true, is_inference: true, .. } = self.request(sample) {
            *self.accepted.get_or_insert(0.0) += count_of(sample).unwrap_or(0) as f64;
        }
    }

    /// These series name no model, so they say nothing where there are several.
    pub fn give_to(&self, process: &mut Process) {
        if process.engines.windows(2).all(|pair| pair[0].model == pair[1].model) {
            let ended = self.responses.map_or(0, Responses::all);
            (process.responses, process.arrivals) =
                (self.responses, Arrivals { ended, ..self.arrivals });
            process.engines.iter_mut().take(1).for_each(|it| it.load.accepted = self.accepted);
        }
    }
}
