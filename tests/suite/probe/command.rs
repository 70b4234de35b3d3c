//! What the `probe` command sends and prints when all goes well.

use std::collections::BTreeSet;
use std::fs;
use std::sync::Barrier;

use regex::Regex;
use serde_json::{Value, json};

use super::mock;
use super::{KEY, TOOLS_FILE, probe};

#[test]
fn a_url_alone_gives_one_line_and_a_note_on_cached_tokens() {
    let server = mock::with_model(4_096, mock::answer);
    let form = r"^PP: \d+\.\d t/s • TG: (\d+\.\d t/s|n/a) • Last TTFT: \d+ms \((\d+) tokens\)\n$";
    for path in ["", "/", "/v1", "/v1/chat/completions"] {
        let run = probe(&format!("{}{path}", server.url()), &[]);
        let line = Regex::new(form).unwrap().captures(&run.stdout).expect(&run.stderr);
        let sent = mock::chats(&server).pop().unwrap();
        assert_eq!((run.code, &line[2]), (0, &*mock::prompt_words(&sent).to_string()));
        assert!(run.stderr.contains("--enable-prompt-tokens-details"), "{run:?}");
        assert_eq!(
            (&mock::body(&sent)["model"], &mock::body(&sent)["max_tokens"]),
            (&json!("llama"), &json!(64))
        );
        assert_eq!(sent.header("authorization"), Some(&*format!("Bearer {KEY}")));
    }
    assert_eq!(mock::chats(&server).len(), 4);
}

#[test]
fn a_request_file_is_passed_through_however_it_was_saved() {
    let server = mock::with_model(4_096, mock::answer);
    let folder = tempfile::tempdir().unwrap();
    let (file, key) = (folder.path().join("request.json"), folder.path().join("key"));
    fs::write(&key, "\u{feff}sk-from-a-file\r\n").unwrap();
    let named = json!({"type": "function", "function": {"name": "get_time"}});
    for choice in [json!("auto"), json!("required"), json!("none"), named] {
        let mut body: Value = serde_json::from_slice(&fs::read(TOOLS_FILE).unwrap()).unwrap();
        body["tool_choice"] = choice;
        body["chat_template_kwargs"] = json!({"enable_thinking": true});
        body["model"] = json!("the-files-own");
        let saved = format!("\u{feff}{body:#}").replace('\n', "\r\n");
        fs::write(&file, saved.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>())
            .unwrap();

        let [file, key] = [&file, &key].map(|path| path.to_str().unwrap());
        let run = probe(&server.url(), &["--request-file", file, "--api-key-file", key]);
        assert_eq!(run.code, 0, "{run:?}");
        body["stream"] = json!(true);
        body["stream_options"] = json!({"include_usage": true, "continuous_usage_stats": true});
        let sent = mock::chats(&server).pop().unwrap();
        assert_eq!(mock::body(&sent), body);
        assert_eq!(sent.header("authorization"), Some("Bearer sk-from-a-file"));
    }
}

#[test]
fn built_in_prompts_fill_their_tiers_and_never_start_alike() {
    let server = mock::with_model(32_768, mock::answer);
    let run =
        probe(&server.url(), &["--prompt-tiers=short,medium,long", "--count=2", "--format=json"]);
    let tiers: Vec<_> = run.lines().iter().map(|line| line["prompt_tier"].clone()).collect();
    assert_eq!(tiers, ["short", "short", "medium", "medium", "long", "long"]);
    let chats = mock::chats(&server);
    let starts: BTreeSet<_> =
        chats.iter().map(|chat| mock::prompt(chat)[..16].to_owned()).collect();
    assert_eq!(starts.len(), 6);
}

#[test]
fn a_built_in_prompt_shrinks_to_fit_the_context() {
    let server = mock::with_model(4_096, mock::answer);
    let run = probe(&server.url(), &["--prompt-tiers=long", "--max-tokens=1000", "--model=llama"]);
    assert!((2_000..3_096).contains(&mock::prompt_words(&mock::chats(&server)[0])));
    assert!(
        run.stderr.contains("a long prompt does not fit the model's context of 4096"),
        "{run:?}"
    );
}

#[test]
fn a_server_that_refuses_usage_is_asked_for_less_from_then_on() {
    for (refused, requests, tokens) in
        [("continuous_usage_stats", 3, json!(3)), ("stream_options", 4, Value::Null)]
    {
        let server = mock::with_model(4_096, move |request, socket| {
            match mock::body(request).to_string().contains(refused) {
                true => mock::refuse(socket, 400, "Extra inputs are not permitted"),
                false => mock::answer(request, socket),
            }
        });
        let run = probe(&server.url(), &["--count=2", "--format=json"]);
        assert_eq!((run.code, mock::chats(&server).len()), (0, requests), "{run:?}");
        assert_eq!(run.lines()[1]["completion_tokens"], tokens);
        assert_eq!(run.lines()[1].get("max_tokens_per_chunk"), Some(&Value::Null));
    }
}

#[test]
fn a_named_model_needs_no_list_and_a_stream_needs_no_label() {
    let server = mock::serve(|request, socket| {
        if request.method == "GET" {
            return mock::refuse(socket, 403, "not for this key");
        }
        write!(socket, "HTTP/1.1 200 OK\r\n\r\n{}", mock::text_event(Some("stop")))
    });
    let run = probe(&server.url(), &["--model=llama"]);
    assert_eq!(run.code, 0, "{run:?}");
    assert!(run.stdout.starts_with("PP: n/a • TG: n/a • Last TTFT: "), "{run:?}");
}

#[test]
fn concurrent_requests_end_with_a_column_for_each_file() {
    // No answer begins until three requests are in flight.
    let together = Barrier::new(3);
    let server = mock::with_model(4_096, move |request, socket| {
        together.wait();
        mock::answer(request, socket)
    });
    let plain = TOOLS_FILE.replace("tools.json", "no-tools.json");
    let files = ["--request-file", TOOLS_FILE, "--request-file", &plain];
    let run = probe(&server.url(), &[&files[..], &["--count=6", "--concurrency=3"]].concat());
    assert_eq!(run.stdout.lines().filter(|line| line.starts_with("PP: ")).count(), 12, "{run:?}");
    for row in [
        r"Request +tools.json +no-tools.json",
        r"Prompt tier +short +short",
        r"Succeeded +6 of 6 +6 of 6",
        r"First answer( +[\d.]+ m?s){2}",
        r"Tokens per chunk, mean +1.00 +1.00",
        r"Total throughput( +[\d.]+ t/s){2}",
    ] {
        assert!(
            Regex::new(&format!("(?m)^{row}$")).unwrap().is_match(&run.stdout),
            "{row}: {run:?}"
        );
    }
}
