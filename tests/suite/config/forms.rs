//! The ways in which people write and save the same configuration.

use vllm_slo_exporter::config::Config;

use super::{EXAMPLE, labels, parse};

#[track_caller]
fn assert_same(clean: &str, others: &[&str]) {
    for other in others {
        assert_eq!(format!("{:?}", parse(other)), format!("{:?}", parse(clean)), "{other}");
    }
}

#[test]
fn an_empty_file_or_section_is_the_defaults() {
    let sections = "scrape:\ntargets:\ndiscovery:\n  dns:\ngroup_by:\nexpect:\nwindows: []\nslos:\n  -\n\
                    health: {}\ncongestion: {}\nprobes: ~\ndefault_slos:";
    assert_same("{}", &["", "\n", "# nothing yet\n", "---\n", sections]);
}

#[test]
fn values_are_read_as_people_type_them() {
    let clean =
        "slos: [{name: a, indicator: ttft, threshold: 500ms, objective: 0.999, alerts: ticket}]";
    assert_same(
        clean,
        &[
            "slos:\n  name: a\n  indicator: TTFT\n  threshold: 0.5s\n  objective: 99.9 %\n  alerts: Ticket",
            "slos:\n- name:\ta\n  indicator: ttft \n  threshold: 500 MS\t# tab\n  objective: '99.9%'\n  \
             alerts: ticket\n  period: 30 days",
            "{\n\t\"slos\": [{\"name\": \"a\", \"indicator\": \"ttft\", \"threshold\": \"0.5 s\",\n\t\t\
             \"objective\": 0.999, \"alerts\": \"ticket\", \"min_bad_events\": \"5\"}]\n}",
        ],
    );
    assert_same(
        "default_slos: false",
        &["default_slos: False", "default_slos: no", "default_slos: 'OFF'"],
    );
    assert_same("windows: [1m, 1h]", &["windows: [60m, 60s, 1M]"]);
    assert_same("scrape: {max_body_size: 1048576}", &["scrape: {max_body_size: 1 mib}"]);
}

#[test]
fn a_label_keeps_the_spelling_of_a_number() {
    let config =
        parse("targets: {url: a:8000, labels: {a: 1.10, b: 007, c: 0x1F, d: True, e: 1e3, f: ''}}");
    let expected =
        [("a", "1.10"), ("b", "007"), ("c", "0x1F"), ("d", "True"), ("e", "1e3"), ("f", "")];
    assert_eq!(*config.targets[0].target.labels, labels(&expected));
}

#[test]
fn anchors_and_merge_keys_are_followed() {
    assert_same(
        "slos:
  - {name: a, indicator: ttft, threshold: 1s, objective: 0.99, labels: {team: 1.10}}
  - {name: b, indicator: ttft, threshold: 2s, objective: 0.99, labels: {team: 1.10}}",
        &["slos:
  - &first {name: a, indicator: ttft, threshold: 1s, objective: 0.99, labels: {team: 1.10}}
  - {name: b, <<: [{threshold: 2s}, *first]}"],
    );
}

#[test]
fn the_example_saved_on_windows_means_the_same() {
    let folder = tempfile::tempdir().unwrap();
    let load = |bytes: &[u8]| {
        let file = folder.path().join("config.yaml");
        std::fs::write(&file, bytes).unwrap();
        format!("{:?}", Config::load(Some(&file), &Default::default()).unwrap())
    };
    let clean = std::fs::read_to_string(EXAMPLE).unwrap();
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(load(windows.as_bytes()), load(clean.as_bytes()));
    assert_eq!(load(&utf16), load(clean.as_bytes()));
}

/// The first release loads each of these.
#[test]
fn what_libyaml_takes_beyond_the_standard_still_loads() {
    assert_same(
        "targets: [{url: 'a:1', name: x, labels: {x: '-', y: 'b#c'}}, 'b:1']",
        &[
            "targets: [{url: a:1, name: x, labels: {x: -, y: b#c}},#one\n b:1]#two",
            "targets: [\n\t{url: a:1, name: x,\n\t# a note\n\n\t labels: {x: -, y: b#c}},\n\tb:1,\n\t]\n",
            "targets:\n- url: a:1\n  name: &n \"x\"#one\n  labels:\n    *n: '-'\n    y: |-#two\n      b#c\n- b:1",
            "targets: [{url: a:1, name: x, labels: {x: -, y: b#c}}, b:1]\n\u{feff}# the next file\n",
            "targets: [{url: a:1, ?name: x, labels: {x: -, y: b#c}}, b:1]",
            "scrape: {}\u{2028}targets: [{url: a:1, name: x, labels: {x: -, y: b#c}}, b:1]",
        ],
    );
    let many: String = (0..20_000).map(|n| format!("\tgpu-{n}:8000,\n")).collect();
    assert_eq!(parse(&format!("targets: [\n{many}]")).targets.len(), 20_000);
    // Without its tab, the second line would be a valid key of the top level.
    let error = Config::parse("scrape:\n\ttargets: [a:1]").unwrap_err().0;
    assert!(error.contains("line 2") && error.contains("indented with a tab"), "{error}");
}
