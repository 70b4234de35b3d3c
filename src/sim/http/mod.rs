//! A simulator behind vLLM's routes, on loopback and in real time.

mod chat;

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use axum::extract::State;
use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum::{Json, Router};
use http::header::CONTENT_TYPE;
use serde_json::json;
use tokio::net::TcpListener;
use tokio::sync::oneshot;

use super::Simulator;

/// Serves `/metrics`, `/health`, `/v1/models` and streamed `/v1/chat/completions` until dropped.
///
/// It has a thread of its own, so it suits both blocking and async callers.
pub struct HttpServer {
    address: SocketAddr,
    live: Arc<Live>,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl HttpServer {
    /// Listens on a free port. The simulator's clock goes on from where it stands.
    pub fn start(simulator: Simulator) -> io::Result<Self> {
        let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = {
            let _context = runtime.enter();
            TcpListener::from_std(listener)?
        };
        let live = Arc::new(Live {
            began: Instant::now(),
            offset: simulator.now(),
            simulator: Mutex::new(simulator),
        });
        let routes = Router::new()
            .route("/metrics", get(metrics))
            .route("/health", get(async || ()))
            .route("/v1/models", get(models))
            .route("/v1/chat/completions", post(chat::complete))
            .with_state(Arc::clone(&live));
        // Without this, small chunks wait for each other and a probe measures the kernel.
        let listener = axum::serve::ListenerExt::tap_io(listener, |socket| {
            let _ = socket.set_nodelay(true);
        });
        let (stop, stopped) = oneshot::channel();
        let thread = thread::Builder::new().name("sim".to_owned()).spawn(move || {
            runtime.spawn(axum::serve(listener, routes).into_future());
            let _ = runtime.block_on(stopped);
        })?;
        Ok(Self { address, live, running: Some((stop, thread)) })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The base URL, without a path.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Brings the simulator up to the present, then lends it out to be read or changed.
    pub fn with<T>(&self, action: impl FnOnce(&mut Simulator) -> T) -> T {
        self.live.with(action)
    }
}

impl Drop for HttpServer {
    /// Closes the port and every connection before it returns.
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

/// A simulator whose clock follows the real one. It only runs when someone looks.
struct Live {
    simulator: Mutex<Simulator>,
    began: Instant,
    offset: f64,
}

impl Live {
    fn with<T>(&self, action: impl FnOnce(&mut Simulator) -> T) -> T {
        let mut simulator = self.simulator.lock().unwrap_or_else(PoisonError::into_inner);
        simulator.advance_to(self.offset + self.began.elapsed().as_secs_f64());
        action(&mut simulator)
    }

    /// Waits for the next step, or a little while if none is in sight.
    async fn next_step(&self) {
        let seconds = self.with(|simulator| simulator.until_next_step());
        tokio::time::sleep(Duration::from_secs_f64(seconds.clamp(0.0, 0.05))).await;
    }

    fn model(&self) -> String {
        self.with(|simulator| simulator.metrics.shape().model.clone())
    }
}

async fn metrics(State(live): State<Arc<Live>>) -> impl IntoResponse {
    let page = live.with(|simulator| simulator.page());
    ([(CONTENT_TYPE, "text/plain; version=1.0.0; charset=utf-8")], page)
}

async fn models(State(live): State<Arc<Live>>) -> impl IntoResponse {
    let model = json!({
        "id": live.model(),
        "object": "model",
        "owned_by": "vllm",
        "max_model_len": chat::MAX_MODEL_LEN,
    });
    Json(json!({"object": "list", "data": [model]}))
}
