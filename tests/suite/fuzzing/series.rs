//! An answer of Prometheus's query API, from its JSON through the core to `/metrics`.

use std::convert::Infallible;

use vllm_slo_exporter::core::engine::{Catalogue, Role};
use vllm_slo_exporter::core::fleet::{Fleet, Input};
use vllm_slo_exporter::core::report::Report;
use vllm_slo_exporter::core::series::{Chunk, Columns, Roster, Series};
use vllm_slo_exporter::core::settings::Settings;
use vllm_slo_exporter::core::time::{HOUR, Time};
use vllm_slo_exporter::core::window::TimeRange;
use vllm_slo_exporter::io::prometheus::series_in;
use vllm_slo_exporter::render::metrics;

pub fn check(input: &[u8]) {
    let Some(report) = report(input) else { return };
    for slo in report.pools.iter().flat_map(|pool| &pool.slos) {
        let bad = slo.bad_events_total;
        assert!([0.0, bad.lower, bad.estimate, bad.upper].is_sorted(), "{slo:?}");
    }
    metrics::write(&report, &mut Vec::new()).unwrap();
}

/// The one answer serves for every query about the first hour of 1970.
pub fn report(input: &[u8]) -> Option<Report> {
    let series = series_in(input).ok()?;
    let name = |series: &Series| series.labels.get("__name__").cloned();
    let catalogue = Catalogue::of(&Vec::from_iter(series.iter().filter_map(name)));
    let role = |series: &Series| Some(catalogue.get(&name(series)?)?.role);
    let (details, pulse) = series.into_iter().partition(|each| role(each) == Some(Role::Detail));
    let [details, pulse] = [details, pulse].map(|series| {
        let mut columns = Columns::default();
        columns.add(series, &catalogue);
        columns
    });

    let (start, now) = (Time::default(), Time::default() + HOUR);
    let (range, before) = (TimeRange { from: start, to: now }, Roster::new(start));
    let (mut roster, sharp) = (before.clone(), [range].into_iter().collect());
    roster.learn(&pulse);
    let chunk = Chunk { range, pulse: &pulse, sharp: &sharp, now };
    let Ok(mut planned) = roster.plan(chunk, |_, _| Ok::<_, Infallible>(true));
    planned.read(&Vec::from_iter(0..planned.wanted.len()), &pulse, &details);

    let mut fleet = Fleet::new(Settings::default(), start);
    for event in roster.finish(&before, planned, now) {
        fleet.apply(event.at.min(now), Input::Sampled(event));
    }
    fleet.settle(now);
    Some(fleet.report(now))
}
