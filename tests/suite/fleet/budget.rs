//! Budgets over a month, and what pages.

use std::time::Duration;

use vllm_slo_exporter::core::report::Verdict;
use vllm_slo_exporter::core::settings::{Indicator, Settings};
use vllm_slo_exporter::sim::Metrics;

use super::rig::*;

fn rig(threshold: f64, interval: u64) -> (Rig, Metrics) {
    let scrape_interval = Duration::from_secs(interval);
    let settings = Settings { scrape_interval, ..with_slos([slo(Indicator::Ttft, threshold)]) };
    let mut rig = Rig::new(settings, &["a"]);
    rig.page("a", &server().page());
    (rig, server())
}

#[test]
fn a_month_of_busy_days_and_quiet_nights_is_weighted_by_events() {
    let (mut rig, mut server) = rig(2.5, 1_800);
    for half_hour in 0..33 * 48 {
        // By day 1 in 200 is slow, and by night 1 in 4, which an average of ratios would blow up.
        let by_day = half_hour % 48 < 24;
        serve(&mut server, if by_day { 199 } else { 3 }, 0.1);
        serve(&mut server, 1, 4.0);
        rig.next(&server.page());
        if half_hour % 100 == 0 {
            rig.save();
            rig.crash(0.0);
        }
    }
    let (events, bad) = (30.0 * 24.0 * (200.0 + 4.0), 30.0 * 48.0);
    let period = rig.settled().window("ttft", "30d");
    assert_eq!((period.events, period.bad_events), (events, bad));
    assert_close(Some(period.coverage_ratio), 1.0, 1e-9);
    let remaining = rig.slo("ttft").error_budget_remaining_ratio.unwrap();
    assert_close(Some(remaining.estimate), 1.0 - bad / events / 0.01, 1e-12);
    assert_eq!(remaining.lower, remaining.upper);
}

#[test]
fn a_real_burn_pages_and_clears() {
    let (mut rig, mut server) = rig(2.0, 30);
    let mut run = |minutes: u32, slow: u32| {
        for _ in 0..2 * minutes {
            serve(&mut server, 10 - slow, 0.3);
            serve(&mut server, slow, 2.4);
            rig.next(&server.page());
        }
        (rig.slo("ttft").alert_active.page, rig.log())
    };
    assert!(!run(70, 0).0);
    // Half are slow, so the hour's burn passes 14.4 after 17.3 minutes.
    assert!(!run(17, 5).0);
    assert_eq!(run(2, 5), (true, "page alert on SLO ttft of pool m began\n".into()));
    assert_eq!(run(6, 0), (false, "page alert on SLO ttft of pool m ended\n".into()));
}

#[test]
fn one_slow_request_on_a_quiet_model_does_not_alert() {
    let (mut rig, mut server) = rig(2.0, 60);
    for minute in 0..180 {
        serve(&mut server, u32::from(minute == 90), 30.0);
        rig.next(&server.page());
        assert_eq!(rig.slo("ttft").alert_active, Verdict::default());
    }
    assert_eq!(rig.slo("ttft").bad_events_total.lower, 1.0);
}

#[test]
fn steady_traffic_just_under_the_threshold_does_not_alert() {
    for per_scrape in [1, 10, 100] {
        let (mut rig, mut server) = rig(2.0, 120);
        for _ in 0..240 {
            serve(&mut server, per_scrape, 1.99);
            rig.next(&server.page());
            let verdict = rig.slo("ttft").alert_active;
            assert!(!verdict.page && !verdict.ticket);
        }
    }
}

#[test]
fn a_few_bad_minutes_after_a_healthy_gap_are_not_the_whole_hour() {
    let (mut rig, mut server) = rig(1.0, 30);
    serve(&mut server, 4 * 3_600, 0.1);
    rig.wait(4.0 * 3_600.0);
    rig.page("a", &server.page());
    for _ in 0..12 {
        serve(&mut server, 24, 0.1);
        serve(&mut server, 6, 2.0);
        rig.next(&server.page());
    }
    assert_close(rig.settled().window("ttft", "1h").burn_rate.map(|burn| burn.estimate), 2.0, 1e-9);
    assert_eq!(rig.slo("ttft").alert_active, Verdict::default());
}

#[test]
fn an_idle_model_never_alerts() {
    let (mut rig, mut server) = rig(2.0, 60);
    // All of its past was slow, but that was before it was watched.
    serve(&mut server, 1_000, 30.0);
    rig = Rig::new(rig.settings, &["a"]);
    for _ in 0..7 * 60 {
        rig.next(&server.page());
        assert!(rig.pool().slos.iter().all(|slo| slo.alert_active == Verdict::default()));
    }
    assert_eq!(rig.slo("availability").events_total, (7.0 * 60.0 - 1.0) * 60.0);
}
