//! The exporter's own HTTP server.
//!
//! It has its own threads, so that no client, handshake or rendering can delay a scrape.

mod accept;
mod backdrops;
mod connection;
mod gate;
mod history;
mod listen;
mod pages;
mod refusals;
mod routes;
mod security;

use std::io;
use std::net::{SocketAddr, TcpListener};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::oneshot;

use self::accept::Clients;
pub use self::listen::StartError;
pub use self::refusals::Refusals;
use self::security::Security;
use crate::config::ConfigError;
use crate::core::labels::Labels;
use crate::core::report::{Gate, Report};
use crate::core::settings::Settings;
use crate::io::store::{Past, ReadError};

/// What the routes ask of the daemon. `None` means that the core has stopped.
pub trait Exporter: Send + Sync + 'static {
    /// While this is the same `Arc`, so are the pages made from it.
    fn report(&self) -> impl Future<Output = Option<Arc<Report>>> + Send;
    /// `selector` holds `model_name` and any other pool labels.
    fn gate(&self, selector: Labels) -> impl Future<Output = Option<Gate>> + Send;
    /// Runs this on the history as it is now.
    fn read_past<T: Send + 'static>(
        &self,
        reading: impl FnOnce(&Past<'_>, &Settings) -> Result<T, ReadError> + Send + 'static,
    ) -> impl Future<Output = Option<Result<T, ReadError>>> + Send;
    /// Reads the configuration again. The error is shown to the client.
    fn reload(&self) -> impl Future<Output = Result<(), String>> + Send;
    /// False when only a restart can help.
    fn is_healthy(&self) -> bool;
    fn is_ready(&self) -> bool;
}

/// Listening, but not answering yet.
pub struct Server {
    listeners: Vec<(TcpListener, SocketAddr)>,
    security: Arc<Security>,
    refusals: Arc<Refusals>,
}

/// The server stops when this is dropped.
#[must_use]
pub struct Serving {
    _stop: oneshot::Sender<()>,
}

/// Reads a web config and the files that it names, without serving.
pub fn check_config(path: &Path) -> Result<(), ConfigError> {
    Security::load(Some(path)).map(drop)
}

impl Server {
    /// Each address is `host:port`, or `:port` for all interfaces.
    pub fn bind(addresses: &[String], web_config: Option<&Path>) -> Result<Self, StartError> {
        let security = Arc::new(Security::load(web_config)?);
        let listeners =
            addresses.iter().map(|each| listen::bind(each)).collect::<Result<_, _>>()?;
        Ok(Self { listeners, security, refusals: Arc::default() })
    }

    /// One for each address, with the port that was really taken: `http://127.0.0.1:10868`.
    pub fn urls(&self) -> Vec<String> {
        let scheme = if self.security.current().tls.is_some() { "https" } else { "http" };
        self.listeners.iter().map(|(_, address)| format!("{scheme}://{address}")).collect()
    }

    /// The count behind `web_refused_total`.
    pub fn refusals(&self) -> Arc<Refusals> {
        Arc::clone(&self.refusals)
    }

    pub fn serve(self, exporter: impl Exporter, enable_lifecycle: bool) -> io::Result<Serving> {
        let Self { listeners, security, refusals } = self;
        let router = routes::router(exporter, enable_lifecycle, Arc::clone(&refusals));
        let service = connection::Service { router, security: Arc::clone(&security), refusals };
        let clients = Arc::new(Clients::new(service));

        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        for (listener, _) in listeners {
            let _entered = runtime.enter();
            runtime
                .spawn(Arc::clone(&clients).accept(tokio::net::TcpListener::from_std(listener)?));
        }
        runtime.spawn(security.follow_changes());

        let (stop, stopped) = oneshot::channel();
        std::thread::Builder::new().name("web".to_owned()).spawn(move || {
            let _ = runtime.block_on(stopped);
            runtime.shutdown_background();
        })?;
        Ok(Serving { _stop: stop })
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
