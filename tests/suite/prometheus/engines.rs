//! Every kind of engine in one real database.

use serde_json::Value;
use vllm_slo_exporter::io::clock::wall_clock;
use vllm_slo_exporter::sim::{Finished, Metrics, Shape};

use super::{first_json, run};
use crate::support::exporter::Launch;
use crate::support::remote_write::{Batch, Database, PROMETHEUS_3};
use crate::support::{pages, recordings};

const SLOS: &str = "slos:
  - {name: ttft, indicator: ttft, threshold: 1s, objective: 90%}
  - {name: tpot, indicator: tpot, threshold: 100ms, objective: 90%}
  - {name: itl, indicator: itl, threshold: 100ms, objective: 90%}
  - {name: queue, indicator: queue, threshold: 1s, objective: 90%}
";

fn report(database: &Database, config: &str) -> impl Fn(&str, &str) -> (f64, f64) + use<> {
    let (code, output) = run("report --format json --last 1d", &database.url(), config);
    assert_eq!(code, 0, "{output}");
    let report = first_json(&output);
    move |pool, slo| {
        let is_it = |each: &&Value| each["pool"] == pool && each["slo"] == slo;
        let found = report["slos"].as_array().unwrap().iter().find(is_it);
        let found = found.unwrap_or_else(|| panic!("{pool} {slo}: {report}"));
        let number = |value: &Value| value.as_f64().unwrap().round();
        (number(&found["events"]), number(&found["bad_events"]["lower"]))
    }
}

#[test]
#[ignore = "needs Prometheus 3"]
fn recordings_of_other_engines_count_the_same_through_prometheus() {
    let mut database = Database::start(PROMETHEUS_3, &[]);
    let (mut batch, mut scrapes, began) = (Batch::default(), 0, wall_clock().seconds() - 1_200.0);
    for (recording, target) in [
        ("sglang_101_a_mixed_seed1", r#"instance="sglang""#),
        ("dynamo_161_a_mixed_seed1", r#"instance="dynamo""#),
        ("dynamo_161_f_outages_seed1", r#"instance="outages""#),
        ("llamacpp_b9222_a_mixed_seed1", r#"instance="llamacpp""#),
    ] {
        let pages = recordings::pages(recording);
        for (millis, page) in &pages {
            batch.scrape(target, began + (millis - pages[0].0) as f64 / 1e3, Some(page));
            scrapes += 1;
        }
    }
    database.write(&batch.encode());
    database.wait_for_scrapes(scrapes);

    // The clients' counts. Each recording of Dynamo has a model of its own.
    let found = report(&database, SLOS);
    let events = |pool: &str| ["ttft", "tpot", "itl", "queue"].map(|slo| found(pool, slo).0);
    assert_eq!(events("example/model-8b"), [48.0, 39.0, 0.0, 48.0]);
    assert_eq!(events("SmolLM2-135M-Instruct"), [38.0, 34.0, 0.0, 0.0]);
    assert_eq!(found("SmolLM2-135M-Instruct", "errors"), (40.0, 2.0));
    assert_eq!((events("smol")[0], events("llamacpp")), (28.0, [0.0; 4]));
    for pool in ["example/model-8b", "SmolLM2-135M-Instruct", "llamacpp"] {
        assert!(matches!(found(pool, "availability"), (20.0.., 0.0)), "{pool}");
    }
    // New requests were turned away from the end of the worker's lease until its successor came.
    assert!((60.0..80.0).contains(&found("smol", "availability").1));

    let (code, output) = run("check", &database.url(), SLOS);
    assert!(code == 0 && !output.contains("Problem"), "{output}");
    // The other recordings are shorter, so their servers have gone.
    assert!(
        output.contains("== outages ==\nLooks like: a frontend of NVIDIA Dynamo\n"),
        "{output}"
    );
}

/// Hours ago, so that calm stretches are read by their last samples.
#[test]
#[ignore = "needs Prometheus 3"]
fn each_engines_counts_and_stalls_are_found_in_the_past() {
    let mut database = Database::start(PROMETHEUS_3, &[]);
    let (mut batch, mut scrapes) = (Batch::default(), 0);
    let began = (wall_clock().seconds() / 300.0).floor() * 300.0 - 5.0 * 3_600.0;
    let mut engine = Metrics::new(Shape { start_time: None, ..Shape::new("m") });
    for minute in 0..100_u32 {
        // From the 40th minute to the 50th, the engines that can show it hang.
        let (answers, held) =
            (minute.min(40) + minute.saturating_sub(50), u32::from((40..50).contains(&minute)));
        let rank =
            |rank| pages::sglang_rank(&format!("tp_rank=\"{rank}\""), answers, 10 * answers, held);
        let servers = [
            ("sglang", "sglang", pages::sglang(answers) + &rank(0) + &rank(1)),
            ("llamacpp", "llamacpp", pages::llamacpp(answers, 11 * answers, held)),
            ("trtllm", "trtllm", pages::trtllm(answers)),
            ("first-trtllm", "first-trtllm", pages::first_trtllm(answers)),
            ("nim", "nim", pages::nim(answers)),
            ("dynamo", "frontend", pages::dynamo("m", minute, 0.3).to_string()),
            ("dynamo", "worker", pages::as_dynamo_worker(&engine.page())),
        ];
        engine.serve(&Finished::steady(0.2, 11, 0.02));
        for (model, instance, page) in servers {
            let page = page.replace("=\"m\"", &format!("=\"{model}\""));
            batch.scrape(
                &format!("instance=\"{instance}\""),
                began + f64::from(minute) * 60.0 + 7.0,
                Some(&page),
            );
            scrapes += 1;
        }
        if minute % 20 == 19 {
            database.write(&std::mem::take(&mut batch).encode());
        }
    }
    database.wait_for_scrapes(scrapes);

    let found = report(&database, SLOS);
    let events = |pool: &str| ["ttft", "tpot", "itl", "queue"].map(|slo| found(pool, slo).0);
    for pool in ["sglang", "trtllm", "first-trtllm"] {
        assert_eq!(events(pool), [89.0, 89.0, 0.0, 89.0], "{pool}");
    }
    assert_eq!(events("nim"), [89.0, 0.0, 890.0, 0.0]);
    assert_eq!(events("dynamo"), [99.0, 0.0, 0.0, 0.0]);
    // A stall is suspected after its first minute, and ends with the page that holds no request.
    let pools = ["sglang", "llamacpp", "trtllm", "nim", "dynamo"];
    assert_eq!(pools.map(|pool| found(pool, "availability").1), [540.0, 540.0, 0.0, 0.0, 0.0]);

    let (_, output) = run("check", &database.url(), SLOS);
    assert!(output.contains("Series: without a prefix and under `dynamo_`"), "{output}");
}

#[test]
#[ignore = "needs Prometheus 3"]
fn a_frontend_that_died_before_the_start_is_an_outage_beside_its_workers() {
    let mut database = Database::start(PROMETHEUS_3, &[]);
    let (mut batch, began) = (Batch::default(), wall_clock().seconds() - 3_600.0);
    let frontend = pages::dynamo("m", 5, 0.3).to_string();
    let worker = pages::as_dynamo_worker(&Metrics::new(Shape::new("m")).page());
    for number in 0..=120 {
        let time = began + f64::from(number) * 30.0;
        batch.scrape(r#"instance="frontend""#, time, (number < 20).then_some(&*frontend));
        batch.scrape(r#"instance="worker""#, time, Some(&worker));
    }
    database.write(&batch.encode());
    database.wait_for_scrapes(242);
    let launch = Launch::with_args(&["--prometheus.url", &database.url()]);
    launch.start().wait_for_value("pool_state", &[("state", "down")], 1.0);
}
