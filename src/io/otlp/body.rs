//! An export's bytes, within the limits on their size.

use std::io::Read;

use bytes::Bytes;
use flate2::read::{MultiGzDecoder, ZlibDecoder};
use http_body_util::BodyExt;
use hyper::body::{Body, Incoming};
use tokio::sync::{Semaphore, SemaphorePermit};

use super::limits::EXPORT_BYTES;
use super::refusal::Refusal;

#[derive(Clone, Copy, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Compression {
    #[strum(serialize = "", serialize = "identity")]
    None,
    Gzip,
    Deflate,
}

/// The body, and the room that it takes among all that are in flight.
pub(super) async fn receive<'a>(
    body: &mut Incoming,
    most_bytes: usize,
    room: &'a Semaphore,
) -> Result<(Bytes, SemaphorePermit<'a>), Refusal> {
    let take = |bytes: usize| room.try_acquire_many(bytes as u32).map_err(|_| Refusal::Busy);
    if body.size_hint().lower() > most_bytes as u64 {
        return Err(Refusal::TooLarge);
    }
    let (mut bytes, mut taken) = (Vec::new(), take(0)?);
    while let Some(frame) = body.frame().await {
        let piece = frame.map_err(|_| Refusal::TooSlow)?.into_data().unwrap_or_default();
        if bytes.len() + piece.len() > most_bytes {
            return Err(Refusal::TooLarge);
        }
        taken.merge(take(piece.len())?);
        bytes.extend_from_slice(&piece);
    }
    Ok((bytes.into(), taken))
}

/// `work` rises by the bytes that came out, also where they are then refused.
pub(super) fn inflate(
    body: Bytes,
    compression: Compression,
    work: &mut usize,
) -> Result<Bytes, Refusal> {
    let decoder: &mut dyn Read = match compression {
        Compression::None => return Ok(body),
        Compression::Gzip => &mut MultiGzDecoder::new(&body[..]),
        Compression::Deflate => &mut ZlibDecoder::new(&body[..]),
    };
    let mut inflated = Vec::new();
    let read = decoder.take(EXPORT_BYTES as u64 + 1).read_to_end(&mut inflated);
    *work += inflated.len();
    match read {
        Ok(length) if length > EXPORT_BYTES => Err(Refusal::TooLarge),
        Ok(_) => Ok(inflated.into()),
        Err(_) => Err(Refusal::Malformed),
    }
}
