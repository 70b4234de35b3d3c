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

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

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
struct Cli {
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
    /// Save each target's scrapes, for replay and for bug reports
    Record(record::Args),
    /// Run recordings through the exporter's arithmetic, and print the state at their end
    Replay(replay::Args),
    /// Send streamed chat requests, and measure what a client sees
    Probe(probe::Args),
}

/// The ids of the common flags that a command reads.
fn flags_of(command: &str) -> &'static [&'static str] {
    match command {
        "demo" => {
            &["listen_addresses", "otlp_listen_address", "web_config_file", "enable_lifecycle"]
        }
        "check" => &[
            "config_file",
            "targets",
            "prometheus_url",
            "otlp_listen_address",
            "listen_addresses",
            "web_config_file",
        ],
        "report" | "suggest" => &["config_file", "prometheus_url", "given_storage_path"],
        "record" => &["config_file", "targets", "otlp_listen_address"],
        "replay" => &["config_file"],
        _ => &[],
    }
}

/// Every command accepts every common flag, but its help lists only those that it reads.
pub fn definition() -> clap::Command {
    let root = Cli::command();
    let optional = root.get_arguments().filter(|flag| !flag.get_id().as_str().starts_with("log_"));
    let optional: Vec<_> = optional.cloned().collect();
    root.mut_subcommands(|command| {
        let read = flags_of(command.get_name());
        let unread = optional.iter().filter(|flag| !read.contains(&flag.get_id().as_str()));
        command.args(unread.map(|flag| flag.clone().hide(true)))
    })
}

fn run(command: Option<Command>, flags: &Flags) -> Result<(), Error> {
    if matches!(command, None | Some(Command::Demo | Command::Record(_))) {
        logging::never_wait()?;
    }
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
    let Cli { command, flags } =
        Cli::from_arg_matches(&definition().get_matches()).unwrap_or_else(|error| error.exit());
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
    let outcome = run(command, &flags);
    match &outcome {
        Ok(()) | Err(Error::Reported | Error::OutputClosed) => {}
        Err(error) if flags.log_format == logging::Format::Json => tracing::error!("{error}"),
        Err(error) => complain(&format!("error: {}", visible(&error.to_string()))),
    }
    logging::finish();
    ExitCode::from(outcome.map_or_else(|error| error.exit_code(), |()| 0))
}

fn complain(text: &str) {
    // With stderr closed there is nobody left to tell.
    let _ = logging::output().write_all(format!("{text}\n").as_bytes());
}
