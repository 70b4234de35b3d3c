//! Runs recordings through the core.

use std::path::PathBuf;

use indicatif::ProgressBar;

use crate::app::{Error, progress};
use crate::config::Config;
use crate::core::fleet::{Fleet, Input};
use crate::core::history::Extent;
use crate::core::target::Target;
use crate::core::time::{DAY, Time};
use crate::io::recording::{ExportFile, LayoutError, Playback, Recording, Step};
use crate::io::store::{Database, Fault};

/// The state at the last file.
pub struct Played {
    pub fleet: Fleet,
    pub history: Database,
    pub now: Time,
    has_pages: bool,
}

impl Played {
    pub fn of(folders: &[PathBuf], config: &Config) -> Result<Self, Error> {
        let recording = Recording::open(folders).map_err(|error| match error {
            LayoutError::Empty(_) => Error::failed(error),
            _ => Error::usage(error),
        })?;
        for warning in &recording.warnings {
            tracing::warn!("{warning}");
        }
        play(&recording, config).map_err(Error::failed)
    }

    pub fn check_for_pages(&self) -> Result<(), Error> {
        self.has_pages
            .then_some(())
            .ok_or_else(|| Error::failed("no file of the recording holds a usable scrape"))
    }
}

fn play(recording: &Recording, config: &Config) -> Result<Played, Fault> {
    let targets = recording.targets(config.targets.iter().map(|endpoint| &endpoint.target));
    let mut settings = config.settings.clone();
    // Judged by a shorter interval than its own, a slow recording would be nothing but gaps.
    settings.scrape_interval = settings.scrape_interval.max(recording.spacing());
    // A recording holds no probes, so they would stay untried for ever.
    settings.probes.clear();
    settings.receives_spans = !recording.exports.is_empty();
    settings.retention = settings.retention.max(recording.length() + DAY);

    let mut now = recording.start();
    let (mut fleet, mut history) = (Fleet::new(settings, now), Database::in_memory()?);
    fleet.apply(now, Input::Targets { targets: targets.clone(), sources: Vec::new() });
    let (files, mut heartbeat) = (recording.file_count(), progress::Heartbeat::new());
    let bar = progress::bar(Some(files as u64), "{bar:30} {pos} of {len} files");
    let (mut unusable, mut exports) = (0, recording.exports.iter().peekable());
    let mut playback = Playback::new(recording, config.scrape.max_body_bytes);
    while let Some(step) =
        playback.step(|at, place, page| fleet.is_cut_short(at, &targets[place].id, page))
    {
        let Step { time, target, path, outcome, complaint } = step;
        while let Some(export) = exports.next_if(|export| export.time < time) {
            play_spans(export, &targets, &mut fleet, &bar);
        }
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
    exports.for_each(|export| play_spans(export, &targets, &mut fleet, &bar));
    fleet.settle(now);
    fleet.apply(now, Input::NoMoreSpans);
    history.save(now, fleet.take_save(Extent::Checkpoint))?;
    Ok(Played { fleet, history, now, has_pages: unusable < files })
}

/// A target's folder stands for its address.
fn play_spans(export: &ExportFile, targets: &[Target], fleet: &mut Fleet, bar: &ProgressBar) {
    let batches = export.read().unwrap_or_else(|why| {
        bar.suspend(|| tracing::warn!("skipped {}: {why}", export.path.display()));
        Vec::new()
    });
    for mut batch in batches {
        batch.origin.target_at_address = export.target.map(|place| targets[place].name.to_string());
        fleet.apply(export.time, Input::Spans(batch));
    }
}
