//! Progress for long commands.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::core::time::MINUTE;

/// A line on stderr that is drawn only on a terminal, and cleared when it is dropped.
pub fn bar(length: Option<u64>, template: &str) -> ProgressBar {
    let style =
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = length.map_or_else(ProgressBar::no_length, ProgressBar::new);
    bar.with_style(style).with_finish(ProgressFinish::AndClear)
}

/// Stands in for a bar that is not drawn: a log line now and then, ever more seldom.
pub struct Heartbeat {
    due: Duration,
}

impl Heartbeat {
    pub fn new() -> Self {
        Self { due: Duration::from_secs(10) }
    }

    pub fn beat(&mut self, bar: &ProgressBar, describe: impl FnOnce() -> String) {
        if bar.is_hidden() && bar.elapsed() >= self.due {
            self.due = bar.elapsed() + self.due.min(10 * MINUTE);
            tracing::info!("so far: {}", describe());
        }
    }
}
