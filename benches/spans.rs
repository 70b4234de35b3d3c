//! Sends the real binary 100,000 spans a second over gRPC, in full exports as vLLM makes them. Fails
//! unless it counts them all on less than one core, in memory that levels off. Then floods it, to
//! show what becomes of the flood, of scrapes and of `/metrics`.
//!
//! `cargo bench --bench spans -- [SECONDS]`, on Linux. The default is 180.

#[path = "../tests/suite/support"]
pub mod support {
    pub mod exporter;
    pub mod http;
    pub mod otlp;
    pub mod wait;
}
#[path = "cost"]
pub mod cost {
    pub mod process;
}

use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::Result;
use cost::process::Usage;
use support::exporter::Exporter;
use support::otlp::{Sender, address_in, request};
use vllm_slo_exporter::sim::{HttpServer, Scenario, Simulator, Tracer};

const SERVERS: usize = 20;
const SPANS_PER_SECOND: f64 = 100_000.0;
const SPANS_OF_AN_EXPORT: usize = 512;
const SENDING_THREADS: usize = 4;
const FLOOD_TIME: Duration = Duration::from_secs(15);
/// How far the last third's peak may be above the middle third's.
const ALLOWED_GROWTH: f64 = 1.1;
const SLOS: &str = "slos:
- {name: goodput, indicator: goodput, limits: {ttft: 400ms, tpot: 60ms}, objective: 99%}
- {name: short, indicator: ttft, prompt_tier: short, threshold: 450ms, objective: 99%}
- {name: long, indicator: ttft, prompt_tier: long, threshold: 3s, objective: 99%}
";

/// One server's export. Making each anew would cost more than reading it, so only its ids change.
struct Export {
    bytes: Vec<u8>,
    span_ids: Vec<usize>,
}

impl Export {
    fn of(server: &HttpServer, rng: &mut fastrand::Rng) -> Self {
        let one = |_| request(rng.u32(1..20_000), 0.05 + rng.f64(), 0.01 + 0.06 * rng.f64());
        let requests: Vec<_> = (0..SPANS_OF_AN_EXPORT).map(one).collect();
        let bytes = Tracer::new(&[("service.instance.id", &server.address().to_string())], 1)
            .export(&requests);
        // A span's id is the eight bytes before the key and the length of its name.
        let names = memchr::memmem::find_iter(&bytes, "llm_request");
        Self { span_ids: names.map(|name| name - 10).collect(), bytes }
    }

    fn renewed(&mut self, rng: &mut fastrand::Rng) -> &[u8] {
        self.span_ids.iter().for_each(|&at| rng.fill(&mut self.bytes[at..at + 8]));
        &self.bytes
    }
}

fn slowest_metrics(exporter: &Exporter, time: Duration) -> Duration {
    let (began, mut slowest) = (Instant::now(), Duration::ZERO);
    while began.elapsed() < time {
        let asked = Instant::now();
        assert_eq!(exporter.get("/metrics").status, 200);
        slowest = slowest.max(asked.elapsed());
        std::thread::sleep(Duration::from_millis(100));
    }
    slowest
}

fn flood(exporter: &Exporter, sender: &Sender, servers: &[HttpServer]) {
    let calm = slowest_metrics(exporter, FLOOD_TIME / 3);
    let began = Instant::now();
    let send = |server| {
        let (mut rng, mut taken_and_refused) = (fastrand::Rng::new(), [0.0; 2]);
        let mut export = Export::of(server, &mut rng);
        while began.elapsed() < FLOOD_TIME {
            let is_refused = sender.grpc(&[], export.renewed(&mut rng)) != 0;
            taken_and_refused[usize::from(is_refused)] += SPANS_OF_AN_EXPORT as f64;
        }
        taken_and_refused
    };
    let (flooded, counts) = std::thread::scope(|scope| {
        let flooders: Vec<_> =
            servers[..SENDING_THREADS].iter().map(|it| scope.spawn(move || send(it))).collect();
        let flooded = slowest_metrics(exporter, FLOOD_TIME);
        (flooded, flooders.into_iter().map(|it| it.join().unwrap()).collect::<Vec<_>>())
    });
    let [taken, refused] =
        [0, 1].map(|kind| counts.iter().map(|it| it[kind]).sum::<f64>() / FLOOD_TIME.as_secs_f64());
    let failures = exporter.metrics().sum("target_scrape_failures_total", &[]).unwrap_or_default();
    println!(
        "In a flood: {taken:.0} spans a second taken, {refused:.0} refused, {failures} failed scrapes"
    );
    println!("The slowest /metrics: {calm:.0?} before the flood, {flooded:.0?} in it");
}

/// One thread's share of the rate, from each of its servers in turn. Gives how many spans it sent.
fn send_steadily(sender: &Sender, servers: &[HttpServer], time: Duration) -> usize {
    let mut rng = fastrand::Rng::new();
    let mut exports: Vec<Export> = servers.iter().map(|it| Export::of(it, &mut rng)).collect();
    let (began, mut sent) = (Instant::now(), 0);
    while began.elapsed() < time {
        let export = &mut exports[sent / SPANS_OF_AN_EXPORT % servers.len()];
        assert_eq!(sender.grpc(&[], export.renewed(&mut rng)), 0);
        sent += SPANS_OF_AN_EXPORT;
        let due = Duration::from_secs_f64((sent * SENDING_THREADS) as f64 / SPANS_PER_SECOND);
        std::thread::sleep(due.saturating_sub(began.elapsed()));
    }
    sent
}

fn main() -> Result<ExitCode> {
    let time =
        Duration::from_secs(std::env::args().find_map(|arg| arg.parse().ok()).unwrap_or(180));
    let server = |index: usize| {
        let scenario = Scenario::new(&format!("model-{}", index % 4), index as u64);
        HttpServer::start(Simulator::new(Scenario { keep_truth: false, ..scenario }))
    };
    let servers: Vec<HttpServer> = (0..SERVERS).map(server).collect::<Result<_, _>>()?;
    let targets = serde_json::json!(servers.iter().map(HttpServer::address).collect::<Vec<_>>());
    let config = format!(
        "scrape: {{interval: 1s}}\ntargets: {targets}\notlp: {{listen_address: '127.0.0.1:0'}}\n{SLOS}"
    );
    let exporter = Exporter::start(&config);
    exporter.wait_for_value("target_up", &[], SERVERS as f64);
    let sender = Sender(support::wait::until("the port", || address_in(&exporter.log())));

    let (began, before, mut peaks) = (Instant::now(), Usage::of(exporter.pid())?, [0; 3]);
    let sent = std::thread::scope(|scope| -> Result<usize> {
        let shares = servers.chunks(SERVERS / SENDING_THREADS);
        let threads: Vec<_> =
            shares.map(|own| scope.spawn(|| send_steadily(&sender, own, time))).collect();
        while let Some(peak) = peaks.get_mut(began.elapsed().div_duration_f64(time / 3) as usize) {
            *peak = Usage::of(exporter.pid())?.resident_bytes.max(*peak);
            std::thread::sleep(Duration::from_millis(50));
        }
        Ok(threads.into_iter().map(|it| it.join().unwrap()).sum())
    })?;
    let (rate, cpu) = (
        sent as f64 / time.as_secs_f64(),
        Usage::of(exporter.pid())?.cpu_seconds - before.cpu_seconds,
    );
    exporter.wait_for_value("spans_total", &[("outcome", "counted")], sent as f64);

    let (cores, [first, middle, last]) =
        (cpu / time.as_secs_f64(), peaks.map(|it| it as f64 / 1_048_576.0));
    println!(
        "{rate:.0} spans a second took {cores:.2} of one core: {:.2} µs a span",
        cpu / sent as f64 * 1e6
    );
    println!("The peak memory of each third: {first:.1}, {middle:.1} and {last:.1} MiB");
    flood(&exporter, &sender, &servers);
    let holds = rate > 0.99 * SPANS_PER_SECOND && cores < 1.0 && last <= middle * ALLOWED_GROWTH;
    Ok(if holds { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
