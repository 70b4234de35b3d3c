//! Receives trace spans by OTLP, over gRPC and over HTTP, on one port.

mod addresses;
mod body;
mod connection;
mod export;
mod intake;
pub mod limits;
mod protocol;
mod rate;
mod refusal;
mod span;

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use tokio::sync::{mpsc, watch};

use self::addresses::Hosts;
pub use self::export::{Part, read_export};
use self::intake::Intake;
pub use self::refusal::Refusal;
use crate::config::OtlpConfig;
use crate::core::target::Target;
use crate::io::listen::{Clients, Refusals, Serving, bind};

/// What its clients are called in the log.
pub const SENDER: &str = "a sender of spans";

/// It stops when it is dropped.
pub struct Receiver {
    address: SocketAddr,
    hosts: watch::Sender<Hosts>,
    _serving: Serving,
}

impl Receiver {
    /// Each part of an export goes to `output`, as `prepare` makes it, before its sender is answered.
    pub fn start<T: Send + 'static>(
        config: &OtlpConfig,
        refusals: Arc<Refusals>,
        prepare: fn(Part) -> Vec<T>,
        output: mpsc::Sender<T>,
    ) -> io::Result<Self> {
        let (listener, address) = bind(&config.listen_address).map_err(|cause| {
            let address = &config.listen_address;
            let advice = "choose another otlp.listen_address";
            io::Error::new(
                cause.kind(),
                format!("cannot listen for spans on {address}: {cause}; {advice}"),
            )
        })?;
        let ((hosts, new_hosts), (book, read_book)) =
            (watch::channel(Hosts::new()), watch::channel(Default::default()));
        let clients = Clients::new(limits::CONNECTIONS, Arc::clone(&refusals));
        let intake =
            Arc::new(Intake::new(config.credentials.clone(), refusals, read_book, prepare, output));
        let serve =
            move |stream, activity| connection::serve(Arc::clone(&intake), stream, activity);
        let _serving = Serving::start("otlp", || {
            tokio::spawn(clients.accept(tokio::net::TcpListener::from_std(listener)?, serve));
            tokio::spawn(addresses::keep_current(new_hosts, book));
            Ok(())
        })?;
        Ok(Self { address, hosts, _serving })
    }

    /// With the port that was really taken.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// From now on, a sender with the address of one of these is taken for it.
    pub fn know<'a>(&self, targets: impl Iterator<Item = &'a Target>) {
        self.hosts.send_replace(targets.filter_map(addresses::host_of).collect());
    }
}
