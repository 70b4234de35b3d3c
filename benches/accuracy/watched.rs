//! Imaginary servers' pages, fed to the exporter's real core.

use std::fmt::Write;
use std::sync::Arc;
use std::time::Duration;

use vllm_slo_exporter::core::engine::PageReader;
use vllm_slo_exporter::core::failure::Failure;
use vllm_slo_exporter::core::fleet::{Fleet, Input};
use vllm_slo_exporter::core::history::Extent;
use vllm_slo_exporter::core::labels::Labels;
use vllm_slo_exporter::core::report::PoolReport;
use vllm_slo_exporter::core::settings::{Indicator, Settings, Slo};
use vllm_slo_exporter::core::target::{Phase, Target};
use vllm_slo_exporter::core::time::{MINUTE, Time};
use vllm_slo_exporter::io::store::Database;

pub const INTERVAL: Duration = Duration::from_secs(5);
const START: Time = Time::from_millis(1_800_000_000_000);

/// A histogram, as a server keeps it. It is served as TTFT whatever its bounds.
#[derive(Clone)]
pub struct Server {
    pub bounds: &'static [f64],
    pub counts: Vec<u64>,
    pub sum: f64,
    pub started: Time,
}

impl Server {
    pub fn new(bounds: &'static [f64]) -> Self {
        Self { bounds, counts: vec![0; bounds.len() + 1], sum: 0.0, started: START }
    }

    pub fn observe(&mut self, values: &[f64]) {
        for &value in values {
            self.counts[self.bounds.partition_point(|&bound| bound < value)] += 1;
            self.sum += value;
        }
    }

    pub fn page(&self) -> String {
        const NAME: &str = "vllm:time_to_first_token_seconds";
        let mut page = String::with_capacity(2048);
        writeln!(page, "process_start_time_seconds {}", self.started.seconds()).unwrap();
        writeln!(page, "vllm:num_requests_running{{model_name=\"m\"}} 0").unwrap();
        let mut total = 0;
        for (bound, count) in self.bounds.iter().zip(&self.counts) {
            total += count;
            writeln!(page, "{NAME}_bucket{{le=\"{bound}\",model_name=\"m\"}} {total}").unwrap();
        }
        total += self.counts[self.bounds.len()];
        writeln!(page, "{NAME}_bucket{{le=\"+Inf\",model_name=\"m\"}} {total}").unwrap();
        writeln!(page, "{NAME}_count{{model_name=\"m\"}} {total}").unwrap();
        writeln!(page, "{NAME}_sum{{model_name=\"m\"}} {}", self.sum).unwrap();
        page
    }
}

/// The core, with one pool.
pub struct Watcher {
    fleet: Fleet,
    settings: Settings,
    store: Database,
    pub now: Time,
}

impl Watcher {
    /// Has a 99% TTFT objective for each threshold.
    pub fn new(thresholds: &[f64], windows: &[Duration]) -> Self {
        let slos = thresholds.iter().enumerate().map(|(index, &threshold)| {
            Slo::new(&format!("slo{index:02}"), Indicator::Ttft, Some(threshold), 0.99)
        });
        let settings = Settings {
            scrape_interval: INTERVAL,
            windows: windows.to_vec(),
            slos: slos.collect(),
            default_slos: false,
            ..Settings::default()
        };
        let fleet = Fleet::new(settings.clone(), START);
        Self { fleet, settings, store: Database::in_memory().unwrap(), now: START }
    }

    /// Reads a page, or fails to, after some time.
    pub fn scrape(&mut self, after: Duration, page: Result<&str, Failure>) {
        self.scrape_each(after, &[page]);
    }

    /// The same for each server of the pool.
    pub fn scrape_each(&mut self, after: Duration, pages: &[Result<&str, Failure>]) {
        let name = |index: usize| Arc::<str>::from(format!("server-{index}"));
        if self.fleet.listed().count() != pages.len() {
            let (labels, source, phase) = (Labels::new(), None, Phase::Running);
            let first = Target { id: name(0), name: name(0), labels: labels.into(), source, phase };
            let target = |index| Target { id: name(index), name: name(index), ..first.clone() };
            let targets = (0..pages.len()).map(target).collect();
            self.fleet.apply(self.now, Input::Targets { targets, sources: Vec::new() });
        }
        self.now = self.now + after;
        for (index, page) in pages.iter().enumerate() {
            let outcome = page.clone().and_then(|page| PageReader::read(page.as_bytes()));
            self.fleet.apply(self.now, Input::Scrape { target: name(index), outcome, took: None });
        }
        self.fleet.apply(self.now, Input::Tick { wall: self.now });
        if self.now.floor(MINUTE) > self.now - after {
            self.save();
        }
    }

    fn save(&mut self) {
        for answer in self.store.save(self.now, self.fleet.take_save(Extent::Checkpoint)).unwrap() {
            self.fleet.apply(self.now, Input::Answer(answer));
        }
    }

    /// Moves each threshold by two nanoseconds, so that all the past is judged anew from the curves.
    pub fn recount(&mut self) {
        self.settings.slos.iter_mut().flat_map(|slo| &mut slo.threshold).for_each(|it| *it += 2e-9);
        self.fleet.apply(self.now, Input::Settings(self.settings.clone()));
        self.save();
    }

    /// Books the last delta, which otherwise waits for a next page.
    pub fn settle(&mut self) {
        self.fleet.settle(self.now);
    }

    pub fn pool(&self) -> PoolReport {
        self.fleet.report(self.now).pools.remove(0)
    }
}
