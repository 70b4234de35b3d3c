//! Finds the request spans in an `ExportTraceServiceRequest`.
//!
//! Decoded whole, an export of empty spans would take a hundred times its size. So its envelopes
//! are walked, and only one resource or span at a time is decoded.

use bytes::Bytes;
use prost::encoding::{DecodeContext, WireType, decode_key, skip_field};

use super::limits::EXPORT_SPANS;
use super::refusal::Refusal;
use super::span::{read_origin, read_span};
use crate::core::span::{Batch, REQUEST_SPAN};

/// Field numbers of `ExportTraceServiceRequest`, `ResourceSpans`, `ScopeSpans` and `Span`.
const RESOURCE_SPANS: u32 = 1;
const RESOURCE: u32 = 1;
const SCOPE_SPANS: u32 = 2;
const SPANS: u32 = 2;
const NAME: u32 = 5;

/// The requests of one process. Behind a collector, one export holds many.
pub struct Part {
    pub batch: Batch,
    /// An export of this part alone, as it was sent.
    pub export: Bytes,
}

/// The parts that hold a request span.
pub fn read_export(export: &Bytes) -> Result<Vec<Part>, Refusal> {
    let (mut parts, mut room, mut is_export) = (Vec::new(), EXPORT_SPANS, export.is_empty());
    visit(export, RESOURCE_SPANS, |resource_spans, field| {
        is_export = true;
        let mut batch = Batch::default();
        visit(resource_spans, SCOPE_SPANS, |scope_spans, _| {
            visit(scope_spans, SPANS, |span, _| {
                if last(span, NAME)? == REQUEST_SPAN.as_bytes() {
                    room = room.checked_sub(1).ok_or(Refusal::TooLarge)?;
                    batch.spans.push(read_span(span));
                }
                Ok(())
            })
        })?;
        if !batch.spans.is_empty() {
            batch.origin = read_origin(last(resource_spans, RESOURCE)?);
            parts.push(Part { batch, export: export.slice_ref(field) });
        }
        Ok(())
    })?;
    // Much rubbish reads as fields that a later version might have.
    is_export.then_some(parts).ok_or(Refusal::Malformed)
}

fn last(message: &[u8], number: u32) -> Result<&[u8], Refusal> {
    let mut found = &message[..0];
    visit(message, number, |value, _| {
        found = value;
        Ok(())
    })?;
    Ok(found)
}

/// Shows each length-delimited field of this number: its value, and the field whole.
fn visit<'a>(
    mut rest: &'a [u8],
    number: u32,
    mut show: impl FnMut(&'a [u8], &'a [u8]) -> Result<(), Refusal>,
) -> Result<(), Refusal> {
    while !rest.is_empty() {
        let start = rest;
        let (found, kind) = decode_key(&mut rest).map_err(|_| Refusal::Malformed)?;
        let mut value = rest;
        skip_field(kind, found, &mut rest, DecodeContext::default())
            .map_err(|_| Refusal::Malformed)?;
        if found == number {
            let length = prost::decode_length_delimiter(&mut value).ok();
            let length = length.filter(|_| kind == WireType::LengthDelimited);
            let value = length.and_then(|length| value.get(..length)).ok_or(Refusal::Malformed)?;
            show(value, &start[..start.len() - rest.len()])?;
        }
    }
    Ok(())
}
