//! A day of a fleet with restarts, an outage, a hang and pods that live for minutes, and the truth about it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

use vllm_slo_exporter::io::clock::wall_clock;
use vllm_slo_exporter::sim::{Finished, Metrics, Shape};

use crate::support::remote_write::{Batch, Database};

pub const MINUTES: u32 = 26 * 60;
/// `steady` is down from the first of these minutes up to the second, and hung in the same way.
pub const OUTAGE: (u32, u32) = (400, 430);
pub const HANG: (u32, u32) = (900, 920);
pub const SLOS: &str = "slos:
  - {name: on-bound, indicator: ttft, threshold: 500ms, objective: 90%, alerts: none}
  - {name: between, indicator: ttft, threshold: 600ms, objective: 90%, alerts: none}
";

pub struct History {
    pub began: f64,
    batches: Vec<Vec<u8>>,
    scrapes: usize,
    /// By model, the first-token latency of each request that a scrape shows.
    pub truth: BTreeMap<&'static str, Vec<f64>>,
}

/// One process, from the minute of its first scrape up to that after its last.
struct Life {
    model: &'static str,
    /// The labels of each that scrapes it, and how far into the minute that does.
    scrapers: Vec<(String, f64)>,
    minutes: (u32, u32),
    has_start_time: bool,
    /// Minutes in which it serves and is not scraped, and one in which its scrape fails.
    hole: Range<u32>,
    failed_scrape: Option<u32>,
    edit: fn(String) -> String,
}

fn life(model: &'static str, labels: &str, minutes: (u32, u32)) -> Life {
    Life {
        model,
        scrapers: vec![(labels.to_owned(), 7.25)],
        minutes,
        has_start_time: true,
        hole: 0..0,
        failed_scrape: None,
        edit: |page| page,
    }
}

fn lives() -> Vec<Life> {
    let steady = |minutes| life("steady", r#"job="vllm",instance="gpu-1:8000""#, minutes);
    // The second and third restart between two scrapes, the third after a life of two.
    let mut lives = vec![
        steady((0, OUTAGE.0)),
        steady((OUTAGE.1, 702)),
        steady((702, 704)),
        steady((1_100, MINUTES)),
    ];
    // Most of its scrapes are at a quarter of the interval that its outage was scraped at.
    let often = steady((704, 1_100));
    let scrapers = [7.25, 22.25, 37.25, 52.25].map(|phase| (often.scrapers[0].0.clone(), phase));
    lives.push(Life { scrapers: scrapers.into(), ..often });
    let holed = life("holed", r#"job="vllm",instance="gpu-5:8000""#, (500, 700));
    lives.push(Life { hole: 530..650, failed_scrape: Some(680), ..holed });
    for minutes in [(300, 360), (360, 363), (363, 400)] {
        let restarting = life("twice", r#"job="vllm",instance="gpu-6:8000""#, minutes);
        lives.push(Life { has_start_time: false, ..restarting });
    }
    for (number, first) in (0..).zip((100..1_400).step_by(53)) {
        let labels =
            format!(r#"job="pods",instance="10.0.0.{}:8000",pod="pod-{number}""#, number % 2);
        lives.push(Life {
            has_start_time: number % 3 > 0,
            ..life("churn", &labels, (first, first + 2 + number % 9))
        });
    }
    for minutes in [(1_000, 1_111), (1_111, 1_200)] {
        let views = [
            ("a", "a", "gpu-2:8000", 3.0),
            ("a", "b", "gpu-2:8000", 41.5),
            ("b", "a", "192.0.2.2:8000", 22.0),
        ];
        let scraper = |(job, replica, instance, phase)| {
            (format!(r#"job="{job}",replica="{replica}",instance="{instance}""#), phase)
        };
        lives.push(Life { scrapers: views.map(scraper).into(), ..life("thrice", "", minutes) });
    }
    for cluster in ["eu", "us"] {
        let labels = format!(r#"job="vllm",instance="localhost:8000",cluster="{cluster}""#);
        lives.push(Life { has_start_time: false, ..life("namesakes", &labels, (600, 660)) });
    }
    let relabelled = |page: String| {
        page.replace("vllm:", "kserve_vllm:").replace("model_name", "exported_model_name")
    };
    for instance in ["gpu-3:8000", "gpu-4:8000"] {
        let labels = format!(
            r#"job="otel",instance="collector:8889",exported_instance="{instance}",model_name="alias""#
        );
        lives.push(Life { edit: relabelled, ..life("renamed", &labels, (200, 260)) });
    }
    lives
}

pub static HISTORY: LazyLock<History> = LazyLock::new(|| {
    // So the outage and the hang end with the first scrape of a five-minute step, where reading only its last is worst.
    let began = (wall_clock().seconds() / 300.0).floor() * 300.0 - f64::from(MINUTES + 150) * 60.0;
    let (mut rng, lives, mut servers) = (fastrand::Rng::with_seed(13), lives(), BTreeMap::new());
    let mut history = History { began, batches: Vec::new(), scrapes: 0, truth: BTreeMap::new() };
    for minutes in Vec::from_iter(0..MINUTES).chunks(30) {
        let mut batch = Batch::default();
        for &minute in minutes {
            let start = began + f64::from(minute) * 60.0;
            let mut scrape = |target: &str, phase: f64, page: Option<&str>| {
                batch.scrape(target, start + phase, page);
                history.scrapes += 1;
            };
            scrape(
                r#"job="node",instance="node:9100""#,
                30.0,
                Some("process_start_time_seconds 1.6e9"),
            );
            if (OUTAGE.0..OUTAGE.1).contains(&minute) {
                scrape(&lives[0].scrapers[0].0, 7.25, None);
            }
            for (place, life) in lives
                .iter()
                .enumerate()
                .filter(|(_, life)| (life.minutes.0..life.minutes.1).contains(&minute))
            {
                let start_time = life.has_start_time.then_some(start - 12.0 - place as f64 / 100.0);
                let server = servers.entry(place).or_insert_with(|| {
                    Metrics::new(Shape { start_time, ..Shape::new(life.model) })
                });
                let mut scrapers = life.scrapers.clone();
                scrapers.sort_by(|left, right| left.1.total_cmp(&right.1));
                for (target, phase) in scrapers {
                    let is_hung = life.model == "steady" && (HANG.0..HANG.1).contains(&minute);
                    for _ in 0..if is_hung { 0 } else { rng.u32(4..12) } {
                        let ttft = 0.05 + 0.7 * rng.f64();
                        server.serve(&Finished::steady(ttft, rng.u32(2..30), 0.02));
                        history.truth.entry(life.model).or_default().push(ttft);
                    }
                    let running = |count: u8| {
                        format!("running{{engine=\"0\",model_name=\"steady\"}} {count}")
                    };
                    let page = (life.edit)(server.page())
                        .replace(&running(0), &running(u8::from(is_hung)));
                    if !life.hole.contains(&minute) {
                        scrape(
                            &target,
                            phase,
                            (life.failed_scrape != Some(minute)).then_some(&page),
                        );
                    }
                }
            }
        }
        history.batches.push(batch.encode());
    }
    history
});

pub fn loaded(program: &'static str, flags: &[&str]) -> Database {
    let mut database = Database::start(program, flags);
    HISTORY.batches.iter().for_each(|batch| database.write(batch));
    database.wait_for_scrapes(HISTORY.scrapes);
    database
}
