//! Senders of spans, over HTTP and over gRPC.

use std::io::Write;

use bytes::Bytes;
use flate2::write::GzEncoder;
use http::{HeaderMap, Request};
use http_body_util::{BodyExt, Full};
use hyper::client::conn::{http1, http2};
use hyper_util::rt::{TokioExecutor, TokioIo};
use vllm_slo_exporter::sim::{self, Ending, FinishReason};

const GRPC_PATH: &str = "/opentelemetry.proto.collector.trace.v1.TraceService/Export";

/// A request that was answered with 11 tokens, after no wait in the queue.
pub fn request(prompt_tokens: u32, ttft: f64, tpot: f64) -> sim::Request {
    sim::Request {
        arrived: 0.0,
        scheduled: Some(0.0),
        first_token: Some(ttft),
        ended: ttft + 10.0 * tpot,
        prompt_tokens,
        cached_tokens: 0,
        output_tokens: 11,
        ending: Ending::Finished(FinishReason::Stop),
    }
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// The address in the last line of a log that says where spans are received.
pub fn address_in(log: &str) -> Option<String> {
    let (_, rest) = log.rsplit_once("receiving spans on ")?;
    Some(rest.split_once('\n')?.0.to_owned())
}

pub struct Answer {
    pub status: u16,
    /// With the trailers.
    pub headers: HeaderMap,
    pub body: Bytes,
}

/// A new connection for each export, to `host:port`.
pub struct Sender(pub String);

impl Sender {
    pub fn post(&self, path: &str, headers: &[(&str, &str)], body: &[u8]) -> Answer {
        self.send(false, path, "application/x-protobuf", headers, body.to_vec())
    }

    /// Gives the HTTP status.
    pub fn http(&self, headers: &[(&str, &str)], export: &[u8]) -> u16 {
        self.post("/v1/traces", headers, export).status
    }

    /// Gives the gRPC status. The message is marked as compressed if a header says that it is.
    pub fn grpc(&self, headers: &[(&str, &str)], export: &[u8]) -> u16 {
        let is_compressed = headers.iter().any(|(name, _)| *name == "grpc-encoding");
        let length = (export.len() as u32).to_be_bytes();
        let body = [&[u8::from(is_compressed)], &length[..], export].concat();
        let answer = self.send(true, GRPC_PATH, "application/grpc", headers, body);
        assert_eq!(answer.status, 200);
        answer.headers["grpc-status"].to_str().unwrap().parse().unwrap()
    }

    fn send(
        &self,
        is_h2: bool,
        path: &str,
        format: &str,
        headers: &[(&str, &str)],
        body: Vec<u8>,
    ) -> Answer {
        let mut request = Request::post(format!("http://{}{path}", self.0));
        for (name, value) in headers {
            request = request.header(*name, *value);
        }
        let mut request = request.body(Full::new(Bytes::from(body))).unwrap();
        request.headers_mut().entry("content-type").or_insert(format.parse().unwrap());
        let exchange = async {
            let stream = tokio::net::TcpStream::connect(&self.0).await.unwrap();
            stream.set_nodelay(true).unwrap();
            let stream = TokioIo::new(stream);
            let response = if is_h2 {
                let (mut sender, connection) =
                    http2::handshake(TokioExecutor::new(), stream).await.unwrap();
                tokio::spawn(connection);
                sender.send_request(request).await
            } else {
                let (mut sender, connection) = http1::handshake(stream).await.unwrap();
                tokio::spawn(connection);
                sender.send_request(request).await
            };
            let (mut head, body) = response.unwrap().into_parts();
            let body = body.collect().await.unwrap();
            head.headers.extend(body.trailers().cloned().unwrap_or_default());
            Answer { status: head.status.as_u16(), headers: head.headers, body: body.to_bytes() }
        };
        tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .unwrap()
            .block_on(exchange)
    }
}
