//! One target's host name to addresses, by the system's resolver.

use std::io;
use std::net::{IpAddr, ToSocketAddrs};
use std::time::Duration;

use tokio::sync::Semaphore;
use tokio::task::JoinHandle;
use tokio::time::timeout;

use crate::core::failure::{Failure, Reason};
use crate::io::net;

/// Each lookup blocks a thread. This leaves most of the runtime's 512 to other work.
static LOOKUPS: Semaphore = Semaphore::const_new(128);

#[derive(Default)]
pub struct Resolver {
    /// A lookup cannot be cancelled, so one that outlasts its scrape serves the next.
    pending: Option<JoinHandle<io::Result<Vec<IpAddr>>>>,
    known: Vec<IpAddr>,
}

impl Resolver {
    /// The host's addresses now, or the last known ones when the answer takes over `patience`.
    pub async fn addresses(
        &mut self,
        host: &str,
        patience: Duration,
    ) -> Result<&[IpAddr], Failure> {
        if self.known.is_empty() {
            self.look_up(host).await?;
        } else if let Ok(outcome) = timeout(patience, self.look_up(host)).await {
            outcome?;
        }
        Ok(&self.known)
    }

    async fn look_up(&mut self, host: &str) -> Result<(), Failure> {
        let lookup = match &mut self.pending {
            Some(lookup) => lookup,
            none => {
                let (permit, host) = (LOOKUPS.acquire().await, host.to_owned());
                none.insert(tokio::task::spawn_blocking(move || {
                    let _permit = permit;
                    Ok((host, 0).to_socket_addrs()?.map(|address| address.ip()).collect())
                }))
            }
        };
        let answer = lookup.await.unwrap_or_else(|error| Err(error.into()));
        self.pending = None;
        self.known.clear();
        self.known = answer.map_err(|error| {
            if net::is_out_of_resources(&error) {
                return net::out_of_resources(&error);
            }
            net::unless_out_of_files(Failure::new(Reason::Dns, format!("{host}: {error}")))
        })?;
        Ok(())
    }
}
