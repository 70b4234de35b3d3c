//! `report` and `suggest`, on recordings and on the store of a stopped exporter.

use std::fs;

use serde_json::Value;

use super::{Desk, HOSTILE};
use crate::support::exporter::{Launch, Signal};
use crate::support::server::Vllm;

const INCIDENTS: &str = "v035_h_incidents";
const CONFIG: &str = "
history: {timezone: Asia/Tokyo}
slos:
  - name: first-token
    indicator: ttft
    threshold: 2.5s
    objective: 99%
    description: Chat feels instant
    runbook_url: https://wiki.example.com/chat
";

fn json(desk: &Desk, arguments: &str) -> Value {
    let run = desk.run(&format!("{arguments} --format json"));
    assert_eq!(run.code, Some(0), "{}", run.transcript());
    serde_json::from_str(&run.stdout).unwrap()
}

#[test]
fn a_recording_of_real_outages_gives_its_incidents() {
    let desk = Desk::with(&[INCIDENTS]);
    desk.write("config.yaml", CONFIG);
    let report = json(&desk, &format!("report {INCIDENTS} --config.file config.yaml"));
    let replayed = desk.replay(&format!("{INCIDENTS} --config.file config.yaml"));
    for (slo, live) in report["slos"]
        .as_array()
        .unwrap()
        .iter()
        .zip(replayed["pools"][0]["slos"].as_array().unwrap())
    {
        let difference = slo["events"].as_f64().unwrap() - live["events_total"].as_f64().unwrap();
        assert!(difference.abs() < 1e-6, "{}: {difference}", slo["slo"]);
    }
    let commands = [
        "report --fail-on-miss",
        "report --format markdown --last 1h --slo first-token",
        "suggest --objective 95%",
    ];
    let commands = commands.map(|each| format!("{each} {INCIDENTS} --config.file config.yaml"));
    insta::assert_snapshot!(desk.transcript(&commands.each_ref().map(String::as_str)));
}

#[test]
fn a_bad_question_is_refused_by_name() {
    let desk = Desk::with(&["v035_c_restart"]);
    desk.write("zone.yaml", "history: {timezone: Europe/Berln}");
    desk.write("empty/notes.txt", "");
    insta::assert_snapshot!(desk.transcript(&[
        "report --month 2026-13",
        "report --from 03/11/2026",
        "report --month 2026-11 --last 7d",
        "report --last 7",
        "suggest --objective 101%",
        "report v035_c_restart --from 2026-11-03 --to 2026-11-01",
        "report v035_c_restart --from 1990-01-01 --to 2026-11-01",
        "report v035_c_restart --config.file zone.yaml",
        "report v035_c_restart --pool nobody",
        "suggest v035_c_restart --slo tft",
        "report v035_c_restart --storage.path empty",
        "report --storage.path empty",
        "report --storage.path missing",
        "report --target gpu-1:8000",
    ]));
}

#[test]
fn names_stay_text_in_every_format() {
    let (desk, name) = (Desk::new(), format!("=1+1|*{HOSTILE}"));
    let vllm = Vllm::new(&name);
    for step in 0..4_i64 {
        desk.write(&format!("pages/{}.prom", 1_800_000_000_000 + step * 5_000), vllm.page());
        vllm.finish(1_000, 2);
    }
    desk.write("config.yaml", "slos: [{name: '@sum', indicator: ttft, threshold: 1s, objective: 99%, description: '- <b>\"x\", y'}]");
    let run = |arguments: &str| {
        let run = desk.run(&format!("{arguments} pages --config.file config.yaml"));
        run.assert_is_tame();
        run.stdout
    };
    let csv = run("report --format csv");
    let row = csv::Reader::from_reader(csv.as_bytes()).into_records().next().unwrap().unwrap();
    assert!(
        row[0].starts_with("'=1+1")
            && &row[1] == "'@sum"
            && row.iter().any(|cell| cell == "'- <b>\"x\", y"),
        "{row:?}"
    );
    assert_eq!((&row[6], &row[7]), ("3006", "6"));
    let (markdown, html) = (run("report --format markdown"), run("report --format html"));
    assert!(markdown.contains(r"## =1+1\|\*") && markdown.contains("\n\\- \\<b\\>"), "{markdown}");
    assert!(!html.contains("<script") && !html.contains("<b>") && html.contains("<svg"), "{html}");
    assert!(
        run("report").contains("Only a moment of this period was watched")
            && run("report --format json").contains(r"\u202e")
    );

    let text = run("suggest");
    desk.write("config.yaml", &text[text.find("slos:").unwrap()..]);
    assert_eq!(
        desk.replay("pages --config.file config.yaml")["pools"][0]["slos"][0]["indicator"],
        "ttft"
    );
}

fn contents(desk: &Desk, folder: &str) -> Vec<(String, Vec<u8>)> {
    let read =
        |name: String| (name.clone(), fs::read(desk.path(&format!("{folder}/{name}"))).unwrap());
    desk.list(folder).into_iter().map(read).collect()
}

#[test]
fn a_stopped_exporter_reports_by_its_own_slos_and_its_store_is_left_unchanged() {
    for signal in [Signal::TERM, Signal::KILL] {
        let (desk, vllm) = (Desk::new(), Vllm::new("m"));
        let (server, store) = (vllm.serve(), desk.path("store"));
        let config = format!("{CONFIG}scrape: {{interval: 100ms}}\ntargets: ['{}']", server.url());
        let mut exporter =
            Launch::with_config(&config).args(&["--storage.path", store.to_str().unwrap()]).start();
        exporter.wait_for_value("target_up", &[], 1.0);
        vllm.finish(95, 5);
        exporter.wait_for_value("events_total", &[("slo", "first-token")], 100.0);
        let live = json(&desk, &format!("report --url {}/report", exporter.address));
        let refused = desk.run("report --storage.path store");
        assert!(refused.code == Some(2) && refused.stderr.contains("--url"), "{}", refused.stderr);
        exporter.stop(signal);

        let before = contents(&desk, "store");
        let stopped = json(&desk, "report --storage.path store");
        for report in [&live, &stopped] {
            let slo = &report["slos"][0];
            assert_eq!(
                (&report["timezone"], &slo["description"]),
                (&"Asia/Tokyo".into(), &"Chat feels instant".into())
            );
            assert_eq!(
                (&slo["events"], &slo["bad_events"]["lower"], &slo["verdict"]),
                (&100.0.into(), &5.0.into(), &"missed".into())
            );
        }
        desk.write("other.yaml", CONFIG.replace("2.5s", "5s"));
        assert_eq!(
            json(&desk, "report --storage.path store --config.file other.yaml")["slos"][0]["verdict"],
            "met"
        );
        assert_eq!(json(&desk, "suggest --storage.path store")["suggestions"][0]["events"], 100.0);
        assert!(contents(&desk, "store") == before);
    }
}

#[test]
fn a_store_of_the_first_release_is_read_and_not_upgraded() {
    let (desk, sample) = (Desk::new(), "tests/data/store");
    for file in fs::read_dir(format!("{sample}/format-1-killed")).unwrap().flatten() {
        desk.write(
            &format!("store/{}", file.file_name().display()),
            fs::read(file.path()).unwrap(),
        );
    }
    desk.write("config.yaml", fs::read(format!("{sample}/config.yaml")).unwrap());
    let before = contents(&desk, "store");
    let report = json(&desk, "report --storage.path store --config.file config.yaml");
    let counts: Value =
        serde_json::from_slice(&fs::read(desk.path("store/counts.json")).unwrap()).unwrap();
    for (name, expected) in counts.as_object().unwrap() {
        let slo =
            report["slos"].as_array().unwrap().iter().find(|slo| slo["slo"] == **name).unwrap();
        assert!(
            (slo["events"].as_f64().unwrap() - expected["events"].as_f64().unwrap()).abs() < 1e-6,
            "{slo}"
        );
    }
    assert!(contents(&desk, "store") == before);
}
