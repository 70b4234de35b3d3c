//! Each route's answers.

use std::net::{TcpListener, TcpStream};

use serde_json::json;

use super::site;
use crate::support::exporter::Metrics;
use crate::support::{http, wait};

#[test]
fn pages_come_plain_or_in_gzip_with_their_types() {
    let (_vllm, _server, launch) = site();
    let exporter = launch.start();
    exporter.wait_for_value("target_up", &[], 1.0);
    for (path, content_type) in [
        ("/metrics", "text/plain; version=0.0.4; charset=utf-8"),
        ("/api/v1/report", "application/json"),
        ("/?q=org", "text/html; charset=utf-8"),
    ] {
        let plain = exporter.get(path);
        assert_eq!((plain.status, plain.header("content-type")), (200, Some(content_type)));
        assert_eq!(plain.header("content-encoding"), None);
        assert_eq!(plain.header("content-length"), Some(&*plain.body.len().to_string()));
        assert_eq!(plain.header("x-content-type-options"), Some("nosniff"));
        assert_eq!(plain.header("content-security-policy"), Some("frame-ancestors 'none'"));

        let gzip = exporter.request("GET", path, &[("Accept-Encoding", "gzip")]);
        assert_eq!(gzip.header("content-encoding"), Some("gzip"));
        let inflated =
            std::io::read_to_string(flate2::read::GzDecoder::new(&gzip.body[..])).unwrap();
        assert!(inflated.contains("decode") && plain.text().contains("decode"), "{path}");

        let head = exporter.request("HEAD", path, &[]);
        assert_eq!(
            (head.status, head.header("content-type"), head.body.len()),
            (200, Some(content_type), 0)
        );
    }
    assert!(
        Metrics::parse(&exporter.get("/metrics").text()).sum("process_open_fds", &[]).is_some()
    );
    assert_eq!(exporter.get("/nothing").status, 404);
    assert_eq!(exporter.get("/?pool_page=x").status, 200);
    assert_eq!(exporter.request("POST", "/metrics", &[]).status, 405);
}

#[test]
fn the_gate_follows_the_pool() {
    let (vllm, server, launch) = site();
    let exporter = launch.start();
    exporter.wait_for_value("target_up", &[], 1.0);
    let ask = |query: &str| exporter.get(&format!("/api/v1/gate?{query}"));
    let wait_for = |status: u16| {
        let answer = wait::until("the gate", || {
            Some(ask("model=org%2Fm")).filter(|got| got.status == status)
        });
        (answer.json()["status"].clone(), answer.header("retry-after").map(str::to_owned))
    };

    assert_eq!(wait_for(200), (json!("open"), None));
    assert_eq!(ask("model=org/m&role=decode").status, 200);
    assert_eq!(ask("model=org/m&role=prefill").status, 404);
    let unknown = ask("model=other");
    assert_eq!((unknown.status, &unknown.json()["known_models"]), (404, &json!(["org/m"])));
    let missing = ask("role=decode");
    assert_eq!(missing.status, 400);
    assert!(missing.json()["reason"].as_str().unwrap().contains("`model` parameter is missing"));

    vllm.finish(0, 5);
    assert_eq!(wait_for(429), (json!("congested"), Some("5".to_owned())));
    drop(server);
    assert_eq!(wait_for(503), (json!("unavailable"), Some("5".to_owned())));
    assert_eq!(["/-/ready", "/-/healthy"].map(|path| exporter.get(path).status), [200, 200]);
}

#[test]
fn reloading_over_http_needs_its_flag() {
    let (_vllm, _server, launch) = site();
    assert_eq!(launch.start().request("POST", "/-/reload", &[]).status, 403);

    let exporter = launch.args(&["--web.enable-lifecycle"]).start();
    let statuses =
        ["POST", "PUT", "GET"].map(|method| exporter.request(method, "/-/reload", &[]).status);
    assert_eq!(statuses, [200, 200, 405]);
    exporter.launch.write("config.yaml", "targetz: []");
    let refused = exporter.request("POST", "/-/reload", &[]);
    assert!(refused.status == 500 && refused.text().contains("targetz"), "{}", refused.text());
}

#[test]
fn it_listens_on_each_address() {
    let (_vllm, _server, launch) = site();
    let exporter =
        launch.args(&["--web.listen-address=localhost:0", "--web.listen-address=:0"]).start();
    let ports = wait::until("both addresses", || {
        let log = exporter.log();
        let addresses = log
            .split("listening on http://")
            .skip(1)
            .filter_map(|rest| rest.split_whitespace().next());
        let ports: Vec<_> =
            addresses.map(|address| address.rsplit(':').next().unwrap().to_owned()).collect();
        (ports.len() == 2).then_some(ports)
    });
    for port in &ports {
        assert_eq!(
            http::request(&format!("127.0.0.1:{port}"), "GET", "/-/healthy", &[]).unwrap().status,
            200
        );
    }
    if TcpListener::bind("[::1]:0").is_ok() {
        TcpStream::connect(format!("[::1]:{}", ports[1])).unwrap();
    }
}

#[test]
fn a_bad_or_taken_address_is_named() {
    let (_vllm, server, launch) = site();
    for (address, code, hint) in [("10868", 2, "`:port`"), (&server.address(), 1, "already in use")]
    {
        let (exit, output) = launch.clone().args(&["--web.listen-address", address]).run_to_end();
        assert!(
            exit == Some(code) && output.contains(address) && output.contains(hint),
            "{exit:?} {output}"
        );
    }
}
