//! The attributes of one span or resource, by the names that vLLM gives them.

use opentelemetry_proto::tonic::common::v1::KeyValue;
use opentelemetry_proto::tonic::common::v1::any_value::Value;
use opentelemetry_proto::tonic::resource::v1::Resource;
use opentelemetry_proto::tonic::trace::v1 as trace;
use prost::Message;

use super::limits::{SPAN_BYTES, TEXT_BYTES};
use crate::core::labels::MODEL_NAME;
use crate::core::span::{Origin, Span, SpanId};

/// One that is too large or damaged says nothing, and leaves the rest of its export good.
fn decode<M: Message + Default>(bytes: &[u8]) -> M {
    let bytes = if bytes.len() > SPAN_BYTES { &[] } else { bytes };
    M::decode(bytes).unwrap_or_default()
}

fn values(attributes: Vec<KeyValue>) -> impl Iterator<Item = (String, Value)> {
    attributes.into_iter().filter_map(|each| Some((each.key, each.value?.value?)))
}

fn text(value: Value) -> Option<String> {
    let Value::StringValue(mut text) = value else { return None };
    text.truncate(text.floor_char_boundary(TEXT_BYTES));
    text.shrink_to_fit();
    Some(text)
}

/// What is no number is NaN, and so makes its span invalid.
fn number(value: Value) -> f64 {
    match value {
        Value::DoubleValue(number) => number,
        Value::IntValue(number) => number as f64,
        _ => f64::NAN,
    }
}

fn count(value: Value) -> i64 {
    Some(number(value)).filter(|count| count.fract() == 0.0).map_or(-1, |count| count as i64)
}

pub(super) fn read_origin(bytes: &[u8]) -> Origin {
    let mut origin = Origin::default();
    for (key, value) in values(decode::<Resource>(bytes).attributes) {
        match key.as_str() {
            "service.instance.id" => origin.instance_id = text(value),
            "service.name" => origin.service_name = text(value),
            MODEL_NAME => origin.model_name = text(value),
            _ => {}
        }
    }
    origin
}

pub(super) fn read_span(bytes: &[u8]) -> Span {
    let trace::Span { trace_id, span_id, attributes, .. } = decode(bytes);
    let ids = trace_id.try_into().map(u128::from_be_bytes).ok();
    let ids = ids.zip(span_id.try_into().map(u64::from_be_bytes).ok());
    // OpenTelemetry's ids are never zero.
    let id =
        ids.map(|(trace, span)| SpanId { trace, span }).filter(|id| id.trace != 0 && id.span != 0);
    let mut span = Span { id, ..Span::default() };
    for (key, value) in values(attributes) {
        match key.strip_prefix("gen_ai.").unwrap_or_default() {
            "latency.time_to_first_token" => span.first_token = Some(number(value)),
            "latency.e2e" => span.end_to_end = Some(number(value)),
            "latency.time_in_queue" => span.queue = Some(number(value)),
            "latency.time_in_model_decode" => span.decode = Some(number(value)),
            "latency.time_in_model_inference" => span.inference = Some(number(value)),
            "usage.prompt_tokens" => span.prompt_tokens = Some(count(value)),
            "usage.completion_tokens" => span.output_tokens = Some(count(value)),
            "request.n" => span.choices = Some(count(value)),
            "request.id" => span.request_id = text(value),
            _ => {}
        }
    }
    span
}
