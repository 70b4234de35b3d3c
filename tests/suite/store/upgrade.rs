//! Stores that a real build of the first release wrote. `tests/data/store` says how.

use std::fs;
use std::path::Path;
use std::time::Duration;

use serde_json::Value;
use vllm_slo_exporter::config::Config;
use vllm_slo_exporter::core::engine::PageReader;
use vllm_slo_exporter::core::fleet::{Fleet, Input};
use vllm_slo_exporter::core::history::Extent;
use vllm_slo_exporter::core::report::SloReport;
use vllm_slo_exporter::core::time::{DAY, MINUTE, Time};
use vllm_slo_exporter::io::store::{Database, Store};

use crate::support::exporter::{Launch, Signal};
use crate::support::recordings;

const SAMPLES: [&str; 2] = ["format-1-stopped", "format-1-killed"];
const CONFIG: &str = include_str!("../../data/store/config.yaml");

/// Copies a sample's files, and gives the counts that go with it.
fn copy(sample: &str, to: &Path) -> Value {
    fs::create_dir_all(to).unwrap();
    for file in fs::read_dir(Path::new("tests/data/store").join(sample)).unwrap().flatten() {
        fs::copy(file.path(), to.join(file.file_name())).unwrap();
    }
    serde_json::from_slice(&fs::read(to.join("counts.json")).unwrap()).unwrap()
}

/// A minute after the last write, whatever today's date is.
fn resume(folder: &Path, config: &str) -> (Fleet, Time) {
    let stored = Store::open(folder, 30 * DAY).unwrap().stored.unwrap();
    let now = stored.checkpoint.pools[0].times.last_wanted + MINUTE;
    (Fleet::restore(Config::parse(config).unwrap().settings, now, stored), now)
}

fn slo(fleet: &Fleet, now: Time, name: &str) -> SloReport {
    fleet.report(now).pools.remove(0).slos.into_iter().find(|slo| slo.name == name).unwrap()
}

fn expect_counts(folder: &Path, counts: &Value) {
    let (fleet, now) = resume(folder, CONFIG);
    assert_eq!(counts.as_object().unwrap().len(), 5);
    for (name, expected) in counts.as_object().unwrap() {
        let found = serde_json::to_value(slo(&fleet, now, name).windows.last()).unwrap();
        for figure in ["/events", "/bad_events", "/burn_rate/lower", "/burn_rate/upper"] {
            let [found, expected] =
                [&found, expected].map(|all| all.pointer(figure).unwrap().as_f64().unwrap());
            assert!((found - expected).abs() < 1e-9, "{name}{figure}: {found}, not {expected}");
        }
    }
}

/// The first tokens that a recording's pages count from its first to its last.
fn first_tokens(recording: &str) -> f64 {
    let count = |(_, page): &(i64, String)| -> f64 {
        let lines =
            page.lines().filter(|line| line.starts_with("vllm:time_to_first_token_seconds_count"));
        lines.map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap()).sum()
    };
    let pages = recordings::pages(recording);
    count(pages.last().unwrap()) - count(&pages[0])
}

#[test]
fn a_released_store_opens_with_its_counts_before_and_after_the_upgrade() {
    for sample in SAMPLES {
        let folder = tempfile::tempdir().unwrap();
        let counts = copy(sample, folder.path());
        (0..2).for_each(|_| expect_counts(folder.path(), &counts));
        let kept = folder.path().join("history.db.format-1");
        let other = tempfile::tempdir().unwrap();
        fs::rename(kept, other.path().join("history.db")).unwrap();
        expect_counts(other.path(), &counts);
    }
}

#[test]
fn its_baselines_catch_up_and_a_new_threshold_starts_from_the_upgrade() {
    for sample in SAMPLES {
        let folder = tempfile::tempdir().unwrap();
        let before = copy(sample, folder.path())["ttft"]["events"].as_f64().unwrap();
        resume(folder.path(), CONFIG);
        let (mut fleet, now) = resume(folder.path(), CONFIG);
        let config = Config::parse(CONFIG).unwrap();
        let targets: Vec<_> = config.targets.into_iter().map(|each| each.target).collect();
        fleet.apply(now, Input::Targets { targets: targets.clone(), sources: Vec::new() });
        for target in &targets {
            let outcome =
                PageReader::read(recordings::pages(&target.name).pop().unwrap().1.as_bytes());
            fleet.apply(now, Input::Scrape { target: target.id.clone(), outcome, took: None });
        }
        fleet.settle(now);
        let all: f64 = targets.iter().map(|target| first_tokens(&target.name)).sum();
        let old = slo(&fleet, now, "ttft").windows.pop().unwrap();
        assert_eq!(old.events, all, "{sample}");

        let changed = Config::parse(&CONFIG.replace("threshold: 100ms", "threshold: 250ms"));
        fleet.apply(now, Input::Settings(changed.unwrap().settings));
        let save = fleet.take_save(Extent::Checkpoint);
        for answer in Database::in_memory().unwrap().save(now, save).unwrap() {
            fleet.apply(now, Input::Answer(answer));
        }
        let new = slo(&fleet, now, "ttft").windows.pop().unwrap();
        assert_eq!(new.events, all - before, "{sample}");
        assert!(0.0 < new.coverage_ratio && new.coverage_ratio < old.coverage_ratio, "{sample}");
    }
}

#[test]
fn a_kill_at_any_moment_of_the_upgrade_loses_nothing() {
    let config = format!("slos:{}", CONFIG.split_once("slos:").unwrap().1);
    // Each is there only while the upgrade is at one of its steps, or past it.
    let signs = ["lock", "history.new", "history.db.format-1"];
    for (sample, sign) in SAMPLES.into_iter().flat_map(|sample| signs.map(|sign| (sample, sign))) {
        for delay in [0, 300, 2_000].map(Duration::from_micros) {
            let launch = Launch::with_config(&config);
            let counts = copy(sample, &launch.path("data"));
            let mut exporter = launch.spawn();
            let is_there = |name: &str| launch.path("data").join(name).exists();
            let deadline = std::time::Instant::now() + MINUTE;
            while !is_there(sign) && !is_there(signs[2]) {
                assert!(std::time::Instant::now() < deadline, "{}", exporter.log());
                std::thread::yield_now();
            }
            std::thread::sleep(delay);
            exporter.stop(Signal::KILL);
            resume(&launch.path("data"), CONFIG);

            let database = rusqlite::Connection::open(launch.path("data/history.db")).unwrap();
            let sql =
                "SELECT sum(events) FROM tallies_1h JOIN ledgers ON id = ledger WHERE slo = ?";
            for (name, expected) in counts.as_object().unwrap() {
                let events: f64 = database.query_one(sql, [name], |row| row.get(0)).unwrap();
                assert_eq!(events, expected["events"], "{sample}, {sign}, {name}");
            }
        }
    }
}
