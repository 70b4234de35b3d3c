//! Streams as other versions and gateways write them, with figures worked out by hand.

use std::time::Duration;

use vllm_slo_exporter::core::probe::{Measurement, ProbeReason, StreamMeter};

const TEXT: &str = "data: {\"choices\":[{\"delta\":{\"content\":\"a\"}}]}\n\n";
const STOP: &str = "data: {\"choices\":[{\"delta\":{},\"finish_reason\":\"stop\"}]}\n\n";

/// The reads arrive at 1 s, 2 s and so on.
fn measure(reads: &[&str]) -> Measurement {
    let mut meter = StreamMeter::default();
    let mut elapsed = Duration::ZERO;
    for read in reads {
        elapsed += Duration::from_secs(1);
        if let Err(failure) = meter.feed(elapsed, read.as_bytes()) {
            return meter.fail(elapsed, failure);
        }
    }
    meter.finish(elapsed)
}

fn delta(fields: &str) -> String {
    format!("data:{{\"error\":null,\r\ndata:\"choices\":[{{\"delta\":{{{fields}}}}}]}}\r\n\r\n")
}

#[test]
fn only_text_and_tool_calls_are_output() {
    let seen = measure(&[
        "\u{feff}: keep-alive\n\nevent: ping\ndata: ping\n\ndata:\n\ndata: {\"choices\":[]}\n\n",
        &delta(r#""role":"assistant","content":"""#),
        &delta(r#""content":null,"reasoning":"","tool_calls":[{"function":{"arguments":""}}]"#),
        &delta(r#""reasoning_content":"a""#),
        &delta(r#""reasoning_content":"b","reasoning":"b""#),
        &delta(r#""tool_calls":[]"#),
        &delta(r#""tool_calls":[{"function":{"name":"f"}}]"#),
        STOP,
    ]);
    let clocks = [seen.first_chunk_seconds, seen.first_output_seconds, seen.first_answer_seconds];
    assert_eq!(clocks, [Some(2.0), Some(4.0), Some(7.0)]);
    assert_eq!((seen.ok, seen.gaps, seen.seconds_per_token), (true, vec![1.0, 2.0], None));
}

#[test]
fn usage_on_the_last_choice_alone_is_not_running_usage() {
    let last = r#"data: {"choices":[{"finish_reason":"length"}],"usage":{"completion_tokens":9}}"#;
    let seen = measure(&[TEXT, TEXT, last]);
    assert_eq!((seen.seconds_per_token, seen.max_tokens_per_chunk), (Some(0.25), None));
}

#[test]
fn an_answer_in_one_piece_has_no_decode_speed() {
    let usage = "data: {\"choices\":[],\"usage\":{\"completion_tokens\":2}}\n\n";
    let seen = measure(&[&[TEXT, TEXT, STOP, usage].concat()]);
    assert_eq!((seen.ok, seen.decode_tokens_per_second, seen.largest_burst), (true, None, 2));
}

#[test]
fn a_stream_that_errs_or_just_stops_is_a_failure() {
    use ProbeReason::{NotStream, StreamError, TooLarge, Truncated};
    let endless_line = format!("data: {}", "x".repeat(3 << 20));
    let choice = |index| format!("data: {{\"choices\":[{{\"index\":{index}}}]}}\n\n");
    for (ending, reason) in [
        ("", Truncated),
        ("data: [DONE]\n\n", Truncated),
        ("data: {\"choices\":[{\"finish_rea", Truncated),
        (&(choice(1) + STOP), Truncated),
        (&STOP.replace("stop", "abort"), StreamError),
        (&format!("{STOP}data: {{\"error\":\"boom\"}}\n\n"), StreamError),
        ("data: {\"object\":\"error\",\"message\":\"boom\"}\n\n", StreamError),
        ("event: error\ndata: boom\n\n", StreamError),
        ("data: <html>\n\n", NotStream),
        (&endless_line, TooLarge),
        (&(0..200).map(choice).collect::<String>(), TooLarge),
    ] {
        let seen = measure(&[TEXT, ending]);
        assert_eq!((seen.ok, seen.reason), (false, Some(reason)), "{ending:.80}");
        assert_eq!(seen.first_output_seconds, Some(1.0));
    }
}
