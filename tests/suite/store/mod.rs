//! The budget through crashes, damage and failing disks, with the real binary.

mod format;
mod sample;
mod upgrade;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use rustix::process::{Pid, Resource, Rlimit, getrlimit, prlimit};

use vllm_slo_exporter::io::store::ALL_TABLES;

use crate::support::exporter::{Exporter, Launch, Signal};
use crate::support::server::{Server, Vllm};

const DEFAULT_SLO: &str = "threshold: 2.5s, objective: 0.99";

/// One server, and an exporter that has stored its first 100 requests, 10 of them slow.
struct Site {
    vllm: Vllm,
    server: Option<Server>,
    url: String,
    launch: Launch,
}

impl Site {
    fn new() -> Self {
        let vllm = Vllm::new("m");
        let server = vllm.serve();
        let site =
            Self { vllm, url: server.url(), server: Some(server), launch: Launch::with_config("") };
        site.configure(DEFAULT_SLO);
        let mut exporter = watching(&site.launch);
        site.vllm.finish(90, 10);
        expect_counts(&exporter, 100, 10);
        assert!(exporter.stop(Signal::TERM).success());
        site
    }

    fn config(&self, slo: &str) -> String {
        let url = &self.url;
        format!(
            "scrape: {{interval: 100ms}}\ntargets: ['{url}']\nslos: [{{name: s, indicator: ttft, {slo}}}]"
        )
    }

    fn configure(&self, slo: &str) {
        self.launch.write("config.yaml", self.config(slo));
    }

    /// With the server gone, nothing can be caught up: the counts are those on disk.
    #[track_caller]
    fn expect_stored(&mut self, events: u64, bad: u64) {
        self.server = None;
        expect_counts(&self.launch.start(), events, bad);
    }

    fn files(&self) -> BTreeMap<String, Vec<u8>> {
        let entries = fs::read_dir(self.launch.path("data")).unwrap().map(Result::unwrap);
        entries
            .map(|entry| {
                (entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap())
            })
            .collect()
    }

    fn database(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.launch.path("data/history.db")).unwrap()
    }
}

fn watching(launch: &Launch) -> Exporter {
    let exporter = launch.start();
    exporter.wait_for_value("target_up", &[], 1.0);
    exporter
}

#[track_caller]
fn expect_counts_in(exporter: &Exporter, window: &str, events: u64, bad: u64) {
    let labels = [("slo", "s"), ("window", window)];
    exporter.wait_for(&format!("{events} events, {bad} bad"), |metrics| {
        let count = |name| metrics.sum(name, &labels);
        (count("window_events"), count("window_bad_events"))
            == (Some(events as f64), Some(bad as f64))
    });
}

#[track_caller]
fn expect_counts(exporter: &Exporter, events: u64, bad: u64) {
    expect_counts_in(exporter, "30d", events, bad);
}

/// Waits for two writes, since the first may have been taken before this call.
fn wait_until_written(exporter: &Exporter) {
    let mut after = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs_f64();
    for _ in 0..2 {
        let name = "store_last_write_timestamp_seconds";
        let metrics = exporter.wait_for("a write", |metrics| metrics.sum(name, &[]) > Some(after));
        after = metrics.sum(name, &[]).unwrap();
    }
}

#[test]
fn counts_are_exact_after_kills_at_random_moments() {
    let mut site = Site::new();
    let mut random = fastrand::Rng::with_seed(9);
    let (mut events, mut bad) = (100, 10);
    let mut traffic = |random: &mut fastrand::Rng| {
        let (fast, slow) = (random.u64(..20), random.u64(..3));
        site.vllm.finish(fast, slow);
        (events, bad) = (events + fast + slow, bad + slow);
    };
    for _ in 0..10 {
        let mut exporter = site.launch.start();
        let moment = Instant::now() + Duration::from_millis(random.u64(..2_200));
        let mut arrivals = random.fork();
        while Instant::now() < moment {
            traffic(&mut arrivals);
            std::thread::sleep(Duration::from_millis(arrivals.u64(..30)));
        }
        exporter.stop(Signal::KILL);
        traffic(&mut random);
    }
    let mut exporter = site.launch.start();
    expect_counts(&exporter, events, bad);
    wait_until_written(&exporter);
    exporter.stop(Signal::KILL);
    site.expect_stored(events, bad);
}

#[test]
fn a_second_process_on_the_folder_is_refused() {
    let site = Site::new();
    let first = site.launch.start();
    let (code, output) = site.launch.run_to_end();
    assert_eq!(code, Some(1));
    assert!(output.contains("is in use by another process"), "{output}");
    site.vllm.finish(1, 0);
    expect_counts(&first, 101, 10);
    first.wait_for_value("store_healthy", &[], 1.0);
}

#[test]
fn a_newer_format_is_refused_untouched() {
    let site = Site::new();
    site.database().pragma_update(None, "user_version", 99).unwrap();
    let before = site.files();
    let (code, output) = site.launch.run_to_end();
    assert_eq!(code, Some(1));
    assert!(output.contains("storage format 99, which is newer"), "{output}");
    assert!(site.files() == before);
}

#[test]
fn a_corrupt_file_is_set_aside_and_counting_starts_afresh() {
    let mut site = Site::new();
    let mut damaged = site.files().remove("history.db").unwrap();
    damaged[4_096..].fill(b'x');
    site.launch.write("data/history.db", &damaged);

    let mut exporter = watching(&site.launch);
    exporter.wait_for_log("set aside as history.db.corrupt-");
    site.vllm.finish(6, 1);
    expect_counts(&exporter, 7, 1);
    exporter.stop(Signal::TERM);
    site.expect_stored(7, 1);
    assert!(site.files().iter().any(|(name, bytes)| name.contains("corrupt") && *bytes == damaged));
}

#[test]
fn a_folder_that_is_deleted_while_in_use_is_written_anew() {
    let mut site = Site::new();
    let mut exporter = site.launch.start();
    fs::rename(site.launch.path("data"), site.launch.path("gone")).unwrap();
    exporter.wait_for_log("has caught up");
    exporter.stop(Signal::KILL);
    site.expect_stored(100, 10);
}

/// A limit on the size of files stands in for a full disk. This one leaves room for the log only.
const FULL_BYTES: u64 = 8_192;

fn limit_file_size(exporter: &Exporter, bytes: Option<u64>) {
    let ours = getrlimit(Resource::Fsize);
    let limit = Rlimit { current: bytes.or(ours.current), ..ours };
    prlimit(Pid::from_raw(exporter.pid() as i32), Resource::Fsize, limit).unwrap();
}

/// Serves 50 requests while the store is unhealthy, mends the disk, and expects them to reach it.
fn expect_to_catch_up(
    site: &mut Site,
    mut exporter: Exporter,
    mend: impl FnOnce(&Site, &Exporter),
) {
    exporter.wait_for_value("store_healthy", &[], 0.0);
    site.vllm.finish(45, 5);
    expect_counts(&exporter, 150, 15);
    assert_eq!(exporter.get("/-/ready").status, 200);
    mend(site, &exporter);
    exporter.wait_for_value("store_healthy", &[], 1.0);
    wait_until_written(&exporter);
    exporter.stop(Signal::KILL);
    site.expect_stored(150, 15);
}

#[test]
fn a_disk_that_fills_is_reported_and_caught_up() {
    let mut site = Site::new();
    let exporter = site.launch.start();
    limit_file_size(&exporter, Some(FULL_BYTES));
    expect_to_catch_up(&mut site, exporter, |_, exporter| limit_file_size(exporter, None));
}

#[test]
fn a_disk_that_is_full_at_the_start_is_read_and_caught_up() {
    let mut site = Site::new();
    let exporter = site.launch.clone().ulimit(&format!("-S -f {}", FULL_BYTES / 1_024)).start();
    expect_to_catch_up(&mut site, exporter, |_, exporter| limit_file_size(exporter, None));
}

#[test]
fn a_crash_while_the_disk_is_full_counts_nothing_twice() {
    let site = Site::new();
    let mut exporter = site.launch.start();
    limit_file_size(&exporter, Some(FULL_BYTES));
    site.vllm.finish(45, 5);
    expect_counts(&exporter, 150, 15);
    exporter.wait_for_value("store_healthy", &[], 0.0);
    exporter.stop(Signal::KILL);
    site.vllm.finish(1, 0);
    expect_counts(&site.launch.start(), 151, 15);
}

fn set_modes(folder: &Path, of_files: u32, of_folder: u32) {
    for entry in fs::read_dir(folder).unwrap() {
        fs::set_permissions(entry.unwrap().path(), PermissionsExt::from_mode(of_files)).unwrap();
    }
    fs::set_permissions(folder, PermissionsExt::from_mode(of_folder)).unwrap();
}

/// Root ignores a file's mode unless it gives up the right to.
fn bound_by_modes(launch: &Launch) -> Launch {
    let drop_rights =
        ["setpriv", "--inh-caps=-all", "--bounding-set=-dac_override,-dac_read_search"];
    launch.clone().through(if rustix::process::geteuid().is_root() { &drop_rights } else { &[] })
}

#[test]
#[ignore = "needs setpriv when run as root"]
fn a_read_only_folder_is_read_and_caught_up() {
    // A crash leaves a write-ahead log, which takes another way of reading.
    for signal in [Signal::TERM, Signal::KILL] {
        let mut site = Site::new();
        site.launch.start().stop(signal);
        set_modes(&site.launch.path("data"), 0o400, 0o500);
        let exporter = bound_by_modes(&site.launch).start();
        expect_to_catch_up(&mut site, exporter, |site, _| {
            set_modes(&site.launch.path("data"), 0o600, 0o700)
        });
    }
}

#[test]
#[ignore = "needs setpriv when run as root"]
fn a_history_that_could_not_be_read_is_resumed_by_the_next_start() {
    let site = Site::new();
    set_modes(&site.launch.path("data"), 0o000, 0o700);
    let mut exporter = watching(&bound_by_modes(&site.launch));
    site.vllm.finish(45, 5);
    expect_counts(&exporter, 50, 5);
    set_modes(&site.launch.path("data"), 0o600, 0o700);
    exporter.wait_for_log("restart the exporter to resume it");
    exporter.wait_for_value("store_healthy", &[], 0.0);
    exporter.stop(Signal::TERM);
    expect_counts(&site.launch.start(), 150, 15);
}

#[test]
fn history_follows_the_definition_across_restarts() {
    let site = Site::new();
    site.configure("threshold: 2.5s, objective: 0.5, period: 7d");
    let mut exporter = site.launch.start();
    expect_counts_in(&exporter, "7d", 100, 10);
    // A tenth is bad where half may be.
    exporter.wait_for("80% of the budget", |metrics| {
        let left = metrics.sum("error_budget_remaining_ratio", &[("slo", "s")]);
        left.is_some_and(|left| (left - 0.8).abs() < 1e-6)
    });
    exporter.stop(Signal::TERM);

    site.configure("threshold: 5s, objective: 0.99");
    let mut exporter = watching(&site.launch);
    site.vllm.finish(3, 4);
    expect_counts(&exporter, 107, 0);
    exporter.wait_for_log("has judged 100 earlier events");
    exporter.wait_for_value("events_total", &[("slo", "s")], 7.0);
    exporter.stop(Signal::TERM);

    site.configure(DEFAULT_SLO);
    let exporter = site.launch.start();
    expect_counts(&exporter, 107, 14);
    assert!(exporter.reload(&site.config("threshold: 100ms, objective: 0.99")));
    expect_counts(&exporter, 107, 107);
}

#[test]
fn a_new_threshold_gets_its_past_while_the_disk_is_full() {
    let site = Site::new();
    let mut exporter = site.launch.start();
    limit_file_size(&exporter, Some(FULL_BYTES));
    exporter.wait_for_value("store_healthy", &[], 0.0);
    site.vllm.finish(45, 5);
    expect_counts(&exporter, 150, 15);
    assert!(exporter.reload(&site.config("threshold: 100ms, objective: 0.99")));
    expect_counts(&exporter, 150, 150);
    limit_file_size(&exporter, None);
    wait_until_written(&exporter);
    exporter.stop(Signal::KILL);
    site.configure("threshold: 100ms, objective: 0.99");
    expect_counts(&site.launch.start(), 150, 150);
}

#[test]
fn an_unreadable_row_costs_no_other() {
    // The budget's tallies are read from `tallies_1m` here. Each other table can lose all it has.
    for table in ALL_TABLES.iter().map(|table| table.name).filter(|name| *name != "tallies_1m") {
        let site = Site::new();
        site.database()
            .execute(&format!("UPDATE {table} SET checksum = checksum + 1"), [])
            .unwrap();
        let exporter = watching(&site.launch);
        site.vllm.finish(6, 1);
        expect_counts(&exporter, 107, 11);
        exporter.wait_for_value("store_healthy", &[], 1.0);
        assert!(site.files().keys().all(|name| !name.contains("corrupt")), "{table}");
    }
}
