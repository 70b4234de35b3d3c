use std::collections::BTreeSet;
use std::fs;

use insta::assert_snapshot;
use serde_json::{Value, json};

use super::{Desk, HOSTILE, Run};
use crate::support::exporter::Metrics;
use crate::support::recordings;
use crate::support::server::Vllm;

const START: i64 = 1_790_000_000_000;

/// Writes a page for each of these seconds, with one more slow request finished before each.
fn serve_slowly(desk: &Desk, folder: &str, model: &str, seconds: impl IntoIterator<Item = i64>) {
    let vllm = Vllm::new(model);
    for second in seconds {
        vllm.finish(0, 1);
        desk.write(&format!("{folder}/{}.prom", START + second * 1_000), vllm.page());
    }
}

fn slo<'a>(report: &'a Value, name: &str) -> &'a Value {
    let slos = report["pools"][0]["slos"].as_array().unwrap();
    slos.iter().find(|slo| slo["name"] == name).unwrap()
}

fn each(list: &Value, key: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[key].clone()).collect()
}

/// Quantiles are estimates that tuning moves, so a transcript leaves their columns out.
fn without_quantiles(run: &Run) -> String {
    let cut = |paragraph: &str| {
        let Some(column) = paragraph.lines().find_map(|line| line.find(" p50 ")) else {
            return paragraph.to_owned();
        };
        let start =
            |line: &str| line.chars().take(column).collect::<String>().trim_end().to_owned();
        let rows = paragraph.lines().skip(1).map(start).filter(|row| !row.is_empty());
        rows.map(|row| row + " …").collect::<Vec<_>>().join("\n")
    };
    run.transcript().split("\n\n").map(cut).collect::<Vec<_>>().join("\n\n")
}

#[test]
fn an_estimate_has_its_bounds_beneath_it() {
    let desk = Desk::new();
    serve_slowly(&desk, "gpu", "llama", [0, 5]);
    desk.write("config.yaml", "slos: [{name: a, indicator: ttft, threshold: 3s, objective: 0.9}]");
    // One sample, between the bounds 2.5 s and 5 s, with no later page to confirm its sum.
    let run = desk.run("replay gpu --config.file config.yaml");
    let beneath =
        |row: &str| run.stdout.lines().skip_while(|line| !line.starts_with(row)).nth(1).unwrap();
    assert_eq!(beneath("  First token").matches("2.50 s to 5.00 s").count(), 3);
    assert!(
        beneath("  a  ")
            .split_whitespace()
            .eq(format!("0 to 1{}", " 0× to 10.0×".repeat(5)).split(' ')),
        "{}",
        run.stdout
    );
}

#[test]
fn mixed_traffic_shows_both_weightings_and_is_not_congested() {
    let run = Desk::with(&["v035_a_mixed"]).run("replay v035_a_mixed");
    // By the pages' own differences. Their clients measured 56.18 and 25.40.
    run.assert_says("Request-weighted  56.58 ms");
    run.assert_says("Token-weighted    25.46 ms");
    assert!(!run.stdout.contains("CONGESTED"));
    assert_snapshot!(without_quantiles(&run));
}

#[test]
fn speculation_is_told_from_slow_tokens() {
    let run = Desk::with(&["v035_d_spec_decode"]).run("replay v035_d_spec_decode");
    run.assert_says("Token-weighted    9.35 ms");
    run.assert_says("Outputs come every 23.55 ms and hold 2.52 tokens each.");
}

#[test]
fn an_overload_is_congested() {
    let run = Desk::with(&["v035_b_overload"]).run("replay v035_b_overload");
    run.assert_says("\nStatus: CONGESTED\n");
    run.assert_says("9.87 s");
    assert_snapshot!(without_quantiles(&run));
}

#[test]
fn congestion_is_stated_even_beside_a_worse_state() {
    let desk = Desk::with(&["v035_b_overload"]);
    let (last, _) = recordings::pages("v035_b_overload").pop().unwrap();
    desk.write(&format!("v035_b_overload/{}.error", last + 2_000), "connect: refused");
    desk.run("replay v035_b_overload").assert_says("\nStatus: CONGESTED and DOWN\n");
}

#[test]
fn a_hang_is_suspected_while_it_lasts() {
    // From the recording's own log of events.
    const ENGINE_RESUMED: i64 = 1_798_178_581_492;
    let desk = Desk::with(&["v035_f_stall"]);
    desk.write("config.yaml", "health: {stall_after: 10s}");
    for (millis, page) in recordings::pages("v035_f_stall") {
        if millis < ENGINE_RESUMED {
            desk.write(&format!("hung/{millis}.prom"), page);
        }
    }
    let during = desk.run("replay hung --config.file config.yaml");
    during.assert_says("STALLED (suspected)");
    assert_snapshot!(without_quantiles(&during));
    let after = desk.run("replay v035_f_stall --config.file config.yaml");
    assert!(!after.stdout.contains("uspected"), "{}", after.stdout);
}

#[test]
fn the_three_formats_agree() {
    let desk = Desk::with(&["v035_c_restart"]);
    desk.run("replay v035_c_restart").assert_says("1 restart.");
    assert_eq!(desk.replay("v035_c_restart")["targets"][0]["restarts_total"], 1);
    let metrics = Metrics::parse(&desk.run("replay v035_c_restart --format prometheus").stdout);
    assert_eq!(metrics.sum("target_restarts_total", &[("target", "v035_c_restart")]), Some(1.0));
    assert_eq!(desk.list("."), ["v035_c_restart"], "a replay stores nothing");
}

#[test]
fn damaged_files_are_named_and_change_no_count() {
    let desk = Desk::with(&["v035_a_mixed"]);
    let whole = desk.replay("v035_a_mixed");
    let pages = recordings::pages("v035_a_mixed");
    let name = |index: usize| format!("v035_a_mixed/{}.prom", pages[index].0);
    let cut = |index: usize, after: &str, keep: usize| {
        let page = &pages[index].1;
        page[..page.find(after).unwrap() + keep].to_owned()
    };
    desk.write(&name(2), cut(2, "vllm:inter_token_latency_seconds_bucket{", 45));
    desk.write(&name(4), b"\x1f\x8b\xff\x00");
    desk.write(&name(5), "");
    desk.write(&name(7), pages[7].1.replace("le=\"0.5\"", "le=0.5"));
    desk.write(&name(9), cut(9, "# HELP vllm:inter_token_latency_seconds ", 0));
    fs::remove_file(desk.path(&name(11))).unwrap();
    fs::create_dir(desk.path(&name(11))).unwrap();

    let run = desk.run("replay v035_a_mixed --format json");
    assert_eq!((run.code, run.stderr.lines().count()), (Some(0), 6), "{}", run.stderr);
    for index in [2, 4, 5, 7, 9, 11] {
        assert!(run.stderr.contains(&name(index)), "{}", run.stderr);
    }
    let report: Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!(slo(&report, "ttft")["events_total"], 50.0);
    assert_eq!(slo(&report, "tpot")["events_total"], slo(&whole, "tpot")["events_total"]);
    assert_eq!(slo(&report, "availability")["bad_events_total"]["upper"], 0.0);
}

#[test]
fn a_run_of_damaged_files_does_not_look_healthy() {
    let desk = Desk::new();
    serve_slowly(&desk, "gpu", "llama", [0, 5]);
    let states = [10, 15, 20].map(|second| {
        desk.write(&format!("gpu/{}.prom", START + second * 1_000), "");
        desk.replay("gpu")["targets"][0]["state"].take()
    });
    assert_eq!(states, ["up", "up", "down"]);
}

#[test]
fn a_fleet_says_why_each_target_is_down() {
    let desk = Desk::new();
    for folder in ["fleet/a", "fleet/b", "fleet/c"] {
        serve_slowly(&desk, folder, "llama", [0, 5]);
    }
    desk.write(&format!("fleet/b/{}.error", START + 10_000), "timeout: no answer within 4s\n");
    desk.write(&format!("fleet/c/{}.error", START + 10_000), "curl: (7) \x1b[31mrefused");
    desk.write(&format!("fleet/other/{START}.prom"), "tgi_queue_size 1\n");
    desk.write("fleet/notes.txt", "ignored");
    desk.write("fleet/a/latest.prom", "ignored");
    let run = desk.run("replay fleet");
    run.assert_says("timeout: no answer within 4s");
    run.assert_is_tame();
    assert_snapshot!(without_quantiles(&run));
}

#[test]
fn folders_of_one_name_stay_apart_and_one_folder_counts_once() {
    let desk = Desk::new();
    serve_slowly(&desk, "east/gpu", "llama", [0, 5, 10]);
    serve_slowly(&desk, "west/gpu", "llama", [1, 6]);
    desk.write(
        "config.yaml",
        "group_by: [role]\ntargets: [{url: 'gpu:1', name: gpu, labels: {role: decode}}]",
    );
    let report = desk.replay("east west ./east/gpu/ --config.file config.yaml");
    assert_eq!(each(&report["targets"], "name"), json!(["east/gpu", "west/gpu"]));
    assert_eq!(each(&report["pools"], "pool"), json!(["llama/decode"]));
    assert_eq!(slo(&report, "ttft")["events_total"], 3.0);
    assert_eq!(report["timestamp_seconds"], (START / 1_000 + 10) as f64);
}

#[test]
fn a_slow_recording_is_not_all_gaps() {
    let desk = Desk::new();
    serve_slowly(&desk, "gpu", "llama", (0..=60).map(|step| step * 120));
    let report = desk.replay("gpu");
    let hour = &slo(&report, "ttft")["windows"][2];
    assert_eq!(hour["window"], "1h");
    assert!(hour["coverage_ratio"].as_f64().unwrap() > 0.95, "{hour}");
    // Every request misses an objective of 99%, and no part of that is a guess.
    assert!(hour["burn_rate"]["lower"].as_f64().unwrap() > 99.0, "{hour}");
    assert_eq!(slo(&report, "ttft")["alert_active"]["ticket"], true);
}

#[test]
fn a_stray_file_from_another_age_does_no_harm() {
    let desk = Desk::new();
    serve_slowly(&desk, "gpu", "llama", [-START / 1_000, 0, 5, 10, 200_000_000_000]);
    assert_eq!(desk.replay("gpu")["targets"][0]["state"], "up");
}

#[test]
fn hostile_names_are_shown_as_text() {
    let desk = Desk::new();
    serve_slowly(&desk, "fleet/\x1b]0;x\x07", HOSTILE, [0, 5]);
    desk.write(&format!("fleet/\x1b]0;x\x07/{}.prom", START + 1), "# \nbad\x1b[2J{");
    let text = desk.run("replay fleet");
    text.assert_says(r"== \u{1b}[2J\u{9b}31m<script>\nStatus: SERVING\u{202e} ==");
    text.assert_is_tame();
    desk.run("replay fleet --format json").assert_is_tame();
    assert_eq!(desk.replay("fleet")["pools"][0]["pool"], HOSTILE.replace("\\n", "\n"));
}

#[test]
fn nothing_to_replay_is_an_error() {
    let desk = Desk::new();
    desk.write("notes/about.txt", "");
    desk.write("broken/1790000000000.prom", "\0\0\0");
    let commands = ["replay missing", "replay notes", "replay notes/about.txt", "replay broken"];
    assert_snapshot!(desk.transcript(&commands));
}

#[test]
fn a_closed_output_is_a_quiet_exit() {
    let desk = Desk::new();
    serve_slowly(&desk, "gpu", "llama", [0, 5]);
    for format in ["text", "json", "prometheus"] {
        let (_, writer) = std::io::pipe().unwrap();
        let output =
            desk.command(&format!("replay gpu --format {format}")).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()), "{format}");
    }
}

/// Each field under `value`, by its path.
fn fields(path: &str, value: &Value, found: &mut BTreeSet<String>) {
    match value {
        Value::Array(items) => {
            items.iter().for_each(|item| fields(&format!("{path}[]"), item, found))
        }
        Value::Object(object) => {
            found.insert(format!(
                "{path}: {}",
                object.keys().cloned().collect::<Vec<_>>().join(" ")
            ));
            // Every distribution has the same fields.
            let inner = object
                .iter()
                .filter(|(key, each)| each.get("p50").is_none() || *key == "ttft_seconds");
            inner.for_each(|(key, each)| fields(&format!("{path}.{key}"), each, found));
        }
        _ => {}
    }
}

/// Programs read these, so a field may be added here but never removed or renamed.
#[test]
fn the_reports_fields_are_those_released() {
    let run = Desk::with(&["v035_a_mixed"]).run("replay v035_a_mixed --format json");
    let mut found = BTreeSet::new();
    fields("report", &serde_json::from_str(&run.stdout).unwrap(), &mut found);
    assert_snapshot!(Vec::from_iter(found).join("\n"));
}
