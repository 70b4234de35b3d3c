//! One client's connection, and the limits on its time and size.

use std::convert::Infallible;
use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::response::{IntoResponse, Response};
use http::{Request, StatusCode, header};
use http_body_util::BodyExt;
use hyper::body::{Body as _, Incoming};
use hyper::server::conn::http1;
use hyper::service::{Service as _, service_fn};
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio::sync::watch;
use tokio::time::{Instant, timeout_at};
use tracing::debug;

use super::refusal::Refusal;
use super::security::Security;
use crate::io::limits::{IDLE_TIME, MAX_HEADERS, MAX_REQUEST_BYTES, TIME_TO_ASK, TIME_TO_READ};
use crate::io::listen::{Quiet, Refusals};
use crate::io::sync::lock;

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    /// Includes a TLS handshake.
    Asking,
    Answering,
    Idle,
}

impl Phase {
    /// How long it may last, and what it is called when it lasts longer.
    fn limit(self) -> (Duration, Option<Refusal>) {
        match self {
            Self::Asking => (TIME_TO_ASK, Some(Refusal::SlowRequest)),
            Self::Answering => (TIME_TO_READ, Some(Refusal::SlowReader)),
            Self::Idle => (IDLE_TIME, None),
        }
    }
}

pub(super) struct Activity {
    phase: watch::Sender<(Phase, Instant)>,
    last_write: Mutex<Instant>,
}

impl Default for Activity {
    fn default() -> Self {
        let now = Instant::now();
        Self { phase: watch::Sender::new((Phase::Asking, now)), last_write: Mutex::new(now) }
    }
}

impl Quiet for Activity {
    /// The time since it last took a byte from us or changed phase. Sending a request drip by drip
    /// does not count.
    fn quiet_for(&self) -> Duration {
        self.phase.borrow().1.max(*lock(&self.last_write)).elapsed()
    }
}

impl Activity {
    fn enter(&self, phase: Phase) {
        self.phase.send_replace((phase, Instant::now()));
    }

    /// Ends when a phase has lasted too long.
    async fn overdue(&self) -> Option<Refusal> {
        let mut changes = self.phase.subscribe();
        loop {
            let (phase, since) = *changes.borrow_and_update();
            let (limit, refusal) = phase.limit();
            if timeout_at(since + limit, changes.changed()).await.is_err() {
                return refusal;
            }
        }
    }
}

/// Lives as long as the body of an answer.
struct Answering(Arc<Activity>);

impl Drop for Answering {
    fn drop(&mut self) {
        self.0.enter(Phase::Idle);
    }
}

pub(super) struct Service {
    pub router: Router,
    pub security: Arc<Security>,
    pub refusals: Arc<Refusals>,
}

impl Service {
    pub async fn serve(self: Arc<Self>, stream: TcpStream, activity: Arc<Activity>) {
        let stream = Watched { stream, activity: Arc::clone(&activity) };
        let talk = async {
            let Some(tls) = self.security.current().tls.clone() else {
                return self.speak_http(stream, &activity).await;
            };
            match tls.accept(stream).await {
                Ok(stream) => self.speak_http(stream, &activity).await,
                Err(error) => {
                    debug!("a web client's TLS handshake failed: {error}");
                    None
                }
            }
        };
        let refusal = tokio::select! {
            biased;
            refusal = talk => refusal,
            refusal = activity.overdue() => refusal,
        };
        if let Some(refusal) = refusal {
            self.refusals.count(refusal);
        }
    }

    async fn speak_http(
        &self,
        stream: impl AsyncRead + AsyncWrite + Unpin,
        activity: &Arc<Activity>,
    ) -> Option<Refusal> {
        let answer = service_fn(|request| async move {
            activity.enter(Phase::Answering);
            let answering = Answering(Arc::clone(activity));
            let response = self.answer(request).await;
            let watched = |body: Body| {
                body.map_err(move |error| {
                    let _held = &answering;
                    error
                })
            };
            Ok::<_, Infallible>(response.map(watched))
        });
        let ended = http1::Builder::new()
            .header_read_timeout(None)
            .half_close(true)
            .max_headers(MAX_HEADERS)
            .max_header_size(MAX_REQUEST_BYTES)
            .max_buf_size(MAX_REQUEST_BYTES)
            .serve_connection(TokioIo::new(stream), answer)
            .await;
        ended.is_err_and(|error| error.is_parse_too_large()).then_some(Refusal::Oversized)
    }

    async fn answer(&self, request: Request<Incoming>) -> Response {
        let policy = self.security.current();
        let mut response = if request.body().size_hint().lower() > MAX_REQUEST_BYTES as u64 {
            self.refusals.count(Refusal::Oversized);
            let close = [(header::CONNECTION, "close")];
            (StatusCode::PAYLOAD_TOO_LARGE, close, "No route takes a body.\n").into_response()
        } else if let Some(denial) = policy.users.deny(request.headers(), &self.refusals).await {
            denial
        } else {
            let Ok(response) = TowerToHyperService::new(self.router.clone()).call(request).await;
            response
        };
        response.headers_mut().extend(policy.headers.clone());
        response
    }
}

/// A socket that notes when a request begins, and when the client takes bytes.
struct Watched {
    stream: TcpStream,
    activity: Arc<Activity>,
}

impl AsyncRead for Watched {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let poll = Pin::new(&mut self.stream).poll_read(context, buffer);
        if poll.is_ready() && self.activity.phase.borrow().0 == Phase::Idle {
            self.activity.enter(Phase::Asking);
        }
        poll
    }
}

impl AsyncWrite for Watched {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let poll = Pin::new(&mut self.stream).poll_write_vectored(context, slices);
        if poll.is_ready() {
            *lock(&self.activity.last_write) = Instant::now();
        }
        poll
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
