//! Clients that are slow, many or oversized.

use std::io::{ErrorKind, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use super::site;
use crate::support::exporter::{Exporter, Launch};
use crate::support::wait::{self, PATIENCE};

fn send(exporter: &Exporter, bytes: &str) -> TcpStream {
    let mut stream = TcpStream::connect(&exporter.address).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    // The exporter may hang up before it has read everything.
    let _ = stream.write_all(bytes.as_bytes());
    stream
}

fn status_of(mut stream: &TcpStream) -> String {
    let mut start = [0; 12];
    stream.read_exact(&mut start).unwrap();
    String::from_utf8_lossy(&start[9..]).into_owned()
}

#[test]
fn oversized_requests_are_refused_and_counted() {
    let (_vllm, _server, launch) = site();
    let exporter = launch.start();
    let with_cookie =
        |bytes| format!("GET /metrics HTTP/1.1\r\nCookie: {}\r\n\r\n", "a".repeat(bytes));
    assert_eq!(status_of(&send(&exporter, &with_cookie(30_000))), "200");
    assert_eq!(status_of(&send(&exporter, &with_cookie(33_000))), "431");
    let upload = "POST /-/reload HTTP/1.1\r\nContent-Length: 1000000000\r\n\r\n";
    assert_eq!(status_of(&send(&exporter, upload)), "413");
    assert_eq!(status_of(&send(&exporter, "\x16\x03\x01 not HTTP\r\n\r\n")), "400");
    exporter.wait_for_value("web_refused_total", &[], 2.0);
}

#[test]
fn a_dripped_request_is_cut_off_and_an_idle_connection_is_not() {
    let (_vllm, _server, launch) = site();
    let exporter = launch.start();
    let request = "HEAD /-/healthy HTTP/1.1\r\n\r\n";
    let mut idle = send(&exporter, request);
    assert!(idle.read(&mut [0; 4_096]).unwrap() > 0);

    let mut dripping = send(&exporter, "GET /metrics HTTP/1.1\r\nCookie: ");
    wait::until("the cut", || dripping.write_all(b"a").err());
    exporter.wait_for_value("web_refused_total", &[], 1.0);
    idle.write_all(request.as_bytes()).unwrap();
    assert_eq!(status_of(&idle), "200");
}

#[test]
fn a_crowd_locks_out_neither_prometheus_nor_the_scrapes() {
    let (vllm, _server, launch) = site();
    // A quarter of the descriptors is for clients: 32.
    let exporter = launch.ulimit("-n 128").start();
    exporter.wait_for_value("target_up", &[], 1.0);
    let crowd: Vec<_> = (0..200).map(|_| send(&exporter, "GET /met")).collect();

    vllm.finish(9, 1);
    let metrics = exporter.wait_for_value("events_total", &[("slo", "ttft")], 10.0);
    assert!(metrics.sum("web_refused_total", &[]).unwrap() >= 168.0);
    assert_eq!(exporter.get("/-/healthy").status, 200);
    assert_eq!(exporter.log().matches("too many connections").count(), 1);
    drop(crowd);
}

#[test]
fn accepting_survives_running_out_of_descriptors() {
    use rustix::process::{Pid, Resource, Rlimit, prlimit};

    let (_vllm, _server, launch) = site();
    let exporter = launch.ulimit("-n 256").start();
    let limit = |descriptors| {
        let limit = Rlimit { current: Some(descriptors), maximum: Some(256) };
        prlimit(Pid::from_raw(exporter.pid() as i32), Resource::Nofile, limit).unwrap();
    };
    exporter.wait_for_value("target_up", &[], 1.0);
    limit(3);
    let waiting = send(&exporter, "GET /-/healthy HTTP/1.1\r\n\r\n");
    exporter.wait_for_log("out of file descriptors");
    limit(256);
    assert_eq!(status_of(&waiting), "200");
}

#[test]
#[ignore = "waits out a limit of 30 s"]
fn clients_that_do_not_read_hold_little_memory_and_are_cut_off() {
    const CLIENTS: usize = 200;
    let (_vllm, server, _) = site();
    // Long names make a page of megabytes, far more than a socket's buffers hold.
    let target = |n| format!("- {{url: '{}/{n}', name: {}{n}}}\n", server.url(), "x".repeat(200));
    let targets: String = (0..600).map(target).collect();
    let exporter =
        Launch::with_config(&format!("scrape: {{interval: 10s}}\ntargets:\n{targets}")).start();
    let before = exporter.wait_for_value("target_up", &[], 600.0);
    assert!(before.text.len() > 1 << 20);

    let clients: Vec<_> =
        (0..CLIENTS).map(|_| send(&exporter, "GET /metrics HTTP/1.1\r\n\r\n")).collect();
    assert!(clients.iter().all(|client| status_of(client) == "200"));
    let during = exporter.metrics();
    let [before, during] =
        [before, during].map(|page| page.sum("process_resident_memory_bytes", &[]).unwrap());
    assert!(during - before < 40e6, "{CLIENTS} clients took {} bytes", during - before);

    exporter.wait_for_value("web_refused_total", &[], CLIENTS as f64);
    let mut cut = &clients[0];
    cut.set_read_timeout(Some(Duration::from_secs(10))).unwrap();
    let end = cut.read_to_end(&mut Vec::new());
    assert!(
        end.map_or_else(
            |error| error.kind() == ErrorKind::ConnectionReset,
            |bytes| bytes < 1 << 20
        )
    );
}
