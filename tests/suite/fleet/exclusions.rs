//! Excluded time spends no budget and raises no alert.

use vllm_slo_exporter::core::failure::Reason;
use vllm_slo_exporter::core::report::{Outcome, SloHistory};
use vllm_slo_exporter::core::settings::Settings;
use vllm_slo_exporter::core::time::Time;
use vllm_slo_exporter::sim::Metrics;

use super::rig::*;

/// 2027-03-27T00:00:00Z. Berlin's clocks go forward in the night after.
const MIDNIGHT: f64 = 1_806_105_600.0;
const UPGRADE: &str = "{from: 2027-03-27 01:00, to: 2027-03-27 01:30, reason: driver upgrade}";

fn excluding(entry: &str) -> Settings {
    settings(&format!(
        "scrape: {{interval: 30s}}\nslos: [{{name: ttft, indicator: ttft, threshold: 500ms, objective: 99%}}]\nexclusions: [{entry}]"
    ))
}

struct Night {
    rig: Rig,
    server: Metrics,
    has_alerted: bool,
}

impl Night {
    fn new(settings: Settings) -> Self {
        let mut night = Self {
            rig: Rig::at(Time::from_seconds(MIDNIGHT + 1.0), settings, &["a"]),
            server: server(),
            has_alerted: false,
        };
        night.rig.page("a", &night.server.page());
        night
    }

    /// 20 requests a minute. Without a latency, the server is down.
    fn pass(&mut self, minutes: u32, ttft: Option<f64>) {
        for _ in 0..2 * minutes {
            ttft.into_iter().for_each(|ttft| serve(&mut self.server, 10, ttft));
            self.rig.wait(30.0);
            match ttft {
                Some(_) => self.rig.page("a", &self.server.page()),
                None => self.rig.fail("a", Reason::Connect),
            }
            self.rig.save();
            self.has_alerted |=
                self.rig.pool().slos.iter().any(|slo| slo.alert_active != Default::default());
        }
    }

    /// Up to 01:32, with 10 minutes down and then 200 slow requests, all between 01:00 and 01:30.
    fn upgrade(settings: Settings) -> Self {
        let mut night = Self::new(settings);
        [(62, Some(0.1)), (10, None), (10, Some(3.0)), (10, Some(0.1))]
            .into_iter()
            .for_each(|(minutes, ttft)| night.pass(minutes, ttft));
        night
    }

    fn history(&mut self, slo: &str) -> SloHistory {
        self.rig.history(&format!("slo={slo}")).slos.remove(0)
    }

    fn reload(&mut self, entry: &str) {
        self.rig.reload(excluding(entry));
        self.rig.save();
        self.rig.wait(1.0);
    }
}

#[test]
fn planned_maintenance_alerts_neither_during_it_nor_afterwards() {
    let mut night = Night::upgrade(excluding(UPGRADE));
    night.rig.crash(10.0);
    night.pass(90, Some(0.1));
    assert!(!night.has_alerted);
    for slo in ["ttft", "availability"] {
        assert_eq!(night.rig.slo(slo).error_budget_remaining_ratio.unwrap().lower, 1.0, "{slo}");
        let history = night.history(slo);
        assert_eq!(
            (history.result.verdict, history.without_exclusions.verdict),
            (Outcome::Met, Outcome::Missed)
        );
        assert_eq!(history.excluded.periods[0].reason, "driver upgrade");
        assert!(history.incidents.is_empty());
    }
    assert_close(Some(night.history("ttft").excluded.bad_events.estimate), 200.0, 1e-6);
    assert_close(Some(night.history("availability").excluded.bad_events.estimate), 600.0, 30.0);
}

#[test]
fn the_counters_go_on_and_the_pool_says_that_it_is_in_maintenance() {
    let mut night = Night::new(excluding(&UPGRADE.replace('}', ", slos: [ttft]}")));
    night.pass(62, Some(0.1));
    night.pass(10, Some(3.0));
    let ttft = night.rig.settled().slo("ttft");
    assert_eq!(
        (ttft.excluded, ttft.events_total, ttft.bad_events_total.estimate),
        (true, 1_440.0, 200.0)
    );
    assert!(!night.has_alerted && !night.rig.pool().is_in_maintenance());
    night.reload(&UPGRADE.replace('}', ", slos: [availability]}"));
    assert!(night.rig.pool().is_in_maintenance() && !night.rig.slo("ttft").excluded);
    night.reload(&UPGRADE.replace('}', ", match: {model_name: other}}"));
    assert!(!night.rig.pool().is_in_maintenance());
}

#[test]
fn an_exclusion_can_be_added_afterwards_and_taken_away_again() {
    let mut night = Night::upgrade(excluding(""));
    assert!(night.rig.pages());
    let incident = night.history("availability").incidents.remove(0);
    assert_eq!((incident.severity.as_str(), incident.cause.as_str()), ("page", "down"));
    assert_close(Some(incident.bad_events), 600.0, 30.0);
    assert_close(Some(incident.from), MIDNIGHT + 62.0 * 60.0, 90.0);
    assert_close(Some(night.history("ttft").incidents[0].bad_events), 200.0, 1.0);

    night.reload(UPGRADE);
    night.has_alerted = false;
    night.pass(240, Some(0.1));
    assert!(!night.has_alerted);
    assert_eq!(night.rig.window("ttft", "30d").bad_events, 0.0);
    assert!(night.history("ttft").incidents.is_empty());

    night.reload("");
    assert_close(Some(night.rig.window("ttft", "30d").bad_events), 200.0, 1e-6);
    assert_eq!(night.history("ttft").result.verdict, Outcome::Missed);
}

#[test]
fn an_edge_that_cuts_a_slot_widens_the_bounds() {
    let mut night = Night::upgrade(excluding(""));
    night.pass(240, Some(0.1));
    // The slow requests came from 01:12 to 01:22, so 80 of them are left.
    night.reload(&UPGRADE.replace("01:30", "01:18"));
    let (live, reported) =
        (night.rig.window("ttft", "30d"), night.history("ttft").result.bad_events);
    assert!(
        reported.lower < 80.0 && 80.0 < reported.upper && reported.upper - reported.lower <= 100.0,
        "{reported:?}"
    );
    let (burn, truth) = (live.burn_rate.unwrap(), 80.0 / (322.0 * 20.0 - 160.0) / 0.01);
    assert!(burn.lower < truth && truth < burn.upper, "{burn:?}");
}

#[test]
fn a_repeating_exclusion_keeps_to_the_zones_clock() {
    let entry = "{from: 2027-03-01 04:00, to: 2027-03-01 05:00, reason: restart, repeat: daily}";
    let config = format!(
        "scrape: {{interval: 10m}}\nhistory: {{timezone: Europe/Berlin}}\nexclusions: [{entry}]"
    );
    let mut rig = Rig::at(Time::from_seconds(MIDNIGHT + 1.0), settings(&config), &["a"]);
    rig.page("a", &server().page());
    let in_force = (0..24 * 6).filter(|_| {
        rig.go_on(3_600.0);
        rig.slo("availability").excluded
    });
    // In UTC it begins at 03:00 on the first day, and at 02:00 from then on.
    assert_eq!(in_force.map(|hour| hour + 1).collect::<Vec<_>>(), [3, 26, 50, 74, 98, 122]);
}

#[test]
fn two_outages_are_two_incidents_and_one_that_a_reload_cut_is_one() {
    let mut night = Night::new(excluding(""));
    [(60, Some(0.1)), (15, None), (165, Some(0.1)), (10, None)]
        .into_iter()
        .for_each(|(minutes, ttft)| night.pass(minutes, ttft));
    for entry in ["{from: 2027-03-27 04:00, to: 2027-03-27 05:00, reason: mistake}", ""] {
        night.reload(entry);
        night.pass(2, None);
    }
    let incidents = night.history("availability").incidents;
    let pages = incidents.iter().filter(|each| each.severity == "page");
    assert_eq!(
        pages.map(|page| ((page.from - MIDNIGHT) / 300.0).round() * 5.0).collect::<Vec<_>>(),
        [60.0, 240.0]
    );
}

#[test]
fn an_exclusion_of_minutes_keeps_its_requests_out_of_the_estimate_and_of_a_suggestion() {
    let mut night = Night::upgrade(excluding(&UPGRADE.replace("01:30", "01:23")));
    night.pass(240, Some(0.1));
    assert_close(Some(night.history("ttft").result.bad_events.estimate), 0.0, 1e-6);
    assert_eq!(night.rig.suggestions("", 0.99).suggestions[0].threshold_seconds, Some(0.1));
}
