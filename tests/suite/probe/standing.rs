//! Standing probes in the real daemon.

use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rustls::ServerConfig;
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use vllm_slo_exporter::io::net::crypto_provider;
use vllm_slo_exporter::sim::{HttpServer, Scenario, Simulator};

use super::{KEY, TOOLS_FILE, mock};
use crate::support::exporter::{Exporter, Launch};
use crate::support::server::{Reply, Server, Vllm};
use crate::support::wait;

const SLOS: &str = "
slos:
  - {name: success, indicator: probe_success, objective: 99%}
  - {name: first, indicator: probe_first_output, threshold: 20s, objective: 99%}
  - {name: gap, indicator: probe_chunk_gap, threshold: 900ms, objective: 99%}
";

fn at_least(exporter: &Exporter, name: &str, labels: &[(&str, &str)], least: f64) {
    exporter.wait_for(name, |metrics| metrics.sum(name, labels) >= Some(least));
}

#[test]
fn a_buffering_proxy_widens_the_gaps_and_is_diagnosed_as_delivery() {
    let mut scenario = Scenario::new("llama", 1);
    scenario.workload.requests_per_second = 0.0;
    let vllm = HttpServer::start(Simulator::new(scenario)).unwrap();
    let proxy = mock::buffering_proxy(vllm.address(), Duration::from_secs(1));
    let exporter = Exporter::start(&format!(
        "scrape: {{interval: 1s}}\ntargets: [{}]\n\
         probes: [{{name: chat, url: {}, interval: 100ms}}]{SLOS}",
        vllm.url(),
        proxy.url()
    ));

    let metrics = exporter.wait_for_value("diagnosis", &[("cause", "delivery")], 1.0);
    let own = [("probe", "chat"), ("prompt_tier", "short"), ("model_name", "llama")];
    at_least(&exporter, "probe_max_chunk_gap_seconds", &own, 0.9);
    assert!(metrics.sum("itl_seconds", &[("stat", "mean"), ("window", "5m")]).unwrap() < 0.1);
    at_least(&exporter, "probe_chunk_gap_seconds_sum", &own, 1.8);
    at_least(&exporter, "bad_events_total", &[("slo", "gap")], 2.0);
    assert_eq!(metrics.sum("bad_events_total", &[("slo", "success")]), Some(0.0));
    assert!(exporter.get("/").text().contains("look at the parser or gateway"));
}

#[test]
fn a_silent_server_burns_every_probe_slo() {
    let server = Server::start(|_| Reply::Silence);
    let exporter = Exporter::start(&format!(
        "probes: [{{url: {}, model: llama, interval: 100ms, timeout: 200ms}}]{SLOS}",
        server.url()
    ));
    for slo in ["success", "first", "gap"] {
        at_least(&exporter, "bad_events_total", &[("slo", slo)], 2.0);
    }
    at_least(&exporter, "probe_failures_total", &[("reason", "timeout")], 2.0);
    exporter.wait_for_log("failed (timeout): timed out at 200ms");
}

#[test]
fn one_request_is_in_flight_and_its_log_line_has_figures_but_no_text() {
    let (active, most) = (AtomicUsize::new(0), Arc::new(AtomicUsize::new(0)));
    let seen = Arc::clone(&most);
    let server = mock::with_model(32_768, move |request, socket| {
        seen.fetch_max(active.fetch_add(1, SeqCst) + 1, SeqCst);
        std::thread::sleep(Duration::from_millis(250));
        active.fetch_sub(1, SeqCst);
        mock::answer(request, socket)
    });
    let launch = Launch::with_config(&format!(
        "congestion: {{ttft: 200ms}}\nprobes: [{{name: chat, url: {}, interval: 100ms, \
         prompt_tiers: [short, long], authorization: {{credentials: {KEY}}}}}]",
        server.url()
    ));
    let exporter = launch.args(&["--log.level=debug"]).start();
    for tier in ["short", "long"] {
        at_least(&exporter, "probe_samples", &[("prompt_tier", tier)], 2.0);
    }
    assert_eq!(most.load(SeqCst), 1);
    let log = exporter.log();
    let line = r"INFO.* probe chat: TTFT .*tier long, \d+ prompt tokens, 3 completion tokens, slow";
    assert!(regex::Regex::new(line).unwrap().is_match(&log), "{log}");
    let shown = log + &exporter.report().to_string() + &exporter.get("/").text();
    assert!(!["answer-text", "lighthouse", KEY].iter().any(|text| shown.contains(text)));
}

#[test]
fn a_reload_starts_changes_and_stops_a_probe_and_nothing_is_sent_unasked() {
    let vllm = Vllm::new("llama");
    let server = mock::serve(move |request, socket| match &*request.path {
        "/metrics" => write!(socket, "HTTP/1.1 200 OK\r\n\r\n{}", vllm.page()),
        _ => mock::answer(request, socket),
    });
    let without = format!("scrape: {{interval: 1s}}\ntargets: [{}]\n", server.url());
    let with = format!(
        "{without}probes: [{{url: {}, model: llama, interval: 100ms, request_file: r.json}}]",
        server.url()
    );
    let exporter =
        Launch::with_config(&without).file("r.json", fs::read(TOOLS_FILE).unwrap()).start();
    server.wait_for_more_requests(2);
    assert!(mock::chats(&server).is_empty());

    let sends_limit = |limit: u32| {
        let newest = || mock::chats(&server).pop().map(|chat| mock::body(&chat));
        wait::until("the request", || newest().filter(|body| body["max_tokens"] == limit));
    };
    assert!(exporter.reload(&with));
    sends_limit(128);
    exporter.launch.write("r.json", r#"{"messages": [{"role": "user", "content": "Hello"}]}"#);
    assert!(exporter.reload(&with));
    sends_limit(256);
    exporter.launch.write("r.json", "{");
    assert!(!exporter.reload(&with));

    assert!(exporter.reload(&without));
    exporter.wait_for("no probe", |metrics| metrics.sum("probe_requests_total", &[]).is_none());
    // Two scrapes with no chat request between them.
    let is_quiet = || server.requests().iter().rev().take(2).all(|each| each.method == "GET");
    wait::until("the probe to stop", || is_quiet().then_some(()));
}

#[test]
fn a_bad_request_file_is_a_bad_config() {
    let server = mock::with_model(4_096, mock::answer);
    let config = format!("probes:\n  - url: {}\n    request_file: r.json\n", server.url());
    for command in [&[][..], &["check"]] {
        let launch = Launch::with_config(&config).file("r.json", r#"{"prompt": "Hello"}"#);
        let (code, output) = launch.args(command).run_to_end();
        assert_eq!(code, Some(2), "{output}");
        assert!(output.contains("r.json needs \"messages\""), "{output}");
    }
}

/// One certificate, and the name that the last client asked for.
#[derive(Debug)]
struct Greeter(Arc<CertifiedKey>, Mutex<Option<String>>);

impl ResolvesServerCert for Greeter {
    fn resolve(&self, hello: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        *self.1.lock().unwrap() = hello.server_name().map(str::to_owned);
        Some(Arc::clone(&self.0))
    }
}

#[test]
fn tls_is_checked_against_the_server_name() {
    let issued = rcgen::generate_simple_self_signed(["gateway.test".to_owned()]).unwrap();
    let provider = Arc::new(crypto_provider());
    let chain = vec![issued.cert.der().clone()];
    let key = CertifiedKey::from_der(chain, issued.signing_key.into(), &provider).unwrap();
    let greeter = Arc::new(Greeter(Arc::new(key), Mutex::default()));
    let tls = ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let tls = tls.unwrap().with_no_client_auth().with_cert_resolver(greeter.clone());
    let server = Server::start_with(Some(tls), |request| {
        let request = request.clone();
        Reply::raw(move |socket| mock::answer(&request, socket))
    });
    let launch = |more: &str| {
        let keys = format!("url: {}, model: llama", server.url());
        let config = format!("probes: [{{{keys}, tls_config: {{ca_file: ca.pem{more}}}}}]");
        Launch::with_config(&config).file("ca.pem", issued.cert.pem()).start()
    };

    launch("").wait_for_log("invalid peer certificate");
    launch(", server_name: gateway.test").wait_for_value("probe_ok", &[], 1.0);
    assert_eq!(greeter.1.lock().unwrap().as_deref(), Some("gateway.test"));
    assert_eq!(mock::chats(&server)[0].header("host"), Some(&*server.address()));
}
