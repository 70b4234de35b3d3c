//! Loopback servers that answer a probe as a test scripts it.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

pub const STREAM_HEAD: &str = "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\n";

#[derive(Clone, Debug)]
pub struct Request {
    pub head: String,
    pub body: Value,
}

pub struct Mock {
    address: SocketAddr,
    stopped: Arc<AtomicBool>,
    chats: Arc<Mutex<Vec<Request>>>,
}

impl Mock {
    /// Hands every request to `answer`, and closes the connection when that returns.
    pub fn start(
        answer: impl Fn(&Request, &mut TcpStream) -> io::Result<()> + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let mock = Self { address, stopped: Arc::default(), chats: Arc::default() };
        let (stopped, chats, answer) = (mock.stopped.clone(), mock.chats.clone(), Arc::new(answer));
        thread::spawn(move || {
            let connections = listener.incoming().flatten();
            for mut socket in connections.take_while(|_| !stopped.load(Ordering::SeqCst)) {
                let (chats, answer) = (chats.clone(), answer.clone());
                thread::spawn(move || {
                    socket.set_nodelay(true)?;
                    let request = read_request(&socket)?;
                    if request.head.starts_with("POST") {
                        chats.lock().unwrap().push(request.clone());
                    }
                    answer(&request, &mut socket)
                });
            }
        });
        mock
    }

    /// Lists one model, `llama`, with this context, and hands chat requests to `answer`.
    pub fn with_model(
        context: u64,
        answer: impl Fn(&Request, &mut TcpStream) -> io::Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self::start(move |request, socket| match request.head.split(" HTTP").next() {
            Some("GET /v1/models") => {
                reply(socket, 200, &json!({"data": [{"id": "llama", "max_model_len": context}]}))
            }
            Some("POST /v1/chat/completions") => answer(request, socket),
            _ => reply(socket, 404, &json!({"detail": "Not Found"})),
        })
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// The chat requests so far.
    pub fn chats(&self) -> Vec<Request> {
        self.chats.lock().unwrap().clone()
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        self.stopped.store(true, Ordering::SeqCst);
        let _ = TcpStream::connect(self.address);
    }
}

fn read_request(socket: &TcpStream) -> io::Result<Request> {
    let mut reader = BufReader::new(socket);
    let mut head = String::new();
    while reader.read_line(&mut head)? > 2 {}
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body)?;
    Ok(Request { head, body: serde_json::from_slice(&body).unwrap_or_default() })
}

pub fn reply(socket: &mut TcpStream, status: u16, body: &Value) -> io::Result<()> {
    write!(socket, "HTTP/1.1 {status} -\r\ncontent-type: application/json\r\n\r\n{body}")
}

pub fn refuse(socket: &mut TcpStream, status: u16, message: &str) -> io::Result<()> {
    reply(socket, status, &json!({"error": {"message": message, "code": status}}))
}

/// Says nothing until the client hangs up.
pub fn hang(socket: &mut TcpStream) -> io::Result<()> {
    socket.read(&mut [0]).map(drop)
}

pub fn text_event(finish_reason: Option<&str>) -> String {
    let choice = json!({"delta": {"content": "answer-text"}, "finish_reason": finish_reason});
    format!("data: {}\n\n", json!({"choices": [choice]}))
}

/// Three tokens, and usage if it is asked for. Each word of the prompt is a token.
pub fn answer(request: &Request, socket: &mut TcpStream) -> io::Result<()> {
    write!(socket, "{STREAM_HEAD}")?;
    for finish_reason in [None, None, Some("length")] {
        thread::sleep(Duration::from_millis(10));
        socket.write_all(text_event(finish_reason).as_bytes())?;
    }
    if request.body["stream_options"]["include_usage"] == true {
        let usage = json!({"prompt_tokens": prompt_words(request), "completion_tokens": 3});
        write!(socket, "data: {}\n\n", json!({"choices": [], "usage": usage}))?;
    }
    write!(socket, "data: [DONE]\n\n")
}

pub fn prompt(request: &Request) -> &str {
    request.body["messages"][0]["content"].as_str().unwrap()
}

pub fn prompt_words(request: &Request) -> usize {
    prompt(request).split_whitespace().count()
}
