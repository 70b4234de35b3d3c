//! An HTTP client for one server, with its credentials and TLS settings.

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::header::{AUTHORIZATION, HOST, HeaderValue};
use reqwest::{Client, Method, RequestBuilder, Response, redirect};
use url::{Host, Position, Url};

use super::{authorization_header, tls_client_config};
use crate::config::address::host_and_port;
use crate::config::{Access, Credentials};
use crate::core::failure::{Failure, Reason};

const USER_AGENT: &str = concat!(env!("CARGO_PKG_NAME"), "/", env!("CARGO_PKG_VERSION"));
const MAX_DETAIL_BYTES: usize = 400;

/// It reads the files of its keys and certificates once, so make a new one to see them rotate. It
/// keeps no connection, and follows no redirect.
pub struct HttpClient {
    client: Client,
    /// What requests start from. Its host is the name by which TLS greets the server.
    pub url: Url,
    /// For messages: the host and port as they were given.
    pub server: String,
    /// What a server might echo, and must not be shown.
    pub secrets: Vec<String>,
}

impl HttpClient {
    pub fn new(url: &Url, access: &Access) -> Result<Self, Failure> {
        let (mut headers, mut secrets) = (reqwest::header::HeaderMap::new(), Vec::new());
        if let Some(credentials) = &access.credentials {
            let header = authorization_header(credentials)?;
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
        let builder = builder
            .user_agent(USER_AGENT)
            .default_headers(headers)
            .pool_max_idle_per_host(0)
            .redirect(redirect::Policy::none())
            .no_proxy();
        let builder = if url.scheme() == "https" {
            builder.tls_backend_preconfigured(rustls::ClientConfig::clone(&*tls_client_config(
                &access.tls,
            )?))
        } else {
            // Otherwise reqwest loads the system's roots, which a small image lacks.
            builder.tls_certs_only([])
        };
        let client =
            builder.build().map_err(|error| Failure::new(Reason::Tls, root_cause(&error)))?;
        Ok(Self { client, url: renamed.unwrap_or_else(|| url.clone()), server, secrets })
    }

    pub fn request(&self, method: Method, url: Url) -> RequestBuilder {
        self.client.request(method, url)
    }

    /// The error is for people.
    pub async fn send(&self, request: RequestBuilder) -> Result<Response, String> {
        let reply = request.send().await;
        reply.map_err(|error| {
            format!("no reply from {}: {}", self.server, root_cause(&error.without_url()))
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

/// The body, or as much of it as fits in `limit` or arrives before the connection breaks.
pub async fn read_up_to(response: &mut Response, limit: usize) -> Vec<u8> {
    let mut body = Vec::new();
    while body.len() < limit
        && let Ok(Some(bytes)) = response.chunk().await
    {
        body.extend_from_slice(&bytes);
    }
    body
}

/// The innermost cause, which is the one that says what happened.
pub fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

/// One line of bounded length, without control characters and without any of `secrets`.
pub fn presentable(detail: &str, secrets: &[String]) -> String {
    let secrets = secrets.iter().filter(|secret| !secret.is_empty());
    let hidden = secrets.fold(detail.to_owned(), |text, secret| text.replace(secret, "<secret>"));
    let words = hidden.split(|letter: char| letter.is_whitespace() || letter.is_control());
    let mut line = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    if line.len() > MAX_DETAIL_BYTES {
        line.truncate(line.floor_char_boundary(MAX_DETAIL_BYTES));
        line.push('…');
    }
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_detail_is_one_short_line_without_secrets() {
        let secrets = ["sk-123".to_owned(), String::new()];
        assert_eq!(presentable("bad\r\n\x1b[2J key sk-123", &secrets), "bad [2J key <secret>");
        let cut = presentable(&format!("{}sk-123", "é".repeat(198)), &secrets);
        assert!(cut.ends_with("é<sec…"), "{cut}");
    }
}
