//! The two ways to carry an export: how each frames it, and how each answers.

use std::convert::Infallible;

use bytes::Bytes;
use http::request::Parts;
use http::{HeaderMap, HeaderName, HeaderValue, Method, Response, header};
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full};
use prost::Message;

use super::body::Compression;
use super::refusal::{Code, Refusal};

const GRPC: &str = "application/grpc";
const PROTOBUF: &str = "application/x-protobuf";
const GRPC_STATUS: HeaderName = HeaderName::from_static("grpc-status");
/// Whether a gRPC message is compressed, and its length.
pub(super) const GRPC_PREFIX_BYTES: usize = 5;

pub(super) type Answer = Response<BoxBody<Bytes, Infallible>>;

/// `google.rpc.Status`, which is the body of a refusal over HTTP.
#[derive(Message)]
struct Status {
    #[prost(int32, tag = "1")]
    code: i32,
    #[prost(string, tag = "2")]
    message: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Protocol {
    Grpc,
    Http,
}

/// In lower case, and without parameters.
fn header_word(head: &Parts, name: &str) -> String {
    let text = head.headers.get(name).map(|value| String::from_utf8_lossy(value.as_bytes()));
    text.unwrap_or_default().split(';').next().unwrap_or_default().trim().to_ascii_lowercase()
}

impl Protocol {
    pub fn of(head: &Parts) -> Self {
        if header_word(head, "content-type").starts_with(GRPC) { Self::Grpc } else { Self::Http }
    }

    /// Refuses what is no export of traces, and else gives how it is compressed.
    pub fn examine(self, head: &Parts) -> Result<Compression, Refusal> {
        let (path, formats, encoding) = match self {
            Self::Grpc => (
                "/opentelemetry.proto.collector.trace.v1.TraceService/Export",
                [GRPC, "application/grpc+proto"],
                "grpc-encoding",
            ),
            Self::Http => ("/v1/traces", [PROTOBUF, "application/protobuf"], "content-encoding"),
        };
        if head.uri.path() != path {
            Err(Refusal::NoSuchPath)
        } else if head.method != Method::POST {
            Err(Refusal::NotPost)
        } else if !formats.contains(&header_word(head, "content-type").as_str()) {
            Err(Refusal::UnknownFormat)
        } else {
            header_word(head, encoding).parse().map_err(|_| Refusal::UnknownCompression)
        }
    }

    /// The export in a body, and how that one is compressed.
    pub fn unframe(self, body: Bytes, named: Compression) -> Result<(Bytes, Compression), Refusal> {
        if self == Self::Http {
            return Ok((body, named));
        }
        let (&[flag, ref length @ ..], message) =
            body.split_first_chunk::<GRPC_PREFIX_BYTES>().ok_or(Refusal::Malformed)?;
        let compression = match (flag, named) {
            (0, _) => Compression::None,
            (1, Compression::Gzip | Compression::Deflate) => named,
            _ => return Err(Refusal::Malformed),
        };
        let is_whole = u32::from_be_bytes(*length) as usize == message.len();
        is_whole.then(|| (body.slice_ref(message), compression)).ok_or(Refusal::Malformed)
    }

    pub fn answer(self, outcome: Result<(), Refusal>) -> Answer {
        let (mut answer, format) = match self {
            Self::Grpc => (grpc_answer(outcome), GRPC),
            Self::Http => (http_answer(outcome), PROTOBUF),
        };
        answer.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(format));
        answer
    }
}

/// An export that is taken whole gets an empty message.
fn grpc_answer(outcome: Result<(), Refusal>) -> Answer {
    let Err(refusal) = outcome else {
        let trailers = HeaderMap::from_iter([(GRPC_STATUS, 0.into())]);
        let empty = Full::new(Bytes::from_static(&[0; GRPC_PREFIX_BYTES]));
        return Response::new(empty.with_trailers(std::future::ready(Some(Ok(trailers)))).boxed());
    };
    let mut answer = Answer::default();
    let headers = answer.headers_mut();
    headers.insert(GRPC_STATUS, (refusal.status().0 as i32).into());
    headers.insert("grpc-message", HeaderValue::from_static(refusal.into()));
    headers.insert("grpc-accept-encoding", HeaderValue::from_static("gzip,deflate"));
    answer
}

fn http_answer(outcome: Result<(), Refusal>) -> Answer {
    let Err(refusal) = outcome else { return Answer::default() };
    let (code, status) = refusal.status();
    let body = Status { code: code as i32, message: refusal.to_string() }.encode_to_vec();
    let mut answer = Response::new(Full::from(body).boxed());
    *answer.status_mut() = status;
    if matches!(code, Code::Unavailable) {
        answer.headers_mut().insert(header::RETRY_AFTER, 1.into());
    }
    answer
}
