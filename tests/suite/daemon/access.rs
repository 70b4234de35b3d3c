//! Credentials and TLS towards targets.

use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig};
use vllm_slo_exporter::io::net::crypto_provider;

use super::*;
use crate::support::exporter::{Launch, Signal};
use crate::support::server::Reply;

fn guarded_by(authorization: &'static str) -> Server {
    Server::start(move |request| match request.header("authorization") {
        Some(given) if given == authorization => Reply::page(Vllm::new("llama").page()),
        // Some gateways repeat what they were sent.
        given => {
            Reply::Whole { status: 401, headers: String::new(), body: format!("{given:?}").into() }
        }
    })
}

#[test]
fn credentials_reach_their_target_and_nothing_that_we_show() {
    let (bearer, basic) = (guarded_by("Bearer hunter2"), guarded_by("Basic YW5uOmh1bnRlcjI="));
    let (bearer, basic) = (bearer.address(), basic.address());
    let config = format!(
        "scrape: {{interval: 200ms, authorization: {{credentials: hunter2}}}}
targets:
  - {{name: default, url: '{bearer}/a?key=hunter2'}}
  - {{name: basic, url: {basic}/b, basic_auth: {{username: ann, password_file: password}}}}
  - {{name: in-url, url: 'http://ann:hunter2@{basic}/c'}}
  - {{name: wrong, url: '{basic}/d?key=hunter2'}}
  - {{name: none, url: {bearer}/e, authorization: {{}}}}
  - {{name: unreadable, url: {bearer}/f, authorization: {{credentials_file: absent}}}}"
    );
    let launch = Launch::with_config(&config).file("password", "hunter2\r\n");
    let mut exporter = launch.args(&["--log.level=debug"]).start();
    for target in ["default", "basic", "in-url"] {
        wait_until_up(&exporter, target);
    }
    assert!(
        wait_for_failure(&exporter, "wrong", "unauthorized").contains("configured credentials")
    );
    assert!(wait_for_failure(&exporter, "none", "unauthorized").contains("set `authorization`"));
    assert!(wait_for_failure(&exporter, "unreadable", "credentials").contains("absent"));

    let pages = ["/metrics", "/api/v1/report", "/"].map(|route| exporter.get(route).text());
    exporter.stop(Signal::TERM);
    for shown in pages.into_iter().chain([exporter.log()]) {
        assert!(!shown.contains("hunter2") && !shown.contains("YW5uOmh1bnRlcjI"), "{shown}");
    }
}

#[test]
fn a_rotated_token_is_used_without_a_reload() {
    let server = guarded_by("Bearer new");
    let target = format!(
        "{{name: a, url: {}, authorization: {{credentials_file: token}}}}",
        server.address()
    );
    let exporter = Launch::with_config(&quick_config(&[target])).file("token", "old\n").start();
    wait_for_failure(&exporter, "a", "unauthorized");
    exporter.launch.write("token", "new\n");
    wait_until_up(&exporter, "a");
}

#[test]
fn credentials_follow_a_redirect_only_on_the_same_server() {
    let elsewhere = Vllm::new("llama").serve();
    let by_name = elsewhere.url().replace("127.0.0.1", "localhost");
    let by_port = elsewhere.url();
    let server = Server::start(move |request| {
        match (request.path.as_str(), request.header("authorization")) {
            ("/metrics", _) => Reply::status(307).header("Location", "/metrics/"),
            ("/metrics/", Some("Bearer hunter2")) => Reply::page(Vllm::new("llama").page()),
            ("/host", _) => Reply::status(302).header("Location", &by_name),
            ("/port", _) => Reply::status(302).header("Location", &by_port),
            _ => Reply::status(401),
        }
    });
    let target = |path| format!("{{name: {path}, url: {}/{path}}}", server.address());
    let config = quick_config(&["metrics", "host", "port"].map(target));
    let exporter =
        Exporter::start(&config.replace("100ms", "100ms, authorization: {credentials: hunter2}"));
    wait_until_up(&exporter, "metrics");
    wait_for_failure(&exporter, "host", "redirect");
    wait_for_failure(&exporter, "port", "redirect");
    assert_eq!(elsewhere.connections(), 0);
}

fn authority_for(names: &[&str]) -> CertifiedIssuer<'static, KeyPair> {
    let names: Vec<String> = names.iter().map(ToString::to_string).collect();
    let mut params = CertificateParams::new(names).unwrap();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap()
}

/// A certificate and its key, in PEM.
fn issue(authority: &CertifiedIssuer<'_, KeyPair>, name: &str) -> (String, String) {
    let key = KeyPair::generate().unwrap();
    let params = CertificateParams::new([name.to_owned()]).unwrap();
    (params.signed_by(&key, authority).unwrap().pem(), key.serialize_pem())
}

fn tls_server(
    (certificate, key): (String, String),
    clients_of: Option<&CertificateDer<'static>>,
) -> Server {
    let provider = Arc::new(crypto_provider());
    let verifier = clients_of.map_or_else(WebPkiClientVerifier::no_client_auth, |authority| {
        let mut roots = RootCertStore::empty();
        roots.add(authority.clone()).unwrap();
        WebPkiClientVerifier::builder_with_provider(Arc::new(roots), provider.clone())
            .build()
            .unwrap()
    });
    let chain = vec![CertificateDer::from_pem_slice(certificate.as_bytes()).unwrap()];
    let key = PrivateKeyDer::from_pem_slice(key.as_bytes()).unwrap();
    let config = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_client_cert_verifier(verifier)
        .with_single_cert(chain, key);
    Server::start_with(Some(config.unwrap()), |_| Reply::page(Vllm::new("llama").page()))
}

#[test]
fn certificates_are_checked_as_tls_config_says() {
    let (authority, system) = (authority_for(&[]), authority_for(&[]));
    let private = tls_server(issue(&authority, "127.0.0.1"), None);
    let public = tls_server(issue(&system, "127.0.0.1"), None);
    let by_name = tls_server(issue(&authority, "vllm.internal"), None);
    let mutual = tls_server(issue(&authority, "127.0.0.1"), Some(authority.der()));
    let own = authority_for(&["127.0.0.1"]);
    let self_signed = tls_server((own.pem(), own.key().serialize_pem()), None);
    let plain = Server::start(|_| Reply::status(400));

    let cases = [
        ("trusted", &private, "ca_file: ca.pem", None),
        ("system-roots", &public, "", None),
        ("untrusted", &private, "", Some("tls")),
        ("only-ca-file", &public, "ca_file: ca.pem", Some("tls")),
        ("unchecked", &private, "insecure_skip_verify: true", None),
        ("wrong-name", &by_name, "ca_file: ca.pem", Some("tls")),
        ("server-name", &by_name, "ca_file: ca.pem, server_name: vllm.internal", None),
        ("client", &mutual, "ca_file: ca.pem, cert_file: cert.pem, key_file: key.pem", None),
        ("self-signed", &self_signed, "ca_file: own.pem", None),
        ("self-signed-stranger", &self_signed, "ca_file: ca.pem", Some("tls")),
        ("self-signed-name", &self_signed, "ca_file: own.pem, server_name: other", Some("tls")),
        ("no-client", &mutual, "ca_file: ca.pem", Some("tls")),
        ("not-pem", &private, "ca_file: config.yaml", Some("credentials")),
        ("plain", &plain, "", Some("tls")),
    ];
    let targets = cases.map(|(name, server, tls, _)| {
        format!(
            "{{name: {name}, url: 'https://{}/{name}', tls_config: {{{tls}}}}}",
            server.address()
        )
    });
    let (certificate, key) = issue(&authority, "exporter");
    let exporter = Launch::with_config(&quick_config(&targets).replace("100ms", "500ms"))
        .file("ca.pem", authority.pem())
        .file("own.pem", own.pem())
        .file("cert.pem", certificate)
        .file("key.pem", key)
        .file("system.pem", system.pem())
        .env("SSL_CERT_FILE", "system.pem")
        .start();
    for (name, _, _, failure) in cases {
        match failure {
            Some(reason) => drop(wait_for_failure(&exporter, name, reason)),
            None => wait_until_up(&exporter, name),
        }
    }
}

#[test]
fn plain_targets_need_no_root_certificates() {
    let server = Vllm::new("llama").serve();
    let secure = format!("{{name: secure, url: 'https://{}'}}", server.address());
    let launch = Launch::with_config(&quick_config(&[named("plain", &server), secure]));
    let exporter = launch.env("SSL_CERT_FILE", "/dev/null").env("SSL_CERT_DIR", "absent").start();
    wait_until_up(&exporter, "plain");
    assert!(wait_for_failure(&exporter, "secure", "tls").contains("no root certificates"));
}
