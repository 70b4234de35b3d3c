//! The exporter's own HTTP server.
//!
//! It has its own threads, so that no client, handshake or rendering can delay a scrape.

mod backdrops;
mod connection;
mod gate;
mod history;
mod pages;
mod refusal;
mod routes;
mod security;

use std::io;
use std::net::{SocketAddr, TcpListener};
use std::path::Path;
use std::sync::Arc;

use self::security::Security;
use crate::config::{ConfigError, ListenAddress};
use crate::core::labels::Labels;
use crate::core::report::{Gate, Report};
use crate::core::settings::Settings;
use crate::io::limits::MAX_CONNECTIONS;
use crate::io::listen::{Clients, Refusals, Serving, bind};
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

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    /// A malformed address, or a bad web config.
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error("cannot listen on {address}: {cause}; choose another --web.listen-address")]
    Listen { address: String, cause: io::Error },
}

/// Reads a web config and the files that it names, without serving.
pub fn check_config(path: &Path) -> Result<(), ConfigError> {
    Security::load(Some(path)).map(drop)
}

impl Server {
    /// Each address is `host:port`, or `:port` for all interfaces.
    pub fn bind(addresses: &[String], web_config: Option<&Path>) -> Result<Self, StartError> {
        let security = Arc::new(Security::load(web_config)?);
        let listen = |text: &String| {
            let address = ListenAddress::of_flag("--web.listen-address", text)?;
            bind(&address).map_err(|cause| StartError::Listen { address: text.clone(), cause })
        };
        let listeners = addresses.iter().map(listen).collect::<Result<_, _>>()?;
        Ok(Self { listeners, security, refusals: Arc::new(Refusals::of("a web client")) })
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
        let clients = Clients::new(MAX_CONNECTIONS, Arc::clone(&refusals));
        let service = connection::Service { router, security: Arc::clone(&security), refusals };
        let service = Arc::new(service);
        let serve = move |stream, activity| Arc::clone(&service).serve(stream, activity);
        Serving::start("web", || {
            for (listener, _) in listeners {
                let listener = tokio::net::TcpListener::from_std(listener)?;
                tokio::spawn(Arc::clone(&clients).accept(listener, serve.clone()));
            }
            tokio::spawn(security.follow_changes());
            Ok(())
        })
    }
}
