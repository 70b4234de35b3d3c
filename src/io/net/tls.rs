//! TLS settings for clients.

use std::collections::HashMap;
use std::fmt::Display;
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use rustls::crypto::{CryptoProvider, ring};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::{ClientConfig, RootCertStore};

use super::verifier::{Trust, Verifier};
use super::{reveal, unless_out_of_files};
use crate::config::TlsConfig;
use crate::core::failure::{Failure, Reason};
use crate::io::sync::lock;

/// The one provider of cryptography, for clients and servers alike.
#[expect(
    deprecated,
    reason = "it lacks post-quantum key exchange, but is small and builds anywhere"
)]
pub fn crypto_provider() -> CryptoProvider {
    ring::default_provider()
}

/// Makes `ring` the provider of the libraries that build their own TLS settings.
pub fn install_crypto_provider() {
    // This fails only when it has been done before.
    let _ = crypto_provider().install_default();
}

/// What the secrets of a [`TlsConfig`] hold at one time.
#[derive(PartialEq)]
struct Pems {
    ca: Option<String>,
    identity: Option<(String, String)>,
}

type Built = HashMap<TlsConfig, (Pems, Arc<ClientConfig>)>;

/// The settings for HTTPS connections under `tls`. Files are read on each call, so that they can
/// rotate; while they stay the same, every caller shares one value. Certificates are checked
/// against `server_name` where it is set, whatever host is dialled.
///
/// Without a `ca` this loads the system's roots, which a small image lacks: call it only for HTTPS.
pub fn tls_client_config(tls: &TlsConfig) -> Result<Arc<ClientConfig>, Failure> {
    static BUILT: LazyLock<Mutex<Built>> = LazyLock::new(Mutex::default);

    let identity =
        tls.identity.as_ref().map(|(cert, key)| Ok::<_, Failure>((reveal(cert)?, reveal(key)?)));
    let pems =
        Pems { ca: tls.ca.as_ref().map(reveal).transpose()?, identity: identity.transpose()? };
    let mut built = lock(&BUILT);
    if let Some((_, config)) = built.get(tls).filter(|(known, _)| *known == pems) {
        return Ok(Arc::clone(config));
    }
    let config = Arc::new(build(tls, &pems)?);
    built.insert(tls.clone(), (pems, Arc::clone(&config)));
    Ok(config)
}

fn build(tls: &TlsConfig, pems: &Pems) -> Result<ClientConfig, Failure> {
    let trust = match &pems.ca {
        _ if tls.insecure_skip_verify => Trust::Anyone,
        Some(pem) => {
            let listed = certificates(pem, "ca_file")?;
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates(listed.iter().cloned());
            Trust::Roots { roots: Arc::new(roots), listed }
        }
        None => Trust::Roots { roots: system_roots()?, listed: Vec::new() },
    };
    let name = tls.server_name.clone().map(ServerName::try_from).transpose();
    let name = name.map_err(|error| unusable("server_name", error))?;
    let provider = Arc::new(crypto_provider());
    let verifier = Verifier { trust, name, algorithms: provider.signature_verification_algorithms };
    let builder = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(|error| Failure::new(Reason::Tls, error.to_string()))?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier));
    let Some((cert, key)) = &pems.identity else { return Ok(builder.with_no_client_auth()) };
    let key = PrivateKeyDer::from_pem_slice(key.as_bytes())
        .map_err(|_| unusable("key_file", "it holds no unencrypted PEM key"))?;
    builder
        .with_client_auth_cert(certificates(cert, "cert_file")?, key)
        .map_err(|error| unusable("key_file", error))
}

fn certificates(pem: &str, key: &str) -> Result<Vec<CertificateDer<'static>>, Failure> {
    let found: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(pem.as_bytes()).collect();
    found
        .ok()
        .filter(|found| !found.is_empty())
        .ok_or_else(|| unusable(key, "it holds no valid PEM certificate"))
}

fn system_roots() -> Result<Arc<RootCertStore>, Failure> {
    static LOADED: OnceLock<Arc<RootCertStore>> = OnceLock::new();

    if let Some(roots) = LOADED.get() {
        return Ok(Arc::clone(roots));
    }
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    if roots.is_empty() {
        let detail = "this system has no root certificates; set `tls_config.ca_file`";
        return Err(unless_out_of_files(Failure::new(Reason::Tls, detail)));
    }
    Ok(Arc::clone(LOADED.get_or_init(|| Arc::new(roots))))
}

fn unusable(key: &str, cause: impl Display) -> Failure {
    Failure::new(Reason::Credentials, format!("`tls_config.{key}` cannot be used: {cause}"))
}
