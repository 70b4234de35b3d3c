//! The log: one line for each event, on stderr.

use clap::ValueEnum;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::field::MakeExt;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::{self, format};
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

use crate::render::view::words::visible;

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
    let lines =
        fmt::layer().with_writer(std::io::stderr).with_target(false).log_internal_errors(false);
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
