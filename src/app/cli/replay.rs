//! `replay`: runs recordings through the core, and prints the state at their end.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::PathBuf;

use clap::ValueEnum;

use crate::app::{Error, Flags, progress};
use crate::config::Config;
use crate::core::fleet::{Fleet, Input};
use crate::core::history::Extent;
use crate::core::report::Report;
use crate::io::recording::{LayoutError, Playback, Recording, Step};
use crate::io::store::{Database, Fault};
use crate::render::view::words::{is_invisible, visible};
use crate::render::{metrics, text};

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
    let config = flags.load_config()?;
    let recording = Recording::open(&args.folders).map_err(|error| match error {
        LayoutError::Empty(_) => Error::failed(error),
        _ => Error::usage(error),
    })?;
    for warning in &recording.warnings {
        tracing::warn!("{warning}");
    }
    let (report, unusable) = play(&recording, config).map_err(Error::failed)?;
    print(&report, args.format)?;
    if unusable == recording.file_count() {
        return Err(Error::failed("no file of the recording holds a usable page"));
    }
    Ok(())
}

/// The state at the last file, and how many files were of no use.
fn play(recording: &Recording, config: Config) -> Result<(Report, usize), Fault> {
    let targets = recording.targets(config.targets.iter().map(|endpoint| &endpoint.target));
    let mut settings = config.settings;
    // Judged by a shorter interval than its own, a slow recording would be nothing but gaps.
    settings.scrape_interval = settings.scrape_interval.max(recording.spacing());
    // A recording holds no probes, so they would stay untried for ever.
    settings.probes.clear();

    let mut now = recording.start();
    let (mut fleet, mut history) = (Fleet::new(settings, now), Database::in_memory()?);
    fleet.apply(now, Input::Targets { targets: targets.clone(), sources: Vec::new() });
    let (files, mut heartbeat) = (recording.file_count(), progress::Heartbeat::new());
    let bar = progress::bar(Some(files as u64), "{bar:30} {pos} of {len} files");
    let mut unusable = 0;
    let mut playback = Playback::new(recording, config.scrape.max_body_bytes);
    while let Some(step) =
        playback.step(|at, place, page| fleet.is_cut_short(at, &targets[place].id, page))
    {
        let Step { time, target, path, outcome, complaint } = step;
        now = time;
        if let Some(complaint) = complaint {
            unusable += 1;
            bar.suspend(|| tracing::warn!("skipped {}: {}", path.display(), complaint.detail));
        }
        fleet.apply(now, Input::Tick { wall: now });
        if let Some(outcome) = outcome {
            let target = targets[target].id.clone();
            fleet.apply(now, Input::Scrape { target, outcome, took: None });
        }
        for notice in fleet.take_notices() {
            tracing::debug!(at = now.millis(), "{}", notice.message);
        }
        if fleet.save_is_urgent() || bar.position().is_multiple_of(1_000) {
            let extent = if fleet.save_is_urgent() { Extent::Urgent } else { Extent::Checkpoint };
            for answer in history.save(now, fleet.take_save(extent))? {
                fleet.apply(now, Input::Answer(answer));
            }
        }
        bar.inc(1);
        heartbeat.beat(&bar, || format!("{} of {files} files", bar.position()));
    }
    fleet.settle(now);
    Ok((fleet.report(now), unusable))
}

fn print(report: &Report, format: Format) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    match format {
        Format::Text => out.write_all(text::report(report).as_bytes())?,
        Format::Json => writeln!(out, "{}", tame_json(&serde_json::to_string_pretty(report)?))?,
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

/// The same JSON value, with nothing left in it that could steer a terminal.
fn tame_json(json: &str) -> String {
    let mut tame = String::with_capacity(json.len());
    for character in json.chars() {
        if character != '\n' && is_invisible(character) {
            tame += &format!("\\u{:04x}", u32::from(character));
        } else {
            tame.push(character);
        }
    }
    tame
}
