//! Recordings of other engines, against their own pages and their clients' timings.

use std::time::Duration;

use serde_json::Value;
use vllm_slo_exporter::core::failure::Reason;
use vllm_slo_exporter::core::report::Condition;
use vllm_slo_exporter::core::time::Time;

use super::*;
use crate::support::recordings;

const SGLANG: &str = "sglang_101_a_mixed_seed1";
const OLD_SGLANG: &str = "sglang_058_a_mixed_tp2_seed3";
const DYNAMO: &str = "dynamo_161_a_mixed_seed1";
const DYNAMO_OUTAGES: &str = "dynamo_161_f_outages_seed1";
const LLAMACPP: &str = "llamacpp_b9222_a_mixed_seed1";
const LLAMACPP_STALL: &str = "llamacpp_b9222_f_stall_seed2";

/// Without the empty ones that an old SGLang begins with.
fn pages(name: &str) -> Vec<(i64, String)> {
    recordings::pages(name).into_iter().filter(|(_, page)| !page.is_empty()).collect()
}

/// The rig at the end, and the times and conditions of the scrapes at which it was not serving.
fn replay(name: &str) -> (Rig, Vec<(f64, Condition)>) {
    let mut scrapes: Vec<_> = pages(name).into_iter().map(|(at, page)| (at, Some(page))).collect();
    if name == LLAMACPP_STALL {
        let failed = recordings::records(name, "scrapes.jsonl")
            .into_iter()
            .filter(|it| it["error"].is_string());
        scrapes.extend(failed.map(|it| (it["unix_ms"].as_i64().unwrap(), None)));
        scrapes.sort();
    }
    // Shorter than each recording's longest answer, and longer than its longest prefill.
    let settings = Settings { stall_after: Duration::from_secs(5), ..every_slo() };
    let (mut rig, mut flagged) =
        (Rig::at(Time::from_millis(scrapes[0].0), settings, &["a"]), Vec::new());
    for (millis, page) in scrapes {
        rig.now = Time::from_millis(millis);
        rig.wait(0.0);
        match page {
            Some(page) => rig.page("a", &page),
            None => rig.fail("a", Reason::Timeout),
        }
        let condition = rig.target().condition;
        flagged.extend((condition != Condition::Serving).then_some((rig.now.seconds(), condition)));
    }
    rig.settled();
    (rig, flagged)
}

/// How the lines of one name grew from the first page to the last, leaving out those that repeat a
/// rank or are of no model.
fn grew(recording: &str, name: &str) -> f64 {
    let total = |(_, page): &(i64, String)| -> f64 {
        let page = without(page, &["tp_rank=\"1\"", "unknown_model"]);
        let own = page.lines().filter(|line| line.split(['{', ' ']).next() == Some(name));
        own.map(|line| line.rsplit_once(' ').unwrap().1.parse::<f64>().unwrap()).sum()
    };
    let pages = pages(recording);
    total(&pages[pages.len() - 1]) - total(&pages[0])
}

fn tokens(rig: &Rig) -> Option<f64> {
    let figures = rig.figures();
    figures.output_tokens_per_second.map(|rate| rate * figures.covered_seconds)
}

/// A request whose tokens the client has timed.
struct Answer {
    start: f64,
    is_done: bool,
    times: Vec<f64>,
}

fn answers(name: &str) -> Vec<Answer> {
    let answer = |request: Value| Answer {
        start: request["start"].as_f64().unwrap(),
        is_done: request["done"] == true,
        times: serde_json::from_value(request["chunk_times"].clone()).unwrap(),
    };
    let all = recordings::records(name, "requests.jsonl").into_iter().map(answer);
    all.filter(|answer| !answer.times.is_empty()).collect()
}

/// The client's mean first-token latency, and its request- and token-weighted time per token.
fn clients_means(answers: &[Answer]) -> [f64; 3] {
    let mean = |all: Vec<f64>| all.iter().sum::<f64>() / all.len() as f64;
    let gaps = |it: &Answer| Vec::from_iter(it.times.windows(2).map(|pair| pair[1] - pair[0]));
    [
        mean(answers.iter().map(|it| it.times[0] - it.start).collect()),
        mean(answers.iter().filter(|it| it.times.len() > 1).map(|it| mean(gaps(it))).collect()),
        mean(answers.iter().flat_map(gaps).collect()),
    ]
}

#[test]
fn every_other_engines_recording_gives_its_pages_own_differences() {
    let sglang = [
        ("ttft", "sglang:time_to_first_token_seconds"),
        ("e2e", "sglang:e2e_request_latency_seconds"),
        ("queue", "sglang:queue_time_seconds"),
        ("tpot", "sglang:request_time_per_output_token_seconds"),
    ];
    let dynamo = [
        ("ttft", "dynamo_frontend_time_to_first_token_seconds"),
        ("e2e", "dynamo_frontend_request_duration_seconds"),
        ("tpot", "dynamo_component_router_inter_token_latency_seconds"),
    ];
    for (name, histograms, gaps) in [
        (SGLANG, &sglang[..], "sglang:inter_token_latency_seconds"),
        (OLD_SGLANG, &sglang[..3], "sglang:inter_token_latency_seconds"),
        (DYNAMO, &dynamo[..], "dynamo_frontend_inter_token_latency_seconds"),
    ] {
        let (rig, _) = replay(name);
        let figures = rig.figures();
        let count = |family: &str| grew(name, &format!("{family}_count"));
        let mean = |family: &str| grew(name, &format!("{family}_sum")) / count(family);
        for (slo, distribution) in [
            ("ttft", &figures.ttft_seconds),
            ("tpot", &figures.tpot_seconds),
            ("itl", &figures.itl_seconds),
            ("e2e", &figures.e2e_seconds),
            ("queue", &figures.queue_seconds),
        ] {
            let family = histograms.iter().find(|each| each.0 == slo).map(|each| each.1);
            let found =
                (rig.slo(slo).events_total, distribution.count, rig.slo(slo).source_missing);
            let expected = family.map_or(0.0, count);
            assert_eq!(found, (expected, expected, family.is_none()), "{name} {slo}");
            family
                .into_iter()
                .for_each(|family| assert_close(distribution.mean, mean(family), 1e-9));
        }
        assert_close(figures.decode_seconds_per_token.token, mean(gaps), 1e-8);
        assert_eq!(figures.tokens_per_output_event, None, "{name}");
    }
    for name in [LLAMACPP, LLAMACPP_STALL] {
        let (rig, grew) =
            (replay(name).0, |counter: &str| grew(name, &format!("llamacpp:{counter}_total")));
        let (figures, predicted) = (rig.figures(), grew("tokens_predicted"));
        let per_token = grew("tokens_predicted_seconds") / predicted;
        assert_close(figures.decode_seconds_per_token.token_finished, per_token, 1e-9);
        assert_close(
            figures.prefill_tokens_per_second,
            grew("prompt_tokens") / grew("prompt_seconds"),
            1e-6,
        );
        assert_close(tokens(&rig), predicted, 1e-6);
        assert_eq!([figures.requests_per_second, figures.prompt_cached_ratio], [None; 2]);
        let all = ["e2e", "errors", "incomplete", "itl", "queue", "tpot", "ttft", "unanswered"];
        assert_eq!(without_source(&rig), all);
    }
}

#[test]
fn sglang_agrees_with_its_client() {
    let (rig, mut answers) = (replay(SGLANG).0, answers(SGLANG));
    let ([ttft, _, token], figures) = (clients_means(&answers), rig.figures());
    assert_eq!(figures.ttft_seconds.count, answers.len() as f64);
    assert_close(figures.ttft_seconds.mean, ttft, 1e-5);
    // The gaps of each plain request's first 50 tokens are in no series.
    assert_close(figures.decode_seconds_per_token.token, token, token / 500.0);
    assert_close(tokens(&rig), answers.iter().map(|it| it.times.len() as f64).sum(), 1e-6);
    // An aborted request has no TPOT.
    answers.retain(|answer| answer.is_done);
    assert_close(figures.decode_seconds_per_token.request, clients_means(&answers)[1], 1e-5);

    let ([.., token], old) = (clients_means(&self::answers(OLD_SGLANG)), replay(OLD_SGLANG).0);
    // Its first page that is not empty is the baseline, and already has some quick gaps.
    assert_close(old.figures().decode_seconds_per_token.token, token, token / 100.0);
}

#[test]
fn dynamo_agrees_with_its_client_and_blames_no_disconnect_on_the_server() {
    let (rig, requests) = (replay(DYNAMO).0, recordings::records(DYNAMO, "requests.jsonl"));
    let [_, request, token] = clients_means(&answers(DYNAMO));
    // The client cannot time the two requests without streaming.
    let decode = rig.figures().decode_seconds_per_token;
    assert_close(decode.request, request, request / 100.0);
    assert_close(decode.token, token, token / 100.0);
    let received = requests.iter().map(|it| it["completion_tokens"].as_f64().unwrap());
    assert_close(tokens(&rig), received.sum(), 1e-6);

    let of = |kinds: &[&str]| {
        requests.iter().filter(|it| kinds.iter().any(|kind| it["kind"] == *kind)).count() as f64
    };
    let accepted = requests.len() as f64 - of(&["unknown_model"]);
    for (slo, bad) in [
        ("errors", of(&["worker_error"])),
        ("unanswered", of(&["gives_up_in_queue"])),
        ("incomplete", of(&["worker_error", "gives_up_in_queue", "disconnect"])),
    ] {
        let slo = rig.slo(slo);
        assert_eq!([slo.events_total, slo.bad_events_total.lower], [accepted, bad], "{}", slo.name);
    }
    assert_eq!(rig.slo("errors").bad_events_total.upper, 2.0);
}

#[test]
fn llama_cpp_agrees_with_its_client_but_for_the_first_token() {
    let (rig, mut requests) = (replay(LLAMACPP).0, recordings::records(LLAMACPP, "requests.jsonl"));
    requests.retain(|request| request["done"] == true);
    let received = requests.iter().map(|it| it["completion_tokens"].as_f64().unwrap());
    assert_close(tokens(&rig), received.sum(), 1e-6);
    let [.., token] = clients_means(&answers(LLAMACPP));
    let found = rig.figures().decode_seconds_per_token.token_finished;
    assert_close(found, 0.975 * token, 0.025 * token);
}

#[test]
fn only_the_recorded_outages_of_other_engines_are_flagged() {
    let mut names = recordings::names();
    names.retain(|name| !name.starts_with("v0"));
    assert_eq!(names, [DYNAMO, DYNAMO_OUTAGES, LLAMACPP, LLAMACPP_STALL, OLD_SGLANG, SGLANG]);
    for name in [DYNAMO, LLAMACPP, OLD_SGLANG, SGLANG] {
        let (rig, flagged) = replay(name);
        assert_eq!((flagged, rig.target().restarts_total), (vec![], 0), "{name}");
    }
    let events = |name| {
        Vec::from_iter(
            recordings::records(name, "events.jsonl").iter().map(|it| it["t"].as_f64().unwrap()),
        )
    };

    // One scrape timed out, which could also have been a long batch.
    let (signals, (_, flagged)) = (events(LLAMACPP_STALL), replay(LLAMACPP_STALL));
    assert!(
        matches!(flagged[..], [(at, Condition::Unknown)] if (signals[0]..signals[1]).contains(&at))
    );

    // The frozen worker is a stall until its lease ends. From then on the model has no workers.
    let (signals, (rig, flagged)) = (events(DYNAMO_OUTAGES), replay(DYNAMO_OUTAGES));
    let (frozen, thawed, replaced) = (signals[0], signals[1], signals[3]);
    assert!(flagged.iter().all(|(at, _)| (frozen + 5.0..replaced + 4.0).contains(at)));
    assert_eq!(flagged[0].1, Condition::Stalled);
    // Its last stream ends within seconds of the thaw.
    let outages = [frozen + 8.0..thawed, thawed + 7.0..replaced];
    for at in pages(DYNAMO_OUTAGES).iter().map(|(millis, _)| *millis as f64 / 1e3) {
        let is_flagged = flagged.iter().any(|each| (each.0 - at).abs() < 0.01);
        assert!(is_flagged || !outages.iter().any(|outage| outage.contains(&at)), "at {at}");
    }
    let answers = answers(DYNAMO_OUTAGES);
    assert_eq!(
        (rig.slo("ttft").events_total, rig.target().restarts_total),
        (answers.len() as f64, 1)
    );
    assert_close(tokens(&rig), answers.iter().map(|it| it.times.len() as f64).sum(), 1e-6);
}
