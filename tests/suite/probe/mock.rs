//! Loopback servers that answer a probe as a test scripts it.

use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::server::{Reply, Request, Server};

pub const STREAM_HEAD: &str = "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\n";

/// Writes a whole reply, after which the connection closes.
pub trait Script: Fn(&Request, &mut dyn Write) -> io::Result<()> + Send + Sync + 'static {}
impl<T: Fn(&Request, &mut dyn Write) -> io::Result<()> + Send + Sync + 'static> Script for T {}

pub fn serve(script: impl Script) -> Server {
    let script = Arc::new(script);
    Server::start(move |request| {
        let (script, request) = (Arc::clone(&script), request.clone());
        Reply::raw(move |socket| script(&request, socket))
    })
}

/// Lists one model, `llama`, with this context, and hands chat requests to `script`.
pub fn with_model(context: u64, script: impl Script) -> Server {
    serve(move |request, socket| match &*request.path {
        "/v1/models" => {
            reply(socket, 200, &json!({"data": [{"id": "llama", "max_model_len": context}]}))
        }
        "/v1/chat/completions" => script(request, socket),
        _ => reply(socket, 404, &json!({"detail": "Not Found"})),
    })
}

/// Passes requests on to `server`, and what comes back only every `period`.
pub fn buffering_proxy(server: SocketAddr, period: Duration) -> Server {
    serve(move |Request { method, path, body, .. }, socket| {
        let mut upstream = TcpStream::connect(server)?;
        let framing = format!("connection: close\r\ncontent-length: {}", body.len());
        write!(upstream, "{method} {path} HTTP/1.1\r\n{framing}\r\n\r\n")?;
        upstream.write_all(body)?;
        let mut held = vec![0; 1 << 20];
        loop {
            thread::sleep(period);
            match upstream.read(&mut held)? {
                0 => return Ok(()),
                count => socket.write_all(&held[..count])?,
            }
        }
    })
}

/// The chat requests so far.
pub fn chats(server: &Server) -> Vec<Request> {
    server.requests().into_iter().filter(|request| request.method == "POST").collect()
}

pub fn body(request: &Request) -> Value {
    serde_json::from_slice(&request.body).unwrap()
}

pub fn reply(socket: &mut dyn Write, status: u16, body: &Value) -> io::Result<()> {
    write!(socket, "HTTP/1.1 {status} -\r\ncontent-type: application/json\r\n\r\n{body}")
}

pub fn refuse(socket: &mut dyn Write, status: u16, message: &str) -> io::Result<()> {
    reply(socket, status, &json!({"error": {"message": message, "code": status}}))
}

/// Begins a stream, and repeats `event` until the client hangs up.
pub fn endless(socket: &mut dyn Write, event: &str, pause: Duration) -> io::Result<()> {
    write!(socket, "{STREAM_HEAD}")?;
    loop {
        socket.write_all(event.as_bytes())?;
        thread::sleep(pause);
    }
}

pub fn text_event(finish_reason: Option<&str>) -> String {
    let choice = json!({"delta": {"content": "answer-text"}, "finish_reason": finish_reason});
    format!("data: {}\n\n", json!({"choices": [choice]}))
}

/// Three tokens, and usage if it is asked for. Each word of the prompt is a token.
pub fn answer(request: &Request, socket: &mut dyn Write) -> io::Result<()> {
    write!(socket, "{STREAM_HEAD}")?;
    for finish_reason in [None, None, Some("length")] {
        thread::sleep(Duration::from_millis(10));
        socket.write_all(text_event(finish_reason).as_bytes())?;
    }
    if body(request)["stream_options"]["include_usage"] == true {
        let usage = json!({"prompt_tokens": prompt_words(request), "completion_tokens": 3});
        write!(socket, "data: {}\n\n", json!({"choices": [], "usage": usage}))?;
    }
    write!(socket, "data: [DONE]\n\n")
}

pub fn prompt(request: &Request) -> String {
    body(request)["messages"][0]["content"].as_str().unwrap().to_owned()
}

pub fn prompt_words(request: &Request) -> usize {
    prompt(request).split_whitespace().count()
}
