//! The command line. Each subcommand has a file here, with its `Args` and its `run`.

mod check;
mod demo;
mod past;
mod playback;
mod probe;
mod record;
mod replay;
mod report;
mod suggest;

use std::io::Write;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use super::{Error, Flags, daemon, logging};
use crate::io::net;
use crate::render::view::words::visible;

const HOW_TO_START: &str = "\
There is nothing to watch yet. Start with one of these:

  vllm-slo-exporter demo                          see it work on simulated servers
  vllm-slo-exporter --target http://gpu-1:8000    watch a vLLM server
  vllm-slo-exporter --prometheus.url http://prometheus:9090
                                                  watch the servers that Prometheus scrapes
  vllm-slo-exporter --config.file config.yaml     watch a fleet, with your own SLOs

`vllm-slo-exporter --help` lists every command and flag.";

/// Watches vLLM servers, and exports their decode speed and SLO burn rates to Prometheus.
///
/// Without a command it runs as the exporter, on the servers that --target, --prometheus.url or
/// --config.file name.
#[derive(Debug, Parser)]
#[command(name = "vllm-slo-exporter", version, propagate_version = true, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Command>,

    #[command(flatten, next_help_heading = "Common options")]
    flags: Flags,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Run the exporter on simulated vLLM servers, to see what it shows
    Demo,
    /// Validate the configuration, and say what each server offers and lacks
    Check(check::Args),
    /// Say how each SLO did in a month, or in any other stretch of the past
    Report(report::Args),
    /// Suggest thresholds that the past would have met
    Suggest(suggest::Args),
    /// Save each target's pages, for replay and for bug reports
    Record(record::Args),
    /// Run recordings through the exporter's arithmetic, and print the state at their end
    Replay(replay::Args),
    /// Send streamed chat requests, and measure what a client sees
    Probe(probe::Args),
}

fn run(command: Option<Command>, flags: &Flags) -> Result<(), Error> {
    match command {
        None => daemon::run(flags),
        Some(Command::Demo) => demo::run(flags),
        Some(Command::Check(args)) => check::run(&args, flags),
        Some(Command::Report(args)) => report::run(&args, flags),
        Some(Command::Suggest(args)) => suggest::run(&args, flags),
        Some(Command::Record(args)) => record::run(&args, flags),
        Some(Command::Replay(args)) => replay::run(&args, flags),
        Some(Command::Probe(args)) => probe::run(&args),
    }
}

pub fn main() -> ExitCode {
    let Cli { command, flags } = Cli::parse();
    if command.is_none()
        && flags.config_file.is_none()
        && flags.targets.is_empty()
        && flags.prometheus_url.is_none()
    {
        complain(HOW_TO_START);
        return ExitCode::from(Error::usage(HOW_TO_START).exit_code());
    }
    logging::start(flags.log_level, flags.log_format);
    net::install_crypto_provider();
    let Err(error) = run(command, &flags) else { return ExitCode::SUCCESS };
    match error {
        Error::Reported | Error::OutputClosed => {}
        _ if flags.log_format == logging::Format::Json => tracing::error!("{error}"),
        _ => complain(&format!("error: {}", visible(&error.to_string()))),
    }
    ExitCode::from(error.exit_code())
}

fn complain(text: &str) {
    // With stderr closed there is nobody left to tell.
    let _ = writeln!(std::io::stderr(), "{text}");
}
