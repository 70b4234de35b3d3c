//! The exporter as a service.
//!
//! One thread scrapes, parses and owns the core, so that a page is never handed between threads.
//! Serving, rendering, storing and reading files each happen elsewhere.

mod handle;
mod owner;
mod prometheus;
mod reload;
mod signals;
mod spans;
mod systemd;

use std::sync::Arc;

use tracing::{info, warn};

use self::owner::Owner;
pub use self::reload::LoadConfig;
use self::signals::Signals;
pub use self::spans::SpanPort;
use super::{Error, Flags};
use crate::config::Config;
use crate::core::fleet::Fleet;
use crate::core::time::Time;
use crate::io::store::Store;
use crate::io::web::{Server, StartError};

/// All that the service starts from.
pub struct Service {
    pub config: Config,
    /// Gives the configuration again, for a reload.
    pub load_config: LoadConfig,
    pub fleet: Fleet,
    /// The core's time at the start.
    pub now: Time,
    pub store: Store,
    pub server: Server,
    pub span_port: SpanPort,
    pub enable_lifecycle: bool,
    /// Whether the history that `fleet` starts with is simulated. Such a history is not on disk.
    pub simulated_history: bool,
}

impl From<StartError> for Error {
    fn from(error: StartError) -> Self {
        match error {
            StartError::Config(error) => error.into(),
            error => Self::failed(error),
        }
    }
}

/// Runs the exporter that the flags describe, until a signal stops it.
pub fn run(flags: &Flags) -> Result<(), Error> {
    let config = flags.load_config()?;
    // From here on a signal waits for its turn, also while a large store is being read.
    let signals = Signals::catch()?;
    let server = Server::bind(&flags.listen_addresses, flags.web_config_file.as_deref())?;
    let span_port = SpanPort::open(config.otlp.as_ref())?;
    let settings = config.settings.clone();
    let opened =
        Store::open(&flags.storage_path(), settings.longest_period()).map_err(Error::failed)?;
    let reload_flags = flags.clone();
    let service = Service {
        fleet: Fleet::restore(settings, opened.now, opened.stored.unwrap_or_default()),
        config,
        load_config: Arc::new(move || reload_flags.load_config()),
        now: opened.now,
        store: opened.store,
        server,
        span_port,
        enable_lifecycle: flags.enable_lifecycle,
        simulated_history: false,
    };
    super::block_on(service.serve_until(signals))
}

impl Service {
    /// Serves until a signal stops it.
    pub async fn serve(self) -> Result<(), Error> {
        self.serve_until(Signals::catch()?).await
    }

    async fn serve_until(self, signals: Signals) -> Result<(), Error> {
        info!("vllm-slo-exporter {}: {}", env!("CARGO_PKG_VERSION"), describe(&self.config));
        let (urls, enable_lifecycle) = (self.server.urls(), self.enable_lifecycle);
        let (owner, handle, server) = Owner::start(self).await;
        signals.forward_to(handle.clone())?;
        let _serving = server.serve(handle, enable_lifecycle)?;
        for url in urls {
            info!("listening on {url}");
        }
        systemd::ready();
        owner.run().await;
        info!("stopped");
        Ok(())
    }
}

/// What a configuration watches, for the log.
fn describe(config: &Config) -> String {
    if config.targets.is_empty()
        && config.discovery.is_empty()
        && config.probes.is_empty()
        && config.prometheus.is_none()
    {
        warn!(
            "there is nothing to watch: the configuration has no `targets`, `discovery` or `prometheus`"
        );
    }
    config.settings.slos_without_their_spans().into_iter().for_each(|warning| warn!("{warning}"));
    let role = if config.follows_prometheus() { "following" } else { "filling history from" };
    let prometheus = config
        .prometheus
        .as_ref()
        .map(|source| format!(", {role} Prometheus at {}", source.server()));
    format!(
        "targets {}, discovery entries {}, probes {}, SLOs {}{}",
        config.targets.len(),
        config.discovery.len(),
        config.probes.len(),
        config.settings.all_slos().len(),
        prometheus.unwrap_or_default()
    )
}
