//! Targets that misbehave, beside a good one whose counts must stay exact.

use std::io::Write;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::Duration;

use super::scraping::gzip;
use super::*;
use crate::support::server::Reply;

const UNSIZED: &[u8] = b"HTTP/1.1 200 OK\r\n\r\n";
const MAX_BODY_SIZE: &str = "2MiB";

/// A target's name, the reason it must fail with, and its reply to the nth request.
type Fault = (&'static str, &'static str, fn(u64) -> Reply);

const BAD_BODIES: &[Fault] = &[
    ("endless", "body_too_large", |_| repeat(b"# and so on\n".repeat(1_000), Duration::ZERO)),
    ("endless-line", "line_too_long", |_| {
        repeat(b"vllm:num_requests_running{a=\"b\",".repeat(1_000), Duration::ZERO)
    }),
    ("endless-comment", "body_too_large", |_| repeat(b"# and so on".repeat(1_000), Duration::ZERO)),
    ("drip", "timeout", |_| repeat(b"# drip\n".to_vec(), Duration::from_millis(20))),
    ("silent", "timeout", |_| Reply::Silence),
    ("announced", "body_too_large", |_| {
        raw("HTTP/1.1 200 OK\r\nContent-Length: 99999999999\r\n\r\n".into())
    }),
    ("gzip-bomb", "body_too_large", |_| {
        static MEMBER: LazyLock<Vec<u8>> =
            LazyLock::new(|| gzip(&b"# and so on\n".repeat(100_000)));
        Reply::page(MEMBER.repeat(100)).header("Content-Encoding", "gzip")
    }),
    ("false-gzip", "malformed", |_| Reply::page(page()).header("Content-Encoding", "gzip")),
    ("cut-gzip", "truncated", |_| {
        let whole = gzip(page().as_bytes());
        Reply::page(&whole[..whole.len() - 4]).header("Content-Encoding", "gzip")
    }),
    ("cut", "truncated", |_| {
        raw(format!("HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n{}", page()))
    }),
];

const BAD_REPLIES: &[Fault] = &[
    ("login", "not_metrics", |_| Reply::page("<!DOCTYPE html>\n<title>Sign in</title>\n")),
    ("not-http", "not_metrics", |_| raw("SSH-2.0-OpenSSH_9.2\r\n".into())),
    ("long-header", "not_metrics", |_| Reply::page(page()).header("X-Long", &"x".repeat(100_000))),
    ("hangs-up", "connect", |_| raw(String::new())),
    ("missing", "http_status", |_| Reply::status(404)),
    ("nan", "malformed", |_| Reply::page(page().replace("le=\"0.1\"} 0", "le=\"0.1\"} NaN"))),
    ("negative", "malformed", |_| Reply::page(page().replace("le=\"0.1\"} 0", "le=\"0.1\"} -5"))),
    ("redirect-loop", "redirect", |_| Reply::status(302).header("Location", "/metrics")),
    ("redirect-nowhere", "redirect", |_| Reply::status(302)),
];

const LOAD_BALANCER: &[Fault] = &[("balanced", "load_balancer", |request| {
    let (vllm, second) = (Vllm::new("balanced"), request % 2 == 1);
    vllm.finish(request + if second { 5_000 } else { 100 }, 0);
    Reply::page(vllm.page().replace("1.7e9", if second { "1.71e9" } else { "1.7e9" }))
})];

const EVER_NEW: &[Fault] = &[
    ("new-labels", "too_many_series", |request| {
        many(400, |index| page().replace("engine=\"0\"", &format!("engine=\"{request}-{index}\"")))
    }),
    ("new-models", "too_many_series", |request| {
        many(30, |index| Vllm::new(&format!("m-{request}-{index}")).page())
    }),
];

fn page() -> String {
    Vllm::new("bad").page()
}

fn many(count: u32, page: impl Fn(u32) -> String) -> Reply {
    Reply::page((0..count).map(page).collect::<String>())
}

fn raw(reply: String) -> Reply {
    Reply::raw(move |client| client.write_all(reply.as_bytes()))
}

/// A body that goes on until the client leaves.
fn repeat(piece: Vec<u8>, gap: Duration) -> Reply {
    Reply::raw(move |client: &mut dyn Write| {
        client.write_all(UNSIZED)?;
        loop {
            client.write_all(&piece)?;
            std::thread::sleep(gap);
        }
    })
}

/// Sees each fault named for what it is, while the good target's traffic is counted exactly.
fn withstand(interval: &str, faults: &[Fault]) -> Exporter {
    let vllm = Vllm::new("llama");
    let good = vllm.serve();
    let config = |targets: &[String]| {
        quick_config(targets)
            .replace("100ms", &format!("{interval}, max_body_size: {MAX_BODY_SIZE}"))
    };
    let mut targets = vec![named("good", &good)];
    let exporter = Exporter::start(&config(&targets));
    wait_until_up(&exporter, "good");

    let start = |&(name, _, reply): &Fault| {
        let requests = AtomicU64::new(0);
        let server = Server::start(move |_| reply(requests.fetch_add(1, SeqCst)));
        targets.push(named(name, &server));
        server
    };
    let _servers: Vec<Server> = faults.iter().map(start).collect();
    assert!(exporter.reload(&config(&targets)));
    let rounds = std::cell::Cell::new(0);
    exporter.wait_for("each fault's reason", |metrics| {
        vllm.finish(9, 1);
        rounds.set(rounds.get() + 1);
        faults.iter().all(|(name, reason, _)| {
            let labels = [("target", *name), ("reason", *reason)];
            metrics.sum("target_scrape_failures_total", &labels) > Some(0.0)
        })
    });
    let rounds = rounds.get();
    let metrics = wait_for_counts(&exporter, "llama", 9 * rounds, rounds);
    assert_eq!(failures_but_timeouts(&metrics, "good"), 0.0);
    for (name, ..) in faults {
        exporter.wait_for_log(name);
    }
    exporter
}

#[test]
fn endless_slow_bloated_and_cut_bodies_are_refused() {
    let metrics = withstand("1s", BAD_BODIES).metrics();
    assert!(!metrics.text.contains("model_name=\"bad\""));
}

#[test]
fn replies_that_are_no_sound_page_are_refused() {
    let metrics = withstand("200ms", BAD_REPLIES).metrics();
    assert!(!metrics.text.contains("model_name=\"bad\""));
}

#[test]
fn a_load_balancer_is_named_and_its_jumps_are_not_counted() {
    let metrics = withstand("100ms", LOAD_BALANCER).metrics();
    let counted = metrics.sum("events_total", &[("model_name", "balanced"), ("slo", "ttft")]);
    assert!(counted < Some(100.0), "{counted:?}");
}

#[test]
fn ever_new_models_and_label_values_stop_at_the_limits() {
    let metrics = withstand("500ms", EVER_NEW).metrics();
    let pools = metrics.values("objective_ratio", &[("slo", "ttft")]).len();
    // Two pages of 30 new models fit under the limit of 64; `llama` and `bad` are the others.
    assert_eq!(pools, 62);
}

#[test]
fn a_refused_connection_names_the_address() {
    // Bound but not listening, so that the port stays ours and refuses.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let address = socket.local_addr().unwrap().to_string();
    let exporter = Exporter::start(&quick_config(std::slice::from_ref(&address)));
    assert!(wait_for_failure(&exporter, &address, "connect").contains(&address));
}

#[test]
#[cfg(target_os = "linux")]
fn every_fault_at_once_takes_under_160_mib() {
    let exporter = withstand("1s", &[BAD_BODIES, BAD_REPLIES, LOAD_BALANCER, EVER_NEW].concat());
    let kibibytes = exporter.process().status().unwrap().vmhwm.unwrap();
    println!("peak memory: {} MiB", kibibytes / 1_024);
    assert!(kibibytes < 160 * 1_024, "{kibibytes} KiB");
}
