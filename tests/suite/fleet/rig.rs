//! A fleet with a clock that the test moves, and a store in memory.

use std::collections::BTreeMap;
use std::time::Duration;

use vllm_slo_exporter::config::Config;
use vllm_slo_exporter::config::inquiry::Parameters;
use vllm_slo_exporter::core::engine::{PageReader, Snapshot};
use vllm_slo_exporter::core::failure::{Failure, Reason};
use vllm_slo_exporter::core::fleet::{Fleet, Input};
use vllm_slo_exporter::core::history::Extent;
use vllm_slo_exporter::core::report::{
    BurnWindow, Figures, HistoryReport, PoolReport, Report, SloReport, Suggestions, TargetReport,
};
use vllm_slo_exporter::core::review::Inquiry;
use vllm_slo_exporter::core::settings::{Indicator, Settings, Slo};
use vllm_slo_exporter::core::target::{Phase, Source, Target};
use vllm_slo_exporter::core::time::Time;
use vllm_slo_exporter::io::store::Database;
use vllm_slo_exporter::sim::{Finished, Metrics, Shape};

/// Two hours after the simulator's default start time, so a first sight is a baseline.
pub const START: f64 = Shape::START_TIME + 7_200.0;

pub struct Rig {
    pub fleet: Fleet,
    pub now: Time,
    pub settings: Settings,
    pub store: Database,
    targets: Vec<Target>,
    last_scrapes: BTreeMap<String, Result<Snapshot, Failure>>,
}

pub fn target(name: &str) -> Target {
    let (id, labels) = (name.into(), Default::default());
    Target { id, name: name.into(), labels, source: None, phase: Phase::Running }
}

pub fn pod(name: &str, labels: &[(&str, &str)]) -> Target {
    let labels = labels.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
    Target { labels: std::sync::Arc::new(labels), source: Some("pods".into()), ..target(name) }
}

pub fn slo(indicator: Indicator, threshold: f64) -> Slo {
    Slo::new(indicator.into(), indicator, Some(threshold), 0.99)
}

pub fn with_slos(slos: impl IntoIterator<Item = Slo>) -> Settings {
    Settings { slos: slos.into_iter().collect(), ..Settings::default() }
}

pub fn settings(config: &str) -> Settings {
    Config::parse(config).unwrap().settings
}

pub fn server() -> Metrics {
    Metrics::new(Shape::new("m"))
}

pub fn server_without_start_time() -> Metrics {
    Metrics::new(Shape { start_time: None, ..Shape::new("m") })
}

/// Serves requests of 11 tokens, 20 ms apart.
pub fn serve(server: &mut Metrics, count: u32, ttft: f64) {
    (0..count).for_each(|_| server.serve(&Finished::steady(ttft, 11, 0.02)));
}

/// The page as a Ray node has it, with this server as one of its workers.
pub fn on_ray(worker: &str, server: &Metrics) -> String {
    let label = format!("{{WorkerId=\"{worker}\",");
    let page = server.page();
    let lines = page.lines().filter(|line| line.starts_with("vllm:"));
    lines.map(|line| format!("ray_{}\n", line.replacen('{', &label, 1))).collect()
}

pub fn without(page: &str, names: &[&str]) -> String {
    let kept = page.lines().filter(|line| names.iter().all(|name| !line.contains(name)));
    kept.map(|line| format!("{line}\n")).collect()
}

#[track_caller]
pub fn assert_close(actual: Option<f64>, expected: f64, tolerance: f64) {
    let actual = actual.expect("the figure is absent");
    assert!((actual - expected).abs() <= tolerance, "{actual} is not {expected} ± {tolerance}");
}

impl Rig {
    pub fn new(settings: Settings, names: &[&str]) -> Self {
        Self::at(Time::from_seconds(START), settings, names)
    }

    pub fn at(now: Time, settings: Settings, names: &[&str]) -> Self {
        let fleet = Fleet::new(settings.clone(), now);
        let mut rig = Self {
            fleet,
            now,
            settings,
            store: Database::in_memory().unwrap(),
            targets: Vec::new(),
            last_scrapes: BTreeMap::new(),
        };
        rig.list(names.iter().map(|name| target(name)).collect());
        rig
    }

    pub fn list(&mut self, targets: Vec<Target>) {
        self.targets = targets.clone();
        let sources = vec![Source { name: "pods".into(), answered: true, error: None }];
        self.fleet.apply(self.now, Input::Targets { targets, sources });
    }

    pub fn reload(&mut self, settings: Settings) {
        self.settings = settings.clone();
        self.fleet.apply(self.now, Input::Settings(settings));
    }

    pub fn wait(&mut self, seconds: f64) {
        self.now = self.now + Duration::from_secs_f64(seconds);
        self.fleet.apply(self.now, Input::Tick { wall: self.now });
    }

    /// Lets time pass, in which each target is scraped with the same result as last time.
    pub fn go_on(&mut self, seconds: f64) {
        let steps = (seconds / self.settings.scrape_interval.as_secs_f64()).ceil();
        let (start, millis) = (self.now, seconds * 1e3);
        for step in 1..=steps as u32 {
            self.now =
                start + Duration::from_millis((millis * f64::from(step) / steps).round() as u64);
            self.wait(0.0);
            self.last_scrapes
                .clone()
                .into_iter()
                .for_each(|(target, outcome)| self.scraped(&target, outcome));
        }
    }

    pub fn scraped(&mut self, target: &str, outcome: Result<Snapshot, Failure>) {
        self.last_scrapes.insert(target.to_owned(), outcome.clone());
        self.fleet.apply(self.now, Input::Scrape { target: target.into(), outcome, took: None });
    }

    pub fn page(&mut self, target: &str, page: &str) {
        self.scraped(target, PageReader::read(page.as_bytes()));
    }

    /// Waits one interval, and scrapes the target `a`.
    pub fn next(&mut self, page: &str) {
        self.wait(self.settings.scrape_interval.as_secs_f64());
        self.page("a", page);
    }

    pub fn fail(&mut self, target: &str, reason: Reason) {
        self.scraped(target, Err(Failure::new(reason, "staged")));
    }

    /// Also gives the store's answers to the fleet.
    pub fn save(&mut self) {
        self.save_as(Extent::Checkpoint);
    }

    pub fn save_as(&mut self, extent: Extent) {
        for answer in self.store.save(self.now, self.fleet.take_save(extent)).unwrap() {
            self.fleet.apply(self.now, Input::Answer(answer));
        }
    }

    /// Loses all that was not saved, and starts again this many seconds later.
    pub fn crash(&mut self, seconds_away: f64) {
        self.now = self.now + Duration::from_secs_f64(seconds_away);
        self.fleet = Fleet::restore(self.settings.clone(), self.now, self.store.stored().unwrap());
        self.list(self.targets.clone());
    }

    pub fn settled(&mut self) -> &Self {
        self.fleet.settle(self.now);
        self
    }

    pub fn report(&self) -> Report {
        self.fleet.report(self.now)
    }

    #[track_caller]
    pub fn pool(&self) -> PoolReport {
        let mut pools = self.report().pools;
        assert_eq!(pools.len(), 1);
        pools.remove(0)
    }

    pub fn target(&self) -> TargetReport {
        self.report().targets.remove(0)
    }

    /// Of the longest window.
    pub fn figures(&self) -> Figures {
        self.pool().figures.pop().unwrap()
    }

    pub fn slo(&self, name: &str) -> SloReport {
        self.pool().slos.into_iter().find(|slo| slo.name == name).unwrap()
    }

    pub fn window(&self, slo: &str, window: &str) -> BurnWindow {
        self.slo(slo).windows.into_iter().find(|each| each.window == window).unwrap()
    }

    /// First tokens in the period, with everything booked.
    pub fn requests(&mut self) -> f64 {
        self.settled().window("ttft", "30d").events
    }

    fn inquire(&mut self, query: &str) -> Inquiry {
        self.settled();
        self.save();
        Parameters::of_query(query).inquiry(&[]).unwrap()
    }

    pub fn history(&mut self, query: &str) -> HistoryReport {
        let inquiry = self.inquire(query);
        self.store.past().unwrap().report(&inquiry, &self.settings).unwrap()
    }

    pub fn suggestions(&mut self, query: &str, objective: f64) -> Suggestions {
        let inquiry = self.inquire(query);
        self.store.past().unwrap().suggest(&inquiry, objective, &self.settings).unwrap()
    }

    pub fn pages(&self) -> bool {
        self.report().pools.iter().flat_map(|pool| &pool.slos).any(|slo| slo.alert_active.page)
    }

    pub fn log(&mut self) -> String {
        self.fleet.take_notices().into_iter().map(|notice| notice.message + "\n").collect()
    }
}
