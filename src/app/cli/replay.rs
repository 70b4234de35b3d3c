//! `replay`: runs recordings through the core, and prints the state at their end.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::PathBuf;

use clap::ValueEnum;

use super::playback::Played;
use crate::app::{Error, Flags};
use crate::core::report::Report;
use crate::render::view::words::visible;
use crate::render::{json, metrics, text};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A folder of <unix_ms>.prom and .error files, which is one target, or a folder of such folders
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,

    /// How to print the state at the last file
    #[arg(long, default_value = "text", ignore_case = true)]
    format: Format,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Format {
    /// What the status page says
    Text,
    /// What /api/v1/report gives
    Json,
    /// What /metrics gives
    Prometheus,
}

pub fn run(args: &Args, flags: &Flags) -> Result<(), Error> {
    let played = Played::of(&args.folders, &flags.load_config()?)?;
    print(&played.fleet.report(played.now), args.format)?;
    played.check_for_pages()
}

fn print(report: &Report, format: Format) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    match format {
        Format::Text => out.write_all(text::report(report).as_bytes())?,
        Format::Json => writeln!(out, "{}", json::indented(report)?)?,
        // This format cannot escape control characters, so only a terminal is spared them.
        Format::Prometheus if out.get_ref().is_terminal() => {
            let mut page = Vec::new();
            metrics::write(report, &mut page)?;
            for line in String::from_utf8_lossy(&page).lines() {
                writeln!(out, "{}", visible(line))?;
            }
        }
        Format::Prometheus => metrics::write(report, &mut out)?,
    }
    out.flush()
}
