//! Reports for the page to show: simulated servers, run through the real core.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use vllm_slo_exporter::core::engine::{PageReader, Snapshot};
use vllm_slo_exporter::core::failure::{Failure, Reason};
use vllm_slo_exporter::core::fleet::{Fleet, Input};
use vllm_slo_exporter::core::history::Extent;
use vllm_slo_exporter::core::labels::Labels;
use vllm_slo_exporter::core::report::{
    Measurement, PoolName, ProbeFailure, ProbeReason, ProbeReport, Report, SourceReport,
    StateCounts,
};
use vllm_slo_exporter::core::settings::{Indicator, Settings, Slo};
use vllm_slo_exporter::core::target::{Phase, Target};
use vllm_slo_exporter::core::time::Time;
use vllm_slo_exporter::io::store::Database;
use vllm_slo_exporter::sim::{Scenario, Shape, Simulator};

/// Tries to leave text, an attribute and a title, and to reverse what follows.
pub const HOSTILE: &str =
    "\"'></title><script>window.injected=1</script><img src=x onerror=window.injected=1>\u{202e}";

const INTERVAL: u64 = 20;
const TROUBLE_BEGINS: u64 = 720;
const END: u64 = 1_000;

#[derive(Clone, Copy)]
pub enum Fate {
    Healthy,
    Idle,
    Overloaded,
    Hung,
    Dead,
    /// Its proxy turns the exporter away.
    Unread,
    Slow,
    Unreachable,
    Untried,
}

pub static CALM: LazyLock<Report> =
    LazyLock::new(|| play(&[("llama-70b", Fate::Healthy), ("embedder", Fate::Idle)]));

pub static TROUBLED: LazyLock<Report> = LazyLock::new(|| {
    play(&[
        ("a-healthy", Fate::Healthy),
        ("b-overloaded", Fate::Overloaded),
        ("c-half-dead", Fate::Healthy),
        ("c-half-dead", Fate::Dead),
        ("d-hung", Fate::Hung),
        ("e-dead", Fate::Dead),
        ("never-seen", Fate::Unreachable),
    ])
});

pub fn settings() -> Settings {
    Settings {
        scrape_interval: Duration::from_secs(INTERVAL),
        slos: vec![Slo::new("chat-ttft", Indicator::Ttft, Some(2.0), 0.999)],
        ..Settings::default()
    }
}

/// One server for each model and fate, named `gpu-0` and onward.
pub fn play(servers: &[(&str, Fate)]) -> Report {
    play_and_store(servers).0
}

pub fn play_and_store(servers: &[(&str, Fate)]) -> (Report, Database) {
    let at = |second: u64| Time::from_seconds(Shape::START_TIME + second as f64);
    let targets: Vec<Target> = (0..servers.len()).map(target).collect();
    let simulator = |(seed, (model, fate)): (u64, &(&str, Fate))| {
        let mut simulator = Simulator::new(Scenario::new(model, seed));
        simulator.workload.requests_per_second = if matches!(fate, Fate::Idle) { 0.0 } else { 1.0 };
        simulator
    };
    let mut simulators: Vec<Simulator> = (1..).zip(servers).map(simulator).collect();
    let mut fleet = Fleet::new(settings(), at(0));
    fleet.apply(at(0), Input::Targets { targets: targets.clone(), sources: Vec::new() });
    for second in (0..=END).step_by(INTERVAL as usize) {
        fleet.apply(at(second), Input::Tick { wall: at(second) });
        for ((target, simulator), (_, fate)) in targets.iter().zip(&mut simulators).zip(servers) {
            simulator.advance_to(second as f64);
            let mut outcome = PageReader::read(simulator.page().as_bytes());
            match (fate, second >= TROUBLE_BEGINS) {
                (Fate::Untried, _) => continue,
                (Fate::Overloaded, true) => {
                    (simulator.workload.requests_per_second, simulator.speeds.max_sequences) =
                        (3.0, 4)
                }
                (Fate::Slow, true) => simulator.speeds.step = 0.2,
                (Fate::Unread, true) => {
                    outcome = Err(Failure::new(Reason::Unauthorized, "HTTP 401"))
                }
                // A hang shows only if it begins with work in flight.
                (Fate::Hung, true)
                    if outcome
                        .iter()
                        .flat_map(Snapshot::engines)
                        .any(|each| each.load.in_flight() > 0.0) =>
                {
                    simulator.hang()
                }
                (Fate::Dead, true) | (Fate::Unreachable, _) => {
                    outcome = Err(Failure::new(Reason::Connect, "the connection was refused"));
                }
                _ => {}
            }
            fleet.apply(
                at(second),
                Input::Scrape { target: target.id.clone(), outcome, took: None },
            );
        }
    }
    let mut store = Database::in_memory().unwrap();
    store.save(at(END), fleet.take_save(Extent::Checkpoint)).unwrap();
    (fleet.report(at(END)), store)
}

fn target(number: usize) -> Target {
    Target {
        id: format!("http://gpu-{number}:8000/metrics").into(),
        name: format!("gpu-{number}").into(),
        labels: std::sync::Arc::new(Labels::new()),
        source: None,
        phase: Phase::Running,
    }
}

/// Copies of a healthy pool and its target. The last target, and so its pool, is down.
pub fn large(pools: usize, targets: usize) -> Report {
    let mut report = Report { timestamp_seconds: TROUBLED.timestamp_seconds, ..Report::default() };
    for number in 0..pools {
        let mut pool = TROUBLED.pools[if number == (targets - 1) % pools { 4 } else { 0 }].clone();
        pool.name =
            Arc::new(PoolName { pool: format!("model-{number:03}"), labels: Labels::new() });
        report.pools.push(pool);
    }
    for number in 0..targets {
        let mut target = TROUBLED.targets[if number == targets - 1 { 5 } else { 0 }].clone();
        target.name = format!("gpu-{number:04}").into();
        target.pools[0].name = report.pools[number % pools].name.clone();
        report.targets.push(target);
    }
    report
}

pub fn failing_probe(name: &str, why: &str) -> ProbeReport {
    let failure = ProbeFailure::new(ProbeReason::HttpStatus, why);
    ProbeReport {
        probe: name.to_owned(),
        last: Some(Measurement::default().failing(failure)),
        ..ProbeReport::default()
    }
}

pub fn failing_source(name: &str, why: &str) -> SourceReport {
    SourceReport {
        source: name.into(),
        healthy: false,
        error: Some(why.to_owned()),
        targets: StateCounts::default(),
    }
}

/// Has [`HOSTILE`] wherever text comes from outside.
pub fn hostile() -> Report {
    let mut report = play(&[(HOSTILE, Fate::Hung), (&"long".repeat(60), Fate::Dead)]);
    for target in &mut report.targets {
        (target.name, target.url) = (HOSTILE.into(), HOSTILE.into());
        target.failure = Some(Failure::new(Reason::Malformed, HOSTILE));
    }
    report.pools[0].slos[0].name = HOSTILE.to_owned();
    report.discovery.push(failing_source(HOSTILE, HOSTILE));
    report.probes.push(failing_probe(HOSTILE, HOSTILE));
    report
}
