//! The trace spans that vLLM 0.35 sends for finished requests.

use fastrand::Rng;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::common::v1::any_value::Value;
use opentelemetry_proto::tonic::common::v1::{AnyValue, KeyValue};
use opentelemetry_proto::tonic::resource::v1::Resource;
use opentelemetry_proto::tonic::trace::v1::span::SpanKind;
use opentelemetry_proto::tonic::trace::v1::{ResourceSpans, ScopeSpans, Span};
use prost::Message;

use super::request::Request;

/// One process's sender of spans.
pub struct Tracer {
    resource: Vec<KeyValue>,
    ids: Rng,
}

fn attribute(key: &str, value: Value) -> KeyValue {
    KeyValue {
        key: key.to_owned(),
        value: Some(AnyValue { value: Some(value) }),
        ..KeyValue::default()
    }
}

impl Tracer {
    /// `resource` is what `OTEL_RESOURCE_ATTRIBUTES` holds. Equal seeds give equal ids.
    pub fn new(resource: &[(&str, &str)], seed: u64) -> Self {
        let text =
            |&(key, text): &(&str, &str)| attribute(key, Value::StringValue(text.to_owned()));
        Self { resource: resource.iter().map(text).collect(), ids: Rng::with_seed(seed) }
    }

    /// An `ExportTraceServiceRequest`, with a span for each of these that vLLM records a finish for.
    pub fn export(&mut self, requests: &[Request]) -> Vec<u8> {
        let spans = requests.iter().filter_map(|request| self.span(request)).collect();
        let resource_spans = vec![ResourceSpans {
            resource: Some(Resource { attributes: self.resource.clone(), ..Resource::default() }),
            scope_spans: vec![ScopeSpans { spans, ..ScopeSpans::default() }],
            ..ResourceSpans::default()
        }];
        ExportTraceServiceRequest { resource_spans }.encode_to_vec()
    }

    fn span(&mut self, request: &Request) -> Option<Span> {
        let (phases, seconds) = (request.finished()?, Value::DoubleValue);
        let count = |count: u32| Value::IntValue(count.into());
        let attributes = [
            ("latency.time_to_first_token", seconds(request.ttft()?)),
            ("latency.e2e", seconds(request.ended - request.arrived)),
            ("latency.time_in_queue", seconds(phases.queue)),
            ("usage.prompt_tokens", count(phases.prompt_tokens)),
            ("usage.completion_tokens", count(phases.output_tokens)),
            ("latency.time_in_model_prefill", seconds(phases.prefill)),
            ("latency.time_in_model_decode", seconds(phases.decode)),
            ("latency.time_in_model_inference", seconds(phases.prefill + phases.decode)),
            ("request.id", Value::StringValue(format!("chatcmpl-{:016x}", self.ids.u64(..)))),
            ("request.top_p", Value::DoubleValue(1.0)),
            ("request.max_tokens", count(4_096)),
            ("request.temperature", Value::DoubleValue(1.0)),
            ("request.n", count(1)),
        ];
        Some(Span {
            trace_id: self.ids.u128(1..).to_be_bytes().into(),
            span_id: self.ids.u64(1..).to_be_bytes().into(),
            name: "llm_request".to_owned(),
            kind: SpanKind::Server.into(),
            start_time_unix_nano: (request.arrived * 1e9) as u64,
            end_time_unix_nano: (request.ended * 1e9) as u64,
            attributes: attributes
                .map(|(key, value)| attribute(&format!("gen_ai.{key}"), value))
                .into(),
            ..Span::default()
        })
    }
}
