//! SLOs and exclusions in files of their own.

use std::fs;

use vllm_slo_exporter::config::Config;

const CHAT: &str = "slos:\n  - {name: chat, indicator: ttft, threshold: 1s, objective: 99%}\n";

fn load(files: &[(&str, &str)]) -> Result<Config, String> {
    let folder = tempfile::Builder::new().prefix("teams [1]").tempdir().unwrap();
    fs::create_dir(folder.path().join("slos")).unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    let config = Config::load(Some(&folder.path().join("config.yaml")), &Default::default());
    config.map_err(|error| error.0.replace(&format!("{}/", folder.path().display()), ""))
}

#[test]
fn each_file_counts_once_and_may_exclude_the_slos_of_another() {
    let exclusion = "exclusions: [{from: 2026-11-03, to: 2026-11-04, reason: move, slos: [chat]}]";
    let config = load(&[
        ("config.yaml", "slo_files: ['slos/*.yaml', slos/b.yaml, 'none/*']"),
        ("slos/a.yaml", exclusion),
        ("slos/b.yaml", CHAT),
        ("slos/empty.yaml", "# Nothing yet.\n"),
        ("slos/.b.yaml", "an editor's: ["),
    ]);
    let Config { settings, warnings, .. } = config.unwrap();
    assert_eq!((settings.slos.len(), settings.exclusions.len()), (1, 1));
    assert!(
        warnings.iter().any(|warning| warning.contains("slo_files[2]: this matches no file")),
        "{warnings:?}"
    );
}

#[test]
fn an_error_names_its_file_and_line() {
    let refusal = |second: &str| {
        load(&[
            ("config.yaml", "slo_files: ['slos/*']"),
            ("slos/a.yaml", CHAT),
            ("slos/b.yaml", second),
        ])
        .unwrap_err()
    };
    let twice = refusal(&format!("# Ours.\n{CHAT}"));
    assert!(
        twice.starts_with("slos/b.yaml, line 3") && twice.contains("first in slos/a.yaml, line 2"),
        "{twice}"
    );
    assert!(refusal("slos:\n  - name: x\n    indicator: tft\n").starts_with("slos/b.yaml, line 3"));
    assert!(refusal("\ntargets: [gpu-1:8000]").starts_with("slos/b.yaml, line 2"));
    let missing = load(&[("config.yaml", "slo_files: [gone.yaml]")]).unwrap_err();
    assert!(
        missing.starts_with("config.yaml, line 1") && missing.contains("gone.yaml"),
        "{missing}"
    );
}
