//! The log: one line for each event, on stderr.

mod queue;

use std::io::{self, Write};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use clap::ValueEnum;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::field::MakeExt;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::{self, format};
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

use self::queue::Queue;
use crate::render::view::words::visible;

/// How long the last lines may hold the exit up.
const PATIENCE_AT_EXIT: Duration = Duration::from_secs(1);

static QUEUE: OnceLock<Arc<Queue>> = OnceLock::new();

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Level {
    Debug,
    Info,
    #[value(alias = "warning")]
    Warn,
    Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[value(alias = "logfmt")]
    Text,
    Json,
}

pub fn start(level: Level, format: Format) {
    let level = match level {
        Level::Debug => LevelFilter::DEBUG,
        Level::Info => LevelFilter::INFO,
        Level::Warn => LevelFilter::WARN,
        Level::Error => LevelFilter::ERROR,
    };
    // Libraries stay silent: we report their errors, and their detail may hold secrets.
    let registry = tracing_subscriber::registry()
        .with(Targets::new().with_target(env!("CARGO_CRATE_NAME"), level));
    let lines = fmt::layer().with_writer(output).with_target(false).log_internal_errors(false);
    let fields = format::debug_fn(|writer, field, value| {
        let value = visible(&format!("{value:?}"));
        match field.name() {
            "message" => writer.write_str(&value),
            name => write!(writer, "{name}={value}"),
        }
    });
    // This fails only when a log has been started before.
    let _ = match format {
        Format::Text => registry.with(lines.fmt_fields(fields.delimited(" "))).try_init(),
        Format::Json => registry.with(lines.json().flatten_event(true)).try_init(),
    };
}

/// From now on, lines that the log's reader is too slow for are dropped. A service must go on
/// watching, whereas a command that ends by itself can wait for its reader.
pub fn never_wait() -> io::Result<()> {
    let tell = |lines| tracing::warn!(lines, "dropped log lines that could not be written in time");
    let queue = Queue::start(io::stderr(), tell)?;
    QUEUE.get_or_init(|| queue);
    Ok(())
}

pub fn dropped_lines() -> u64 {
    QUEUE.get().map_or(0, |queue| queue.dropped())
}

/// Where a whole line goes in one write.
pub fn output() -> Box<dyn Write> {
    match QUEUE.get() {
        Some(queue) => Box::new(&**queue),
        None => Box::new(io::stderr()),
    }
}

pub fn finish() {
    QUEUE.get().inspect(|queue| queue.drain(PATIENCE_AT_EXIT));
}
