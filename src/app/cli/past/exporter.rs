//! Asks a running exporter about its past.

use std::path::PathBuf;

use reqwest::{Method, StatusCode};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Question;
use crate::app::{DEFAULT_LISTEN_ADDRESS, Error, block_on};
use crate::config::address::parse_url;
use crate::config::{Access, Credentials, Secret, TlsConfig};
use crate::core::time::MINUTE;
use crate::io::net::{HttpClient, presentable, read_up_to};

const MAX_ANSWER_BYTES: usize = 256 << 20;
/// What people copy from a browser or a scrape config.
const PAGES: [&str; 4] = ["/api/v1/history", "/api/v1/report", "/report", "/metrics"];

#[derive(Debug, Default, clap::Args)]
pub struct Connection {
    /// The exporter [default: http://127.0.0.1:10868]
    #[arg(long)]
    pub url: Option<String>,

    /// The user to log in as
    #[arg(long, value_name = "NAME", requires = "password_file")]
    username: Option<String>,

    /// A file that holds that user's password
    #[arg(long, value_name = "FILE", requires = "username")]
    password_file: Option<PathBuf>,

    /// The certificates to trust instead of the system's, in PEM
    #[arg(long, value_name = "FILE")]
    ca_file: Option<PathBuf>,

    /// A client certificate to present, in PEM
    #[arg(long, value_name = "FILE", requires = "key_file")]
    cert_file: Option<PathBuf>,

    /// That certificate's key
    #[arg(long, value_name = "FILE", requires = "cert_file")]
    key_file: Option<PathBuf>,

    /// Accept any certificate
    #[arg(long, conflicts_with = "ca_file")]
    insecure_skip_verify: bool,
}

impl Connection {
    pub fn to(url: Option<String>) -> Self {
        Self { url, ..Self::default() }
    }

    fn access(&self, login: Option<Credentials>) -> Access {
        let file = |path: &Option<PathBuf>| path.clone().map(Secret::File);
        let user = self.username.clone().map(Secret::Inline).zip(file(&self.password_file));
        Access {
            credentials: user
                .map(|(username, password)| Credentials::Basic { username, password })
                .or(login),
            tls: TlsConfig {
                ca: file(&self.ca_file),
                identity: file(&self.cert_file).zip(file(&self.key_file)),
                server_name: None,
                insecure_skip_verify: self.insecure_skip_verify,
            },
        }
    }

    pub(super) fn ask<T: DeserializeOwned>(&self, question: &Question) -> Result<T, Error> {
        block_on(self.get(question.route, &question.parameters.to_query()))
    }

    /// `route` is under `/api/v1/`.
    pub async fn get<T: DeserializeOwned>(&self, route: &str, query: &str) -> Result<T, Error> {
        let (mut url, login) = parse_url(self.url.as_deref().unwrap_or(DEFAULT_LISTEN_ADDRESS))?;
        let path = url.path().trim_end_matches('/');
        let prefix = PAGES.iter().find_map(|page| path.strip_suffix(page)).unwrap_or(path);
        url.set_path(&format!("{prefix}/api/v1/{route}"));
        url.set_query(Some(query));
        let client = HttpClient::new(&url, &self.access(login))
            .map_err(|failure| Error::usage(failure.detail))?;
        let reply = client.send(client.request(Method::GET, url).timeout(MINUTE)).await;
        let mut reply =
            reply.map_err(|cause| Error::failed(format!("{cause}; {}", advice(&cause))))?;
        let (status, body) = (reply.status(), read_up_to(&mut reply, MAX_ANSWER_BYTES).await);
        let server = &client.server;
        let said = || {
            presentable(&String::from_utf8_lossy(&body[..body.len().min(1 << 10)]), &client.secrets)
        };
        let reason =
            || Some(serde_json::from_slice::<Value>(&body).ok()?["reason"].as_str()?.to_owned());
        match status {
            StatusCode::OK => serde_json::from_slice(&body).map_err(|error| {
                Error::failed(format!(
                    "the answer of {server} is not an exporter's ({error}); check --url"
                ))
            }),
            StatusCode::BAD_REQUEST if let Some(reason) = reason() => Err(Error::usage(reason)),
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => Err(Error::failed(format!(
                "{server} answered HTTP {status}; give a valid --username and --password-file"
            ))),
            StatusCode::NOT_FOUND => Err(Error::failed(format!(
                "{server} answered HTTP {status}; it is not an exporter, or an older one that has no reports"
            ))),
            _ => Err(Error::failed(format!("{server} answered HTTP {status}: {}", said()))),
        }
    }
}

fn advice(cause: &str) -> &'static str {
    let says = |words: &[&str]| words.iter().any(|word| cause.contains(word));
    match () {
        () if says(&["CertificateRequired"]) => "give --cert-file and --key-file",
        () if says(&["certificate"]) => "to trust its issuer, give --ca-file",
        () if says(&["HTTP version", "corrupt message", "closed before"]) => {
            "check whether --url needs http:// or https://"
        }
        () => {
            "give a running exporter's --url, a stopped one's --storage.path, --prometheus.url, or recordings"
        }
    }
}
