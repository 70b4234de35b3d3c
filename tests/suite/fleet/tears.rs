//! Pages that are torn, cut short or hold a corrupt sum.

use vllm_slo_exporter::core::failure::Reason;
use vllm_slo_exporter::core::report::Bounded;
use vllm_slo_exporter::core::settings::{Indicator, Settings};
use vllm_slo_exporter::sim::{FinishReason, Finished};

use super::rig::*;

/// The later page, with the lines that hold `part` as the earlier page has them.
fn torn(earlier: &str, later: &str, part: &str) -> String {
    let lines = |page: &str, wanted: bool| -> String {
        let lines = page.lines().filter(|line| line.contains(part) == wanted);
        lines.map(|line| format!("{line}\n")).collect()
    };
    lines(later, false) + &lines(earlier, true)
}

#[test]
fn one_sample_is_known_exactly_once_the_next_page_agrees() {
    let (mut rig, mut server) =
        (Rig::new(with_slos([slo(Indicator::Ttft, 2.0)]), &["a"]), server());
    rig.next(&server.page());
    serve(&mut server, 1, 2.2);
    rig.next(&server.page());
    assert_eq!(rig.slo("ttft").events_total, 0.0);
    rig.next(&server.page());
    assert_eq!(rig.slo("ttft").bad_events_total, Bounded::exact(1.0));
}

#[test]
fn a_failed_scrape_books_the_waiting_sample_with_its_buckets_bounds() {
    let (mut rig, mut server) =
        (Rig::new(with_slos([slo(Indicator::Ttft, 2.0)]), &["a"]), server());
    rig.next(&server.page());
    serve(&mut server, 1, 2.2);
    rig.next(&server.page());
    rig.fail("a", Reason::Timeout);
    let bad = rig.slo("ttft").bad_events_total;
    assert_eq!((rig.slo("ttft").events_total, bad.lower, bad.upper), (1.0, 0.0, 1.0));
}

#[test]
fn a_sum_that_ran_ahead_of_its_buckets_narrows_nothing() {
    let (mut rig, mut server) =
        (Rig::new(with_slos([slo(Indicator::Ttft, 2.0)]), &["a"]), server());
    rig.next(&server.page());
    serve(&mut server, 1, 1.5);
    let before = server.page();
    serve(&mut server, 1, 0.7);
    // The sum of 2.2 fits the one sample's bucket, and only the next page shows the tear.
    rig.next(&torn(&server.page(), &before, "time_to_first_token_seconds_sum"));
    (0..2).for_each(|_| rig.next(&server.page()));
    assert_eq!((rig.slo("ttft").events_total, rig.slo("ttft").bad_events_total.lower), (2.0, 0.0));
    assert_close(rig.figures().ttft_seconds.mean, 1.1, 1e-12);
}

#[test]
fn zeros_never_leak_into_tpot_through_a_torn_page() {
    let (mut rig, mut server) = (Rig::new(Settings::default(), &["a"]), server());
    let mut before = server.page();
    rig.next(&before);
    for part in ["request_generation_tokens", "request_time_per_output", "request_decode_time"] {
        serve(&mut server, 2, 0.1);
        (0..3).for_each(|_| server.serve(&Finished::steady(0.1, 1, 0.0)));
        rig.next(&torn(&before, &server.page(), part));
        before = server.page();
        rig.next(&before);
    }
    assert_eq!(rig.settled().slo("tpot").events_total, 6.0);
    assert_close(rig.figures().decode_seconds_per_token.request, 0.02, 1e-12);
}

#[test]
fn families_that_never_agree_advance_after_three_pages() {
    let (mut rig, mut server) = (Rig::new(Settings::default(), &["a"]), server());
    let first = server.page();
    rig.next(&first);
    serve(&mut server, 2, 0.1);
    for expected in [0.0, 0.0, 0.0, 2.0] {
        rig.next(&torn(&first, &server.page(), "request_decode_time"));
        assert_eq!(rig.figures().tpot_seconds.count, expected);
    }
}

#[test]
fn a_page_cut_at_any_line_leaves_the_counts_exact() {
    for mut server in [server(), server_without_start_time()] {
        serve(&mut server, 500, 0.1);
        server.respond(500);
        let mut rig = Rig::new(Settings::default(), &["a"]);
        let first = server.page();
        rig.next(&first);
        let lines = first.lines().count();
        for kept in 0..lines {
            serve(&mut server, 1, 0.1);
            let page = server.page();
            rig.next(&page.split_inclusive('\n').take(kept).collect::<String>());
            rig.next(&page);
        }
        assert_eq!((rig.requests(), rig.target().restarts_total), (lines as f64, 0));
        assert_eq!(rig.window("tpot", "30d").events, lines as f64);
        assert_eq!(rig.window("errors", "30d").events, lines as f64);
        assert_eq!(rig.window("errors", "30d").bad_events, 0.0);
    }
}

#[test]
fn a_first_page_cut_short_does_not_make_the_past_count() {
    let mut server = server();
    serve(&mut server, 500, 0.1);
    let first = server.page();
    serve(&mut server, 1, 0.1);
    let second = server.page();
    for kept in 0..first.lines().count() {
        let mut rig = Rig::new(Settings::default(), &["a"]);
        rig.next(&first.split_inclusive('\n').take(kept).collect::<String>());
        rig.next(&second);
        assert!(rig.requests() <= 1.0, "cut after {kept} lines");
        assert!(rig.window("errors", "30d").events <= 1.0, "cut after {kept} lines");
    }
}

#[test]
fn the_uptime_that_a_failed_request_adds_stays_out_of_the_means() {
    let (mut rig, mut server) = (Rig::new(Settings::default(), &["a"]), server());
    let healthy = Finished { queue: 0.2, ..Finished::steady(0.1, 11, 0.02) };
    let never_scheduled =
        Finished { queue: -864_000.0, prefill: 864_005.0, reason: FinishReason::Error, ..healthy };
    rig.next(&server.page());
    for request in [healthy, never_scheduled, healthy] {
        server.serve(&request);
        rig.next(&server.page());
    }
    assert_close(rig.figures().queue_seconds.mean, 0.2, 1e-6);
    assert_close(rig.figures().prefill_seconds.mean, 0.1, 1e-6);
    assert_eq!((rig.requests(), rig.target().restarts_total), (3.0, 0));
}

#[test]
fn a_torn_page_after_a_gap_does_not_heap_the_gap_on_its_end() {
    let (mut rig, mut server) = (Rig::new(Settings::default(), &["a"]), server());
    rig.page("a", &server.page());
    serve(&mut server, 1_199, 0.1);
    let before = server.page();
    serve(&mut server, 1, 0.1);
    rig.wait(1_195.0);
    rig.page("a", &torn(&before, &server.page(), "request_decode_time"));
    rig.next(&server.page());
    assert_eq!(
        (rig.settled().window("tpot", "5m").events, rig.window("tpot", "1h").events),
        (300.0, 1_200.0)
    );
}

#[test]
fn histograms_that_appear_on_first_use_count_from_zero() {
    let (mut rig, mut server) = (Rig::new(Settings::default(), &["a"]), server());
    let is_lazy =
        |line: &&str| ["_bucket", "_sum", "_count"].iter().any(|part| line.contains(part));
    rig.next(
        &server.page().split_inclusive('\n').filter(|line| !is_lazy(line)).collect::<String>(),
    );
    serve(&mut server, 10, 0.1);
    rig.next(&server.page());
    assert_eq!((rig.requests(), rig.window("errors", "30d").events), (10.0, 10.0));
}
