//! Reports on calendar months, against the requests themselves.

use std::time::Duration;

use fastrand::Rng;
use vllm_slo_exporter::core::report::Outcome;
use vllm_slo_exporter::core::time::Time;

use super::rig::*;

const CONFIG: &str = "
default_slos: false
slos:
  - {name: on-bound, indicator: ttft, threshold: 500ms, objective: 95%}
  - {name: between, indicator: ttft, threshold: 600ms, objective: 95%}
";
/// The first of each month from February 2027 on, at midnight in UTC, from `date -ud 2027-02-01 +%s`.
/// With each, by how many hours Berlin is ahead then.
#[rustfmt::skip]
const MONTHS: [(&str, f64, f64); 15] = [
    ("2027-02", 1801440000.0, 1.0), ("2027-03", 1803859200.0, 1.0), ("2027-04", 1806537600.0, 2.0),
    ("2027-05", 1809129600.0, 2.0), ("2027-06", 1811808000.0, 2.0), ("2027-07", 1814400000.0, 2.0),
    ("2027-08", 1817078400.0, 2.0), ("2027-09", 1819756800.0, 2.0), ("2027-10", 1822348800.0, 2.0),
    ("2027-11", 1825027200.0, 1.0), ("2027-12", 1827619200.0, 1.0), ("2028-01", 1830297600.0, 1.0),
    ("2028-02", 1832976000.0, 1.0), ("2028-03", 1835481600.0, 1.0), ("2028-04", 1838160000.0, 2.0),
];

/// A few scrapes a day, and one every 5 seconds around the turn of each month in either zone.
fn scrape_times() -> Vec<f64> {
    let (first, last) = (MONTHS[0].1 - 86_400.0, MONTHS[14].1 + 86_400.0);
    let mut times: Vec<f64> = (0..)
        .map(|step| first + 1_234.0 + f64::from(step) * 28_800.0)
        .take_while(|time| *time < last)
        .collect();
    let turns = MONTHS.iter().flat_map(|(_, utc, ahead)| [*utc, utc - ahead * 3_600.0]);
    times
        .extend(turns.flat_map(|turn| (-8..8).map(move |step| turn + 2.0 + f64::from(step) * 5.0)));
    times.sort_by(f64::total_cmp);
    times
}

#[test]
fn every_month_of_fourteen_has_its_own_requests() {
    let (times, mut rng, mut server) = (scrape_times(), Rng::with_seed(12), server());
    let mut rig = Rig::at(
        Time::from_seconds(times[0]),
        settings(&format!("{CONFIG}history: {{retention: 450d}}")),
        &["a"],
    );
    rig.page("a", &server.page());
    let mut requests: Vec<(f64, f64)> = Vec::new();
    for (step, &time) in times.iter().enumerate().skip(1) {
        // Some months are worse than others.
        let slowest = if ((time / 4e6) as u64).is_multiple_of(2) { 0.52 } else { 0.9 };
        for _ in 0..rng.u32(3..12) {
            requests.push((time - 1.0, 0.05 + rng.f64() * (slowest - 0.05)));
            serve(&mut server, 1, requests[requests.len() - 1].1);
        }
        rig.wait(Time::from_seconds(time).since(rig.now).as_secs_f64());
        rig.page("a", &server.page());
        if step % 9 == 0 {
            rig.save();
        }
    }

    let mut verdicts = Vec::new();
    for (zone, is_ahead) in [("UTC", 0.0), ("Europe/Berlin", 1.0)] {
        let new =
            "  - {name: never-configured, indicator: ttft, threshold: 750ms, objective: 95%}\n";
        rig.settings =
            settings(&format!("{CONFIG}{new}history: {{retention: 450d, timezone: {zone}}}"));
        for [(month, from, ahead), (_, to, ahead_then)] in MONTHS.array_windows() {
            let (from, to) =
                (from - is_ahead * ahead * 3_600.0, to - is_ahead * ahead_then * 3_600.0);
            let report = rig.history(&format!("month={month}"));
            assert_eq!((report.period.from, report.period.to), (from, to), "{month} in {zone}");
            let own: Vec<f64> = requests
                .iter()
                .filter(|(time, _)| (from..to).contains(time))
                .map(|each| each.1)
                .collect();
            for slo in &report.slos {
                let (result, place) = (slo.result, format!("{} in {month} in {zone}", slo.slo));
                let bad = own.iter().filter(|ttft| **ttft > slo.threshold_seconds.unwrap()).count()
                    as f64;
                assert!(
                    result.bad_events.lower - 1e-6 <= bad && bad <= result.bad_events.upper + 1e-6,
                    "{place}: {bad}, {result:?}"
                );
                let truth =
                    if bad <= 0.05 * own.len() as f64 { Outcome::Met } else { Outcome::Missed };
                assert!([truth, Outcome::Undecided].contains(&result.verdict), "{place}");
                assert_eq!(slo.days.len() as f64, ((to - from) / 86_400.0).round(), "{place}");
                assert_close(
                    Some(slo.days.iter().map(|day| day.events).sum()),
                    result.events,
                    1e-6,
                );
                // Old curves are kept by the UTC day, which another zone's month cuts.
                if slo.slo != "never-configured" || zone == "UTC" {
                    assert!(
                        (result.events - own.len() as f64).abs() < 1e-6,
                        "{place}: {} of {}",
                        result.events,
                        own.len()
                    );
                    assert!(slo.coverage_ratio > 0.999, "{place}");
                }
                if slo.slo == "on-bound" {
                    assert_close(
                        Some(result.bad_events.upper - result.bad_events.lower),
                        0.0,
                        1e-6,
                    );
                    verdicts.push(result.verdict);
                }
            }
        }
    }
    assert!(verdicts.contains(&Outcome::Met) && verdicts.contains(&Outcome::Missed));
    let october = &rig.history("month=2027-10").slos[0];
    assert_eq!(october.days[30].from + 25.0 * 3_600.0, MONTHS[9].1 - 3_600.0);
    let september = rig.history("month=2027-09").slos[0].result.attainment_ratio;
    assert_eq!(october.previous.attainment_ratio, september);
}

#[test]
fn time_that_was_not_watched_is_never_met() {
    let (mut rig, mut server) = (Rig::new(settings(CONFIG), &["a"]), server());
    rig.next(&server.page());
    serve(&mut server, 100, 0.1);
    rig.next(&server.page());
    rig.go_on(590.0);
    let watched = &rig.history("last=20m").slos[0];
    assert_eq!(watched.result.verdict, Outcome::Met);
    assert_close(Some(watched.coverage_ratio), 0.5, 0.01);
    let before = (rig.now - Duration::from_secs(7_200)).seconds();
    for query in [format!("to={before}"), "month=2031-01".to_owned(), "last=2m".to_owned()] {
        let result = rig.history(&query).slos[0].result;
        assert_eq!((result.verdict, result.attainment_ratio), (Outcome::NoData, None), "{query}");
    }
}
