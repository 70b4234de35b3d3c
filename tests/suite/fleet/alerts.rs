//! An alert begins while the trouble is there, and ends only on evidence of recovery.

use std::time::Duration;

use vllm_slo_exporter::core::failure::Reason;
use vllm_slo_exporter::core::fleet::Input;
use vllm_slo_exporter::core::history::Extent;
use vllm_slo_exporter::core::settings::{Indicator, Settings};
use vllm_slo_exporter::sim::Metrics;

use super::rig::*;

/// A burn of 16.7, which is just over the factor.
fn burn(server: &mut Metrics, intervals: u32) {
    serve(server, 5 * intervals, 0.1);
    serve(server, intervals, 4.0);
}

fn paging() -> (Rig, Metrics) {
    let (mut rig, mut server) =
        (Rig::new(with_slos([slo(Indicator::Ttft, 2.5)]), &["a"]), server());
    rig.save();
    for _ in 0..720 {
        burn(&mut server, 1);
        rig.next(&server.page());
    }
    assert!(rig.pages());
    rig.save();
    (rig, server)
}

#[test]
fn a_steady_page_holds_through_a_restart_a_pause_and_blindness() {
    type Break = fn(&mut Rig, f64);
    let breaks: [Break; 3] = [
        |rig, seconds| rig.crash(seconds),
        |rig, seconds| {
            rig.now = rig.now + Duration::from_secs_f64(seconds);
            rig.fleet.apply(rig.now, Input::Resume);
        },
        |rig, seconds| {
            rig.fail("a", Reason::Unauthorized);
            rig.go_on(seconds);
        },
    ];
    let (mut rig, mut server) = paging();
    for (kind, interrupt) in breaks.into_iter().enumerate() {
        for intervals in [6, 30, 400] {
            rig.save();
            interrupt(&mut rig, f64::from(intervals) * 5.0);
            burn(&mut server, intervals);
            for page in 0..80 {
                assert!(rig.pages(), "break {kind} of {intervals} intervals, page {page}");
                burn(&mut server, 1);
                rig.next(&server.page());
            }
        }
    }
    rig.go_on(1_900.0);
    assert!(!rig.pages());
}

#[test]
fn a_calm_slo_pages_at_the_first_tick_after_its_bad_events_are_counted() {
    let (mut rig, mut server) =
        (Rig::new(with_slos([slo(Indicator::Ttft, 2.5)]), &["a"]), server());
    for _ in 0..360 {
        serve(&mut server, 1, 0.1);
        rig.next(&server.page());
    }
    // Latencies are counted with the scrape after their own.
    for _ in 0..2 {
        serve(&mut server, 360, 4.0);
        rig.next(&server.page());
        assert!(!rig.pages());
    }
    rig.wait(0.1);
    assert!(rig.pages());
}

#[test]
fn a_page_is_saved_as_it_begins_with_the_server_at_fault() {
    let mut rig = Rig::new(Settings::default(), &["a"]);
    rig.page("a", &server().page());
    rig.go_on(600.0);
    rig.save();
    rig.fail("a", Reason::Connect);
    while !rig.pages() {
        assert!(!rig.fleet.save_is_urgent());
        rig.go_on(1.0);
    }
    assert!(rig.fleet.save_is_urgent());
    rig.save_as(Extent::Urgent);
    let began = rig.now;
    rig.crash(2.0);
    for _ in 0..60 {
        assert!(rig.pages());
        rig.go_on(1.0);
    }
    let [incident] = &rig.store.stored().unwrap().incidents[..] else { panic!("one is open") };
    assert_eq!((incident.from, incident.is_page, &*incident.slo), (began, true, "availability"));
    assert_eq!(
        (incident.blame.cause.as_deref(), &*incident.blame.targets),
        (Some("down"), &["a".to_owned()][..])
    );
    assert_eq!(incident.blame.evidence.as_deref(), Some("a: connect: staged"));

    rig.page("a", &server().page());
    rig.go_on(400.0);
    rig.save();
    assert_eq!((rig.pages(), rig.store.stored().unwrap().incidents), (false, Vec::new()));
}

#[test]
fn an_outage_in_the_first_minutes_does_not_alert_again_as_history_grows() {
    for (outage, expected) in [(240.0, 1), (100.0, 0)] {
        let mut rig = Rig::new(Settings::default(), &["a"]);
        rig.page("a", &server().page());
        rig.go_on(90.0);
        rig.fail("a", Reason::Connect);
        rig.go_on(outage);
        let mut log = rig.log();
        rig.page("a", &server().page());
        for _ in 0..180 {
            rig.go_on(60.0);
            log += &rig.log();
        }
        assert_eq!(
            (log.matches("began").count(), log.matches("ended").count()),
            (expected, expected),
            "{log}"
        );
    }
}

#[test]
fn an_alert_ends_with_its_slo() {
    let (mut rig, _) = paging();
    rig.reload(with_slos([slo(Indicator::Ttft, 5.0)]));
    rig.save();
    assert_eq!((rig.pages(), rig.store.stored().unwrap().incidents), (false, Vec::new()));
}
