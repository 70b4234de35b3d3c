//! Which target has a sender's address.

use std::collections::{HashMap, HashSet};
use std::net::{IpAddr, Ipv4Addr};
use std::sync::Arc;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use tokio::net::lookup_host;
use tokio::sync::watch;
use tokio::time::{Instant, timeout, timeout_at};
use url::{Host, Url};

use crate::core::span::Origin;
use crate::core::target::Target;

const LOOKED_UP_EVERY: Duration = Duration::from_secs(60);
const LOOKUP_TIME: Duration = Duration::from_secs(5);
const LOOKUPS_AT_ONCE: usize = 32;

/// Each target's name, and its host.
pub(super) type Hosts = Vec<(Arc<str>, Host)>;

/// An address that several targets have belongs to none.
#[derive(Default)]
pub(super) struct AddressBook(HashMap<IpAddr, Option<Arc<str>>>);

pub(super) fn host_of(target: &Target) -> Option<(Arc<str>, Host)> {
    let host = |url: &str| Some(Url::parse(url).ok()?.host()?.to_owned());
    // A target that is read from Prometheus has no URL, but is named by its address.
    let host = host(&target.id).or_else(|| host(&format!("http://{}", target.name)))?;
    Some((Arc::clone(&target.name), host))
}

/// One machine reaches itself by IPv4 or by IPv6, as it pleases.
fn canonical(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(own) if own.is_loopback() => Ipv4Addr::LOCALHOST.into(),
        any if any.is_unspecified() => Ipv4Addr::LOCALHOST.into(),
        other => other,
    }
}

impl AddressBook {
    fn of(hosts: &Hosts, looked_up: &HashMap<String, Vec<IpAddr>>) -> Self {
        let mut book = HashMap::new();
        for (name, host) in hosts {
            let addresses = match host {
                Host::Ipv4(address) => &[(*address).into()],
                Host::Ipv6(address) => &[(*address).into()],
                Host::Domain(domain) => looked_up.get(domain).map_or(&[][..], Vec::as_slice),
            };
            for address in addresses {
                let owner = book.entry(canonical(*address)).or_insert(Some(Arc::clone(name)));
                owner.take_if(|owner| owner != name);
            }
        }
        Self(book)
    }

    pub fn identify(&self, sender: IpAddr, origin: &mut Origin) {
        let owner = self.0.get(&canonical(sender)).and_then(Option::as_deref);
        origin.target_at_address = owner.map(str::to_owned);
        origin.address = Some(sender.to_canonical().to_string());
    }
}

/// Follows the targets, and what their hosts' names resolve to. A failed lookup changes nothing.
pub(super) async fn keep_current(
    mut hosts: watch::Receiver<Hosts>,
    book: watch::Sender<AddressBook>,
) {
    let (mut looked_up, mut due) = (HashMap::<String, Vec<IpAddr>>::new(), Instant::now());
    while !matches!(timeout_at(due, hosts.changed()).await, Ok(Err(_))) {
        let (hosts, all_are_due) = (hosts.borrow_and_update().clone(), Instant::now() >= due);
        let domain =
            |(_, host): &(_, Host)| matches!(host, Host::Domain(_)).then(|| host.to_string());
        let mut domains: HashSet<String> = hosts.iter().filter_map(domain).collect();
        looked_up.retain(|domain, _| domains.contains(domain));
        domains.retain(|domain| all_are_due || !looked_up.contains_key(domain));
        let mut answers = stream::iter(domains).map(look_up).buffer_unordered(LOOKUPS_AT_ONCE);
        while let Some((domain, addresses)) = answers.next().await {
            let known = looked_up.entry(domain).or_default();
            addresses.into_iter().for_each(|addresses| *known = addresses);
        }
        book.send_replace(AddressBook::of(&hosts, &looked_up));
        if all_are_due {
            due = Instant::now() + LOOKED_UP_EVERY;
        }
    }
}

async fn look_up(domain: String) -> (String, Option<Vec<IpAddr>>) {
    let found = timeout(LOOKUP_TIME, lookup_host((domain.clone(), 0))).await;
    (domain, found.ok().and_then(Result::ok).map(|all| all.map(|each| each.ip()).collect()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_names_a_target_only_if_no_other_has_it() {
        let hosts = [("a", "192.0.2.1"), ("b", "192.0.2.2"), ("c", "gpu"), ("d", "localhost")];
        let hosts = hosts.map(|(name, host)| (name.into(), Host::parse(host).unwrap())).into();
        let addresses = |all: [&str; 2]| all.map(|each| each.parse().unwrap()).into();
        let looked_up =
            [("gpu", ["192.0.2.2", "2001:db8::1"]), ("localhost", ["::1", "127.0.0.1"])];
        let book =
            AddressBook::of(&hosts, &looked_up.map(|(it, all)| (it.into(), addresses(all))).into());
        let owner = |sender: &str| {
            let mut origin = Origin::default();
            book.identify(sender.parse().unwrap(), &mut origin);
            origin.target_at_address.unwrap_or_default()
        };
        let senders = ["::ffff:192.0.2.1", "192.0.2.2", "2001:db8::1", "::1", "192.0.2.9"];
        assert_eq!(senders.map(owner), ["a", "", "c", "d", ""]);
    }
}
