//! The checks that `cargo fuzz` runs, on its seeds and on every input that has ever failed.

mod config;
mod inquiry;
mod json;
mod otlp;
mod pages;
mod pattern;
mod series;
mod stream;

use std::fs;
use std::path::Path;

use vllm_slo_exporter::core::engine::PageReader;

use crate::support::recordings;

fn check_all(target: &str, check: fn(&[u8])) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/fuzz").join(target);
    let files: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!files.is_empty());
    for file in files {
        println!("{}", file.display());
        check(&fs::read(file).unwrap());
    }
}

#[test]
fn kept_pages_hold() {
    check_all("pages", pages::check);
}

#[test]
fn kept_exports_of_spans_hold() {
    check_all("otlp", otlp::check);
}

#[test]
fn kept_streams_hold() {
    check_all("stream", stream::check);
}

#[test]
fn kept_configs_hold() {
    check_all("config", config::check);
}

#[test]
fn kept_json_holds() {
    check_all("json", json::check);
}

#[test]
fn kept_inquiries_hold() {
    check_all("inquiry", inquiry::check);
}

#[test]
fn kept_series_hold() {
    check_all("series", series::check);
    // The seed reaches the pool: its first tokens go from 0 to 6.
    let report = series::report(include_bytes!("../../data/fuzz/series/server")).unwrap();
    assert_eq!(report.pools[0].slos[0].events_total, 6.0);
}

#[test]
fn kept_patterns_hold() {
    check_all("pattern", pattern::check);
}

#[test]
fn a_real_page_reads_the_same_by_the_outline_of_any_other() {
    let names = ["v035_a_mixed", "v035_a_mixed_rust_frontend", "v035_e_data_parallel_2"];
    let ends = names
        .map(recordings::pages)
        .map(|pages| [pages[0].clone(), pages[pages.len() - 1].clone()]);
    for (_, page) in ends.as_flattened() {
        let alone = format!("{:?}", PageReader::read(page.as_bytes()).unwrap());
        for (_, earlier) in ends.as_flattened() {
            let after = pages::read_after(earlier.as_bytes(), page.as_bytes()).unwrap();
            assert_eq!(format!("{after:?}"), alone);
        }
    }
}
