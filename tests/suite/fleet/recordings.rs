//! Recordings of live vLLM servers, against their own pages and their clients' timings.

use std::time::Duration;

use prometheus_parse::{Scrape, Value};
use vllm_slo_exporter::core::settings::{Indicator, Settings};
use vllm_slo_exporter::core::time::Time;

use super::rig::*;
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
    let names = recordings::names();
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

#[test]
fn decode_figures_agree_with_the_clients() {
    // In milliseconds: request- and token-weighted, as the clients measured them.
    for (name, request, token) in [
        ("v035_a_mixed", 56.18, 25.40),
        ("v035_e_data_parallel_2", 25.56, 24.71),
        ("v035_x_admission_custom_buckets", 26.66, 26.66),
    ] {
        let decode = replay(name, |_| ()).figures().decode_seconds_per_token;
        assert_close(decode.request, request / 1e3, request / 1e5);
        assert_close(decode.token, token / 1e3, token / 1e5);
    }
    let real = replay("v023real_a_mixed", |_| ()).figures();
    assert_close(real.decode_seconds_per_token.request, 0.21345, 0.0002);
}

#[test]
fn the_mixed_recording_leaves_out_zeros_and_sees_its_disconnects() {
    let mixed = replay("v035_a_mixed", |rig| assert!(!rig.pool().congestion.congested)).figures();
    assert_close(mixed.decode_seconds_per_token.request, 0.05658, 0.000005);
    assert_close(mixed.decode_seconds_per_token.token, 0.02546, 0.000005);
    assert_close(mixed.abandoned_request_ratio, 3.0 / 50.0, 1e-12);
    let rust = replay("v035_a_mixed_rust_frontend", |_| ()).figures();
    assert_close(rust.abandoned_request_ratio, 3.0 / 50.0, 1e-12);
    let gave_up = replay("v035_x_queue_aborts_rust_frontend", |_| ()).figures();
    assert_close(gave_up.abandoned_request_ratio, 3.0 / 5.0, 1e-12);
}

#[test]
fn under_speculation_a_token_takes_less_than_a_gap() {
    let figures = replay("v035_d_spec_decode", |_| ()).figures();
    assert_close(figures.decode_seconds_per_token.token, 0.00935, 0.000005);
    assert_close(figures.itl_seconds.mean, 0.02355, 0.000005);
}

#[test]
fn refused_admissions_are_errors() {
    let errors = replay("v035_x_admission_custom_buckets", |_| ()).slo("errors");
    let bad = errors.bad_events_total;
    assert_eq!((errors.events_total, bad.lower, bad.upper), (48.0, 24.0, 24.0));
}

#[test]
fn the_overload_is_congested() {
    assert!(replay("v035_b_overload", |_| ()).pool().congestion.congested);
}

#[test]
fn the_hang_is_flagged_while_it_lasts_and_clear_after() {
    let (stopped, resumed) = (1_798_178_561.484, 1_798_178_581.492);
    replay("v035_f_stall", |rig| {
        let (now, stalled) = (rig.now.seconds(), rig.target().pools[0].engines[0].stalled);
        if !(stopped + 10.0..resumed + 0.5).contains(&now) {
            assert!(!stalled, "at {now}");
        } else if (stopped + 12.5..resumed).contains(&now) {
            assert!(stalled, "at {now}");
        }
    });
}
