//! `discovery`.

use std::net::{IpAddr, SocketAddr};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use strum::{Display, EnumIter};

use super::{
    Loader, MAX_ENTRIES, Names, Result, access, duration, labels, list_of_at_most, parsed,
};
use crate::config::address::METRICS_PATH;
use crate::config::yaml::{Fields, Node};
use crate::config::{
    Access, DiscoveryEntry, DiscoveryKind, DnsDiscovery, DnsRecord, KubernetesDiscovery, PodPort,
    value,
};
use crate::core::time::DAY;

const VLLM_PORT: u16 = 8_000;
const DNS_PORT: u16 = 53;
const DEFAULT_DNS_REFRESH: Duration = Duration::from_secs(30);
const DEFAULT_NAMESPACE_LABEL: &str = "kube_namespace";

type ReadKind = fn(&mut Loader<'_>, &Fields<'_>) -> Result<DiscoveryKind>;

/// Each kind's key, its own keys, and its reader.
const KINDS: [(&str, &[&str], ReadKind); 3] = [
    ("files", &["files"], files),
    ("dns", &["names", "type", "port", "refresh_interval", "nameservers"], dns),
    (
        "kubernetes",
        &["namespaces", "selector", "port", "pod_labels", "namespace_label"],
        kubernetes,
    ),
];

#[derive(Display, EnumIter)]
#[strum(serialize_all = "lowercase")]
enum Scheme {
    Http,
    Https,
}

#[derive(Display, EnumIter)]
#[strum(serialize_all = "UPPERCASE")]
enum RecordType {
    A,
    Aaaa,
    Srv,
}

impl Loader<'_> {
    pub(super) fn discovery(
        &mut self,
        root: &Fields<'_>,
        default: &Arc<Access>,
    ) -> Result<Vec<DiscoveryEntry>> {
        let section = root.section("discovery", &KINDS.map(|(kind, ..)| kind))?;
        let (mut entries, mut names) = (Vec::new(), Names::default());
        for (kind, own_keys, read_kind) in KINDS {
            let keys =
                access::with_keys(&[own_keys, &["name", "scheme", "path", "labels"]].concat());
            for (index, node) in list_of_at_most(MAX_ENTRIES, &section, kind)?.iter().enumerate() {
                let entry = node.fields(&keys)?;
                let name = parsed(&entry, "name", value::name)?.unwrap_or_else(|| match index {
                    0 => kind.to_owned(),
                    _ => format!("{kind}-{}", index + 1),
                });
                names.claim(&name, node)?;
                let scheme = parsed(&entry, "scheme", value::choice)?.unwrap_or(Scheme::Http);
                entries.push(DiscoveryEntry {
                    name: name.into(),
                    scheme: scheme.to_string(),
                    path: parsed(&entry, "path", url_path)?.unwrap_or(METRICS_PATH.to_owned()),
                    labels: labels::of_servers(&entry, "labels")?.into(),
                    access: self.access(&entry, default)?,
                    kind: read_kind(self, &entry)?,
                });
            }
        }
        Ok(entries)
    }
}

fn files(loader: &mut Loader<'_>, entry: &Fields<'_>) -> Result<DiscoveryKind> {
    let folder = glob::Pattern::escape(&loader.folder.to_string_lossy());
    let pattern = |text: &str| match glob::Pattern::new(text) {
        Ok(_) if text.is_empty() => Err("is empty".to_owned()),
        Ok(_) => Ok::<PathBuf, _>(Path::new(&folder).join(text)),
        Err(error) => Err(format!("is not a file pattern: {}", error.msg)),
    };
    let patterns = at_least_one(entry, "files")?.into_iter().map(|node| node.parse(pattern));
    Ok(DiscoveryKind::Files(patterns.collect::<Result<_>>()?))
}

fn dns(_: &mut Loader<'_>, entry: &Fields<'_>) -> Result<DiscoveryKind> {
    let names = at_least_one(entry, "names")?.into_iter().map(|node| node.parse(dns_name));
    let names: Vec<String> = names.collect::<Result<_>>()?;
    let port = parsed(entry, "port", port_number)?;
    let services = port.is_none() && names.iter().all(|name| name.starts_with('_'));
    let likely = if services { RecordType::Srv } else { RecordType::A };
    let record = match parsed(entry, "type", value::choice)?.unwrap_or(likely) {
        RecordType::A => DnsRecord::A { port: port.unwrap_or(VLLM_PORT) },
        RecordType::Aaaa => DnsRecord::Aaaa { port: port.unwrap_or(VLLM_PORT) },
        RecordType::Srv if port.is_none() => DnsRecord::Srv,
        RecordType::Srv => return Err(entry.error("SRV records give the port; remove `port`")),
    };
    let refresh = duration(entry, "refresh_interval", Duration::from_millis(100)..=DAY)?;
    let nameservers = entry.list("nameservers").into_iter().map(|node| node.parse(nameserver));
    Ok(DiscoveryKind::Dns(DnsDiscovery {
        names,
        record,
        refresh_interval: refresh.unwrap_or(DEFAULT_DNS_REFRESH),
        nameservers: nameservers.collect::<Result<_>>()?,
    }))
}

fn kubernetes(_: &mut Loader<'_>, entry: &Fields<'_>) -> Result<DiscoveryKind> {
    let namespaces = entry.list("namespaces").into_iter().map(|node| node.parse(namespace));
    let namespace_label = parsed(entry, "namespace_label", labels::free_name)?
        .unwrap_or(DEFAULT_NAMESPACE_LABEL.to_owned());
    let pod_labels = labels::of_servers(entry, "pod_labels")?;
    if pod_labels.contains_key(&namespace_label) {
        let message = format!("`{namespace_label}` is the `namespace_label` already");
        return Err(entry.require("pod_labels")?.error(message));
    }
    Ok(DiscoveryKind::Kubernetes(KubernetesDiscovery {
        namespaces: namespaces.collect::<Result<_>>()?,
        selector: entry.read("selector", selector)?.unwrap_or_default(),
        port: parsed(entry, "port", pod_port)?.unwrap_or(PodPort::Number(VLLM_PORT)),
        pod_labels,
        namespace_label,
    }))
}

fn at_least_one<'a>(entry: &Fields<'a>, key: &str) -> Result<Vec<Node<'a>>> {
    let items = list_of_at_most(MAX_ENTRIES, entry, key)?;
    if items.is_empty() {
        return Err(entry.error(format!("`{key}` is missing or empty")));
    }
    Ok(items)
}

fn selector(node: &Node<'_>) -> Result<String> {
    if !node.is_scalar() {
        return Err(node.error("write the selector as for kubectl, such as \"app=vllm,tier=chat\""));
    }
    Ok(node.text()?.trim().to_owned())
}

fn url_path(text: &str) -> std::result::Result<String, String> {
    if text.contains("://") || text.contains(|each: char| each.is_whitespace() || each == '#') {
        return Err(format!("is not a path such as {METRICS_PATH}"));
    }
    Ok(format!("/{}", value::name(text)?.trim_start_matches('/')))
}

fn dns_name(text: &str) -> std::result::Result<String, String> {
    if !text.chars().all(|each| each.is_alphanumeric() || "-._".contains(each)) {
        return Err("is not a DNS name; the scheme and port have keys of their own".to_owned());
    }
    value::name(text)
}

fn nameserver(text: &str) -> std::result::Result<SocketAddr, &'static str> {
    let without_port = |_| text.parse().map(|address: IpAddr| SocketAddr::new(address, DNS_PORT));
    text.parse().or_else(without_port).map_err(|_| "is not an IP address, with or without a port")
}

fn namespace(text: &str) -> std::result::Result<String, String> {
    if text != "*" && !is_kubernetes_name(text) {
        return Err("is neither a namespace's name nor `*`".to_owned());
    }
    Ok(text.to_owned())
}

fn port_number(text: &str) -> std::result::Result<u16, String> {
    value::number_within(text, 1..=u16::MAX)
}

fn pod_port(text: &str) -> std::result::Result<PodPort, String> {
    if is_kubernetes_name(text) && text.contains(|each: char| each.is_ascii_lowercase()) {
        return Ok(PodPort::Name(text.to_owned()));
    }
    let number = port_number(text).map_err(|cause| format!("{cause}, or a port's name"))?;
    Ok(PodPort::Number(number))
}

fn is_kubernetes_name(text: &str) -> bool {
    (1..=63).contains(&text.len())
        && text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}
