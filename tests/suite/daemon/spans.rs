//! The port that takes spans.

use std::fs;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

use vllm_slo_exporter::io::otlp::limits;
use vllm_slo_exporter::sim::Tracer;

use super::{named, quick_config, wait_until_up};
use crate::support::exporter::{Exporter, Launch, Signal};
use crate::support::otlp::{Sender, address_in, gzip, request};
use crate::support::server::{Server, Vllm};
use crate::support::{recordings, wait};

const PORT: &str = "otlp: {listen_address: '127.0.0.1:0'}\n";
const SLOS: &str =
    "slos: [{name: good, indicator: goodput, limits: {ttft: 400ms, tpot: 60ms}, objective: 99%}]\n";
const GZIP: [(&str, &str); 1] = [("content-encoding", "gzip")];
const GRPC_GZIP: [(&str, &str); 1] = [("grpc-encoding", "gzip")];

/// gRPC's status codes.
const OK: u16 = 0;
const INVALID_ARGUMENT: u16 = 3;
const RESOURCE_EXHAUSTED: u16 = 8;
const UNIMPLEMENTED: u16 = 12;
const UNAUTHENTICATED: u16 = 16;

fn config(server: &Server, more: &str) -> String {
    format!("{}{SLOS}{more}", quick_config(&[named("gpu", server)]))
}

fn sender_to(exporter: &Exporter) -> Sender {
    wait_until_up(exporter, "gpu");
    Sender(wait::until("the port for spans", || address_in(&exporter.log())))
}

/// An exporter of one server, called `gpu`.
fn receiving(more: &str) -> (Server, Exporter, Sender) {
    let server = Vllm::new("llama").serve();
    let exporter = Exporter::start(&config(&server, more));
    let sender = sender_to(&exporter);
    (server, exporter, sender)
}

fn export(resource: &[(&str, &str)], seed: u64, spans: usize) -> Vec<u8> {
    Tracer::new(resource, seed).export(&vec![request(100, 0.1, 0.02); spans])
}

#[track_caller]
fn wait_for_spans(exporter: &Exporter, outcome: &str, count: u32) {
    exporter.wait_for_value("spans_total", &[("outcome", outcome)], count.into());
}

#[test]
fn real_exports_count_by_each_protocol_and_survive_a_restart() {
    let (_server, mut exporter, sender) = receiving(PORT);
    let folder = recordings::folder("spans/v035_t_bench").join("otlp");
    for (index, file) in fs::read_dir(folder).unwrap().enumerate() {
        let export = fs::read(file.unwrap().path()).unwrap();
        match index % 4 {
            0 => assert_eq!(sender.grpc(&[], &export), OK),
            1 => assert_eq!(sender.grpc(&GRPC_GZIP, &gzip(&export)), OK),
            2 => assert_eq!(sender.http(&[], &export), 200),
            _ => assert_eq!(sender.http(&GZIP, &gzip(&export)), 200),
        }
    }
    // vLLM was given the flag alone, so only the sender's address ties these to the target.
    let metrics = exporter.wait_for_value("events_total", &[("slo", "good")], 200.0);
    assert_eq!(metrics.sum("bad_events_total", &[("slo", "good")]), Some(64.0));
    assert_eq!(metrics.sum("spans_total", &[]), Some(200.0));

    assert!(exporter.stop(Signal::TERM).success());
    let period = [("slo", "good"), ("window", "30d")];
    exporter.launch.start().wait_for_value("window_events", &period, 200.0);
}

#[test]
fn where_targets_share_an_address_a_span_must_name_its_own() {
    let servers = ["llama", "qwen"].map(|model| Vllm::new(model).serve());
    let targets = quick_config(&[named("gpu", &servers[0]), named("other", &servers[1])]);
    let exporter = Exporter::start(&format!("{targets}{SLOS}{PORT}"));
    let sender = sender_to(&exporter);
    wait_until_up(&exporter, "other");
    // A collector joins what its senders sent.
    let joined = [
        export(&[("service.instance.id", "gpu"), ("service.name", "other")], 1, 1),
        export(&[("service.instance.id", "a-uuid"), ("service.name", "other")], 2, 2),
        export(&[("model_name", "qwen")], 3, 4),
        export(&[("model_name", "new"), ("service.name", "<script>alert(1)</script>")], 4, 8),
    ];
    assert_eq!(sender.grpc(&[], &joined.concat()), OK);
    wait_for_spans(&exporter, "unattributed", 8);
    let metrics = exporter.metrics();
    let events = |model| metrics.sum("events_total", &[("slo", "good"), ("model_name", model)]);
    assert_eq!(["llama", "qwen", "new"].map(events), [Some(1.0), Some(6.0), None]);
    assert!(!metrics.text.contains("alert(1)") && !metrics.text.contains("chatcmpl"));

    let page = exporter.get("/").text();
    assert!(page.contains("OTEL_RESOURCE_ATTRIBUTES=service.instance.id="), "{page}");
    assert!(page.contains("alert(1)") && !page.contains("<script>alert"), "{page}");
}

#[test]
fn spans_of_another_model_from_a_targets_machine_are_not_its_own() {
    let (_server, exporter, sender) = receiving(PORT);
    let exports =
        [export(&[("model_name", "other")], 1, 2), export(&[("model_name", "llama")], 2, 1)];
    assert_eq!(sender.http(&[], &exports.concat()), 200);
    wait_for_spans(&exporter, "counted", 1);
    wait_for_spans(&exporter, "unattributed", 2);
}

#[test]
fn each_refusal_has_the_status_that_stops_its_sender() {
    let (_server, exporter, sender) = receiving(PORT);
    let good = export(&[], 1, 3);
    let (huge, cut) = (vec![0; limits::EXPORT_BYTES + 1], &good[..good.len() - 9]);
    let one_more = export(&[], 2, 1);
    for (body, is_gzip, http, grpc) in [
        (&b"no protobuf at all"[..], false, 400, INVALID_ARGUMENT),
        (cut, false, 400, INVALID_ARGUMENT),
        (&good, true, 400, INVALID_ARGUMENT),
        (&huge, false, 413, RESOURCE_EXHAUSTED),
        (&gzip(&huge), true, 413, RESOURCE_EXHAUSTED),
    ] {
        let headers = usize::from(is_gzip);
        assert_eq!(sender.http(&GZIP[..headers], body), http);
        assert_eq!(sender.grpc(&GRPC_GZIP[..headers], body), grpc);
    }
    assert_eq!(sender.http(&[("content-type", "application/json")], b"{}"), 415);
    assert_eq!(sender.http(&[("content-encoding", "zstd")], &good), 415);
    assert_eq!(sender.grpc(&[("grpc-encoding", "zstd")], &good), UNIMPLEMENTED);
    let answer = sender.post("/", &[], &good);
    assert_eq!(answer.status, 404);
    assert!(String::from_utf8_lossy(&answer.body).contains("must end in /v1/traces"));

    assert_eq!([sender.http(&[], &[]), sender.http(&[], &one_more)], [200; 2]);
    wait_for_spans(&exporter, "counted", 1);
    let metrics = exporter.wait_for_value("otlp_refused_total", &[], 14.0);
    assert_eq!(metrics.sum("spans_total", &[]), Some(1.0));
    assert!(exporter.get("/").text().contains("must end in /v1/traces"));
}

#[test]
fn with_credentials_only_those_who_have_them_can_send() {
    let port = "otlp: {listen_address: '127.0.0.1:0', authorization: {credentials: sesame}}";
    let (_server, exporter, sender) = receiving(port);
    for headers in [&[][..], &[("authorization", "Bearer sesam")]] {
        assert_eq!(sender.http(headers, &export(&[], 1, 1)), 401);
        assert_eq!(sender.grpc(headers, &export(&[], 2, 1)), UNAUTHENTICATED);
    }
    assert_eq!(sender.grpc(&[("authorization", "bearer sesame")], &export(&[], 3, 5)), OK);
    wait_for_spans(&exporter, "counted", 5);
    assert!(
        !exporter.log().contains("sesame") && !exporter.report().to_string().contains("sesame")
    );
}

#[test]
fn senders_that_hold_all_the_room_are_told_to_retry_and_delay_no_scrape() {
    let vllm = Vllm::new("llama");
    let server = vllm.serve();
    let exporter = Exporter::start(&format!("{}{PORT}", quick_config(&[named("gpu", &server)])));
    let sender = sender_to(&exporter);
    let hold = |_| {
        let mut stream = TcpStream::connect(&sender.0).unwrap();
        let head = format!(
            "POST /v1/traces HTTP/1.1\r\nHost: x\r\nContent-Type: application/x-protobuf\r\n\
             Content-Length: {}\r\n\r\n",
            limits::EXPORT_BYTES
        );
        stream.write_all(head.as_bytes()).unwrap();
        stream.write_all(&vec![0; limits::EXPORT_BYTES - 1]).unwrap();
        stream
    };
    let probe = export(&[], 1, 50);
    let (held, refusal) = wait::until("a refusal", || {
        let held: Vec<_> = (0..limits::BYTES_IN_FLIGHT / limits::EXPORT_BYTES).map(hold).collect();
        let mut answers = (0..20).map(|_| sender.post("/v1/traces", &[], &probe));
        Some((held, answers.find(|answer| answer.status != 200)?))
    });
    assert_eq!((refusal.status, refusal.headers["retry-after"].as_bytes()), (503, &b"1"[..]));
    vllm.finish(2, 1);
    super::wait_for_counts(&exporter, "llama", 2, 1);

    drop(held);
    wait::until("room again", || (sender.http(&[], &probe) == 200).then_some(()));
    wait_for_spans(&exporter, "counted", 50);
}

#[test]
fn a_sender_that_begins_tls_is_named_in_the_log() {
    let (_server, exporter, sender) = receiving(PORT);
    let mut stream = TcpStream::connect(&sender.0).unwrap();
    stream
        .write_all(b"\x16\x03\x01\x02\x00\x01\x00\x01\xfc\x03\x03 a client's hello, more or less")
        .unwrap();
    let _ = stream.read_to_end(&mut Vec::new());
    exporter.wait_for_log("this port takes no TLS");
}

#[test]
fn a_reload_opens_and_closes_the_port() {
    let server = Vllm::new("llama").serve();
    let exporter = Exporter::start(&config(&server, ""));
    exporter.wait_for_log("`otlp.listen_address` is not set: good");
    let metrics = exporter.wait_for_value("source_missing", &[("slo", "good")], 1.0);
    assert!(!metrics.text.contains("spans_total"));

    assert!(exporter.reload(&config(&server, PORT)));
    let sender = sender_to(&exporter);
    assert_eq!(sender.http(&[], &export(&[("service.name", "gpu")], 1, 2)), 200);
    let metrics = exporter.wait_for_value("events_total", &[("slo", "good")], 2.0);
    assert_eq!(metrics.sum("source_missing", &[("slo", "good")]), Some(0.0));

    let taken = format!("otlp: {{listen_address: '{}'}}", exporter.address);
    assert!(!exporter.reload(&config(&server, &taken)));
    let sender = sender_to(&exporter);
    assert_eq!(sender.http(&[], &export(&[("service.name", "gpu")], 2, 1)), 200);
    wait_for_spans(&exporter, "counted", 3);

    assert!(exporter.reload(&config(&server, "")));
    wait::until("the port to close", || TcpStream::connect(&sender.0).err());
}

#[test]
fn a_port_that_is_taken_is_an_error_at_the_start() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let flag = format!("--otlp.listen-address={}", taken.local_addr().unwrap());
    let (code, output) = Launch::with_args(&["--target=127.0.0.1:1", &flag]).run_to_end();
    assert_eq!(code, Some(1));
    assert!(output.contains("cannot listen for spans on 127.0.0.1:"), "{output}");
}
