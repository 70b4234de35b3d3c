//! Notices one server that is listed both by name and by address.
//!
//! Two names for one address are left alone, since a proxy may route them to different servers.
//! So is a name with several addresses of one family, which stands for more than one server.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::net::IpAddr;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use tokio::time::{Instant, sleep};
use tracing::info;
use url::{Host, Url};

use crate::config::Endpoint;
use crate::core::target::TargetId;

/// How long a name's addresses are believed.
pub const LIFETIME: Duration = Duration::from_secs(30);
/// How long lookups may hold a listing back.
const PATIENCE: Duration = Duration::from_secs(1);
const LOOKUPS_AT_ONCE: usize = 8;

#[derive(Default)]
pub struct Aliases {
    /// Only of names that share a port with some address, so most fleets need no lookup.
    hosts: HashMap<String, Lookup>,
    /// From a URL by name to the same URL by address, and back.
    twins: HashMap<TargetId, Vec<TargetId>>,
}

#[derive(Default)]
struct Lookup {
    addresses: Vec<IpAddr>,
    asked: Option<Instant>,
}

impl Aliases {
    /// Whether there is nothing that a later lookup could change.
    pub fn is_empty(&self) -> bool {
        self.hosts.is_empty()
    }

    pub fn of(&self, id: &TargetId) -> &[TargetId] {
        self.twins.get(id).map_or(&[], Vec::as_slice)
    }

    /// Returns whether the aliases changed.
    pub async fn refresh(&mut self, endpoints: &[Endpoint]) -> bool {
        let mut named = Vec::new();
        let mut by_address = HashSet::new();
        let mut ports = HashSet::new();
        for id in endpoints.iter().map(|endpoint| &endpoint.target.id) {
            let Ok(url) = Url::parse(id) else { continue };
            match url.host() {
                Some(Host::Domain(host)) => named.push((id, host.to_owned(), url.clone())),
                Some(_) => {
                    by_address.insert(id.clone());
                    ports.insert(url.port_or_known_default());
                }
                None => {}
            }
        }
        named.retain(|(.., url)| ports.contains(&url.port_or_known_default()));
        self.look_up(named.iter().map(|(_, host, _)| host.clone()).collect()).await;

        let mut twins: HashMap<TargetId, Vec<TargetId>> = HashMap::new();
        for (id, host, mut url) in named {
            for address in self.hosts.get(&host).into_iter().flat_map(|host| &host.addresses) {
                let twin = url.set_ip_host(*address).ok().and(by_address.get(url.as_str()));
                let Some(twin) = twin else { continue };
                if !self.of(id).contains(twin) {
                    info!(name = host, %address, "one server is listed twice and counts once");
                }
                twins.entry(id.clone()).or_default().push(twin.clone());
                twins.entry(twin.clone()).or_default().push(id.clone());
            }
        }
        let changed = twins != self.twins;
        self.twins = twins;
        changed
    }

    /// A lookup that fails or is late keeps its last answer.
    async fn look_up(&mut self, hosts: BTreeSet<String>) {
        self.hosts.retain(|host, _| hosts.contains(host));
        let mut due = Vec::new();
        for host in hosts {
            let asked = self.hosts.entry(host.clone()).or_default().asked;
            if asked.is_none_or(|asked| asked.elapsed() >= LIFETIME) {
                due.push((asked, host));
            }
        }
        // Oldest first, so that slow names cannot keep the others from their turn.
        due.sort();
        let answers = stream::iter(due).map(|(_, host)| {
            self.hosts.entry(host.clone()).or_default().asked = Some(Instant::now());
            own_addresses(host)
        });
        let answers = answers.buffer_unordered(LOOKUPS_AT_ONCE).take_until(sleep(PATIENCE));
        for (host, addresses) in answers.collect::<Vec<_>>().await.into_iter().flatten() {
            self.hosts.entry(host).or_default().addresses = addresses;
        }
    }
}

async fn own_addresses(host: String) -> Option<(String, Vec<IpAddr>)> {
    let found = tokio::net::lookup_host((host.as_str(), 0)).await.ok()?;
    let found: BTreeSet<IpAddr> = found.map(|socket| socket.ip()).collect();
    let v4 = found.iter().filter(|address| address.is_ipv4()).count();
    let is_one_server = v4 <= 1 && found.len() - v4 <= 1;
    Some((host, found.into_iter().filter(|_| is_one_server).collect()))
}
