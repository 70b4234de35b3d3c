//! Runs the real binary against simulated servers that restart, hang, come and go, with reloads all
//! along and restarts of its own in the first third. Fails unless its use of resources levels off.
//!
//! `cargo bench --bench soak -- [MINUTES]`, on Linux. The default is 30.

#[path = "../tests/suite/support"]
pub mod support {
    pub mod exporter;
    pub mod http;
    pub mod wait;
}

use std::fs;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use support::exporter::{Exporter, Launch, Signal};
use vllm_slo_exporter::sim::{HttpServer, Scenario, Simulator};

const SERVERS: usize = 40;
const STEP: Duration = Duration::from_secs(3);
const RESOURCES: [&str; 4] = ["memory (KiB)", "descriptors", "series", "store (KiB)"];
/// How far the last third's peak may be above the middle third's.
const ALLOWED_GROWTH: f64 = 1.15;

fn config(rng: &mut fastrand::Rng) -> String {
    let threshold = ["200ms", "450ms"][rng.usize(..2)];
    format!(
        "scrape: {{interval: 1s}}\ndiscovery: {{files: [{{files: [targets.json]}}]}}\n\
         slos: [{{name: ttft, indicator: ttft, threshold: {threshold}, objective: 0.99}}]\n"
    )
}

/// Half of the servers, by chance.
fn target_file(servers: &[HttpServer], rng: &mut fastrand::Rng) -> String {
    let listed = rng.choose_multiple(servers.iter().map(HttpServer::address), SERVERS / 2);
    serde_json::json!([{ "targets": listed }]).to_string()
}

fn resources(exporter: &Exporter) -> [u64; 4] {
    let process = exporter.process();
    let files = fs::read_dir(exporter.launch.path("data")).unwrap().flatten();
    [
        process.status().unwrap().vmrss.unwrap(),
        process.fd_count().unwrap() as u64,
        exporter.get("/metrics").text().lines().filter(|line| !line.starts_with('#')).count()
            as u64,
        files.filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum::<u64>() / 1024,
    ]
}

fn main() -> ExitCode {
    let minutes: u64 = std::env::args().find_map(|arg| arg.parse().ok()).unwrap_or(30);
    let third = Duration::from_secs(minutes * 20);
    let mut rng = fastrand::Rng::with_seed(1);
    let server = |index: usize| {
        let scenario = Scenario::new(&format!("model-{}", index % 4), index as u64);
        HttpServer::start(Simulator::new(Scenario { keep_truth: false, ..scenario })).unwrap()
    };
    let servers: Vec<HttpServer> = (0..SERVERS).map(server).collect();
    let launch = Launch::with_config(&config(&mut rng));
    launch.write("targets.json", target_file(&servers, &mut rng));

    let (mut exporter, started) = (launch.start(), Instant::now());
    let (mut peaks, mut reloads, mut restarts) = ([[0; 4]; 3], 0, 0);
    while let Some(peak) = peaks.get_mut(started.elapsed().div_duration_f64(third) as usize) {
        std::thread::sleep(STEP);
        let server = &servers[rng.usize(..SERVERS)];
        match rng.usize(..20) {
            0..=9 => server.with(Simulator::restart),
            10 => server.with(Simulator::hang),
            11..=13 => launch.write("targets.json", target_file(&servers, &mut rng)),
            14..=16 => {
                assert!(exporter.reload(&config(&mut rng)));
                reloads += 1;
            }
            17 if started.elapsed() < third => {
                exporter.stop([Signal::KILL, Signal::TERM][restarts % 2]);
                (exporter, restarts) = (launch.start(), restarts + 1);
            }
            _ => assert_eq!(exporter.get("/").status, 200),
        }
        peak.iter_mut().zip(resources(&exporter)).for_each(|(peak, now)| *peak = now.max(*peak));
    }

    println!("{minutes} minutes, {reloads} reloads, {restarts} restarts. The peak of each third:");
    let mut levelled = true;
    for (index, resource) in RESOURCES.into_iter().enumerate() {
        let [first, middle, last] = peaks.map(|peak| peak[index]);
        let holds = last as f64 <= middle as f64 * ALLOWED_GROWTH;
        println!(
            "{resource:<14}{first:>8}{middle:>8}{last:>8}  {}",
            if holds { "level" } else { "GROWING" }
        );
        levelled &= holds;
    }
    if levelled { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
