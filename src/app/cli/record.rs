//! `record`: saves each target's pages and spans, for `replay` and for bug reports.

use std::collections::HashMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use indicatif::ProgressBar;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use tokio::sync::mpsc;
use tokio::time::{Instant, interval};

use crate::app::{Error, Flags, block_on, progress};
use crate::config::{Config, value};
use crate::core::failure::Reason;
use crate::core::target::Source;
use crate::core::time::{DAY, duration_label};
use crate::io::clock::{Clock, wall_clock};
use crate::io::discovery::Discovery;
use crate::io::listen::Refusals;
use crate::io::otlp::{self, Part, Receiver};
use crate::io::recording::{self, Capture, Recorder};
use crate::render::view::words::{counted, visible};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The folder to write to; each target gets a folder in it
    #[arg(long, value_name = "DIR")]
    out: PathBuf,

    /// How long to record, such as 90s or 1h [default: until interrupted]
    #[arg(long, value_name = "DURATION", value_parser = length)]
    duration: Option<Duration>,
}

fn length(text: &str) -> Result<Duration, String> {
    value::duration_within(text, Duration::from_millis(100)..=365 * DAY)
}

pub fn run(args: &Args, flags: &Flags) -> Result<(), Error> {
    let config = flags.load_config()?;
    if config.targets.is_empty() && config.discovery.is_empty() {
        return Err(Error::usage(
            "nothing to record: give --target URL, or a --config.file with targets",
        ));
    }
    fs::create_dir_all(&args.out).map_err(|error| cannot_write(&args.out, &error))?;
    let is_stopping = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        signal_hook::flag::register(signal, Arc::clone(&is_stopping))?;
    }
    // Each scrape in flight takes a descriptor. Where the limit stays low, the scrapes say so.
    let _ = rlimit::increase_nofile_limit(u64::MAX);

    let out = visible(&args.out.to_string_lossy());
    let until = args
        .duration
        .map_or("until interrupted".to_owned(), |time| format!("for {}", duration_label(time)));
    tracing::info!(
        "recording into {out} every {}, {until}",
        duration_label(config.scrape.interval)
    );
    let tally = block_on(record(args, config, &is_stopping))?;
    writeln!(io::stdout(), "Saved in {out}: {}.", tally.describe())?;
    if tally.pages == 0 {
        return Err(Error::failed("no target gave a usable scrape"));
    }
    Ok(())
}

fn cannot_write(out: &Path, error: &io::Error) -> Error {
    Error::failed(format!("cannot write to {}: {error}", out.display()))
}

async fn record(args: &Args, config: Config, is_stopping: &AtomicBool) -> Result<Tally, Error> {
    // Files are named by a clock that cannot step back, so that they keep their order.
    let began = Instant::now();
    let clock = Clock::starting_at(wall_clock());
    let (sender, mut captures) = mpsc::channel(16);
    let mut recorder = Recorder::new(config.scrape, sender);
    let (sender, mut parts) = mpsc::channel(4);
    let listen =
        |otlp| Receiver::start(otlp, Refusals::of(otlp::SENDER).into(), |part| vec![part], sender);
    let receiver = config.otlp.as_ref().map(listen).transpose().map_err(Error::failed)?;
    receiver.iter().for_each(|it| tracing::info!("receiving spans on {}", it.address()));
    let mut discovery = Discovery::start(config.targets, config.discovery);
    let mut sources = Vec::new();

    let template = if args.duration.is_some() {
        "{bar:30} {elapsed} {msg}"
    } else {
        "{spinner} {elapsed} {msg}"
    };
    let bar = progress::bar(args.duration.map(|time| time.as_millis() as u64), template);
    let mut ticks = interval(Duration::from_millis(50));
    let (mut tally, mut heartbeat) = (Tally::default(), progress::Heartbeat::new());
    let save_spans = |part: &Part, recorder: &Recorder, tally: &mut Tally| {
        let folder = args.out.join(recorder.folder_of(&part.batch.origin).unwrap_or_default());
        let saved = recording::save_export(&folder, clock.now(), tally.spans, &part.export);
        tally.spans += part.batch.spans.len();
        saved.map_err(|error| cannot_write(&args.out, &error))
    };
    while !is_stopping.load(Ordering::Relaxed)
        && args.duration.is_none_or(|time| began.elapsed() < time)
    {
        tokio::select! {
            listing = discovery.next() => {
                warn_of_new_errors(&sources, &listing.sources, &bar);
                sources = listing.sources;
                receiver.iter().for_each(|it| it.know(listing.endpoints.iter().map(|each| &each.target)));
                recorder.watch(listing.endpoints);
            }
            Some(capture) = captures.recv() => {
                let time = clock.time_at(capture.started);
                recording::save(&args.out, time, &capture).map_err(|error| cannot_write(&args.out, &error))?;
                tally.add(capture, &bar);
            }
            Some(part) = parts.recv() => save_spans(&part, &recorder, &mut tally)?,
            _ = ticks.tick() => {
                bar.set_position(began.elapsed().as_millis() as u64);
                bar.set_message(tally.describe());
                heartbeat.beat(&bar, || tally.describe());
            }
        }
    }
    drop(receiver);
    while let Ok(part) = parts.try_recv() {
        save_spans(&part, &recorder, &mut tally)?;
    }
    Ok(tally)
}

fn warn_of_new_errors(before: &[Source], sources: &[Source], bar: &ProgressBar) {
    for source in sources.iter().filter(|source| !before.contains(source)) {
        if let Some(error) = &source.error {
            bar.suspend(|| tracing::warn!("discovery {} is failing: {error}", source.name));
        }
    }
}

#[derive(Default)]
struct Tally {
    pages: usize,
    failures: usize,
    spans: usize,
    /// Why each target's last scrape failed, by its folder.
    reasons: HashMap<Arc<str>, Option<Reason>>,
}

impl Tally {
    /// Logs changes of state, not every scrape.
    fn add(&mut self, Capture { folder, failure, .. }: Capture, bar: &ProgressBar) {
        *(if failure.is_some() { &mut self.failures } else { &mut self.pages }) += 1;
        let reason = failure.as_ref().map(|failure| failure.reason);
        if self.reasons.insert(folder.clone(), reason).flatten() != reason {
            bar.suspend(|| match failure {
                Some(failure) => tracing::warn!("{folder} is down: {failure}"),
                None => tracing::info!("{folder} is up"),
            });
        }
    }

    fn describe(&self) -> String {
        let (pages, failures) =
            (counted(self.pages, "good scrape"), counted(self.failures, "failed scrape"));
        let spans = if self.spans > 0 {
            format!(", {}", counted(self.spans, "span"))
        } else {
            String::new()
        };
        format!("{}, {pages}, {failures}{spans}", counted(self.reasons.len(), "target"))
    }
}
