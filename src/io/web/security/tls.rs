//! `tls_server_config`: the server's certificate, and which clients' certificates it takes.

use std::io;
use std::net::IpAddr;
use std::path::Path;
use std::sync::Arc;

use rustls::crypto::ring::{cipher_suite as suite, kx_group};
use rustls::crypto::{CryptoProvider, SupportedKxGroup};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::server::WebPkiClientVerifier;
use rustls::server::danger::ClientCertVerifier;
use rustls::{
    RootCertStore, ServerConfig, SupportedCipherSuite, SupportedProtocolVersion, version,
};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;

use super::Sources;
use crate::config::ConfigError;
use crate::config::yaml::{Fields, Node};
use crate::io::net::crypto_provider;

type Result<T> = std::result::Result<T, ConfigError>;

#[rustfmt::skip]
const KEYS: &[&str] = &[
    "cert", "cert_file", "key", "key_file", "client_ca", "client_ca_file", "client_auth_type",
    "client_allowed_sans", "min_version", "max_version", "cipher_suites", "curve_preferences",
    "prefer_server_cipher_suites",
];

#[derive(Clone, Copy, PartialEq)]
enum ClientAuth {
    None,
    IfGiven,
    Required,
}

/// Go's two other types take any certificate unchecked.
const CLIENT_AUTH_TYPES: &[(&str, ClientAuth)] = &[
    ("NoClientCert", ClientAuth::None),
    ("VerifyClientCertIfGiven", ClientAuth::IfGiven),
    ("RequireAndVerifyClientCert", ClientAuth::Required),
];

static VERSIONS: &[(&str, &SupportedProtocolVersion)] =
    &[("TLS12", &version::TLS12), ("TLS13", &version::TLS13)];

static CURVES: &[(&str, &dyn SupportedKxGroup)] = &[
    ("X25519", kx_group::X25519),
    ("CurveP256", kx_group::SECP256R1),
    ("CurveP384", kx_group::SECP384R1),
];

#[rustfmt::skip]
static CIPHER_SUITES: &[(&str, SupportedCipherSuite)] = &[
    ("TLS_AES_128_GCM_SHA256", suite::TLS13_AES_128_GCM_SHA256),
    ("TLS_AES_256_GCM_SHA384", suite::TLS13_AES_256_GCM_SHA384),
    ("TLS_CHACHA20_POLY1305_SHA256", suite::TLS13_CHACHA20_POLY1305_SHA256),
    ("TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256", suite::TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256),
    ("TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384", suite::TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384),
    ("TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256", suite::TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256),
    ("TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256", suite::TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256),
    ("TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384", suite::TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384),
    ("TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256", suite::TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256),
];

#[derive(Clone)]
pub(in crate::io::web) struct Tls {
    acceptor: TlsAcceptor,
    allowed_sans: Option<Arc<[String]>>,
}

impl Tls {
    /// `None` for an empty section. Files are relative to `folder`.
    pub(super) fn read(
        node: &Node<'_>,
        folder: &Path,
        sources: &mut Sources,
    ) -> Result<Option<Self>> {
        let fields = node.fields(KEYS)?;
        if KEYS.iter().all(|key| fields.get(key).is_none()) {
            return Ok(None);
        }
        let mut pem = |key| Pem::read(&fields, key, folder, sources);
        let missing = |key| fields.error(format!("`{key}_file` or `{key}` is missing"));
        let chain = pem("cert")?.ok_or_else(|| missing("cert"))?.certificates()?;
        let key = pem("key")?.ok_or_else(|| missing("key"))?;
        let client_auth =
            fields.read("client_auth_type", |node| choose(node, CLIENT_AUTH_TYPES))?;
        let client_auth = client_auth.unwrap_or(ClientAuth::None);

        let provider = Arc::new(provider(&fields)?);
        let verifier = client_verifier(&fields, client_auth, pem("client_ca")?, &provider)?;
        let mut config = ServerConfig::builder_with_provider(provider)
            .with_protocol_versions(&versions(&fields)?)
            .map_err(|error| fields.error(error))?
            .with_client_cert_verifier(verifier)
            .with_single_cert(chain, key.private_key()?)
            .map_err(|error| {
                key.node.error(format!("cannot be used with this certificate: {error}"))
            })?;
        config.ignore_client_order =
            fields.read("prefer_server_cipher_suites", Node::boolean)? != Some(false);
        config.alpn_protocols = vec![b"http/1.1".to_vec()];

        let allowed_sans =
            fields.read("client_allowed_sans", |node| allowed_sans(node, client_auth))?;
        Ok(Some(Self { acceptor: Arc::new(config).into(), allowed_sans }))
    }

    pub async fn accept<S: AsyncRead + AsyncWrite + Unpin>(
        &self,
        stream: S,
    ) -> io::Result<TlsStream<S>> {
        let stream = self.acceptor.accept(stream).await?;
        let certificate = stream.get_ref().1.peer_certificates().and_then(<[_]>::first);
        match &self.allowed_sans {
            Some(allowed)
                if !certificate.is_some_and(|certificate| has_any_san(certificate, allowed)) =>
            {
                Err(io::Error::other("its certificate has none of the `client_allowed_sans`"))
            }
            _ => Ok(stream),
        }
    }
}

/// PEM text, given by a key or in the file that its `_file` twin names.
struct Pem<'a> {
    node: Node<'a>,
    text: String,
}

impl<'a> Pem<'a> {
    fn read(
        fields: &Fields<'a>,
        key: &str,
        folder: &Path,
        sources: &mut Sources,
    ) -> Result<Option<Self>> {
        let (node, text) = match (fields.get(key), fields.get(&format!("{key}_file"))) {
            (None, None) => return Ok(None),
            (Some(node), None) => (node, node.text()?.to_owned()),
            (None, Some(node)) if node.text()?.contains("-----BEGIN") => {
                return Err(node.error(format!("this takes a path; PEM text goes under `{key}`")));
            }
            (None, Some(node)) => {
                (node, sources.read(&folder.join(node.text()?)).map_err(|error| node.error(error))?)
            }
            (Some(node), Some(_)) => {
                return Err(node.error(format!("`{key}_file` is given too; keep one")));
            }
        };
        Ok(Some(Self { node: node.clone(), text }))
    }

    fn certificates(&self) -> Result<Vec<CertificateDer<'static>>> {
        let found = CertificateDer::pem_slice_iter(self.text.as_bytes())
            .collect::<std::result::Result<Vec<_>, _>>();
        found
            .ok()
            .filter(|found| !found.is_empty())
            .ok_or_else(|| self.node.error("holds no valid PEM certificate"))
    }

    fn private_key(&self) -> Result<PrivateKeyDer<'static>> {
        PrivateKeyDer::from_pem_slice(self.text.as_bytes())
            .map_err(|_| self.node.error("holds no unencrypted PEM key"))
    }
}

fn choose<T: Copy>(node: &Node<'_>, choices: &[(&str, T)]) -> Result<T> {
    node.parse(|text| {
        let found = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(text));
        found.map(|(_, choice)| *choice).ok_or_else(|| {
            let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
            format!("is not supported; the choices are `{}`", names.join("`, `"))
        })
    })
}

fn choose_all<T: Copy>(fields: &Fields<'_>, key: &str, choices: &[(&str, T)]) -> Result<Vec<T>> {
    fields.list(key).iter().map(|node| choose(node, choices)).collect()
}

fn provider(fields: &Fields<'_>) -> Result<CryptoProvider> {
    let mut provider = crypto_provider();
    let mut suites = choose_all(fields, "cipher_suites", CIPHER_SUITES)?;
    if !suites.is_empty() {
        // As in Go, the list does not limit TLS 1.3.
        suites.retain(|suite| suite.tls13().is_none());
        provider.cipher_suites.retain(|suite| suite.tls13().is_some());
        provider.cipher_suites.extend(suites);
    }
    let curves = choose_all(fields, "curve_preferences", CURVES)?;
    if !curves.is_empty() {
        provider.kx_groups = curves;
    }
    Ok(provider)
}

fn versions(fields: &Fields<'_>) -> Result<Vec<&'static SupportedProtocolVersion>> {
    let number = |version: &SupportedProtocolVersion| u16::from(version.version);
    let bound = |key| fields.read(key, |node| choose(node, VERSIONS).map(number));
    let allowed = bound("min_version")?.unwrap_or(0)..=bound("max_version")?.unwrap_or(u16::MAX);
    if allowed.is_empty() {
        return Err(fields.error("`min_version` is above `max_version`"));
    }
    Ok(VERSIONS
        .iter()
        .map(|(_, version)| *version)
        .filter(|version| allowed.contains(&number(version)))
        .collect())
}

fn client_verifier(
    fields: &Fields<'_>,
    client_auth: ClientAuth,
    authority: Option<Pem<'_>>,
    provider: &Arc<CryptoProvider>,
) -> Result<Arc<dyn ClientCertVerifier>> {
    let authority = match (client_auth, authority) {
        (ClientAuth::None, None) => return Ok(WebPkiClientVerifier::no_client_auth()),
        (ClientAuth::None, Some(authority)) => {
            return Err(authority
                .node
                .error("has no effect without `client_auth_type: RequireAndVerifyClientCert`"));
        }
        (_, None) => {
            return Err(
                fields.error("this `client_auth_type` needs `client_ca_file` or `client_ca`")
            );
        }
        (_, Some(authority)) => authority,
    };
    let mut roots = RootCertStore::empty();
    for certificate in authority.certificates()? {
        roots.add(certificate).map_err(|error| authority.node.error(error))?;
    }
    let builder =
        WebPkiClientVerifier::builder_with_provider(Arc::new(roots), Arc::clone(provider));
    let builder =
        if client_auth == ClientAuth::IfGiven { builder.allow_unauthenticated() } else { builder };
    builder.build().map_err(|error| authority.node.error(error))
}

fn allowed_sans(node: &Node<'_>, client_auth: ClientAuth) -> Result<Arc<[String]>> {
    if client_auth != ClientAuth::Required {
        return Err(node.error("this needs `client_auth_type: RequireAndVerifyClientCert`"));
    }
    let name = |text: &str| {
        if text.contains('@') && !text.contains(':') {
            return Err(
                "is an e-mail address; only DNS names, IP addresses and URIs are supported",
            );
        }
        Ok(text.to_owned())
    };
    node.items().iter().map(|item| item.parse(name)).collect()
}

/// Names are compared as text, so a wildcard in a certificate stands only for itself.
fn has_any_san(certificate: &CertificateDer<'_>, allowed: &[String]) -> bool {
    let Ok(certificate) = webpki::EndEntityCert::try_from(certificate) else { return false };
    allowed.iter().any(|wanted| match wanted.parse::<IpAddr>() {
        Ok(address) => {
            certificate.verify_is_valid_for_subject_name(&ServerName::from(address)).is_ok()
        }
        Err(_) => certificate
            .valid_dns_names()
            .chain(certificate.valid_uri_names())
            .any(|name| name == wanted),
    })
}
