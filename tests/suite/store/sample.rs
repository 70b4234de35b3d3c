//! The committed stores, one for each format, which every later version must be able to resume.

use std::fs;
use std::path::Path;
use std::time::Duration;

use vllm_slo_exporter::core::engine::PageReader;
use vllm_slo_exporter::core::fleet::{Fleet, Input};
use vllm_slo_exporter::core::history::Extent;
use vllm_slo_exporter::core::settings::Settings;
use vllm_slo_exporter::core::target::{Phase, Target};
use vllm_slo_exporter::core::time::{DAY, MINUTE, Time};
use vllm_slo_exporter::io::store::{FORMAT, Store};
use vllm_slo_exporter::sim::{Finished, Metrics, Shape};

const SAMPLES: &str = "tests/data/store";
const INTERVAL: Duration = MINUTE.saturating_mul(5);
/// Two days, which reaches the oldest kind of slot.
const SCRAPES: u32 = 576;
const URL: &str = "http://gpu-1:8000/metrics";

fn time_of(scrape: u32) -> Time {
    Time::from_seconds(Shape::START_TIME) + DAY + INTERVAL * scrape
}

fn settings() -> Settings {
    Settings { scrape_interval: INTERVAL, ..Settings::default() }
}

/// Between two scrapes: ten requests, of which one starts late and two decode slowly, and one 500.
fn serve_interval(server: &mut Metrics) {
    let requests = [(0.2, 0.02); 7].into_iter().chain([(4.0, 0.02), (0.2, 0.3), (0.2, 0.3)]);
    requests.for_each(|(ttft, tpot)| server.serve(&Finished::steady(ttft, 11, tpot)));
    server.respond(500);
}

fn watch(fleet: &mut Fleet, now: Time) {
    let (id, name) = (URL.into(), "gpu-1".into());
    let target =
        Target { id, name, labels: Default::default(), source: None, phase: Phase::Running };
    fleet.apply(now, Input::Targets { targets: vec![target], sources: Vec::new() });
}

fn scrape(fleet: &mut Fleet, now: Time, server: &Metrics) {
    let mut reader = PageReader::new();
    reader.feed(server.page().as_bytes()).unwrap();
    fleet.apply(now, Input::Scrape { target: URL.into(), outcome: reader.finish(), took: None });
    fleet.apply(now, Input::Tick { wall: now });
}

fn write_sample() {
    let (mut fleet, mut server) =
        (Fleet::new(settings(), time_of(0)), Metrics::new(Shape::new("m")));
    watch(&mut fleet, time_of(0));
    scrape(&mut fleet, time_of(0), &server);
    for number in 1..=SCRAPES {
        serve_interval(&mut server);
        scrape(&mut fleet, time_of(number), &server);
    }
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(folder.path(), DAY).unwrap().store;
    store.save(time_of(SCRAPES), |_| fleet.take_save(Extent::Last));
    drop(store);

    let file = folder.path().join("history.db");
    let database = rusqlite::Connection::open(&file).unwrap();
    let format: i64 = database.pragma_query_value(None, "user_version", |row| row.get(0)).unwrap();
    fs::copy(file, format!("{SAMPLES}/format-{format}.db")).unwrap();
}

fn resume(sample: &Path) {
    let folder = tempfile::tempdir().unwrap();
    fs::copy(sample, folder.path().join("history.db")).unwrap();
    // At a time of our choosing, so that the counts do not depend on today's date.
    let now = time_of(SCRAPES + 1);
    let stored = Store::open(folder.path(), 30 * DAY).unwrap().stored;
    let restored = stored.map(|stored| Fleet::restore(settings(), now, stored));
    let mut fleet = restored.unwrap_or_else(|| {
        panic!(
            "{} is no longer read: see \"Changing the format\" in docs/store-format.md",
            sample.display()
        )
    });

    // One more interval, which only the stored counters can tell from all the earlier ones.
    let mut server = Metrics::new(Shape::new("m"));
    (0..=SCRAPES).for_each(|_| serve_interval(&mut server));
    watch(&mut fleet, now);
    scrape(&mut fleet, now, &server);
    fleet.settle(now);

    let report = fleet.report(now);
    let counts = ["ttft", "tpot", "errors"].map(|name| {
        let slo = report.pools[0].slos.iter().find(|slo| slo.name == name).unwrap();
        let period = slo.windows.last().unwrap();
        (period.events, period.bad_events)
    });
    assert_eq!(
        counts,
        [(5_770.0, 577.0), (5_770.0, 1_154.0), (6_347.0, 577.0)],
        "{}",
        sample.display()
    );
}

#[test]
fn every_format_is_resumed_with_its_counts() {
    if std::env::var_os("WRITE_SAMPLE").is_some() {
        write_sample();
    }
    for format in 1..=FORMAT {
        resume(&Path::new(SAMPLES).join(format!("format-{format}.db")));
    }
}
