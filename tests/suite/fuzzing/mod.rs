//! The checks that `cargo fuzz` runs, on its seeds and on every input that has ever failed.

mod config;
mod pages;
mod stream;

use std::fs;
use std::path::Path;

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
fn kept_streams_hold() {
    check_all("stream", stream::check);
}

#[test]
fn kept_configs_hold() {
    check_all("config", config::check);
}
