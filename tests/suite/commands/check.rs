use insta::assert_snapshot;
use serde_json::{Value, json};

use super::{Desk, HOSTILE, Run, last_page};
use crate::support::recordings;
use crate::support::server::{Reply, Server, Vllm};

const SLOS: &str = "
group_by: [role]
slos:
  - {name: chat-ttft, indicator: ttft, threshold: 450ms, objective: 0.99}
  - {name: chat-tpot, indicator: tpot, threshold: 40ms, objective: 0.99}
  - {name: gaps, indicator: itl, threshold: 100ms, objective: 0.99}
  - {name: batch, indicator: e2e, threshold: 25s, objective: 0.99, match: {role: batch}}
  - {name: elsewhere, indicator: queue, threshold: 7s, objective: 0.99, match: {model_name: other}}
";

fn flag(run: &Run) -> Value {
    let (_, rest) = run.stdout.split_once("--custom-histogram-buckets '").unwrap();
    serde_json::from_str(rest.split_once('\'').unwrap().0).unwrap()
}

/// Answers with each of the pages in turn, one for each new connection.
fn balancer(pages: Vec<String>) -> Server {
    let pages = std::sync::Mutex::new(pages.into_iter().cycle());
    Server::start(move |request| {
        assert_eq!(request.earlier_on_connection, 0);
        Reply::page(pages.lock().unwrap().next().unwrap())
    })
}

#[test]
fn one_flag_resolves_every_threshold_of_a_server() {
    let (desk, server) = (Desk::new(), balancer(vec![last_page("v035_e_data_parallel_2")]));
    desk.write(
        "config.yaml",
        format!("{SLOS}targets: [{{url: '{}', labels: {{role: chat}}}}]", server.url()),
    );
    let run = desk.run("check --config.file config.yaml");
    // Two engines, each with a new bound in one histogram of first tokens and two of token times.
    run.assert_says("It adds 6 series");
    assert_eq!(flag(&run).as_object().unwrap().len(), 2);
    assert_snapshot!(run.transcript());
}

#[test]
fn the_flag_keeps_what_the_server_has_already_customised() {
    let desk = Desk::new();
    desk.write("page.prom", last_page("v035_x_admission_custom_buckets"));
    desk.write(
        "config.yaml",
        "slos: [{name: a, indicator: ttft, threshold: 2300ms, objective: 0.99}]",
    );
    let run = desk.run("check page.prom --config.file config.yaml");
    // The recorded server's own flag, with the one new bound.
    let expected = json!({"time_to_first_token": [0.05, 0.2, 2, 2.3, 8], "inter_token_latency": [0.02, 0.03, 0.06]});
    assert_eq!(flag(&run), expected);
    run.assert_says("It adds 1 series");
}

#[test]
fn a_saved_page_is_judged_by_every_slo_that_its_model_allows() {
    let desk = Desk::new();
    desk.write("page.prom", last_page("v023real_a_mixed"));
    desk.write("config.yaml", SLOS);
    let run = desk.run("check page.prom --config.file config.yaml");
    run.assert_says("It adds 8 series");
    run.assert_says("upgrade");
    assert_snapshot!(run.transcript());
}

#[test]
fn each_page_says_what_it_offers_and_lacks() {
    let desk = Desk::new();
    desk.write("python.prom", last_page("v035_a_mixed"));
    desk.write("rust.prom", last_page("v035_a_mixed_rust_frontend"));
    desk.write("sparse.prom", Vllm::new(HOSTILE).page());
    let run = desk.run("check python.prom rust.prom sparse.prom");
    run.assert_is_tame();
    assert_snapshot!(run.transcript());
}

#[test]
fn a_page_saved_on_windows_reads_like_the_original() {
    let (desk, page) = (Desk::new(), last_page("v035_a_mixed"));
    let marked = format!("\u{feff}{}", page.replace('\n', "\r\n"));
    let utf_16 = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let [original, copies @ ..] = [page.into_bytes(), marked.into_bytes(), utf_16].map(|bytes| {
        desk.write("page.prom", bytes);
        desk.run("check page.prom").transcript()
    });
    assert_eq!(copies, [original.clone(), original]);
}

#[test]
fn a_page_saved_with_its_headers_gets_the_line_and_the_cause() {
    let desk = Desk::new();
    for (first_lines, words) in [
        ("HTTP/1.1 200 OK\r\ncontent-type: text/plain\r\n\r\n", "line 1 is an HTTP status line"),
        ("HTTP/2 200 \r\n\r\n", "line 1 is an HTTP status line"),
        ("\n$ curl gpu-1:8000/metrics\n", "line 2 of the reply is not in Prometheus's text format"),
    ] {
        desk.write("page.prom", first_lines.to_owned() + &last_page("v035_a_mixed"));
        let run = desk.run("check page.prom");
        run.assert_says(words);
        run.assert_says("curl -o FILE URL");
        assert!(run.code == Some(1) && !run.stdout.contains("login"));
    }
}

#[test]
fn the_usual_mistakes_are_named() {
    let whole = last_page("v035_a_mixed");
    let no_stats: String =
        whole.split_inclusive('\n').filter(|line| !line.contains("vllm:")).collect();
    let server = Server::start(move |request| match request.path.as_str() {
        "/no-stats" => Reply::page(no_stats.clone()),
        "/login" => Reply::page("<!doctype html><title>Sign in</title>"),
        "/tgi" => Reply::page("tgi_queue_size 1\n"),
        "/guarded" => Reply::status(401),
        _ => Reply::status(404),
    });
    let paths = ["no-stats", "login", "tgi", "guarded", "wrong"];
    let urls = paths.map(|path| format!("{}/{path}", server.url())).join(" ");
    let run = Desk::new().run(&format!("check {urls}"));
    for words in ["--disable-log-stats", "login form", "TGI"] {
        run.assert_says(words);
    }
    assert_snapshot!(run.transcript());
}

#[test]
fn a_load_balancer_is_found_by_start_times_or_by_counts() {
    let desk = Desk::new();
    let fresh = |name| recordings::pages(name).swap_remove(0).1;
    let parallel = "v035_e_data_parallel_2";
    let by_start = balancer(vec![fresh("v035_a_mixed"), fresh("v035_b_overload")]);
    let by_counts = balancer(vec![fresh(parallel), last_page(parallel)]);
    assert_snapshot!(desk.transcript(&[&format!("check {} {}", by_start.url(), by_counts.url())]));

    let busy =
        balancer(recordings::pages("v035_x_hammer").into_iter().map(|each| each.1).collect());
    assert_eq!(desk.run(&format!("check {}", busy.url())).code, Some(0));
}

#[test]
fn discovered_servers_are_checked_and_failing_discovery_fails_the_check() {
    let (desk, server) = (Desk::new(), Vllm::new("llama").serve());
    desk.write("config.yaml", "discovery: {files: [{name: racks, files: [targets.json]}]}");
    desk.write("targets.json", json!([{"targets": [server.address()]}]).to_string());
    let run = desk.run("check --config.file config.yaml");
    run.assert_says("Discovery racks found 1 target.");
    run.assert_says("Serves: llama");
    assert_eq!(run.code, Some(0));

    desk.write("targets.json", "[{");
    let run = desk.run("check --config.file config.yaml");
    run.assert_says("Discovery racks is failing");
    assert_eq!(run.code, Some(1));
}

#[test]
fn a_password_is_sent_and_never_shown() {
    let server = Vllm::new("llama").serve();
    let run = Desk::new().run(&format!("check http://ann:sesame@{}/v1", server.address()));
    assert_eq!(server.requests()[0].header("authorization"), Some("Basic YW5uOnNlc2FtZQ=="));
    assert!(!(run.stdout + &run.stderr).contains("sesame"));
}

#[test]
fn files_are_validated_without_contacting_anything() {
    let (desk, server) = (Desk::new(), Vllm::new("llama").serve());
    let url = server.url();
    desk.write(
        "lax.yaml",
        format!("targets: ['{url}']\nslos: [{{name: a, indicator: errors, objective: 0.9}}]"),
    );
    desk.write("typo.yaml", "scrape: {intervall: 5s}");
    desk.write("web.yaml", "basic_auth_users: {ann: sesame}");
    desk.write(
        "probe.yaml",
        format!("probes: [{{name: a, url: '{url}', request_file: tools.json}}]"),
    );
    desk.write("tools.json", "{\"messages\": ");
    assert_snapshot!(desk.transcript(&[
        "check --config.file lax.yaml --config-only",
        "check --config.file typo.yaml",
        "check --config.file probe.yaml",
        "check --web.config.file web.yaml",
        "check lax.yaml",
        "check missing.prom",
        "check .",
        "check",
    ]));
    assert_eq!(server.connections(), 0);
}

#[test]
fn what_matches_nothing_is_named_with_the_nearest_model() {
    let (desk, server) = (Desk::new(), Vllm::new("org/Chat-8B").serve());
    let slo = |pattern| {
        format!(
            "slos: {{name: chat, indicator: errors, objective: 99%, match: {{pool: '{pattern}'}}}}"
        )
    };
    let check = |config: &str, more: &str| {
        desk.write("config.yaml", config);
        let run = desk.run(&format!("check --config.file config.yaml{more}"));
        assert_eq!(run.code, Some(0));
        run
    };
    desk.write("page.prom", Vllm::new("org/Chat-8B").page());
    check(&slo("org/*"), " page.prom").assert_says(
        "\n\nWarning: SLO chat matches no pool. The nearest pool is {model_name: org/Chat-8B}.",
    );
    assert!(!check(&slo("org/.*"), " page.prom").stdout.contains("Warning"));

    let expecting = |model| {
        let (url, labels) = (server.url(), format!("{{model_name: {model}}}"));
        format!("targets: {{url: '{url}', labels: {labels}}}\nexpect: {labels}")
    };
    let run = check(&expecting("chat-8b"), "");
    run.assert_says("it serves org/Chat-8B, but its model_name label says chat-8b");
    run.assert_says(
        "\n\nWarning: The expected pool chat-8b matches no server. The nearest pool is",
    );
    check(&expecting("chat-8b"), " page.prom").assert_says("may be meant for the others");
    assert!(!check(&expecting("org/Chat-8B"), "").stdout.contains("Warning"));
}
