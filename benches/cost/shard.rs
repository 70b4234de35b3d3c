//! A process that serves a part of the fleet, as cheaply as it can.
//!
//! It prints a [`Greeting`], answers each line on stdin with [`Served`], and ends with stdin.

use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;
use bytes::Bytes;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::ServerConfig;
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::server::ServerSessionMemoryCache;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpListener;
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;
use vllm_slo_exporter::io::net::crypto_provider;
use vllm_slo_exporter::sim::{PageSize, Simulator};

use crate::SCRAPE_INTERVAL;
use crate::fleet::{Layout, address_of, busy_server};

const ANSWER_DELAY: Duration = Duration::from_millis(25);
const IDLE_LIMIT: Duration = Duration::from_secs(5);
/// Targets of a pool share about this many simulators between all pools, or rendering their pages
/// would cost more than watching them.
const SIMULATORS: u32 = 50;
/// Seconds of traffic behind the first page.
const AGE: f64 = 3_600.0;

#[derive(Serialize, Deserialize)]
pub struct Order {
    pub layout: Layout,
    pub targets: Range<u32>,
}

#[derive(Serialize, Deserialize)]
pub struct Greeting {
    pub port: u16,
    pub authority: String,
    pub page_bytes: usize,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Served {
    pub pages: u64,
    pub connections: u64,
    /// Scrape intervals that passed without a request, summed over targets.
    pub missed: u64,
}

struct Source {
    simulator: Simulator,
    /// Head and body, rendered at most once a second.
    response: Bytes,
}

struct Shard {
    began: Instant,
    sources: Vec<Source>,
    /// When each target's next request is due.
    due: Vec<Instant>,
    served: Served,
}

impl Shard {
    fn new(order: &Order) -> Result<Self> {
        let pools = order.layout.pools;
        let start_time = SystemTime::UNIX_EPOCH.elapsed()?.as_secs_f64() - AGE;
        let sources = (0..SIMULATORS.next_multiple_of(pools)).map(|index| {
            let mut scenario = busy_server((order.targets.start + index) % pools, index.into());
            scenario.shape.size = PageSize::Full;
            scenario.shape.start_time = Some(start_time + f64::from(index) / 100.0);
            let mut simulator = Simulator::new(scenario);
            simulator.advance_to(AGE - 1.0);
            Source { simulator, response: Bytes::new() }
        });
        let sources = sources.collect();
        let began = Instant::now();
        let due = vec![began; order.targets.len()];
        Ok(Self { began, sources, due, served: Served::default() })
    }

    fn response(&mut self, target: usize) -> Bytes {
        let now = AGE + self.began.elapsed().as_secs() as f64;
        let index = target % self.sources.len();
        let source = &mut self.sources[index];
        if source.simulator.now() < now {
            source.simulator.advance_to(now);
            let page = source.simulator.page();
            source.response = Bytes::from(format!(
                "HTTP/1.1 200 OK\r\nserver: uvicorn\r\ncontent-length: {}\r\n\
                 content-type: text/plain; version=1.0.0; charset=utf-8\r\n\r\n{page}",
                page.len()
            ));
        }
        source.response.clone()
    }

    fn count_request(&mut self, target: usize) {
        let now = Instant::now();
        self.served.pages += 1;
        self.count_missed(target, now);
        self.due[target] = now + SCRAPE_INTERVAL;
    }

    /// A scrape is missed once it is half an interval late.
    fn count_missed(&mut self, target: usize, now: Instant) {
        while self.due[target] + SCRAPE_INTERVAL / 2 < now {
            self.due[target] += SCRAPE_INTERVAL;
            self.served.missed += 1;
        }
    }

    fn take_served(&mut self) -> Served {
        let now = Instant::now();
        (0..self.due.len()).for_each(|target| self.count_missed(target, now));
        std::mem::take(&mut self.served)
    }
}

type Shared = Arc<Mutex<Shard>>;

pub async fn serve(order: Order) -> Result<()> {
    let mut params = CertificateParams::default();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.distinguished_name.push(DnType::CommonName, format!("shard {}", order.targets.start));
    let authority = CertifiedIssuer::self_signed(params, KeyPair::generate()?)?;

    let shard = Arc::new(Mutex::new(Shard::new(&order)?));
    let mut port = 0;
    for (index, target) in order.targets.enumerate() {
        let listener = TcpListener::bind((address_of(target), port)).await?;
        port = listener.local_addr()?.port();
        let tls = order.layout.tls.then(|| acceptor(target, &authority)).transpose()?;
        tokio::spawn(accept(listener, tls, index, Arc::clone(&shard)));
    }
    let page_bytes = shard.lock().unwrap().response(0).len();
    let greeting = Greeting { port, authority: authority.pem(), page_bytes };
    println!("{}", serde_json::to_string(&greeting)?);

    tokio::task::spawn_blocking(move || {
        for _ in std::io::stdin().lines().map_while(Result::ok) {
            println!("{}", serde_json::to_string(&shard.lock().unwrap().take_served())?);
        }
        Ok(())
    })
    .await?
}

/// Each target has its own certificate and its own sessions, as separate servers would.
fn acceptor(target: u32, authority: &CertifiedIssuer<KeyPair>) -> Result<TlsAcceptor> {
    let key = KeyPair::generate()?;
    let params = CertificateParams::new([address_of(target).to_string()])?;
    let certificate = params.signed_by(&key, authority)?;
    let key = PrivatePkcs8KeyDer::from(key.serialize_der());
    let mut config = ServerConfig::builder_with_provider(Arc::new(crypto_provider()))
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(vec![certificate.into()], key.into())?;
    config.session_storage = ServerSessionMemoryCache::new(8);
    Ok(TlsAcceptor::from(Arc::new(config)))
}

async fn accept(listener: TcpListener, tls: Option<TlsAcceptor>, target: usize, shard: Shared) {
    loop {
        let (socket, _) = listener.accept().await.expect("the fleet cannot accept a connection");
        shard.lock().unwrap().served.connections += 1;
        let (tls, shard) = (tls.clone(), Arc::clone(&shard));
        tokio::spawn(async move {
            socket.set_nodelay(true)?;
            match tls {
                Some(tls) => answer(tls.accept(socket).await?, target, &shard).await,
                None => answer(socket, target, &shard).await,
            }
        });
    }
}

/// Answers requests until the client leaves or idles.
async fn answer(
    mut socket: impl AsyncRead + AsyncWrite + Unpin,
    target: usize,
    shard: &Shared,
) -> Result<()> {
    let mut head = Vec::with_capacity(1_024);
    loop {
        head.clear();
        while !head.ends_with(b"\r\n\r\n") {
            if !matches!(timeout(IDLE_LIMIT, socket.read_buf(&mut head)).await, Ok(Ok(1..))) {
                return Ok(socket.shutdown().await?);
            }
        }
        shard.lock().unwrap().count_request(target);
        sleep(ANSWER_DELAY).await;
        let response = shard.lock().unwrap().response(target);
        socket.write_all(&response).await?;
        socket.flush().await?;
    }
}
