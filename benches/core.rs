//! The core's work for a fleet of 1,000 targets in 10 pools, with its figure windows full.

use std::io;
use std::time::{Duration, Instant};

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use vllm_slo_exporter::config::Config;
use vllm_slo_exporter::core::engine::PageReader;
use vllm_slo_exporter::core::fleet::{Fleet, Input};
use vllm_slo_exporter::core::history::Extent;
use vllm_slo_exporter::core::target::TargetId;
use vllm_slo_exporter::core::time::{SECOND, Time};
use vllm_slo_exporter::render::metrics;
use vllm_slo_exporter::sim::{Scenario, Shape, Simulator};

const TARGETS: usize = 1_000;
const POOLS: u64 = 10;
const ROUND_SECONDS: usize = 5;
/// Every threshold lies between two bucket bounds.
const SLOS: &str = "slos:
  - {name: ttft, indicator: ttft, threshold: 450ms, objective: 0.95}
  - {name: tpot, indicator: tpot, threshold: 40ms, objective: 0.95}
  - {name: itl, indicator: itl, threshold: 120ms, objective: 0.95}
  - {name: e2e, indicator: e2e, threshold: 25s, objective: 0.95}
";

struct Watched {
    fleet: Fleet,
    now: Time,
    targets: Vec<TargetId>,
    /// One for each pool, whose targets all show its page.
    servers: Vec<Simulator>,
}

impl Watched {
    fn new() -> Self {
        let urls: Vec<_> = (0..TARGETS).map(|index| format!("http://gpu-{index}:8000")).collect();
        let config = Config::parse(&format!("{SLOS}targets: {urls:?}")).unwrap();
        let targets: Vec<_> = config.targets.into_iter().map(|each| each.target).collect();
        let ids = targets.iter().map(|target| target.id.clone()).collect();
        let now = Time::from_seconds(Shape::START_TIME);
        let mut fleet = Fleet::new(config.settings, now);
        fleet.apply(now, Input::Targets { targets, sources: Vec::new() });
        let servers = (0..POOLS).map(|pool| {
            let scenario = Scenario::new(&format!("model-{pool}"), pool);
            Simulator::new(Scenario { keep_truth: false, ..scenario })
        });
        Self { fleet, now, targets: ids, servers: servers.collect() }
    }

    /// Applies a page of every target, and gives the time that the core took.
    fn round(&mut self) -> Duration {
        let pages = self.servers.iter_mut().map(|server| {
            server.advance_to(server.now() + ROUND_SECONDS as f64);
            PageReader::read(server.page().as_bytes()).unwrap()
        });
        let pages: Vec<_> = pages.collect();
        let mut took = Duration::ZERO;
        for targets in self.targets.chunks(TARGETS / ROUND_SECONDS) {
            self.now = self.now + SECOND;
            for (target, page) in targets.iter().zip(pages.iter().cycle()) {
                let outcome = Ok(page.clone());
                let input = Input::Scrape { target: target.clone(), outcome, took: None };
                took += timed(|| self.fleet.apply(self.now, input));
            }
            took += timed(|| self.fleet.apply(self.now, Input::Tick { wall: self.now }));
        }
        self.fleet.take_save(Extent::Checkpoint);
        took
    }
}

fn timed(work: impl FnOnce()) -> Duration {
    let began = Instant::now();
    work();
    began.elapsed()
}

fn watch_fleet(criterion: &mut Criterion) {
    let mut watched = Watched::new();
    for _ in 0..=300 / ROUND_SECONDS {
        watched.round();
    }
    let mut group = criterion.benchmark_group("1000 targets");
    group.throughput(Throughput::Elements(TARGETS as u64)).sample_size(20);
    group.bench_function("a scrape of each", |bencher| {
        bencher.iter_custom(|rounds| (0..rounds).map(|_| watched.round()).sum());
    });
    group.bench_function("report", |bencher| bencher.iter(|| watched.fleet.report(watched.now)));
    let report = watched.fleet.report(watched.now);
    group.bench_function("encode metrics", |bencher| {
        bencher.iter(|| metrics::write(&report, &mut io::sink()).unwrap());
    });
}

criterion_group!(benches, watch_fleet);
criterion_main!(benches);
