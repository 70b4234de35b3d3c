//! One target's host name to addresses, by the system's resolver.

use std::io;
use std::net::IpAddr;
use std::time::Duration;

use dns_lookup::{AddrInfoHints, LookupErrorKind, SockType, getaddrinfo};
use tokio::sync::Semaphore;
use tokio::task::JoinHandle;
use tokio::time::timeout;

use crate::core::failure::{Failure, Reason};
use crate::io::limits::MAX_LOOKUPS;
use crate::io::net;

/// Each lookup blocks a thread. This leaves most of the runtime's 512 to other work.
static LOOKUPS: Semaphore = Semaphore::const_new(MAX_LOOKUPS);

#[derive(Default)]
pub struct Resolver {
    /// A lookup cannot be cancelled, so one that outlasts its scrape serves the next.
    pending: Option<JoinHandle<Result<Vec<IpAddr>, Failure>>>,
    known: Vec<IpAddr>,
}

impl Resolver {
    /// The host's addresses now, or the last known ones when no answer comes within `patience`.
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
                    ask_system(&host)
                }))
            }
        };
        let answer = lookup.await.unwrap_or_else(|error| Err(no_answer(&error)));
        self.pending = None;
        self.take(answer)
    }

    /// Only "no such host" makes it forget the addresses.
    fn take(&mut self, answer: Result<Vec<IpAddr>, Failure>) -> Result<(), Failure> {
        match answer {
            Ok(addresses) => self.known = addresses,
            Err(failure) if failure.is_silence() || self.known.is_empty() => {
                self.known.clear();
                return Err(failure);
            }
            Err(_) => {}
        }
        Ok(())
    }
}

fn ask_system(host: &str) -> Result<Vec<IpAddr>, Failure> {
    let hints = AddrInfoHints { socktype: SockType::Stream.into(), ..AddrInfoHints::default() };
    let found = getaddrinfo(Some(host), None, Some(hints)).map_err(|error| {
        let is_unknown = matches!(error.kind(), LookupErrorKind::NoName | LookupErrorKind::NoData);
        net::unless_out_of_files(match io::Error::from(error) {
            error if is_unknown => Failure::new(Reason::Dns, format!("{host}: {error}")),
            error => no_answer(&format_args!("{host}: {error}")),
        })
    })?;
    Ok(found.flatten().map(|each| each.sockaddr.ip()).collect())
}

fn no_answer(cause: &dyn std::fmt::Display) -> Failure {
    Failure::new(Reason::Dns, format!("{}: {cause}", Failure::NO_RESOLVER))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_outlast_a_silent_resolver_but_not_the_end_of_their_name() {
        let (mut resolver, address) = (Resolver::default(), IpAddr::from([192, 0, 2, 1]));
        assert!(!resolver.take(Err(no_answer(&"try again"))).unwrap_err().is_silence());
        resolver.take(Ok(vec![address])).unwrap();
        resolver.take(Err(no_answer(&"try again"))).unwrap();
        assert_eq!(resolver.known, [address]);
        resolver.take(Err(Failure::new(Reason::Dns, "no such host"))).unwrap_err();
        assert!(resolver.known.is_empty());
    }
}
