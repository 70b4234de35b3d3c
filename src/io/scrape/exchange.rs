//! One request and its reply.
//!
//! hyper's connection holds some 100 kB of buffers, so it is made only when the reply begins, and
//! lasts only until it ends. A target that is slow to answer then costs no more than an idle one.

use std::future::poll_fn;
use std::io;
use std::pin::{Pin, pin};
use std::task::{Context, Poll};

use bytes::Bytes;
use http::{Request, Response};
use http_body_util::{BodyExt, Empty};
use hyper::body::Incoming;
use hyper::client::conn::http1::{Builder, Connection, SendRequest};
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, ReadBuf};

use super::connect::{Stream, tls_failure};
use crate::core::failure::{Failure, Reason};
use crate::io::limits::MAX_REPLY_HEAD_BYTES;
use crate::io::net::root_cause;

pub struct Exchange<'a> {
    sender: SendRequest<Empty<Bytes>>,
    /// Gone once it has closed, which is how its request and body learn of that.
    connection: Option<Connection<TokioIo<Answering<'a>>, Empty<Bytes>>>,
}

impl<'a> Exchange<'a> {
    /// Sends `request`, which is the whole text of a GET, and reads the head of its reply.
    pub async fn start(
        stream: &'a mut Stream,
        request: &[u8],
    ) -> Result<(Self, Response<Incoming>), Failure> {
        let first_byte = ask(stream, request).await.map_err(|error| broken(&error))?;
        // Boxed, so that a scrape stays small while it waits above.
        Box::pin(Self::read_head(Answering { stream, first_byte: Some(first_byte), asked: false }))
            .await
    }

    async fn read_head(stream: Answering<'a>) -> Result<(Self, Response<Incoming>), Failure> {
        let mut builder = Builder::new();
        // The head must fit in one read.
        builder.read_buf_exact_size(Some(MAX_REPLY_HEAD_BYTES));
        let (mut sender, connection) =
            builder.handshake(TokioIo::new(stream)).await.map_err(bad_head)?;
        let reply = sender.send_request(Request::default());
        let mut exchange = Self { sender, connection: Some(connection) };
        // One turn for hyper to make its request, so that the next one reads without a wait.
        exchange.drive(std::future::ready(())).await;
        let response = exchange.drive(reply).await.map_err(bad_head)?;
        Ok((exchange, response))
    }

    pub async fn next_piece(&mut self, body: &mut Incoming) -> Result<Option<Bytes>, Failure> {
        match self.drive(body.frame()).await {
            // Trailers read as an empty piece.
            Some(Ok(frame)) => Ok(Some(frame.into_data().unwrap_or_default())),
            Some(Err(error)) => {
                let detail =
                    format!("the connection broke within the reply: {}", root_cause(&error));
                Err(Failure::new(Reason::Truncated, detail))
            }
            None => Ok(None),
        }
    }

    /// Whether the stream can carry another request.
    pub async fn finish(mut self) -> bool {
        self.drive(std::future::ready(())).await;
        let is_ready = self.sender.is_ready();
        is_ready && self.connection.is_some_and(|open| open.into_parts().read_buf.is_empty())
    }

    /// Runs the connection in this task, beside `work`, so that no piece is handed between tasks.
    async fn drive<T>(&mut self, work: impl Future<Output = T>) -> T {
        let mut work = pin!(work);
        poll_fn(|context| self.poll_with(work.as_mut(), context)).await
    }

    fn poll_with<T>(
        &mut self,
        work: Pin<&mut impl Future<Output = T>>,
        context: &mut Context<'_>,
    ) -> Poll<T> {
        self.connection.take_if(|open| open.poll_without_shutdown(context).is_ready());
        work.poll(context)
    }
}

async fn ask(stream: &mut Stream, request: &[u8]) -> io::Result<u8> {
    stream.write_all(request).await?;
    stream.flush().await?;
    stream.read_u8().await
}

/// A stream whose reply has begun, made to look as hyper expects it: silent until it is asked.
/// What hyper writes is dropped, since the real request has been sent.
struct Answering<'a> {
    stream: &'a mut Stream,
    first_byte: Option<u8>,
    asked: bool,
}

impl AsyncRead for Answering<'_> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        if !self.asked {
            context.waker().wake_by_ref();
            return Poll::Pending;
        }
        match self.first_byte.take_if(|_| buffer.remaining() > 0) {
            Some(byte) => {
                buffer.put_slice(&[byte]);
                Poll::Ready(Ok(()))
            }
            None => Pin::new(&mut *self.stream).poll_read(context, buffer),
        }
    }
}

impl AsyncWrite for Answering<'_> {
    fn poll_write(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.asked = true;
        Poll::Ready(Ok(bytes.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}

fn broken(error: &io::Error) -> Failure {
    tls_failure(error).unwrap_or_else(|| {
        let detail = match error.kind() {
            io::ErrorKind::UnexpectedEof => "the server hung up without a reply".to_owned(),
            _ => format!("the connection broke before a reply: {error}"),
        };
        Failure::new(Reason::Connect, format!("{detail}; check the port and the scheme"))
    })
}

fn bad_head(error: hyper::Error) -> Failure {
    if error.is_parse() {
        let detail =
            format!("the reply is not valid HTTP ({error}); check the port and the scheme");
        return Failure::new(Reason::NotMetrics, detail);
    }
    let detail = format!("the connection broke within the reply's headers: {}", root_cause(&error));
    Failure::new(Reason::Truncated, detail)
}
