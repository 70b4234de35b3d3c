//! The validated configuration, as the rest of the program uses it.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use url::Url;

use super::{ConfigError, ListenAddress, text};
use crate::config::limits::MAX_SECRET_FILE_BYTES;
use crate::core::labels::Labels;
use crate::core::probe::Prompt;
use crate::core::settings::{ProbeIdentity, Settings};
use crate::core::target::Target;

#[derive(Clone, Debug)]
pub struct Config {
    pub settings: Settings,
    pub scrape: ScrapeLimits,
    pub targets: Vec<Endpoint>,
    pub discovery: Vec<DiscoveryEntry>,
    pub probes: Vec<ProbeConfig>,
    pub prometheus: Option<PrometheusConfig>,
    pub otlp: Option<OtlpConfig>,
    /// What is allowed but probably not meant.
    pub warnings: Vec<String>,
}

impl Config {
    /// Whether the targets and their scrapes are Prometheus's. Otherwise it only fills holes in the history.
    pub fn follows_prometheus(&self) -> bool {
        self.prometheus.is_some() && self.targets.is_empty() && self.discovery.is_empty()
    }
}

/// What the command line adds to the file.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    pub targets: Vec<String>,
    pub prometheus_url: Option<String>,
    pub otlp_listen_address: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OtlpConfig {
    pub listen_address: ListenAddress,
    /// What senders must present.
    pub credentials: Option<Credentials>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PrometheusConfig {
    /// What comes before `/api/v1/`, without credentials.
    pub url: Url,
    /// What stands between a selector's braces.
    pub selector: String,
    pub backfill: Duration,
    pub headers: http::HeaderMap,
    pub access: Arc<Access>,
    /// The pool labels that a series' `namespace` stands for.
    pub namespace_labels: Vec<String>,
    /// Those of the configured targets.
    pub labels_by_instance: BTreeMap<String, Labels>,
}

impl PrometheusConfig {
    /// For messages.
    pub fn server(&self) -> String {
        super::address::host_and_port(&self.url)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScrapeLimits {
    pub interval: Duration,
    pub timeout: Duration,
    pub max_body_bytes: u64,
}

/// A target and the way to reach it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Endpoint {
    pub target: Target,
    /// What is fetched: the target's id, but with any `/` that was written after `/metrics`.
    pub url: Arc<str>,
    pub access: Arc<Access>,
}

/// Credentials and TLS settings for one server.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Access {
    pub credentials: Option<Credentials>,
    pub tls: TlsConfig,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Credentials {
    Authorization { scheme: String, credentials: Secret },
    Basic { username: Secret, password: Secret },
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct TlsConfig {
    pub ca: Option<Secret>,
    /// A client certificate and its key.
    pub identity: Option<(Secret, Secret)>,
    pub server_name: Option<String>,
    pub insecure_skip_verify: bool,
}

/// Text that is never shown. A file is read when it is needed, so that it can be rotated.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Secret {
    Inline(String),
    File(PathBuf),
}

impl Secret {
    /// The text as it is now. A file's is trimmed, since editors add a line ending.
    pub fn reveal(&self) -> Result<String, ConfigError> {
        match self {
            Self::Inline(text) => Ok(text.clone()),
            Self::File(path) => Ok(text::read(path, MAX_SECRET_FILE_BYTES)?.trim().to_owned()),
        }
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Inline(_) => formatter.write_str("<secret>"),
            Self::File(path) => write!(formatter, "<secret in {}>", path.display()),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DiscoveryEntry {
    /// The `source` label; unique.
    pub name: Arc<str>,
    /// `http` or `https`.
    pub scheme: String,
    pub path: String,
    pub labels: Arc<Labels>,
    pub access: Arc<Access>,
    pub kind: DiscoveryKind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DiscoveryKind {
    /// Glob patterns, already resolved against the config file's folder.
    Files(Vec<PathBuf>),
    Dns(DnsDiscovery),
    Kubernetes(KubernetesDiscovery),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DnsDiscovery {
    pub names: Vec<String>,
    pub record: DnsRecord,
    pub refresh_interval: Duration,
    /// Servers to ask instead of the system's.
    pub nameservers: Vec<std::net::SocketAddr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DnsRecord {
    A { port: u16 },
    Aaaa { port: u16 },
    Srv,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KubernetesDiscovery {
    /// Empty means the exporter's own namespace; `*` means all.
    pub namespaces: Vec<String>,
    pub selector: String,
    pub port: PodPort,
    /// Our label to the pod's.
    pub pod_labels: Labels,
    pub namespace_label: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PodPort {
    Number(u16),
    Name(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProbeConfig {
    pub identity: ProbeIdentity,
    /// As it was written, without credentials.
    pub url: Url,
    pub interval: Duration,
    pub timeout: Duration,
    pub max_tokens: Option<u32>,
    /// Sent in turn; never empty.
    pub prompts: Vec<Prompt>,
    pub access: Arc<Access>,
}
