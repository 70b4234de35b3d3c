//! Progress for long commands.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A line on stderr that is drawn only on a terminal, and cleared when it is dropped.
pub fn bar(length: Option<u64>, template: &str) -> ProgressBar {
    let style =
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = length.map_or_else(ProgressBar::no_length, ProgressBar::new);
    bar.with_style(style).with_finish(ProgressFinish::AndClear)
}
