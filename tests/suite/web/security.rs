//! `--web.config.file`: TLS, client certificates and passwords.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::pki_types::PrivateKeyDer;
use rustls::{
    ClientConfig, ClientConnection, RootCertStore, StreamOwned, SupportedProtocolVersion, version,
};
use vllm_slo_exporter::io::net::crypto_provider;

use super::site;
use crate::support::exporter::{Exporter, Launch};
use crate::support::wait;

const WEB: &str = "etc/web.yaml";
const TLS: &str = "tls_server_config:\n  cert_file: tls.crt\n  key_file: tls.key\n";
/// Of `secret`, made by libxcrypt, in the form that `htpasswd` writes.
const HASH: &str = "$2y$04$abcdefghijklmnopqrstuu2r9OfJnfCsdneAXAGHnS4UpFFP8WIrW";

struct Authority(CertifiedIssuer<'static, KeyPair>);

impl Authority {
    fn new(name: &str) -> Self {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(DnType::CommonName, name);
        Self(CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap())
    }

    fn issue(&self, name: &str) -> (rcgen::Certificate, KeyPair) {
        let key = KeyPair::generate().unwrap();
        (CertificateParams::new([name.to_owned()]).unwrap().signed_by(&key, &self.0).unwrap(), key)
    }

    fn equip(&self, launch: &Launch) {
        let (certificate, key) = self.issue("localhost");
        launch.write("etc/tls.crt", certificate.pem());
        launch.write("etc/tls.key", key.serialize_pem());
        launch.write("etc/ca.crt", self.0.pem());
    }

    /// Whether a client that trusts only this authority is served.
    fn is_served(
        &self,
        exporter: &Exporter,
        version: &'static SupportedProtocolVersion,
        identity: Option<(rcgen::Certificate, KeyPair)>,
    ) -> bool {
        let mut roots = RootCertStore::empty();
        roots.add(self.0.der().clone()).unwrap();
        let builder = ClientConfig::builder_with_provider(Arc::new(crypto_provider()));
        let builder =
            builder.with_protocol_versions(&[version]).unwrap().with_root_certificates(roots);
        let config = match identity {
            Some((certificate, key)) => {
                let key = PrivateKeyDer::try_from(key.serialize_der()).unwrap();
                builder.with_client_auth_cert(vec![certificate.der().clone()], key).unwrap()
            }
            None => builder.with_no_client_auth(),
        };
        let connection =
            ClientConnection::new(Arc::new(config), "localhost".try_into().unwrap()).unwrap();
        let mut stream =
            StreamOwned::new(connection, TcpStream::connect(&exporter.address).unwrap());
        let mut ask = || -> io::Result<bool> {
            stream.write_all(b"GET /metrics HTTP/1.0\r\n\r\n")?;
            let mut reply = String::new();
            stream.read_to_string(&mut reply)?;
            Ok(reply.contains("vllm_slo_build_info"))
        };
        ask().unwrap_or(false)
    }
}

fn launch(web_config: &str, authority: &Authority) -> Launch {
    let launch = site().2.args(&["--web.config.file", WEB]).file(WEB, web_config);
    authority.equip(&launch);
    launch
}

#[test]
fn tls_is_served_and_a_rotated_certificate_is_picked_up() {
    let (old, new) = (Authority::new("old"), Authority::new("new"));
    let exporter = launch(TLS, &old).start();
    assert!(old.is_served(&exporter, &version::TLS12, None));
    assert!(!new.is_served(&exporter, &version::TLS13, None));

    exporter.launch.write("etc/tls.key", "half written");
    exporter.wait_for_log("holds no unencrypted PEM key");
    assert!(old.is_served(&exporter, &version::TLS13, None));
    new.equip(&exporter.launch);
    wait::until("the new certificate", || {
        new.is_served(&exporter, &version::TLS13, None).then_some(())
    });
}

#[test]
fn only_the_allowed_client_certificates_and_versions_are_served() {
    let (ours, other) = (Authority::new("ours"), Authority::new("other"));
    let web_config = format!(
        "{TLS}  client_auth_type: RequireAndVerifyClientCert\n  client_ca_file: ca.crt\n  \
         client_allowed_sans: [prometheus.test, 192.0.2.1]\n  min_version: TLS13"
    );
    let exporter = launch(&web_config, &ours).start();
    let is_served = |identity| ours.is_served(&exporter, &version::TLS13, identity);
    assert!(is_served(Some(ours.issue("prometheus.test"))));
    assert!(is_served(Some(ours.issue("192.0.2.1"))));
    assert!(!is_served(Some(ours.issue("grafana.test"))));
    assert!(!is_served(Some(ours.issue("*.test"))));
    assert!(!is_served(Some(other.issue("prometheus.test"))));
    assert!(!is_served(None));
    assert!(!ours.is_served(&exporter, &version::TLS12, Some(ours.issue("prometheus.test"))));
}

#[test]
fn passwords_guard_every_route_and_follow_the_file() {
    let headers = "http_server_config: {http2: false, headers: {X-Frame-Options: sameorigin}}";
    let web_config = format!("basic_auth_users: {{alice: '{HASH}'}}\n{headers}");
    let exporter = launch(&web_config, &Authority::new("unused")).start();
    let status = |login: &str| {
        let value = format!("Basic {}", BASE64_STANDARD.encode(login));
        exporter.request("GET", "/metrics", &[("Authorization", &value)]).status
    };
    for path in [
        "/",
        "/report",
        "/api/v1/history",
        "/metrics",
        "/api/v1/report",
        "/api/v1/gate?model=m",
        "/-/ready",
        "/nothing",
    ] {
        let response = exporter.get(path);
        assert_eq!(
            (response.status, response.header("x-frame-options")),
            (401, Some("sameorigin"))
        );
        assert!(response.header("www-authenticate").unwrap().starts_with("Basic"));
    }
    let logins =
        ["alice:wrong", "alice:secret", "alice:secret", "alice:wrong", "bob:secret", "alice", ":"];
    assert_eq!(logins.map(status), [401, 200, 200, 401, 401, 401, 401]);

    exporter.launch.write(WEB, "");
    exporter.wait_for_log("takes a restart");
    assert_eq!(exporter.get("/metrics").status, 401);
    exporter.launch.write(WEB, format!("basic_auth_users: {{bob: '{HASH}'}}"));
    exporter.wait_for_log("the changed web config is in force");
    assert_eq!(["alice:secret", "bob:secret"].map(status), [401, 200]);
    assert!(!exporter.log().contains("secret"));
}

#[test]
fn a_report_is_fetched_with_the_exporters_tls_and_password() {
    let authority = Authority::new("ours");
    let clients = "  client_auth_type: RequireAndVerifyClientCert\n  client_ca_file: ca.crt\n";
    let launch =
        launch(&format!("{TLS}{clients}basic_auth_users: {{alice: '{HASH}'}}"), &authority);
    let exporter = launch.file("password", "secret\r\n").start();
    let report = |flags: &str| {
        let url = exporter.address.replace("127.0.0.1", "https://localhost");
        let mut command = std::process::Command::new(crate::support::exporter::BINARY);
        let output = command
            .args(["report", "--url", &url])
            .args(flags.split_terminator(' '))
            .current_dir(exporter.launch.path(""))
            .output()
            .unwrap();
        (
            output.status.code().unwrap(),
            String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
        )
    };
    let tls = "--ca-file etc/ca.crt --cert-file etc/tls.crt --key-file etc/tls.key";
    for (flags, code, text) in [
        (tls, 1, "give a valid --username and --password-file"),
        (&format!("{tls} --username bob --password-file password"), 1, "HTTP 401"),
        (&format!("{tls} --username alice --password-file none"), 2, "none"),
        (&format!("{tls} --username alice --password-file password"), 0, "SLO report for"),
    ] {
        let (found, output) = report(flags);
        assert!(
            found == code && output.contains(text) && !output.contains("secret"),
            "{flags}: {output}"
        );
    }
    assert_ne!(report("--username alice --password-file password").0, 0);
}

#[test]
fn what_is_not_supported_is_refused_by_name() {
    let authority = Authority::new("ours");
    let key = KeyPair::generate().unwrap().serialize_pem();
    for (web_config, complaint) in [
        ("basic_auth_user: {}".to_owned(), "did you mean `basic_auth_users`"),
        ("basic_auth_users: {alice: hunter2}".to_owned(), "not a bcrypt hash"),
        ("rate_limit: {interval: 1s}".to_owned(), "rate_limit"),
        ("http_server_config: {http2: true}".to_owned(), "HTTP/2"),
        ("http_server_config: {headers: {Server: x}}".to_owned(), "unknown key `Server`"),
        ("tls_server_config: {min_version: TLS13}".to_owned(), "`cert_file` or `cert` is missing"),
        ("tls_server_config: {cert_file: none.crt}".to_owned(), "none.crt"),
        (
            format!("tls_server_config: {{cert_file: tls.crt, key: {key:?}}}"),
            "with this certificate",
        ),
        (format!("tls_server_config: {{cert_file: tls.crt, key_file: {key:?}}}"), "takes a path"),
        (format!("{TLS}  min_version: TLS10"), "`TLS10` is not supported"),
        (format!("{TLS}  client_auth_type: RequireAnyClientCert"), "is not supported"),
        (format!("{TLS}  client_auth_type: RequireAndVerifyClientCert"), "needs `client_ca_file`"),
        (format!("{TLS}  client_ca_file: ca.crt"), "has no effect without"),
        (format!("{TLS}  client_allowed_sans: [a]"), "needs `client_auth_type"),
        (format!("{TLS}  cipher_suites: [TLS_RSA_WITH_RC4_128_SHA]"), "is not supported"),
        (format!("{TLS}  curve_preferences: [CurveP521]"), "is not supported"),
    ] {
        let (code, output) = launch(&web_config, &authority).run_to_end();
        assert!(
            code == Some(2) && output.contains("web.yaml, line") && output.contains(complaint),
            "{output}"
        );
        assert!(!output.contains("hunter2") && !output.contains("PRIVATE KEY"), "{output}");
    }
}
