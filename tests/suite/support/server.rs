//! A loopback HTTP server whose every reply a test decides.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use rustls::{ServerConfig, ServerConnection, StreamOwned};

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    pub path: String,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
    /// How many requests came before this one on its connection.
    pub earlier_on_connection: usize,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        let found = self.headers.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.as_str())
    }
}

type Script = Box<dyn FnOnce(&mut dyn Write) -> io::Result<()>>;

pub enum Reply {
    /// A whole reply, after which the connection stays open.
    Whole { status: u16, headers: String, body: Vec<u8> },
    /// Any bytes at any pace, after which the connection closes.
    Raw(Script),
    /// Nothing, until the client leaves.
    Silence,
}

impl Reply {
    pub fn page(body: impl Into<Vec<u8>>) -> Self {
        Self::Whole { status: 200, headers: String::new(), body: body.into() }
    }

    pub fn status(status: u16) -> Self {
        Self::Whole { status, headers: String::new(), body: Vec::new() }
    }

    pub fn raw(script: impl FnOnce(&mut dyn Write) -> io::Result<()> + 'static) -> Self {
        Self::Raw(Box::new(script))
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        let Self::Whole { headers, .. } = &mut self else {
            panic!("only a whole reply has headers")
        };
        headers.push_str(&format!("{name}: {value}\r\n"));
        self
    }
}

/// Stops when it is dropped.
pub struct Server {
    address: SocketAddr,
    state: Arc<State>,
    acceptor: Option<JoinHandle<()>>,
}

struct State {
    handler: Box<dyn Fn(&Request) -> Reply + Send + Sync>,
    tls: Option<Arc<ServerConfig>>,
    requests: Mutex<Vec<Request>>,
    connections: AtomicUsize,
    stopped: AtomicBool,
}

impl Server {
    pub fn start(handler: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        Self::start_with(None, handler)
    }

    pub fn start_with(
        tls: Option<ServerConfig>,
        handler: impl Fn(&Request) -> Reply + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let state = Arc::new(State {
            handler: Box::new(handler),
            tls: tls.map(Arc::new),
            requests: Mutex::default(),
            connections: AtomicUsize::new(0),
            stopped: AtomicBool::new(false),
        });
        let shared = state.clone();
        let acceptor = thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !shared.stopped.load(SeqCst))
            {
                shared.connections.fetch_add(1, SeqCst);
                let state = shared.clone();
                thread::spawn(move || state.accept(stream));
            }
        });
        Self { address, state, acceptor: Some(acceptor) }
    }

    /// Also the default name of a target at this server.
    pub fn address(&self) -> String {
        self.address.to_string()
    }

    pub fn url(&self) -> String {
        format!("{}://{}", if self.state.tls.is_some() { "https" } else { "http" }, self.address)
    }

    pub fn requests(&self) -> Vec<Request> {
        self.state.requests.lock().unwrap().clone()
    }

    pub fn connections(&self) -> usize {
        self.state.connections.load(SeqCst)
    }

    /// Waits until `count` more requests have arrived. After two, a scraper has read one new page.
    pub fn wait_for_more_requests(&self, count: usize) {
        let seen = || self.state.requests.lock().unwrap().len();
        let wanted = seen() + count;
        super::wait::until("more requests", || (seen() >= wanted).then_some(()));
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.state.stopped.store(true, SeqCst);
        if TcpStream::connect(self.address).is_ok() {
            let _ = self.acceptor.take().map(JoinHandle::join);
        }
    }
}

impl State {
    fn accept(&self, stream: TcpStream) -> io::Result<()> {
        stream.set_nodelay(true)?;
        stream.set_write_timeout(Some(Duration::from_secs(60)))?;
        match &self.tls {
            Some(tls) => {
                self.serve(StreamOwned::new(ServerConnection::new(tls.clone()).unwrap(), stream))
            }
            None => self.serve(stream),
        }
    }

    fn serve(&self, stream: impl Read + Write) -> io::Result<()> {
        let mut stream = BufReader::new(stream);
        for earlier in 0.. {
            let request = read_request(&mut stream, earlier)?;
            if self.stopped.load(SeqCst) {
                break;
            }
            self.requests.lock().unwrap().push(request.clone());
            match (self.handler)(&request) {
                Reply::Whole { status, headers, body } => {
                    let length = body.len();
                    let head =
                        format!("HTTP/1.1 {status} \r\n{headers}Content-Length: {length}\r\n\r\n");
                    stream.get_mut().write_all(&[head.as_bytes(), &body].concat())?;
                }
                Reply::Raw(script) => return script(stream.get_mut()),
                Reply::Silence => return io::copy(&mut stream, &mut io::sink()).map(drop),
            }
        }
        Ok(())
    }
}

fn read_request(stream: &mut impl BufRead, earlier_on_connection: usize) -> io::Result<Request> {
    let mut lines = stream.by_ref().lines();
    let first = lines.next().ok_or(io::ErrorKind::UnexpectedEof)??;
    let mut words = first.split(' ').map(str::to_owned);
    let (method, path) = words.next().zip(words.next()).ok_or(io::ErrorKind::InvalidData)?;
    let header =
        |line: String| line.split_once(':').map(|(key, value)| (key.into(), value.trim().into()));
    let headers = lines.map_while(Result::ok).map_while(header).collect();
    let mut request = Request { method, path, headers, body: Vec::new(), earlier_on_connection };
    let length = request.header("content-length").and_then(|length| length.parse().ok());
    stream.take(length.unwrap_or(0)).read_to_end(&mut request.body)?;
    Ok(request)
}

/// The counters of a vLLM process that began long ago. Clones share them.
#[derive(Clone)]
pub struct Vllm {
    model: String,
    fast: Arc<AtomicU64>,
    slow: Arc<AtomicU64>,
}

impl Vllm {
    pub fn new(model: &str) -> Self {
        Self { model: model.to_owned(), fast: Arc::default(), slow: Arc::default() }
    }

    /// Finishes requests whose first token took 0.25 s and 4 s: either side of the default SLO.
    pub fn finish(&self, fast: u64, slow: u64) {
        self.fast.fetch_add(fast, SeqCst);
        self.slow.fetch_add(slow, SeqCst);
    }

    pub fn page(&self) -> String {
        let (fast, slow) = (self.fast.load(SeqCst), self.slow.load(SeqCst));
        let (all, seconds) = (fast + slow, fast as f64 * 0.25 + slow as f64 * 4.0);
        let labels = format!("engine=\"0\",model_name=\"{}\"", self.model);
        let ttft = "vllm:time_to_first_token_seconds";
        let buckets = [("0.1", 0), ("0.5", fast), ("2.5", fast), ("5.0", all), ("+Inf", all)]
            .map(|(bound, count)| format!("{ttft}_bucket{{{labels},le=\"{bound}\"}} {count}\n"));
        format!(
            "process_start_time_seconds 1.7e9\n\
             vllm:num_requests_running{{{labels}}} 0\n\
             vllm:num_requests_waiting{{{labels}}} 0\n\
             vllm:prompt_tokens_total{{{labels}}} {}\n\
             vllm:generation_tokens_total{{{labels}}} {}\n\
             vllm:request_success_total{{{labels},finished_reason=\"stop\"}} {all}\n\
             {}{ttft}_count{{{labels}}} {all}\n\
             {ttft}_sum{{{labels}}} {seconds}\n",
            all * 100,
            all * 10,
            buckets.concat()
        )
    }

    /// A server that answers every request with the page as it is then.
    pub fn serve(&self) -> Server {
        let vllm = self.clone();
        Server::start(move |_| Reply::page(vllm.page()))
    }
}
