//! Imports point one way, and the core has no I/O and no clock.

mod imports;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// Each line under `src/<folder>` that holds one of these texts, outside comments.
fn uses(folder: &str, forbidden: &[&str]) -> Vec<String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(folder);
    let files: Vec<_> =
        glob::glob(&format!("{}/**/*.rs", root.display())).unwrap().flatten().collect();
    assert!(!files.is_empty(), "{folder} has no source");
    let mut found = Vec::new();
    for file in files.into_iter().filter(|file| !file.ends_with("tests.rs")) {
        let source = fs::read_to_string(&file).unwrap();
        let code = source.lines().filter(|line| !line.trim_start().starts_with("//"));
        let lines = code.filter(|line| forbidden.iter().any(|text| line.contains(text)));
        found.extend(lines.map(|line| format!("{}: {line}", file.display())));
    }
    found
}

/// The imports within `parent` that lead from one of these modules to a later one.
fn against_the_order(parent: &str, modules: &[&str]) -> Vec<String> {
    let place = |file: &str| {
        let module = file.strip_prefix(parent)?.split('/').next()?;
        Some(modules.iter().position(|each| *each == module).expect(module))
    };
    let mut found = Vec::new();
    for (file, imported) in imports::graph() {
        let later = |other: &&String| place(&file).is_some_and(|own| place(other) > Some(own));
        found.extend(imported.iter().filter(later).map(|other| format!("{file} -> {other}")));
    }
    found
}

/// The files that lie on a circle of imports, or lead from one circle to another.
fn in_circles(mut graph: BTreeMap<String, BTreeSet<String>>) -> Vec<String> {
    loop {
        let before = graph.clone();
        graph.retain(|file, imported| {
            imported.iter().any(|other| before.contains_key(other))
                && before.values().any(|others| others.contains(file))
        });
        if graph.len() == before.len() {
            return graph.into_keys().collect();
        }
    }
}

#[test]
fn layers_import_one_way() {
    let layers = ["sim", "core", "render", "config", "io", "app"];
    assert_eq!(against_the_order("", &layers), [""; 0]);
    assert_eq!(["core", "render", "config", "io"].map(|l| uses(l, &["crate::sim"]).len()), [0; 4]);
}

#[test]
fn the_core_imports_along_the_flow_of_data() {
    #[rustfmt::skip]
    let flow = [
        "time", "pattern", "labels", "failure", "notice", "bounded", "packed", "stored", "exposition", "histogram", "window",
        "calendar", "exclusion", "prompt_tier", "settings", "request", "span", "engine", "delta", "codes",
        "report", "matching", "slo", "history", "review", "target", "series", "probe", "health", "pool", "fleet",
    ];
    assert_eq!(against_the_order("core/", &flow), [""; 0]);
    assert!(against_the_order("core/", &flow.into_iter().rev().collect::<Vec<_>>()).len() > 100);
}

#[test]
fn no_files_of_the_core_import_each_other_in_a_circle() {
    let mut graph = imports::graph();
    graph.retain(|file, _| file.starts_with("core/"));
    assert_eq!(in_circles(graph.clone()), [""; 0]);
    graph.get_mut("core/time").unwrap().insert("core/window/range".to_owned());
    assert_eq!(in_circles(graph), ["core/time", "core/window/range"]);
}

#[test]
fn the_core_has_no_io_and_no_clock() {
    let outside =
        ["Instant", "SystemTime", "std::fs", "std::net", "std::env", "tokio::", "tracing::"];
    assert_eq!(uses("core", &outside), [""; 0]);
}
