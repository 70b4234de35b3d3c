//! Why an export is refused, and the status by which its sender retries or stops.

use http::StatusCode;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::IntoStaticStr)]
pub enum Refusal {
    #[strum(to_string = "it is not an OTLP export of traces in protobuf")]
    Malformed,
    #[strum(to_string = "only traces are taken; over HTTP the URL must end in /v1/traces")]
    NoSuchPath,
    #[strum(to_string = "an export must be sent by POST")]
    NotPost,
    #[strum(to_string = "only gRPC and http/protobuf are taken, not JSON or any other format")]
    UnknownFormat,
    #[strum(to_string = "its compression is neither gzip nor deflate")]
    UnknownCompression,
    #[strum(to_string = "it lacks the credentials of `otlp.authorization`")]
    Unauthenticated,
    #[strum(to_string = "the exporter cannot read the credentials of `otlp.authorization`")]
    CredentialsUnreadable,
    #[strum(to_string = "the export is too large; send smaller batches")]
    TooLarge,
    #[strum(to_string = "spans are coming faster than the limit")]
    TooFast,
    #[strum(to_string = "the export was not whole in time")]
    TooSlow,
    #[strum(to_string = "too many exports are waiting to be read")]
    Busy,
}

/// gRPC's status codes.
#[derive(Clone, Copy)]
pub(super) enum Code {
    InvalidArgument = 3,
    /// Without a delay to wait for, OTLP does not retry it.
    ResourceExhausted = 8,
    Unimplemented = 12,
    Unavailable = 14,
    Unauthenticated = 16,
}

impl Refusal {
    /// Of these, OTLP retries `Unavailable`, 429 and 503.
    pub(super) fn status(self) -> (Code, StatusCode) {
        match self {
            Self::Malformed => (Code::InvalidArgument, StatusCode::BAD_REQUEST),
            Self::NoSuchPath => (Code::Unimplemented, StatusCode::NOT_FOUND),
            Self::NotPost => (Code::Unimplemented, StatusCode::METHOD_NOT_ALLOWED),
            Self::UnknownFormat | Self::UnknownCompression => {
                (Code::Unimplemented, StatusCode::UNSUPPORTED_MEDIA_TYPE)
            }
            Self::Unauthenticated => (Code::Unauthenticated, StatusCode::UNAUTHORIZED),
            Self::TooLarge => (Code::ResourceExhausted, StatusCode::PAYLOAD_TOO_LARGE),
            Self::TooFast => (Code::Unavailable, StatusCode::TOO_MANY_REQUESTS),
            Self::CredentialsUnreadable | Self::TooSlow | Self::Busy => {
                (Code::Unavailable, StatusCode::SERVICE_UNAVAILABLE)
            }
        }
    }
}
