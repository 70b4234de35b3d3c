//! One request and its reply. hyper's connection, and with it every buffer, lasts only that long.

use std::error::Error;
use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::task::{Context, Poll};

use bytes::Bytes;
use http::{Request, Response};
use http_body_util::{BodyExt, Empty};
use hyper::body::Incoming;
use hyper::client::conn::http1::{Builder, Connection, SendRequest};
use hyper_util::rt::TokioIo;

use super::connect::{Stream, tls_failure};
use crate::core::failure::{Failure, Reason};

/// The size of one read, and the most that a reply's headers may take.
const READ_BYTES: usize = 32 << 10;

pub struct Exchange<'a> {
    sender: SendRequest<Empty<Bytes>>,
    /// Gone once it has closed, which is how its request and body learn of that.
    connection: Option<Connection<TokioIo<&'a mut Stream>, Empty<Bytes>>>,
}

impl<'a> Exchange<'a> {
    pub async fn start(
        stream: &'a mut Stream,
        request: Request<Empty<Bytes>>,
    ) -> Result<(Self, Response<Incoming>), Failure> {
        let mut builder = Builder::new();
        builder.read_buf_exact_size(Some(READ_BYTES)).title_case_headers(true);
        let (mut sender, connection) =
            builder.handshake(TokioIo::new(stream)).await.map_err(no_reply)?;
        let reply = sender.send_request(request);
        let mut exchange = Self { sender, connection: Some(connection) };
        let response = exchange.drive(reply).await.map_err(no_reply)?;
        Ok((exchange, response))
    }

    pub async fn next_piece(&mut self, body: &mut Incoming) -> Result<Option<Bytes>, Failure> {
        match self.drive(body.frame()).await {
            // Trailers read as an empty piece.
            Some(Ok(frame)) => Ok(Some(frame.into_data().unwrap_or_default())),
            Some(Err(error)) => {
                let detail =
                    format!("the connection broke within the page: {}", root_cause(&error));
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

fn no_reply(error: hyper::Error) -> Failure {
    if let Some(failure) = error.source().and_then(|cause| tls_failure(cause.downcast_ref()?)) {
        return failure;
    }
    if error.is_parse() {
        let detail =
            format!("the reply is not valid HTTP ({error}); check the port and the scheme");
        return Failure::new(Reason::NotMetrics, detail);
    }
    let cause = root_cause(&error);
    Failure::new(Reason::Connect, format!("no reply ({cause}); check the port and the scheme"))
}

fn root_cause<'e>(error: &'e (dyn Error + 'static)) -> &'e (dyn Error + 'static) {
    error.source().map_or(error, root_cause)
}
