//! What the Debian package installs.

use std::path::Path;
use std::process::Command;

use clap_complete::Shell;
use vllm_slo_exporter::app::cli;
use vllm_slo_exporter::config::Config;

use crate::support::exporter::BINARY;
use crate::support::{generated, tools};

const NAME: &str = "vllm-slo-exporter";
const UNIT: &str = "systemd/vllm-slo-exporter.service";

#[test]
fn each_man_page_is_current() {
    let mut root = cli::definition().disable_help_subcommand(true);
    root.build();
    for command in root.get_subcommands().filter(|command| !command.is_hide_set()).chain([&root]) {
        let man = clap_mangen::Man::new(command.clone()).source(NAME);
        let mut page = Vec::new();
        man.render(&mut page).unwrap();
        let path = format!("systemd/generated/{}", man.get_filename());
        generated::assert_current(&path, &String::from_utf8(page).unwrap());
    }
}

#[test]
fn each_completion_is_current() {
    for shell in [Shell::Bash, Shell::Fish, Shell::Zsh] {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut cli::definition(), NAME, &mut script);
        let path = format!("systemd/generated/completion.{shell}");
        generated::assert_current(&path, &String::from_utf8(script).unwrap());
    }
}

#[test]
fn the_packaged_config_loads_with_and_without_its_example() {
    let packaged = std::fs::read_to_string("systemd/config.yaml").unwrap();
    let uncommented =
        ["prometheus", "otlp", "slos", "  "].iter().fold(packaged.clone(), |text, start| {
            text.replace(&format!("\n#{start}"), &format!("\n{start}"))
        });
    for (text, slos) in [(packaged, 0), (uncommented, 1)] {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        let config = Config::load(Some(file.path()), &Default::default()).unwrap();
        assert_eq!((config.targets.len(), config.settings.slos.len()), (1, slos));
        assert_eq!(config.warnings, [""; 0]);
    }
}

#[test]
fn every_packaged_file_exists() {
    let manifest = std::fs::read_to_string("Cargo.toml").unwrap();
    let (_, assets) = manifest.split_once("assets = [").unwrap();
    let sources: Vec<_> =
        assets.lines().filter_map(|line| line.strip_prefix("    [\"")?.split('"').next()).collect();
    assert!(sources.len() > 5);
    for source in sources.into_iter().filter(|source| !source.starts_with("target/")) {
        assert!(glob::glob(source).unwrap().next().is_some(), "{source} is missing");
    }
}

#[test]
#[ignore = "needs systemd-analyze"]
fn the_unit_is_valid_and_has_an_exposure_of_at_most_two() {
    let folder = tempfile::tempdir().unwrap();
    let unit = folder.path().join(Path::new(UNIT).file_name().unwrap());
    let text = std::fs::read_to_string(UNIT).unwrap();
    std::fs::write(&unit, text.replace(&format!("/usr/bin/{NAME}"), BINARY)).unwrap();
    let analyze =
        |args: [&str; 3]| tools::run(Command::new("systemd-analyze").args(args).arg(&unit));
    // Without `--recursive-errors`, a misspelt key is only a warning.
    analyze(["verify", "--recursive-errors=no", "--man=no"]);
    analyze(["security", "--offline=true", "--threshold=20"]);
}
