//! Takes one export from its sender, or refuses it.

use std::net::IpAddr;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use bytes::Bytes;
use http::request::Parts;
use http::{HeaderValue, Request, header};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use ring::digest::{SHA256, digest};
use tokio::sync::{Semaphore, mpsc, watch};
use tokio::time::{timeout, timeout_at};

use super::addresses::AddressBook;
use super::body::{self, Compression};
use super::export::{Part, read_export};
use super::limits::{BYTES_IN_FLIGHT, EXPORT_BYTES, EXPORT_TIME};
use super::protocol::{Answer, GRPC_PREFIX_BYTES, Protocol};
use super::rate::Rate;
use super::refusal::Refusal;
use crate::config::Credentials;
use crate::io::listen::Refusals;
use crate::io::net::authorization_header;
use crate::io::sync::lock;

/// A sender that is cut off while it writes never reads its refusal, and tries again.
const REFUSED_BODY_TIME: Duration = Duration::from_secs(2);

pub(super) struct Intake<T> {
    credentials: Option<Credentials>,
    pub refusals: Arc<Refusals>,
    book: watch::Receiver<AddressBook>,
    rate: Mutex<Rate>,
    room: Semaphore,
    prepare: fn(Part) -> Vec<T>,
    /// Locked from inflating to handing over, so that only one export is in memory in that form.
    output: tokio::sync::Mutex<mpsc::Sender<T>>,
}

impl<T> Intake<T> {
    pub fn new(
        credentials: Option<Credentials>,
        refusals: Arc<Refusals>,
        book: watch::Receiver<AddressBook>,
        prepare: fn(Part) -> Vec<T>,
        output: mpsc::Sender<T>,
    ) -> Self {
        let (rate, room) = (Rate { paid_until: Instant::now() }, Semaphore::new(BYTES_IN_FLIGHT));
        Self {
            credentials,
            refusals,
            book,
            rate: rate.into(),
            room,
            prepare,
            output: output.into(),
        }
    }

    pub async fn answer(&self, request: Request<Incoming>, sender: IpAddr) -> Answer {
        let (head, mut body) = request.into_parts();
        let protocol = Protocol::of(&head);
        let outcome = self.take(protocol, &head, &mut body, sender).await;
        if let Err(refusal) = outcome {
            self.refusals.count(refusal);
            let discard = async move { while let Some(Ok(_)) = body.frame().await {} };
            tokio::spawn(timeout(REFUSED_BODY_TIME, discard));
        }
        protocol.answer(outcome)
    }

    async fn take(
        &self,
        protocol: Protocol,
        head: &Parts,
        body: &mut Incoming,
        sender: IpAddr,
    ) -> Result<(), Refusal> {
        let compression = protocol.examine(head)?;
        self.authenticate(head)?;
        self.check_rate()?;
        let deadline = (Instant::now() + EXPORT_TIME).into();
        let framing = if protocol == Protocol::Grpc { GRPC_PREFIX_BYTES } else { 0 };
        let receiving =
            timeout_at(deadline, body::receive(body, EXPORT_BYTES + framing, &self.room));
        let (bytes, _room) = receiving.await.map_err(|_| Refusal::TooSlow)??;
        let (export, compression) = protocol.unframe(bytes, compression)?;
        let reading = timeout_at(deadline, self.hand_over(export, compression, sender));
        reading.await.map_err(|_| Refusal::Busy)?
    }

    fn authenticate(&self, head: &Parts) -> Result<(), Refusal> {
        let Some(credentials) = &self.credentials else { return Ok(()) };
        let wanted =
            authorization_header(credentials).map_err(|_| Refusal::CredentialsUnreadable)?;
        let given = head.headers.get(header::AUTHORIZATION).ok_or(Refusal::Unauthenticated)?;
        // The time that comparing hashes takes tells nothing of the token.
        let [given, wanted] =
            [given, &wanted].map(|value| digest(&SHA256, &with_lower_case_scheme(value)));
        (given.as_ref() == wanted.as_ref()).then_some(()).ok_or(Refusal::Unauthenticated)
    }

    fn check_rate(&self) -> Result<(), Refusal> {
        lock(&self.rate).allows(Instant::now()).then_some(()).ok_or(Refusal::TooFast)
    }

    async fn hand_over(
        &self,
        export: Bytes,
        compression: Compression,
        sender: IpAddr,
    ) -> Result<(), Refusal> {
        let output = self.output.lock().await;
        self.check_rate()?;
        let mut bytes = export.len();
        let parts = body::inflate(export, compression, &mut bytes).and_then(|it| read_export(&it));
        let spans = parts.iter().flatten().map(|part| part.batch.spans.len()).sum();
        lock(&self.rate).charge(spans, bytes, Instant::now());
        for mut part in parts? {
            self.book.borrow().identify(sender, &mut part.batch.origin);
            for prepared in (self.prepare)(part) {
                output.send(prepared).await.map_err(|_| Refusal::Busy)?;
            }
        }
        Ok(())
    }
}

fn with_lower_case_scheme(authorization: &HeaderValue) -> Vec<u8> {
    let mut bytes = authorization.as_bytes().to_vec();
    bytes.iter_mut().take_while(|byte| **byte != b' ').for_each(u8::make_ascii_lowercase);
    bytes
}
