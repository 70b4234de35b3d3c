//! Targets from A, AAAA and SRV records.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::time::Duration;

use futures_util::future::join_all;
use hickory_resolver::config::{NameServerConfig, ResolverConfig, ResolverOpts};
use hickory_resolver::net::runtime::TokioRuntimeProvider;
use hickory_resolver::net::{DnsError, NetError, NoRecords};
use hickory_resolver::proto::op::ResponseCode;
use hickory_resolver::proto::rr::{Name, RData, RecordType};
use hickory_resolver::{TokioResolver, system_conf};

use super::address::endpoint;
use super::findings::Reporter;
use crate::config::{DiscoveryEntry, DnsDiscovery, DnsRecord};

const QUERY_TIMEOUT: Duration = Duration::from_secs(3);
/// A failed lookup is repeated this soon, however long the refresh interval.
const RETRY: Duration = Duration::from_secs(5);

pub async fn follow(entry: DiscoveryEntry, dns: DnsDiscovery, reporter: Reporter) {
    reporter.await_parts(&dns.names);
    join_all(dns.names.iter().map(|name| follow_name(name, &entry, &dns, &reporter))).await;
}

async fn follow_name(name: &str, entry: &DiscoveryEntry, dns: &DnsDiscovery, reporter: &Reporter) {
    let mut was_empty = false;
    loop {
        let found = look_up(name, dns).await.and_then(|addresses| {
            addresses.iter().map(|address| endpoint(entry, address)).collect::<Result<Vec<_>, _>>()
        });
        let is_empty = found.as_ref().is_ok_and(Vec::is_empty);
        if !std::mem::replace(&mut was_empty, is_empty) && is_empty {
            tracing::warn!("{name} has no DNS records: it is scaled to zero, or misspelt");
        }
        let pause = dns.refresh_interval.min(if found.is_ok() { Duration::MAX } else { RETRY });
        reporter.report(name, found.map_err(|error| format!("{name}: {error}")).into());
        tokio::time::sleep(pause).await;
    }
}

/// Each record's `host:port`.
///
/// The search list is walked here because the resolver reports only its last candidate's outcome:
/// a server failure followed by "no such name" would read as a fleet scaled to zero.
async fn look_up(name: &str, dns: &DnsDiscovery) -> Result<BTreeSet<String>, String> {
    let name = Name::from_utf8(name).map_err(|error| format!("not a DNS name: {error}"))?;
    let (config, mut options) = settings(&dns.nameservers)?;
    let candidates = candidates(&name, &config, options.ndots);
    options.timeout = QUERY_TIMEOUT;
    options.attempts = 1;
    options.cache_size = 0;
    let resolver = TokioResolver::builder_with_config(config, TokioRuntimeProvider::default());
    let resolver = resolver.with_options(options).build().map_err(|error| error.to_string())?;
    let record_type = match dns.record {
        DnsRecord::A { .. } => RecordType::A,
        DnsRecord::Aaaa { .. } => RecordType::AAAA,
        DnsRecord::Srv => RecordType::SRV,
    };
    let mut failure = None;
    for candidate in candidates {
        match resolver.lookup(candidate, record_type).await {
            Ok(lookup) => {
                let records = lookup.answers().iter();
                return Ok(records.filter_map(|each| address(&each.data, dns.record)).collect());
            }
            Err(NetError::Dns(DnsError::NoRecordsFound(reply))) if is_referral(&reply) => {
                let cause = "the DNS server does not know, and only names other servers to ask";
                failure = Some(format!("the {record_type} lookup failed: {cause}"));
            }
            Err(error) if error.is_no_records_found() => {}
            Err(error) => failure = Some(format!("the {record_type} lookup failed: {error}")),
        }
    }
    failure.map_or_else(|| Ok(BTreeSet::new()), Err)
}

/// By RFC 2308, section 2.2, name servers without a SOA record do not say that there is no record.
fn is_referral(reply: &NoRecords) -> bool {
    reply.response_code == ResponseCode::NoError && reply.ns.is_some() && reply.soa.is_none()
}

fn settings(nameservers: &[SocketAddr]) -> Result<(ResolverConfig, ResolverOpts), String> {
    if nameservers.is_empty() {
        return system_conf::read_system_conf()
            .map_err(|error| format!("cannot read the system's DNS settings: {error}"));
    }
    let servers = nameservers.iter().map(|socket| {
        let mut server = NameServerConfig::udp_and_tcp(socket.ip());
        server.connections.iter_mut().for_each(|connection| connection.port = socket.port());
        server
    });
    Ok((ResolverConfig::from_name_servers(servers.collect()), ResolverOpts::default()))
}

/// The full names to try, in the order of resolv.conf(5).
fn candidates(name: &Name, config: &ResolverConfig, ndots: usize) -> Vec<Name> {
    let domains = match config.search() {
        _ if name.is_fqdn() => &[],
        [] => config.domain.as_slice(),
        search => search,
    };
    let mut names: Vec<Name> =
        domains.iter().filter_map(|domain| name.clone().append_domain(domain).ok()).collect();
    let mut as_written = name.clone();
    as_written.set_fqdn(true);
    let position = if usize::from(name.num_labels()) > ndots { 0 } else { names.len() };
    names.insert(position, as_written);
    names
}

fn address(data: &RData, wanted: DnsRecord) -> Option<String> {
    match (data, wanted) {
        (RData::A(ip), DnsRecord::A { port }) => Some(format!("{ip}:{port}")),
        (RData::AAAA(ip), DnsRecord::Aaaa { port }) => Some(format!("[{ip}]:{port}")),
        // A target of "." says that the service is not offered.
        (RData::SRV(srv), DnsRecord::Srv) if !srv.target.is_root() => {
            Some(format!("{}:{}", srv.target.to_ascii().trim_end_matches('.'), srv.port))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tried(name: &str, ndots: usize) -> Vec<String> {
        let parse = |text| Name::from_utf8(text).unwrap();
        let search = vec![parse("llm.svc.test"), parse("svc.test")];
        let config = ResolverConfig::from_parts(None, search, Vec::new());
        candidates(&parse(name), &config, ndots).iter().map(Name::to_ascii).collect()
    }

    #[test]
    fn the_search_list_is_walked_as_the_c_library_walks_it() {
        assert_eq!(tried("a.b", 5), ["a.b.llm.svc.test.", "a.b.svc.test.", "a.b."]);
        assert_eq!(tried("a.b", 1), ["a.b.", "a.b.llm.svc.test.", "a.b.svc.test."]);
        assert_eq!(tried("a.b.", 5), ["a.b."]);
    }
}
