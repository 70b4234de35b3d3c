//! Streams recorded from live vLLM servers, against the times of their own socket reads.

use std::collections::BTreeMap;
use std::fs;
use std::time::Duration;

use serde_json::{Value, json};
use vllm_slo_exporter::core::probe::{Measurement, StreamMeter};

use crate::support::recordings;

/// Each byte of a body, with the time of the read that brought it.
type Timed = Vec<(Duration, u8)>;

/// The body of a recorded reply, unless it is an HTTP error.
fn body(recording: &str, case: &str) -> Option<Timed> {
    let file = |extension| recordings::folder(recording).join(format!("{case}.{extension}"));
    let wire = fs::read(file("http")).unwrap();
    if !wire.starts_with(b"HTTP/1.1 200") {
        return None;
    }
    let mut times = Vec::new();
    for line in fs::read_to_string(file("reads.jsonl")).unwrap().lines().skip(1) {
        let read: Value = serde_json::from_str(line).unwrap();
        let at = Duration::from_secs_f64(read["ms"].as_f64().unwrap() / 1e3);
        times.resize(times.len() + read["len"].as_u64().unwrap() as usize, at);
    }
    let after = |from: usize, end: &[u8]| {
        from + memchr::memmem::find(&wire[from..], end).unwrap() + end.len()
    };
    let mut body = Timed::new();
    let mut at = after(0, b"\r\n\r\n");
    while at < wire.len() {
        let data = after(at, b"\r\n");
        let size = usize::from_str_radix(str::from_utf8(&wire[at..data - 2]).unwrap(), 16).unwrap();
        body.extend((data..data + size).map(|index| (times[index], wire[index])));
        at = data + size + 2;
    }
    assert!(body.iter().map(|(_, byte)| *byte).eq(fs::read(file("sse")).unwrap()));
    Some(body)
}

/// Feeds each read in pieces of the sizes that `piece` gives.
fn measure(body: &Timed, mut piece: impl FnMut() -> usize) -> Measurement {
    let mut meter = StreamMeter::default();
    for read in body.chunk_by(|a, b| a.0 == b.0) {
        let bytes: Vec<u8> = read.iter().map(|(_, byte)| *byte).collect();
        let mut rest = &bytes[..];
        while !rest.is_empty() {
            let (now, later) = rest.split_at(piece().min(rest.len()));
            if let Err(failure) = meter.feed(read[0].0, now) {
                return meter.fail(read[0].0, failure);
            }
            rest = later;
        }
    }
    meter.finish(body.last().unwrap().0)
}

fn measured(recording: &str, case: &str) -> Measurement {
    measure(&body(recording, case).unwrap(), || usize::MAX)
}

/// The figures by their definitions, worked out over the whole body at once.
fn by_definition(body: &Timed) -> Value {
    let events: Vec<(f64, Value)> = (body.split_inclusive(|(_, byte)| *byte == b'\n'))
        .filter_map(|line| {
            let bytes: Vec<u8> = line.iter().map(|(_, byte)| *byte).collect();
            let event = serde_json::from_slice(bytes.strip_prefix(b"data: ")?).ok()?;
            Some((line.last()?.0.as_secs_f64(), event))
        })
        .collect();
    let chunks: Vec<_> =
        events.iter().filter(|(_, event)| event["choices"][0].is_object()).collect();
    let has = |event: &Value, fields: &[&str]| {
        let values = fields.iter().filter_map(|field| event["choices"][0].pointer(field));
        values.into_iter().any(|value| !value.is_null() && value != "")
    };
    let answer = [
        "/text",
        "/delta/content",
        "/delta/tool_calls/0/function/name",
        "/delta/tool_calls/0/function/arguments",
    ];
    let is_output = |event| {
        has(event, &answer) || has(event, &["/delta/reasoning", "/delta/reasoning_content"])
    };
    let ok = chunks.iter().any(|(_, event)| has(event, &["/finish_reason"]))
        && !events.iter().any(|(_, event)| event["error"].is_object());
    if !ok {
        return json!({"ok": false, "seconds_per_token": null, "decode_tokens_per_second": null});
    }

    let mut choices = BTreeMap::<_, Vec<_>>::new();
    for chunk in &chunks {
        choices.entry(chunk.1["choices"][0]["index"].as_u64()).or_default().push(*chunk);
    }
    let (mut gaps, mut steps, mut span) = (Vec::new(), Vec::new(), 0.0);
    for own in choices.values() {
        let outputs: Vec<f64> =
            own.iter().filter(|each| is_output(&each.1)).map(|each| each.0).collect();
        gaps.extend(outputs.windows(2).map(|pair| pair[1] - pair[0]));
        let running = own.iter().filter_map(|each| each.1["usage"]["completion_tokens"].as_u64());
        let running: Vec<u64> = [0].into_iter().chain(running).collect();
        steps.extend(running.windows(2).map(|pair| pair[1] - pair[0]));
        span += own[own.len() - 1].0 - own[0].0;
    }
    let usage = &events.last().unwrap().1["usage"];
    let cached = usage["prompt_tokens_details"]["cached_tokens"].as_f64();
    let decoded = usage["completion_tokens"].as_f64().map(|tokens| tokens - choices.len() as f64);
    let per_token = decoded.filter(|&tokens| tokens > 0.0).map(|tokens| span / tokens);
    json!({
        "ok": true,
        "first_chunk_seconds": chunks[0].0,
        "first_output_seconds": chunks.iter().find(|each| is_output(&each.1)).map(|each| each.0),
        "first_answer_seconds": chunks.iter().find(|each| has(&each.1, &answer)).map(|each| each.0),
        "seconds_per_token": per_token,
        "mean_chunk_gap_seconds": gaps.iter().sum::<f64>() / gaps.len() as f64,
        "max_chunk_gap_seconds": gaps.iter().copied().reduce(f64::max),
        "max_tokens_per_chunk": steps.iter().max(),
        "prompt_tokens": usage["prompt_tokens"],
        "cached_tokens": cached,
        "completion_tokens": usage["completion_tokens"],
        "prefill_tokens_per_second": usage["prompt_tokens"].as_f64()
            .map(|tokens| (tokens - cached.unwrap_or(0.0)) / chunks[0].0),
        "decode_tokens_per_second": per_token.map(f64::recip),
    })
}

#[test]
fn every_stream_gives_the_figures_of_its_timed_reads_however_it_is_split() {
    let mut random = fastrand::Rng::with_seed(6);
    let mut streams = 0;
    for recording in recordings::names().iter().filter(|name| name.contains("_sse_")) {
        for entry in fs::read_dir(recordings::folder(recording)).unwrap() {
            let file = entry.unwrap().file_name().into_string().unwrap();
            let Some(case) = file.strip_suffix(".sse") else { continue };
            let Some(body) = body(recording, case) else { continue };
            streams += 1;

            let whole = measure(&body, || usize::MAX);
            let actual = serde_json::to_value(&whole).unwrap();
            for (key, expected) in by_definition(&body).as_object().unwrap() {
                let agrees = match expected.as_f64().zip(actual[key].as_f64()) {
                    Some((expected, actual)) => (expected - actual).abs() <= 1e-9 * expected,
                    None => *expected == actual[key],
                };
                assert!(agrees, "{recording}/{case}: {key} is {}, not {expected}", actual[key]);
            }
            assert_eq!(measure(&body, || 1), whole, "{recording}/{case}");
            for most in [7, 700] {
                assert_eq!(measure(&body, || random.usize(1..=most)), whole, "{recording}/{case}");
            }
        }
    }
    assert_eq!(streams, 85);
}

#[test]
fn a_tool_parser_delays_the_first_output_and_leaves_time_per_token_right() {
    let tools = measured("v035_g_sse_details", "tools_auto_cont");
    let millis = |seconds: Option<f64>| (seconds.unwrap() * 1e3).round();
    assert_eq!(
        (millis(tools.first_chunk_seconds), millis(tools.first_output_seconds)),
        (64., 379.)
    );
    assert_eq!(tools.max_tokens_per_chunk, Some(16));
    // The recorded server took a little over 20 ms a step. Counting chunks would give over 40 ms.
    assert!((20.0..=22.0).contains(&millis(tools.seconds_per_token)), "{tools:?}");
}

#[test]
fn reasoning_is_output_but_not_yet_an_answer() {
    let seen = measured("v035_g_sse_reasoning_nodetails", "reasoning_cont");
    assert!(seen.first_answer_seconds.unwrap() > seen.first_output_seconds.unwrap() + 0.3);
}

#[test]
fn two_choices_are_two_streams_of_the_same_pace() {
    // The recorded server took 25 ms a step for two sequences.
    let seen = measured("v035_g_sse_n2", "chat_n2");
    assert!((0.024..0.030).contains(&seen.seconds_per_token.unwrap()), "{seen:?}");
}
