//! The HTTP client of one probe request.

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::header::{ACCEPT_ENCODING, AUTHORIZATION, CONTENT_TYPE, HOST, HeaderMap, HeaderValue};
use reqwest::{Client, RequestBuilder, Response, redirect};
use url::{Host, Position, Url};

use super::reply::root_cause;
use super::routes::Routes;
use crate::config::address::host_and_port;
use crate::config::{Access, Credentials};
use crate::core::failure::{Failure, Reason};
use crate::core::probe::{ProbeFailure, ProbeReason};
use crate::io::net;

const USER_AGENT: &str = concat!(env!("CARGO_PKG_NAME"), "/", env!("CARGO_PKG_VERSION"));

/// Made anew for each request, so that keys and certificates can rotate.
pub struct Transport {
    client: Client,
    routes: Routes,
    /// For messages: the host and port as they were given.
    server: String,
    secrets: Vec<String>,
}

impl Transport {
    pub fn new(url: &Url, access: &Access) -> Result<Self, ProbeFailure> {
        let mut headers = HeaderMap::new();
        // A compressor on the way would hold chunks back.
        headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        let mut secrets = Vec::new();
        if let Some(credentials) = &access.credentials {
            let header = net::authorization_header(credentials).map_err(unprepared)?;
            let text = String::from_utf8_lossy(header.as_bytes());
            secrets.extend(text.split_once(' ').map(|(_, secret)| secret.to_owned()));
            if let Credentials::Basic { password, .. } = credentials {
                secrets.extend(password.reveal().ok());
            }
            headers.insert(AUTHORIZATION, header);
        }
        let (server, mut builder) = (host_and_port(url), Client::builder());
        let renamed = under_server_name(url, access);
        if renamed.is_some() {
            let authority = &url[Position::BeforeHost..Position::AfterPort];
            headers.extend(HeaderValue::from_str(authority).ok().map(|host| (HOST, host)));
            builder = builder.dns_resolver(Dial(server.clone()));
        }
        // Each request has a connection of its own, so that all are timed alike.
        let builder = builder
            .user_agent(USER_AGENT)
            .default_headers(headers)
            .pool_max_idle_per_host(0)
            .redirect(redirect::Policy::none())
            .no_proxy();
        let builder = if url.scheme() == "https" {
            let tls = net::tls_client_config(&access.tls).map_err(unprepared)?;
            builder.tls_backend_preconfigured(rustls::ClientConfig::clone(&tls))
        } else {
            // Otherwise reqwest loads the system's roots, which a small image lacks.
            builder.tls_certs_only([])
        };
        let client = builder
            .build()
            .map_err(|error| ProbeFailure::new(ProbeReason::Connect, root_cause(&error)))?;
        Ok(Self { client, routes: Routes::of(renamed.as_ref().unwrap_or(url)), server, secrets })
    }

    /// What a server might echo, and must not be shown.
    pub fn secrets(&self) -> &[String] {
        &self.secrets
    }

    pub async fn list_models(&self) -> Result<Response, ProbeFailure> {
        self.send(self.client.get(self.routes.models.clone())).await
    }

    pub async fn chat(&self, body: String) -> Result<Response, ProbeFailure> {
        let request = self.client.post(self.routes.chat.clone());
        self.send(request.header(CONTENT_TYPE, "application/json").body(body)).await
    }

    async fn send(&self, request: RequestBuilder) -> Result<Response, ProbeFailure> {
        request.send().await.map_err(|error| {
            let server = &self.server;
            let detail = format!("no reply from {server}: {}", root_cause(&error.without_url()));
            ProbeFailure::new(ProbeReason::Connect, detail)
        })
    }
}

/// `url` with the TLS `server_name` for its host, since reqwest greets a server by the URL's host.
fn under_server_name(url: &Url, access: &Access) -> Option<Url> {
    let name = access.tls.server_name.as_deref().filter(|_| url.scheme() == "https")?;
    let mut renamed = url.clone();
    renamed.set_host(Some(name)).ok()?;
    matches!(renamed.host(), Some(Host::Domain(_))).then_some(renamed)
}

/// Resolves any name to this `host:port`.
struct Dial(String);

impl Resolve for Dial {
    fn resolve(&self, _: Name) -> Resolving {
        let server = self.0.clone();
        Box::pin(async move { Ok(Box::new(tokio::net::lookup_host(server).await?) as Addrs) })
    }
}

fn unprepared(failure: Failure) -> ProbeFailure {
    let is_tls = failure.reason == Reason::Tls;
    let reason = if is_tls { ProbeReason::Connect } else { ProbeReason::Credentials };
    ProbeFailure::new(reason, failure.detail)
}
