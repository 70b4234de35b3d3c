//! Committed files that code generates.

use std::path::Path;

/// Fails unless the file at `path`, from the crate's root, holds `expected`. With `UPDATE=1` in the
/// environment it writes the file instead.
pub fn assert_current(path: &str, expected: &str) {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    if std::env::var_os("UPDATE").is_some_and(|value| value == "1") {
        std::fs::write(&file, expected).unwrap();
    }
    let found = std::fs::read_to_string(&file).unwrap_or_default();
    assert!(found == expected, "{path} is stale: run `UPDATE=1 cargo test is_current`");
}
