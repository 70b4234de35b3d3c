//! Simulated incidents, each with its own cause, and calm days with none.

use std::time::Duration;

use vllm_slo_exporter::core::report::{Cause, Diagnosis};
use vllm_slo_exporter::core::settings::Settings;
use vllm_slo_exporter::sim::{Lengths, Scenario, Simulator};

use super::rig::*;

const INTERVAL: u32 = 15;

struct Stage {
    rig: Rig,
    servers: Vec<Simulator>,
}

impl Stage {
    fn new(replicas: usize, seed: u64) -> Self {
        let scrape_interval = Duration::from_secs(INTERVAL.into());
        let settings = Settings { scrape_interval, default_slos: false, ..Settings::default() };
        let scenario =
            |index| Scenario { keep_truth: false, ..Scenario::new("m", seed + index as u64) };
        let servers = (0..replicas).map(|index| Simulator::new(scenario(index))).collect();
        Self { rig: Rig::new(settings, &["a", "b", "c"][..replicas]), servers }
    }

    fn run(&mut self, minutes: u32) -> Option<Diagnosis> {
        for _ in 0..minutes * 60 / INTERVAL {
            self.rig.wait(INTERVAL.into());
            for (server, name) in self.servers.iter_mut().zip(["a", "b", "c"]) {
                server.advance_to(server.now() + f64::from(INTERVAL));
                self.rig.page(name, &server.page());
            }
        }
        self.rig.pool().diagnosis
    }
}

#[test]
fn each_incident_gets_its_own_cause() {
    type Begin = fn(&mut Simulator);
    let incidents: [(Cause, Begin); 6] = [
        (Cause::Queue, |server| server.speeds.max_sequences = 4),
        (Cause::Queue, |server| server.workload.requests_per_second = 9.0),
        (Cause::Prefill, |server| {
            server.workload.requests_per_second = 0.3;
            server.workload.prompt_tokens = Lengths { median: 6_000.0, spread: 0.3 };
        }),
        (Cause::Decode, |server| server.speeds.step *= 2.0),
        (Cause::OutputLength, |server| server.workload.output_tokens.median *= 2.5),
        (Cause::Stall, Simulator::hang),
    ];
    for (seed, (cause, begin)) in incidents.into_iter().enumerate() {
        let mut stage = Stage::new(1, seed as u64);
        assert_eq!(stage.run(40), None);
        begin(&mut stage.servers[0]);
        for minutes in [5, 10] {
            let diagnosis = stage.run(minutes);
            assert_eq!(diagnosis.as_ref().map(|each| each.cause), Some(cause), "{diagnosis:?}");
        }
    }
}

#[test]
fn a_queue_shows_in_the_gauge_before_any_request_leaves_it() {
    let mut stage = Stage::new(1, 7);
    stage.run(20);
    stage.servers[0].workload.output_tokens = Lengths::exactly(100_000);
    assert_eq!(stage.run(6).map(|each| each.cause), Some(Cause::Queue));
}

#[test]
fn the_slow_replica_is_named_and_recovery_clears_it() {
    let mut stage = Stage::new(3, 11);
    stage.run(20);
    stage.servers[1].speeds.step *= 4.0;
    let diagnosis = stage.run(5).unwrap();
    assert_eq!((diagnosis.cause, diagnosis.target.as_deref()), (Cause::Decode, Some("b")));
    assert!(diagnosis.evidence.starts_with("Time per token rose from 2"), "{}", diagnosis.evidence);
    stage.servers[1].speeds.step /= 4.0;
    assert_eq!(stage.run(7), None);
}

#[test]
fn a_noisy_calm_day_has_no_cause() {
    let mut stage = Stage::new(1, 3);
    let mut rng = fastrand::Rng::with_seed(3);
    stage.servers[0].workload.prompt_tokens.spread = 1.0;
    stage.servers[0].workload.output_tokens = Lengths { median: 40.0, spread: 1.3 };
    for minute in (0..1_440).step_by(3) {
        // From a request a minute at night to two a second, in bursts.
        let daylight = (f64::from(minute) / 1_440.0 * std::f64::consts::PI).sin().powi(4);
        stage.servers[0].workload.requests_per_second =
            (0.015 + 1.5 * daylight) * (0.5 + rng.f64());
        assert_eq!(stage.run(3), None, "in minute {minute}");
    }
}
