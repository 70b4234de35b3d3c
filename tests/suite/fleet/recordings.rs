//! Recordings of live vLLM servers, against their own pages and their clients' timings.

use std::time::Duration;

use prometheus_parse::{Scrape, Value};
use vllm_slo_exporter::core::settings::{Indicator, Settings};
use vllm_slo_exporter::core::time::Time;

use super::rig::*;
use crate::support::client::Client;
use crate::support::recordings;

fn settings() -> Settings {
    let slos = [Indicator::Ttft, Indicator::Tpot, Indicator::Itl, Indicator::E2e, Indicator::Queue];
    Settings { stall_after: Duration::from_secs(10), ..with_slos(slos.map(|each| slo(each, 0.45))) }
}

/// Feeds each page, and calls `look` after it.
fn replay(name: &str, mut look: impl FnMut(&Rig)) -> Rig {
    let pages = recordings::pages(name);
    let mut rig = Rig::at(Time::from_millis(pages[0].0), settings(), &["a"]);
    for (millis, page) in &pages {
        rig.now = Time::from_millis(*millis);
        rig.wait(0.0);
        rig.page("a", page);
        look(&rig);
    }
    rig.settled();
    rig
}

/// The sum of a page's lines of one name, by a parser that is not ours.
fn total(page: &str, name: &str, le: Option<f64>) -> f64 {
    let lines = page.lines().filter(|line| line.starts_with(&format!("vllm:{name}{{")));
    let samples = Scrape::parse(lines.map(|line| Ok(line.replacen(':', "_", 1)))).unwrap().samples;
    let bound =
        |sample: &prometheus_parse::Sample| sample.labels.get("le").map(|le| le.parse().unwrap());
    let value = |sample: &prometheus_parse::Sample| match sample.value {
        Value::Untyped(value) => value,
        _ => unreachable!("no type is declared"),
    };
    samples.iter().filter(|sample| bound(sample) == le).map(value).sum()
}

#[test]
fn every_recording_gives_its_pages_own_differences_and_only_the_hang_is_flagged() {
    let mut names = recordings::names();
    names.retain(|name| name.starts_with("v0"));
    assert_eq!(names.len(), 22);
    // That one is longer than the figures' window, and has tests of its own.
    for name in names.into_iter().filter(|name| name != "v035_h_incidents") {
        let pages = recordings::pages(&name);
        let counts = |page: &str| total(page, "generation_tokens_total", None);
        let restart = pages.windows(2).find(|pair| counts(&pair[1].1) < counts(&pair[0].1));
        let grew = |family: &str, le: Option<f64>| {
            let of = |page: &(i64, String)| total(&page.1, family, le);
            of(pages.last().unwrap()) - of(&pages[0]) + restart.map_or(0.0, |pair| of(&pair[0]))
        };
        let mut flagged = false;
        let rig = replay(&name, |rig| {
            let target = rig.target();
            assert_eq!(target.failure, None, "{name}");
            flagged |= target.pools[0].engines.iter().any(|engine| engine.stalled);
        });
        assert_eq!(flagged, name == "v035_f_stall", "{name}");
        assert_eq!(rig.target().restarts_total, u64::from(name == "v035_c_restart"), "{name}");

        let figures = rig.figures();
        let zeros = grew("request_generation_tokens_bucket", Some(1.0));
        for (slo, family, distribution, left_out) in [
            ("ttft", "time_to_first_token_seconds", &figures.ttft_seconds, 0.0),
            ("itl", "inter_token_latency_seconds", &figures.itl_seconds, 0.0),
            ("tpot", "request_time_per_output_token_seconds", &figures.tpot_seconds, zeros),
            ("e2e", "e2e_request_latency_seconds", &figures.e2e_seconds, 0.0),
            ("queue", "request_queue_time_seconds", &figures.queue_seconds, 0.0),
        ] {
            let count = grew(&format!("{family}_count"), None) - left_out;
            assert_eq!(rig.slo(slo).events_total, count, "{name} {slo}");
            if slo == "queue" && distribution.count < count {
                // The mean leaves out intervals in which the Python frontend failed a request.
                let errors = rig.slo("errors").bad_events_total.lower;
                assert!(errors > 0.0 && !name.contains("rust"), "{name}");
                continue;
            }
            assert_eq!(distribution.count, count, "{name} {slo}");
            assert_close(distribution.mean, grew(&format!("{family}_sum"), None) / count, 1e-9);
        }
    }
}

/// The client's clock also sees the frontend and the network, so the two never agree exactly.
#[track_caller]
fn assert_within_percent(ours: Option<f64>, clients: f64, percent: f64) {
    assert_close(ours, clients, clients * percent / 100.0);
}

#[test]
fn decode_figures_agree_with_the_clients() {
    for (name, percent) in [
        ("v035_a_mixed", 1.0),
        ("v035_d_spec_decode", 1.0),
        ("v035_e_data_parallel_2", 1.0),
        ("v035_x_admission_custom_buckets", 1.0),
        // A real model on a processor is slow enough for the network not to matter.
        ("v023real_a_mixed", 0.09),
    ] {
        let (ours, client) = (replay(name, |_| ()).figures(), Client::of(name));
        let (decode, per_token) =
            (ours.decode_seconds_per_token, client.token_weighted_token_time());
        assert_within_percent(decode.request, client.request_weighted_token_time(), percent);
        assert_within_percent(decode.token_finished, per_token, percent);
        // This one has the gaps of abandoned requests too.
        assert_within_percent(decode.token, per_token, 1.0);
    }
}

#[test]
fn the_abandoned_requests_are_those_that_the_client_cut_off() {
    for name in ["v035_a_mixed", "v035_a_mixed_rust_frontend", "v035_x_queue_aborts_rust_frontend"]
    {
        let (ours, client) = (replay(name, |_| ()).figures(), Client::of(name));
        assert!(client.disconnects() > 0.0);
        let share = client.disconnects() / client.answered_with(200);
        assert_close(ours.abandoned_request_ratio, share, 1e-12);
    }
}

#[test]
fn under_speculation_a_gap_holds_several_tokens() {
    let name = "v035_d_spec_decode";
    let (ours, client) = (replay(name, |_| ()).figures(), Client::of(name));
    let tokens_of_a_gap = client.mean_gap() / client.token_weighted_token_time();
    assert!(tokens_of_a_gap > 2.0);
    assert_within_percent(ours.itl_seconds.mean, client.mean_gap(), 0.5);
    assert_close(ours.tokens_per_output_event, tokens_of_a_gap, 1e-9);
}

#[test]
fn refused_admissions_are_errors() {
    let name = "v035_x_admission_custom_buckets";
    let (errors, client) = (replay(name, |_| ()).slo("errors"), Client::of(name));
    let (bad, refused) = (errors.bad_events_total, client.answered_with(503));
    assert!(refused > 0.0);
    assert_eq!(errors.events_total, refused + client.answered_with(200));
    assert_eq!((bad.lower, bad.upper), (refused, refused));
}

#[test]
fn mixed_traffic_is_never_congested() {
    replay("v035_a_mixed", |rig| assert!(!rig.pool().congestion.congested));
}

#[test]
fn the_overload_is_congested() {
    assert!(replay("v035_b_overload", |_| ()).pool().congestion.congested);
}

#[test]
fn the_hang_is_flagged_while_it_lasts_and_clear_after() {
    let events = std::fs::read_to_string(recordings::folder("v035_f_stall").join("events.jsonl"));
    let time = |line: &str| line.parse::<serde_json::Value>().unwrap()["t"].as_f64().unwrap();
    let times: Vec<f64> = events.unwrap().lines().map(time).collect();
    let [stopped, resumed] = times[..] else { panic!("{times:?}") };
    replay("v035_f_stall", |rig| {
        let (now, stalled) = (rig.now.seconds(), rig.target().pools[0].engines[0].stalled);
        if !(stopped + 10.0..resumed + 0.5).contains(&now) {
            assert!(!stalled, "at {now}");
        } else if (stopped + 12.5..resumed).contains(&now) {
            assert!(stalled, "at {now}");
        }
    });
}
