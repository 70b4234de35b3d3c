//! Each way in which a request fails ends the `probe` command with its cause.

use std::fs;
use std::time::Duration;

use serde_json::json;

use super::mock::{self, STREAM_HEAD};
use super::{KEY, probe};
use crate::support::recordings;
use crate::support::server::{Reply, Server};

#[track_caller]
fn assert_fails(server: &Server, flags: &[&str], reason: &str, words: &str) {
    let run = probe(&server.url(), &[flags, &["--format=json"]].concat());
    let [line] = &run.lines()[..] else { panic!("{run:?}") };
    assert_eq!(
        (run.code, &line["ok"], &line["reason"]),
        (1, &json!(false), &json!(reason)),
        "{line}"
    );
    assert!(line["error"].as_str().unwrap().contains(words), "{line}");
}

fn sending(wire: impl Into<Vec<u8>>) -> Server {
    let wire = wire.into();
    mock::with_model(4_096, move |_, socket| socket.write_all(&wire))
}

fn recorded(case: &str) -> Server {
    sending(fs::read(recordings::folder("v035_g_sse_details").join(case)).unwrap())
}

#[test]
fn a_refused_key_is_named_and_never_shown() {
    let server = mock::serve(|request, socket| mock::refuse(socket, 401, &format!("{request:?}")));
    assert_fails(&server, &[], "unauthorized", "the API key is missing or was refused");
    let run = probe(&server.url(), &["--model=llama"]);
    assert!(run.code == 1 && run.stderr.contains("HTTP 401"), "{run:?}");

    let echo =
        mock::with_model(4_096, |_, socket| mock::refuse(socket, 500, &format!("bad {KEY}")));
    assert_fails(&echo, &[], "http_status", "bad <secret>");
}

#[test]
fn an_unknown_model() {
    let server = mock::with_model(4_096, |_, socket| {
        mock::refuse(socket, 404, "The model `lama` does not exist.")
    });
    assert_fails(&server, &["--model=lama"], "unknown_model", "`lama` does not exist");
    let empty = mock::serve(|_, socket| mock::reply(socket, 200, &json!({"data": []})));
    assert_fails(&empty, &[], "unknown_model", "gives no list of models");
}

#[test]
fn a_prompt_too_long_is_not_tried_again() {
    let server = recorded("error_too_long.http");
    assert_fails(&server, &[], "prompt_too_long", "maximum context length is 2048");
    assert_eq!(mock::chats(&server).len(), 1);
}

#[test]
fn a_reply_that_is_not_a_stream() {
    let whole = json!({"choices": [{"message": {"content": "a"}, "finish_reason": "stop"}]});
    let server = mock::with_model(4_096, move |_, socket| mock::reply(socket, 200, &whole));
    assert_fails(&server, &[], "not_stream", "not a stream but application/json");
    let page = sending("HTTP/1.1 200 OK\r\ncontent-type: text/html\r\n\r\n<html>Sign in</html>");
    assert_fails(&page, &[], "not_stream", "login form");
    assert_fails(&recorded("responses_plain.http"), &[], "not_stream", "no Chat Completions chunk");
}

#[test]
fn an_error_inside_a_200_or_a_stream_that_stops() {
    assert_fails(
        &recorded("tools_required_cont.http"),
        &[],
        "stream_error",
        "Internal server error",
    );
    let cut = sending(STREAM_HEAD.to_owned() + &mock::text_event(None));
    assert_fails(&cut, &[], "truncated", "without a finish reason, after 1 chunk");
}

#[test]
fn silence_ends_at_the_timeout() {
    let mute = Server::start(|_| Reply::Silence);
    assert_fails(&mute, &["--timeout=300ms"], "timeout", "at 300ms, without a reply");
    let silent = mock::with_model(4_096, |_, socket| {
        mock::endless(socket, ": keep-alive\n\n", Duration::from_millis(500))
    });
    assert_fails(&silent, &["--timeout=3s"], "timeout", "before any output");
}

#[test]
fn an_endless_stream_ends_at_the_limit_of_time_or_size() {
    let endless = |event: String, pause: Duration| {
        mock::with_model(4_096, move |_, socket| mock::endless(socket, &event, pause))
    };
    let drip = endless(mock::text_event(None), Duration::from_millis(10));
    assert_fails(&drip, &["--timeout=3s"], "timeout", "chunks of output");
    let flood = endless(format!(":{}\n\n", "x".repeat(1 << 20)), Duration::ZERO);
    assert_fails(&flood, &[], "too_large", "limit of 32 MiB");
}

#[test]
fn a_redirect_is_not_followed() {
    let elsewhere = mock::with_model(4_096, mock::answer);
    let place = format!("{}/v1/chat/completions", elsewhere.url());
    let server = sending(format!("HTTP/1.1 307 -\r\nlocation: {place}\r\n\r\n"));
    assert_fails(&server, &[], "http_status", &place);
    assert!(mock::chats(&elsewhere).is_empty());
}

#[test]
fn a_server_that_hangs_up() {
    assert_fails(&mock::serve(|_, _| Ok(())), &[], "connect", "no reply from 127.0.0.1:");
}

#[test]
fn a_file_that_cannot_be_used_is_bad_usage_and_nothing_is_sent() {
    let server = mock::with_model(4_096, mock::answer);
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("given");
    for (flag, content, words) in [
        ("--request-file", None, "cannot read"),
        ("--request-file", Some("{\"messages\": ["), "is not valid JSON"),
        ("--api-key-file", Some("\n"), "empty"),
        ("--ca-file", Some("text"), "no valid PEM"),
    ] {
        content.inspect(|content| fs::write(&file, content).unwrap());
        let run = probe(&server.url(), &[flag, file.to_str().unwrap()]);
        assert!(run.code == 2 && run.stderr.contains(words), "{run:?}");
    }
    assert!(mock::chats(&server).is_empty());
}
