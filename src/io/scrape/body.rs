//! A reply's body to the page's bytes, inflated if need be and never past the limit.

use std::io::Write;

use bytesize::ByteSize;
use flate2::write::MultiGzDecoder;
use http::Response;
use http::header::CONTENT_ENCODING;
use hyper::body::{Body, Incoming};

use super::exchange::Exchange;
use crate::core::failure::{Failure, Reason};

/// After this much of one page, the other targets get a turn.
const TURN_BYTES: u64 = 128 << 10;

/// Takes a page piece by piece, and may refuse it.
pub type Sink<'a> = dyn FnMut(&[u8]) -> Result<(), Failure> + Send + 'a;

pub async fn read(
    exchange: &mut Exchange<'_>,
    response: Response<Incoming>,
    max_bytes: u64,
    sink: &mut Sink<'_>,
) -> Result<(), Failure> {
    let mut gzip = is_gzip(&response)?.then(|| Box::new(MultiGzDecoder::new(Vec::new())));
    let mut body = response.into_body();
    if body.size_hint().lower() > max_bytes {
        return Err(too_large(max_bytes));
    }
    let (mut received, mut inflated) = (Meter::new(max_bytes), Meter::new(max_bytes));
    while let Some(piece) = exchange.next_piece(&mut body).await? {
        received.count(piece.len()).await?;
        let Some(gzip) = &mut gzip else {
            sink(&piece)?;
            continue;
        };
        // Each write inflates a few tens of kilobytes at most.
        let mut rest = &piece[..];
        while !rest.is_empty() {
            let taken = gzip.write(rest).ok().filter(|taken| *taken > 0);
            rest = taken.and_then(|taken| rest.get(taken..)).ok_or_else(|| {
                Failure::new(
                    Reason::Malformed,
                    "the reply is said to be gzip, but does not inflate",
                )
            })?;
            inflated.count(gzip.get_ref().len()).await?;
            sink(gzip.get_ref())?;
            gzip.get_mut().clear();
        }
    }
    let Some(gzip) = gzip else { return Ok(()) };
    let last = gzip
        .finish()
        .map_err(|_| Failure::new(Reason::Truncated, "the reply's gzip data is cut or damaged"))?;
    inflated.count(last.len()).await?;
    sink(&last)
}

fn is_gzip(response: &Response<Incoming>) -> Result<bool, Failure> {
    let Some(encoding) = response.headers().get(CONTENT_ENCODING) else { return Ok(false) };
    match encoding.as_bytes().to_ascii_lowercase().as_slice() {
        b"" | b"identity" => Ok(false),
        b"gzip" | b"x-gzip" => Ok(true),
        _ => {
            let detail = format!("the reply has the encoding {encoding:?}; only gzip can be read");
            Err(Failure::new(Reason::Malformed, detail))
        }
    }
}

struct Meter {
    bytes: u64,
    max_bytes: u64,
}

impl Meter {
    fn new(max_bytes: u64) -> Self {
        Self { bytes: 0, max_bytes }
    }

    async fn count(&mut self, more: usize) -> Result<(), Failure> {
        let turn = self.bytes / TURN_BYTES;
        self.bytes += more as u64;
        if self.bytes > self.max_bytes {
            return Err(too_large(self.max_bytes));
        }
        if self.bytes / TURN_BYTES > turn {
            tokio::task::yield_now().await;
        }
        Ok(())
    }
}

fn too_large(max_bytes: u64) -> Failure {
    let detail =
        format!("the reply is larger than `scrape.max_body_size`, {}", ByteSize(max_bytes));
    Failure::new(Reason::BodyTooLarge, detail)
}
