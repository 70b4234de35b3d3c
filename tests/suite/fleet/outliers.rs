//! One replica against its peers.

use fastrand::Rng;
use vllm_slo_exporter::core::settings::Settings;
use vllm_slo_exporter::sim::{Finished, Metrics};

use super::rig::{Rig, server};

const NAMES: [&str; 4] = ["a", "b", "c", "d"];

/// Four replicas, whose requests come at random and have long-tailed latencies.
struct Pool {
    rig: Rig,
    servers: [Metrics; 4],
    rng: Rng,
    /// Each one's requests in a minute.
    traffic: [f64; 4],
}

impl Pool {
    fn new(seed: u64, traffic: [f64; 4]) -> Self {
        let settings =
            Settings { scrape_interval: std::time::Duration::from_secs(20), ..Settings::default() };
        Self {
            rig: Rig::new(settings, &NAMES),
            servers: [(); 4].map(|()| server()),
            rng: Rng::with_seed(seed),
            traffic,
        }
    }

    /// Each replica is so many times slower than usual. Gives the outliers at the end of each minute.
    fn run(&mut self, minutes: usize, slowness: [f64; 4]) -> Vec<String> {
        let minute = |_| {
            (0..3).for_each(|_| self.scrape(slowness));
            let targets = self.rig.report().targets;
            let slow = targets.iter().filter(|target| !target.pools[0].outliers.is_empty());
            slow.map(|target| &*target.name).collect()
        };
        (0..minutes).map(minute).collect()
    }

    fn scrape(&mut self, slowness: [f64; 4]) {
        self.rig.wait(20.0);
        for (place, server) in self.servers.iter_mut().enumerate() {
            let mut exponential = || -(1.0 - self.rng.f64()).ln();
            let mut minutes = exponential() / self.traffic[place];
            while minutes < 1.0 / 3.0 {
                // The square of an exponential: one request in twenty takes over four times the mean.
                let (ttft, per_token) =
                    (0.02 + 0.1 * exponential().powi(2), 0.015 + 0.005 * exponential());
                server.serve(&Finished::steady(
                    ttft * slowness[place],
                    50,
                    per_token * slowness[place],
                ));
                minutes += exponential() / self.traffic[place];
            }
            self.rig.page(NAMES[place], &server.page());
        }
    }
}

#[test]
fn one_replica_of_four_at_ten_times_is_named_in_minutes_until_it_is_mended() {
    let mut pool = Pool::new(1, [60.0; 4]);
    assert_eq!(pool.run(5, [1.0; 4]).concat(), "");
    assert_eq!(pool.run(30, [1.0, 10.0, 1.0, 1.0])[3..], ["b"; 27]);
    let outlier = pool.rig.report().targets[1].pools[0].outliers[1];
    assert!(
        (8.0..12.0).contains(&(outlier.mean_seconds / outlier.peers_mean_seconds)),
        "{outlier:?}"
    );
    assert_eq!(pool.run(10, [1.0; 4])[3..].concat(), "");
}

#[test]
fn a_canary_with_little_traffic_is_named_though_it_was_slow_from_its_start() {
    let seen = Pool::new(2, [100.0, 100.0, 100.0, 3.0]).run(30, [1.0, 1.0, 1.0, 6.0]);
    assert_eq!(seen[10..], ["d"; 20]);
}

#[test]
fn one_slow_replica_does_not_hide_another() {
    assert_eq!(Pool::new(3, [30.0; 4]).run(20, [20.0, 1.0, 5.0, 1.0])[19], "ac");
}

#[test]
fn equal_replicas_under_light_random_traffic_are_never_named() {
    for (seed, requests) in [(4, 0.5), (5, 2.0), (6, 10.0), (10, 70.0)] {
        assert_eq!(
            Pool::new(seed, [requests; 4]).run(120, [1.0; 4]).concat(),
            "",
            "{requests} a minute"
        );
    }
}

#[test]
fn nobody_is_named_when_the_whole_pool_slows_down() {
    let mut pool = Pool::new(7, [20.0, 20.0, 20.0, 2.0]);
    let seen = [1.0, 10.0, 1.0, 30.0].map(|slowness| pool.run(15, [slowness; 4]).concat());
    assert_eq!(seen, [""; 4]);
}

#[test]
fn half_of_a_busy_pool_is_named() {
    let seen = Pool::new(8, [240.0; 4]).run(15, [4.0, 1.0, 4.0, 1.0]);
    assert_eq!(seen[9..], ["ac"; 6]);
}

#[test]
fn a_busy_replica_is_no_longer_named_a_minute_after_it_is_mended() {
    let mut pool = Pool::new(9, [600.0; 4]);
    assert_eq!(pool.run(6, [1.0, 10.0, 1.0, 1.0])[5], "b");
    assert_eq!(pool.run(5, [1.0; 4])[1..].concat(), "");
}
