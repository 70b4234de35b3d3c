//! What it costs to report from Prometheus, in time and memory, and what it costs Prometheus.
//!
//! `cargo bench --bench backfill`, on Linux and after `.ci/tools`. `docs/performance.md` gives the method.

#[path = "../tests/suite/support"]
pub mod support {
    pub mod http;
    pub mod remote_write;
    pub mod tools;
    pub mod wait;
}

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use support::remote_write::{Batch, Database, PROMETHEUS_3};
use vllm_slo_exporter::io::clock::wall_clock;
use vllm_slo_exporter::sim::{Finished, Metrics, Shape};

/// Servers and days. The second and third are each ten times the first.
const ROWS: [(u32, u32); 3] = [(4, 3), (4, 30), (40, 3)];
/// Each row gives its run of median time.
const RUNS: usize = 5;
const MODELS: u32 = 2;
const REQUESTS_A_MINUTE: u32 = 30;
const RESTART_EVERY_MINUTES: u32 = 2_000;

/// Gives how many requests it holds.
fn load(database: &mut Database, servers: u32, days: u32) -> u32 {
    // It ends two hours ago and is an hour short, so that a period of that many days holds all of it.
    let (minutes, mut rng) = (days * 1_440 - 60, fastrand::Rng::with_seed(1));
    let began = wall_clock().seconds().floor() - f64::from(minutes + 120) * 60.0;
    let shape = |number| Shape {
        start_time: Some(began - 20.0),
        ..Shape::new(&format!("model-{}", number % MODELS))
    };
    let mut all: Vec<Metrics> = (0..servers).map(|number| Metrics::new(shape(number))).collect();
    for minutes in Vec::from_iter(0..minutes).chunks(30) {
        let mut batch = Batch::default();
        for (number, server) in (0..).zip(&mut all) {
            for &minute in minutes {
                let now = began + f64::from(minute * 60 + number);
                if (minute + 37 * number) % RESTART_EVERY_MINUTES == RESTART_EVERY_MINUTES - 1 {
                    server.restart(now - 20.0);
                }
                for _ in 0..REQUESTS_A_MINUTE {
                    let spread = |median: f64, rng: &mut fastrand::Rng| {
                        median * (rng.f64() + rng.f64() + rng.f64() - 1.5).exp()
                    };
                    server.serve(&Finished::steady(
                        spread(0.3, &mut rng),
                        rng.u32(2..200),
                        spread(0.03, &mut rng),
                    ));
                }
                batch.scrape(
                    &format!(r#"job="vllm",instance="gpu-{number}:8000""#),
                    now,
                    Some(&server.page()),
                );
            }
        }
        database.write(&batch.encode());
    }
    database.wait_for_scrapes((servers * minutes) as usize);
    servers * minutes * REQUESTS_A_MINUTE
}

/// The sum of Prometheus's own series that begin like this.
fn own(database: &Database, start: &str) -> f64 {
    let page = support::http::request(&database.address, "GET", "/metrics", &[]).unwrap().text();
    let lines = page.lines().filter(|line| line.starts_with(start));
    lines.map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap()).sum()
}

/// Its CPU seconds, requests and bytes of answers so far.
fn spent(database: &Database) -> [f64; 3] {
    let api =
        |family: &str| format!("prometheus_http_response_size_bytes_{family}{{handler=\"/api/v1/");
    [
        own(database, "process_cpu_seconds_total"),
        own(database, &api("count")),
        own(database, &api("sum")),
    ]
}

/// Waits until it has compacted what it was given.
fn wait_for_calm(database: &Database) {
    for _ in 0..150 {
        let before = spent(database)[0];
        std::thread::sleep(Duration::from_secs(2));
        if spent(database)[0] - before < 0.05 {
            break;
        }
    }
}

/// The seconds, the peak memory in MiB, and the report.
fn report(database: &Database, days: u32) -> (f64, f64, serde_json::Value) {
    let (output, began) = (tempfile::NamedTempFile::new().unwrap(), Instant::now());
    let mut command = Command::new(env!("CARGO_BIN_EXE_vllm-slo-exporter"));
    command.args([
        "report",
        "--format=json",
        "--slo=ttft",
        &format!("--last={days}d"),
        "--prometheus.url",
        &database.url(),
    ]);
    let (mut child, mut peak) =
        (command.stdout(output.reopen().unwrap()).stderr(Stdio::null()).spawn().unwrap(), 0.0_f64);
    while child.try_wait().unwrap().is_none() {
        let process = procfs::process::Process::new(child.id().cast_signed());
        let kib = process.and_then(|process| process.status()).ok().and_then(|status| status.vmhwm);
        peak = peak.max(kib.unwrap_or(0) as f64 / 1_024.0);
        std::thread::sleep(Duration::from_millis(10));
    }
    (began.elapsed().as_secs_f64(), peak, serde_json::from_reader(output).unwrap())
}

/// One report's seconds and peak memory, then Prometheus's CPU seconds, requests and bytes for it.
fn measure(database: &Database, days: u32, requests: u32) -> [f64; 5] {
    let before = spent(database);
    let (seconds, peak, report) = report(database, days);
    let after = spent(database);
    let slos = report["slos"].as_array().unwrap();
    let events: f64 = slos.iter().map(|slo| slo["events"].as_f64().unwrap()).sum();
    assert_eq!(events.round(), f64::from(requests), "it did not count what Prometheus holds");
    [seconds, peak, after[0] - before[0], after[1] - before[1], after[2] - before[2]]
}

fn main() {
    // `cargo test --all-targets` runs this too, without the flag.
    if !std::env::args().any(|argument| argument == "--bench") {
        return;
    }
    println!(
        "| Servers | Days | Time | Peak memory | Queries | Answers | Prometheus's CPU |\n|---|---|---|---|---|---|---|"
    );
    for (servers, days) in ROWS {
        let mut database = Database::start(PROMETHEUS_3, &[]);
        let requests = load(&mut database, servers, days);
        wait_for_calm(&database);
        let mut runs: Vec<_> = (0..RUNS).map(|_| measure(&database, days, requests)).collect();
        runs.sort_by(|one, other| one[0].total_cmp(&other[0]));
        let [seconds, peak, cpu, queries, bytes] = runs[RUNS / 2];
        println!(
            "| {servers} | {days} | {seconds:.2} s | {peak:.0} MiB | {queries} | {:.0} MB | {cpu:.1} s |",
            bytes / 1e6
        );
    }
}
