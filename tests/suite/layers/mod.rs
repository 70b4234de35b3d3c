//! Imports point one way, and the core has no I/O and no clock.

use std::fs;
use std::path::Path;

/// Each line under `src/<folder>` that holds one of these texts, outside comments.
fn uses(folder: &str, forbidden: &[&str]) -> Vec<String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(folder);
    let files: Vec<_> =
        glob::glob(&format!("{}/**/*.rs", root.display())).unwrap().flatten().collect();
    assert!(!files.is_empty(), "{folder} has no source");
    let mut found = Vec::new();
    for file in files {
        let source = fs::read_to_string(&file).unwrap();
        let code = source.lines().filter(|line| !line.trim_start().starts_with("//"));
        let lines = code.filter(|line| forbidden.iter().any(|text| line.contains(text)));
        found.extend(lines.map(|line| format!("{}: {line}", file.display())));
    }
    found
}

#[track_caller]
fn assert_imports_one_way(parent: &str, modules: &[&str]) {
    for (index, module) in modules.iter().enumerate() {
        let later = modules[index + 1..].iter().map(|later| format!("{parent}{later}::"));
        let paths: Vec<String> = later
            .flat_map(|path| {
                [
                    format!("crate::{}", path.replace('/', "::")),
                    format!("super::{}", &path[parent.len()..]),
                ]
            })
            .collect();
        let paths: Vec<&str> = paths.iter().map(String::as_str).collect();
        assert_eq!(uses(&format!("{parent}{module}"), &paths), [""; 0]);
    }
}

#[test]
fn layers_import_one_way() {
    assert_imports_one_way("", &["core", "render", "config", "io", "app"]);
    assert_eq!(
        uses("sim", &["crate::core", "crate::render", "crate::config", "crate::io", "crate::app"]),
        [""; 0]
    );
}

#[test]
fn the_core_imports_along_the_flow_of_data() {
    let flow =
        ["exposition", "histogram", "window", "vllm", "baseline", "slo", "health", "pool", "fleet"];
    assert_imports_one_way("core/", &flow);
}

#[test]
fn the_core_has_no_io_and_no_clock() {
    let outside =
        ["Instant", "SystemTime", "std::fs", "std::net", "std::env", "tokio::", "tracing::"];
    assert_eq!(uses("core", &outside), [""; 0]);
}
