//! Rendered pages, shared between clients and held in bounded memory.
//!
//! A page is rendered straight into gzip, a small fraction of its size, and only that is kept. A
//! client that does not take gzip has it inflated piece by piece. So rendering never waits for a
//! client, and a slow client holds very little.

use std::collections::VecDeque;
use std::io::{self, BufWriter, Read, Write};
use std::pin::Pin;
use std::sync::{Arc, Mutex, Weak};
use std::task::{Context, Poll};

use axum::body::Body;
use bytes::Bytes;
use flate2::Compression;
use flate2::write::GzEncoder;
use hyper::body::{Frame, SizeHint};

use super::refusal::Refusal;
use crate::io::limits::MAX_HELD_BYTES;
use crate::io::listen::Refusals;
use crate::io::sync::lock;

const PIECE_BYTES: usize = 16 << 10;

pub(super) struct Page {
    /// `None` once it has been dropped to make room.
    gzip: Mutex<Option<Box<[u8]>>>,
    gzip_length: usize,
    plain_length: usize,
}

impl Page {
    pub fn render(
        write: impl FnOnce(&mut BufWriter<Compressor>) -> io::Result<()>,
    ) -> io::Result<Self> {
        let compressor =
            Compressor { encoder: GzEncoder::new(Vec::new(), Compression::new(1)), length: 0 };
        let mut out = BufWriter::with_capacity(PIECE_BYTES, compressor);
        write(&mut out)?;
        let Compressor { encoder, length } = out.into_inner()?;
        let gzip = encoder.finish()?.into_boxed_slice();
        Ok(Self { gzip_length: gzip.len(), gzip: Mutex::new(Some(gzip)), plain_length: length })
    }

    pub fn is_held(&self) -> bool {
        lock(&self.gzip).is_some()
    }

    pub fn body(self: Arc<Self>, gzip: bool, refusals: Arc<Refusals>) -> Body {
        let left = if gzip { self.gzip_length } else { self.plain_length };
        let held = Held { page: self, position: 0 };
        let reader: Box<dyn Read + Send> = if gzip {
            Box::new(held)
        } else {
            Box::new(flate2::bufread::GzDecoder::new(io::BufReader::with_capacity(2 << 10, held)))
        };
        Body::new(Pieces { reader, left, refusals })
    }
}

pub(super) struct Compressor {
    encoder: GzEncoder<Vec<u8>>,
    length: usize,
}

impl Write for Compressor {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.encoder.write(bytes).inspect(|written| self.length += written)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The pages that someone still holds, oldest first.
#[derive(Default)]
pub(super) struct Shelf(Mutex<VecDeque<Weak<Page>>>);

impl Shelf {
    pub fn add(&self, page: Page) -> Arc<Page> {
        let mut pages = lock(&self.0);
        let mut older: VecDeque<_> = pages.iter().filter_map(Weak::upgrade).collect();
        let mut held: usize = older.iter().map(|page| page.gzip_length).sum();
        while held > MAX_HELD_BYTES
            && let Some(oldest) = older.pop_front()
        {
            held -= oldest.gzip_length;
            *lock(&oldest.gzip) = None;
        }
        let page = Arc::new(page);
        *pages = older.iter().chain([&page]).map(Arc::downgrade).collect();
        page
    }
}

struct Held {
    page: Arc<Page>,
    position: usize,
}

impl Read for Held {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let gzip = lock(&self.page.gzip);
        let mut rest = gzip
            .as_ref()
            .and_then(|all| all.get(self.position..))
            .ok_or(io::ErrorKind::TimedOut)?;
        rest.read(buffer).inspect(|read| self.position += read)
    }
}

struct Pieces {
    reader: Box<dyn Read + Send>,
    left: usize,
    refusals: Arc<Refusals>,
}

impl hyper::body::Body for Pieces {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
    ) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        if self.left == 0 {
            return Poll::Ready(None);
        }
        let mut piece = vec![0; self.left.min(PIECE_BYTES)];
        self.left -= piece.len();
        let read = self.reader.read_exact(&mut piece);
        let read = read.inspect_err(|_| self.refusals.count(Refusal::SlowReader));
        Poll::Ready(Some(read.map(|()| Frame::data(piece.into()))))
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact(self.left as u64)
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;
    use http_body_util::BodyExt;

    use super::*;

    fn read(body: Body) -> Option<Bytes> {
        body.collect().now_or_never().unwrap().ok().map(|all| all.to_bytes())
    }

    #[test]
    fn both_encodings_give_the_text() {
        let text: String = (0..50_000).map(|line| format!("line {line}\n")).collect();
        let page = Arc::new(Page::render(|out| out.write_all(text.as_bytes())).unwrap());
        assert_eq!(
            read(Arc::clone(&page).body(false, Arc::new(Refusals::of("a reader")))).unwrap(),
            text
        );
        let gzip = read(page.body(true, Arc::new(Refusals::of("a reader")))).unwrap();
        assert_eq!(io::read_to_string(flate2::read::GzDecoder::new(&gzip[..])).unwrap(), text);
    }

    #[test]
    fn the_readers_of_the_oldest_pages_are_cut_off_to_make_room() {
        let (shelf, refusals) = (Shelf::default(), Arc::new(Refusals::of("a reader")));
        let add = || {
            let gzip = Mutex::new(Some(vec![0; 6 << 20].into()));
            shelf.add(Page { gzip, gzip_length: 6 << 20, plain_length: 0 })
        };
        let slow = [(); 5].map(|()| add().body(true, Arc::clone(&refusals)));
        assert_eq!(slow.map(|body| read(body).is_some()), [false, false, true, true, true]);
        assert_eq!(refusals.total(), 2);
    }
}
