//! Getting one target's page: the connection, the request, redirects and the deadline.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use http::header::LOCATION;
use http::{HeaderValue, Response, StatusCode};
use hyper::body::Incoming;
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::{Instant, timeout_at};
use url::{Host, Position, Url};

use super::body::{self, Sink};
use super::connect::{self, Stream};
use super::exchange::Exchange;
use super::keys::Keys;
use super::resolve::Resolver;
use super::sockets::Sockets;
use crate::config::{Endpoint, ScrapeLimits};
use crate::core::failure::{Failure, Reason};
use crate::core::target::TargetId;
use crate::core::time::duration_label;
use crate::io::limits::MAX_REDIRECTS;

/// A deadline that we notice this late passed while we were not running.
const OVERSLEPT: Duration = Duration::from_millis(50);
/// When the second deadline is noticed this late too, the timeout says nothing about the target.
const STARVED: Duration = Duration::from_millis(500);
/// Compressing would cost the server's event loop more than the bytes cost the network.
const FIXED_HEADERS: &str = concat!(
    "\r\nAccept: text/plain;version=0.0.4",
    "\r\nAccept-Encoding: identity",
    "\r\nUser-Agent: vllm-slo-exporter/",
    env!("CARGO_PKG_VERSION"),
);

/// Fetches a page once, on a new connection, and hands its pieces to `sink` as they arrive.
pub async fn fetch(
    endpoint: &Endpoint,
    limits: ScrapeLimits,
    mut sink: impl FnMut(&[u8]) -> Result<(), Failure> + Send,
) -> Result<(), Failure> {
    let keys = Keys::new(&endpoint.access);
    Fetcher::new(endpoint, keys, limits).fetch(&mut sink).await
}

pub struct Fetcher {
    id: TargetId,
    url: Result<Url, url::ParseError>,
    keys: Arc<Keys>,
    limits: ScrapeLimits,
    resolver: Resolver,
    /// Open to the URL's own origin.
    idle: Option<Stream>,
    permit: Option<OwnedSemaphorePermit>,
    stage: Stage,
}

/// What a scrape is waiting for.
#[derive(Clone, Copy)]
enum Stage {
    Secrets,
    Address,
    Connection,
    Handshake,
    Reply,
    Page,
}

impl Stage {
    fn timed_out(self, time: Duration) -> Failure {
        let (reason, what) = match self {
            Self::Secrets => (Reason::Credentials, "the credentials' files could not be read"),
            Self::Address => (Reason::Dns, Failure::NO_RESOLVER),
            Self::Connection => (Reason::Timeout, "the server did not accept the connection"),
            Self::Handshake => (Reason::Timeout, "the TLS handshake did not finish"),
            Self::Reply => (Reason::Timeout, "the server did not answer"),
            Self::Page => (Reason::Timeout, "the reply began, but did not end"),
        };
        Failure::new(reason, format!("{what} within {}", duration_label(time)))
    }
}

impl Fetcher {
    pub fn new(endpoint: &Endpoint, keys: Arc<Keys>, limits: ScrapeLimits) -> Self {
        let id = endpoint.target.id.clone();
        let (url, resolver) = (Url::parse(&endpoint.url), Resolver::default());
        Self { id, url, keys, limits, resolver, idle: None, permit: None, stage: Stage::Secrets }
    }

    pub fn id(&self) -> &TargetId {
        &self.id
    }

    pub async fn reserve_socket(&mut self, sockets: &Sockets) -> Result<(), Failure> {
        if self.permit.is_none() {
            self.permit = Some(sockets.reserve(self.limits.timeout).await?);
        }
        Ok(())
    }

    pub fn release_socket_unless(&mut self, is_wanted: bool, sockets: &Sockets) {
        if !is_wanted || self.idle.is_none() || sockets.are_scarce() {
            (self.idle, self.permit) = (None, None);
        }
    }

    pub async fn fetch(&mut self, sink: &mut Sink<'_>) -> Result<(), Failure> {
        let time = self.limits.timeout;
        let deadline = Instant::now() + time;
        let outcome = {
            let mut work = pin!(self.follow_redirects(sink));
            match timeout_at(deadline, &mut work).await {
                // The delay was ours, so the target gets its time again.
                Err(_) if deadline.elapsed() > OVERSLEPT => {
                    let deadline = Instant::now() + time;
                    match timeout_at(deadline, work).await {
                        Err(_) if deadline.elapsed() > STARVED => return Err(starved()),
                        outcome => outcome,
                    }
                }
                outcome => outcome,
            }
        };
        outcome.unwrap_or_else(|_| Err(self.stage.timed_out(time)))
    }

    async fn follow_redirects(&mut self, sink: &mut Sink<'_>) -> Result<(), Failure> {
        let mut url = self.url.clone().map_err(bad_url)?;
        self.stage = Stage::Secrets;
        let authorization = self.keys.authorization().await?;
        for _ in 0..=MAX_REDIRECTS {
            match self.get(&url, authorization.as_ref(), sink).await? {
                Some(next) => url = next,
                None => return Ok(()),
            }
        }
        Err(Failure::new(Reason::Redirect, format!("more than {MAX_REDIRECTS} redirects in a row")))
    }

    /// Reads the page at `url`, or tells where it has moved.
    async fn get(
        &mut self,
        url: &Url,
        authorization: Option<&HeaderValue>,
        sink: &mut Sink<'_>,
    ) -> Result<Option<Url>, Failure> {
        let is_own_origin = self.url.as_ref().is_ok_and(|own| own.scheme() == url.scheme());
        let request = request(url, authorization);
        let mut kept = self.idle.take().filter(|_| is_own_origin);
        loop {
            let is_reused = kept.is_some();
            let mut stream = match kept.take() {
                Some(stream) => stream,
                // Boxed: it is the largest part of a scrape, and most do without it.
                None => Box::pin(self.connect(url)).await?,
            };
            self.stage = Stage::Reply;
            let (mut exchange, response) = match Exchange::start(&mut stream, &request).await {
                // vLLM closes a connection that has been idle for five seconds.
                Err(_) if is_reused => continue,
                // Some proxies say so before they close one.
                Ok((_, reply)) if is_reused && reply.status() == StatusCode::REQUEST_TIMEOUT => {
                    continue;
                }
                started => started?,
            };
            self.stage = Stage::Page;
            let moved = destination(url, &response, authorization.is_some())?;
            if moved.is_none() {
                body::read(&mut exchange, response, self.limits.max_body_bytes, sink).await?;
            } else {
                drop(response);
            }
            if exchange.finish().await && is_own_origin {
                self.idle = Some(stream);
            }
            return Ok(moved);
        }
    }

    async fn connect(&mut self, url: &Url) -> Result<Stream, Failure> {
        let time = self.limits.timeout;
        self.stage = Stage::Secrets;
        let tls = if url.scheme() == "https" { Some(self.keys.tls().await?) } else { None };
        self.stage = Stage::Address;
        let addresses: &[_] = match url.host().ok_or(url::ParseError::EmptyHost).map_err(bad_url)? {
            Host::Domain(name) => self.resolver.addresses(name, time / 4).await?,
            Host::Ipv4(address) => &[address.into()],
            Host::Ipv6(address) => &[address.into()],
        };
        self.stage = Stage::Connection;
        let port = url.port_or_known_default().unwrap_or_default();
        let stream = connect::tcp(addresses, port, time).await?;
        let Some(tls) = tls else { return Ok(Box::new(stream)) };
        self.stage = Stage::Handshake;
        let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        connect::tls(stream, tls, self.keys.access().tls.server_name.as_deref().unwrap_or(host))
            .await
    }
}

/// Nothing here can hold a line break: a URL is percent-encoded, and a header's value is checked.
fn request(url: &Url, authorization: Option<&HeaderValue>) -> Vec<u8> {
    let path = &url[Position::BeforePath..Position::AfterQuery];
    let host = &url[Position::BeforeHost..Position::AfterPort];
    let mut text = ["GET ", path, " HTTP/1.1\r\nHost: ", host, FIXED_HEADERS].concat().into_bytes();
    if let Some(value) = authorization {
        text.extend([b"\r\nAuthorization: ", value.as_bytes()].concat());
    }
    text.extend(b"\r\n\r\n");
    text
}

/// Where a redirect leads, or nothing for a page. Any other reply is a failure.
fn destination(
    url: &Url,
    response: &Response<Incoming>,
    sent_credentials: bool,
) -> Result<Option<Url>, Failure> {
    let status = response.status();
    let (reason, hint) = match status.as_u16() {
        200 => return Ok(None),
        301..=303 | 307 | 308 => return redirect(url, response).map(Some),
        401 | 403 if sent_credentials => (Reason::Unauthorized, " to the configured credentials"),
        401 | 403 => (Reason::Unauthorized, "; set `authorization` or `basic_auth`"),
        404 => (Reason::HttpStatus, "; the path is wrong, or its metrics are turned off"),
        501 => (Reason::HttpStatus, "; its metrics may be turned off"),
        _ => (Reason::HttpStatus, ""),
    };
    let phrase = StatusCode::canonical_reason(&status).map(|phrase| format!(" {phrase}"));
    let (code, phrase) = (status.as_u16(), phrase.unwrap_or_default());
    Err(Failure::new(reason, format!("the server answered {code}{phrase}{hint}")))
}

/// Only to the same server, or up to its HTTPS port: credentials go along, and another server's
/// counters would be taken for this one's.
fn redirect(from: &Url, response: &Response<Incoming>) -> Result<Url, Failure> {
    let location = response.headers().get(LOCATION).and_then(|value| value.to_str().ok());
    let to = location.and_then(|location| from.join(location).ok()).ok_or_else(|| {
        Failure::new(Reason::Redirect, "the server redirects without a valid `Location`")
    })?;
    let is_upgrade = (from.scheme(), to.scheme(), to.port()) == ("http", "https", None);
    if to.origin() == from.origin() || (is_upgrade && to.host() == from.host()) {
        return Ok(to);
    }
    let detail = format!(
        "the server redirects to {}, which is not followed; if that is the server and no \
         login form, make it the target",
        to.origin().ascii_serialization()
    );
    Err(Failure::new(Reason::Redirect, detail))
}

fn starved() -> Failure {
    Failure::new(
        Reason::OutOfResources,
        "the exporter has too little CPU to read the reply in time",
    )
}

fn bad_url(error: impl std::fmt::Display) -> Failure {
    Failure::new(Reason::Connect, format!("the URL cannot be requested: {error}"))
}
