//! Servers that are no Prometheus, or have nothing to give.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use super::{answer, run};
use crate::support::exporter::Launch;
use crate::support::server::{Reply, Server};

const NO_NAMES: &str = r#"{"status": "success", "data": ["up", "tgi_request_success"]}"#;

#[test]
fn each_wrong_server_gets_its_own_message() {
    type Script = fn() -> Reply;
    let cases: [(Script, &str); 7] = [
        (|| Reply::status(404), "has no query API there (HTTP 404 Not Found)"),
        (
            || Reply::page("<!doctype html><title>Sign in</title>"),
            "answered with a web page, such as a login form",
        ),
        (|| Reply::status(302).header("Location", "/login?state=hunter2"), "redirects to /login;"),
        (
            || answer(401, "bad token hunter2"),
            "answered HTTP 401 Unauthorized; give it `basic_auth`",
        ),
        (
            || Reply::page("vllm:num_requests_running 0\n"),
            "does not answer as Prometheus's query API does",
        ),
        (
            || answer(400, r#"{"status": "error", "error": "parse error near hunter2"}"#),
            "check `prometheus.selector`",
        ),
        (|| Reply::page(NO_NAMES), "answers, but has no series of vLLM"),
    ];
    for (reply, text) in cases {
        let server = Server::start(move |_| reply());
        for command in ["check", "report", "suggest"] {
            let (code, output) =
                run(command, &server.url(), "prometheus: {authorization: {credentials: hunter2}}");
            assert!(
                code == 1 && output.contains(text) && !output.contains("hunter2"),
                "{command}: {output}"
            );
        }
    }
    let closed = Server::start(|_| Reply::status(200)).url();
    assert!(run("report", &closed, "").1.contains("check the address"));
}

#[test]
fn a_busy_server_is_asked_again_under_its_prefix_and_with_its_headers() {
    let asked = AtomicUsize::new(0);
    let server = Server::start(move |_| {
        if asked.fetch_add(1, SeqCst) == 0 { Reply::status(429) } else { Reply::page(NO_NAMES) }
    });
    let config = "prometheus: {headers: {X-Scope-OrgID: llm}, selector: 'cluster=\"eu\"'}";
    let (_, output) =
        run("report", &format!("{}/prometheus/api/v1/query?query=up", server.url()), config);
    assert!(
        output.contains("HTTP 429")
            && output.contains("trying again")
            && output.contains("no series"),
        "{output}"
    );
    for request in server.requests() {
        assert!(
            request.path.starts_with("/prometheus/api/v1/label/__name__/values?match")
                && request.path.contains("cluster%3D%22eu%22")
        );
        assert_eq!(request.header("x-scope-orgid"), Some("llm"));
    }
}

#[test]
fn an_exporter_that_follows_an_empty_prometheus_is_not_green() {
    let server = Server::start(|_| Reply::page(NO_NAMES));
    let exporter = Launch::with_args(&["--prometheus.url", &server.url()]).start();
    exporter.wait_for_value("prometheus_healthy", &[], 0.0);
    let page = exporter.get("/").text();
    assert!(page.contains("has no series of vLLM") && !page.contains("summary good"), "{page}");
}
