//! Connections, and the replies that real servers and proxies give.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;

use super::*;
use crate::support::exporter::Launch;
use crate::support::server::Reply;

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn scrapes_ask_for_plain_text_and_share_a_connection() {
    let (_, server, _exporter) = watched_server();
    let reused = || server.requests().pop().filter(|last| last.earlier_on_connection >= 3);
    let request = crate::support::wait::until("a reused connection", reused);
    assert_eq!((request.method.as_str(), request.path.as_str()), ("GET", "/metrics"));
    assert_eq!(request.header("host"), Some(server.address().as_str()));
    assert_eq!(request.header("accept"), Some("text/plain;version=0.0.4"));
    assert_eq!(request.header("authorization"), None);
}

#[test]
fn silent_targets_delay_neither_the_others_nor_metrics() {
    let silent = Server::start(|_| Reply::Silence);
    let good = Vllm::new("llama").serve();
    let mut targets: Vec<_> =
        (0..100).map(|index| format!("{}/{index}", silent.address())).collect();
    targets.push(named("good", &good));
    let config = quick_config(&targets).replace("100ms", "1h, timeout: 1h");
    let exporter = Exporter::start(&config);
    wait_until_up(&exporter, "good");
    // All of them are still in flight, each on one connection.
    assert_eq!(exporter.metrics().values("target_up", &[]), [1.0]);
    crate::support::wait::until("each silent target", || {
        (silent.connections() == 100).then_some(())
    });
}

#[test]
fn an_idle_close_is_never_a_failed_scrape() {
    let page = || Vllm::new("llama").page();
    // One closes as soon as it is idle, one just as the next request arrives, one with a 408.
    let early = Server::start(move |_| {
        Reply::raw(move |client| {
            write!(client, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{}", page().len(), page())
        })
    });
    let racing = Server::start(move |request| match request.earlier_on_connection {
        0 => Reply::page(page()),
        _ => Reply::raw(|_| Ok(())),
    });
    let polite = Server::start(move |request| match request.earlier_on_connection {
        0 => Reply::page(page()),
        _ => Reply::status(408),
    });
    let exporter = Exporter::start(&quick_config(&[
        named("early", &early),
        named("racing", &racing),
        named("polite", &polite),
    ]));
    early.wait_for_more_requests(8);
    crate::support::wait::until("the race", || {
        racing.requests().into_iter().filter(|each| each.earlier_on_connection > 0).nth(4)
    });
    let metrics = exporter.wait_for_value("target_up", &[], 3.0);
    assert_eq!(
        ["early", "racing", "polite"].map(|name| failures_but_timeouts(&metrics, name)),
        [0.0; 3]
    );
}

#[test]
fn every_framing_of_a_page_counts_alike() {
    let vllm = Vllm::new("llama");
    let source = vllm.clone();
    let server = Server::start(move |request| {
        // Longer than one read, and than what one step inflates.
        let page = format!("{}{}", "# padding\n".repeat(9_000), source.page()).into_bytes();
        let (head, tail) = page.split_at(page.len() - 100);
        match request.path.as_str() {
            "/gzip" => Reply::page(gzip(&page)).header("Content-Encoding", "gzip"),
            "/gzip-members" => {
                Reply::page([gzip(head), gzip(tail)].concat()).header("Content-Encoding", "GZIP")
            }
            "/until-close" => Reply::raw(move |client| {
                client.write_all(&[b"HTTP/1.0 200 OK\r\n\r\n", &page[..]].concat())
            }),
            _ => Reply::raw(move |client| {
                write!(client, "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")?;
                for chunk in page.chunks(7_001) {
                    client.write_all(
                        &[format!("{:x}\r\n", chunk.len()).as_bytes(), chunk, b"\r\n"].concat(),
                    )?;
                }
                write!(client, "0\r\nX-Trailer: 1\r\n\r\n")
            }),
        }
    });
    let address = server.address().replace("127.0.0.1", "localhost");
    let targets =
        ["gzip", "gzip-members", "until-close", "chunked"].map(|path| format!("{address}/{path}"));
    let exporter = Exporter::start(&quick_config(&targets).replace("100ms", "300ms"));
    exporter.wait_for_value("target_up", &[], 4.0);
    vllm.finish(5, 1);
    wait_for_counts(&exporter, "llama", 20, 4);
}

#[test]
fn the_next_good_page_covers_the_failed_ones() {
    let vllm = Vllm::new("llama");
    let broken = std::sync::Arc::new(std::sync::atomic::AtomicBool::new(false));
    let (source, is_broken, order) =
        (vllm.clone(), broken.clone(), std::sync::atomic::Ordering::SeqCst);
    let server = Server::start(move |_| {
        if is_broken.load(order) { Reply::status(502) } else { Reply::page(source.page()) }
    });
    let exporter = Exporter::start(&quick_config(&[named("flaky", &server)]));
    wait_until_up(&exporter, "flaky");
    broken.store(true, order);
    assert_eq!(
        wait_for_failure(&exporter, "flaky", "http_status"),
        "the server answered 502 Bad Gateway"
    );
    vllm.finish(30, 4);
    broken.store(false, order);
    wait_for_counts(&exporter, "llama", 30, 4);
}

#[test]
fn more_targets_than_file_descriptors_take_turns() {
    let vllm = Vllm::new("llama");
    let server = vllm.serve();
    let targets: Vec<_> = (0..100).map(|index| format!("{}/{index}", server.address())).collect();
    let config = quick_config(&targets).replace("100ms", "1s");
    let exporter = Launch::with_config(&config).ulimit("-n 64").start();
    exporter.wait_for_value("target_up", &[], 100.0);
    vllm.finish(2, 1);
    let metrics = wait_for_counts(&exporter, "llama", 200, 100);
    assert_eq!(metrics.sum("store_healthy", &[]), Some(1.0));
}

#[test]
fn running_out_of_descriptors_is_named_as_our_own_fault() {
    let silent = Server::start(|_| Reply::Silence);
    let targets: Vec<_> = (0..100).map(|index| format!("{}/{index}", silent.address())).collect();
    let config = quick_config(&targets).replace("100ms", "300ms");
    let exporter = Launch::with_config(&config).ulimit("-n 64").start();
    exporter.wait_for("a scrape without a socket", |metrics| {
        metrics.sum("target_scrape_failures_total", &[("reason", "out_of_resources")]) > Some(0.0)
    });
    exporter.wait_for_log("ulimit -n");
}

#[test]
fn a_low_soft_limit_on_descriptors_is_raised() {
    let exporter = Launch::with_config("").ulimit("-S -n 64").start();
    assert!(exporter.metrics().sum("process_max_fds", &[]) > Some(64.0));
}

#[test]
fn a_balancer_that_keeps_each_connection_on_one_server_is_found() {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
    let (servers, connections) = ([Vllm::new("llama"), Vllm::new("llama")], AtomicUsize::new(0));
    servers[0].finish(900, 0);
    servers[1].finish(0, 800);
    let balancer = Server::start(move |request| {
        let is_new = usize::from(request.earlier_on_connection == 0);
        // The second server joins later, when a new target's first connections are over.
        let number = connections.fetch_add(is_new, SeqCst) + is_new;
        let chosen = usize::from(number > 4 && number % 2 == 1);
        Reply::page(servers[chosen].page().replace("1.7e9", ["1.7e9", "1700000001"][chosen]))
    });
    let exporter = Exporter::start(&quick_config(&[named("service", &balancer)]));
    wait_for_failure(&exporter, "service", "load_balancer");
    wait_for_counts(&exporter, "llama", 0, 0);
}
