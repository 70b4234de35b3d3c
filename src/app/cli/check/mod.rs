//! `check`: validates the configuration, and says what each server offers and lacks.

mod examine;
mod mistakes;
mod offers;
mod pools;
mod prometheus;
mod spans;
mod subjects;
mod thresholds;

use std::io::{self, Write};

use futures_util::{StreamExt, stream};

use self::examine::examine;
use self::pools::Pools;
use self::subjects::Subject;
use crate::app::{Error, Flags, block_on, progress};
use crate::config::{Config, Overrides};
use crate::core::target::Phase;
use crate::io::web;
use crate::render::view::words::{counted, sentence, visible};

const SERVERS_AT_ONCE: usize = 32;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A server, or a saved scrape [default: the configured and discovered servers]
    #[arg(value_name = "URL|FILE")]
    subjects: Vec<String>,

    /// Validate the configuration, and contact nothing
    #[arg(long, conflicts_with = "subjects")]
    config_only: bool,
}

pub fn run(args: &Args, flags: &Flags) -> Result<(), Error> {
    let has_files = flags.config_file.is_some() || flags.web_config_file.is_some();
    if !has_files
        && flags.targets.is_empty()
        && args.subjects.is_empty()
        && flags.prometheus_url.is_none()
        && flags.otlp_listen_address.is_none()
    {
        return Err(Error::usage(
            "nothing to check: give a URL, a saved scrape, --prometheus.url or --config.file",
        ));
    }
    let config = Config::load(flags.config_file.as_deref(), &flags.overrides())?;
    let named = named_subjects(args, flags, &config)?;
    report_on_files(flags, &config)?;
    if args.config_only {
        return Ok(());
    }
    let (mut is_usable, mut pools) = (true, Pools::new());
    let has_others =
        !config.targets.is_empty() || !config.discovery.is_empty() || config.prometheus.is_some();
    let is_whole_fleet = named.is_empty() || !has_others;
    if let Some(source) =
        config.prometheus.as_ref().filter(|_| named.is_empty() || flags.prometheus_url.is_some())
    {
        say(&format!("== Prometheus at {} ==", source.server()))?;
        let lines;
        (lines, is_usable) = prometheus::describe(source, &config.settings, &mut pools)
            .unwrap_or_else(|error| {
                (vec![format!("Problem: {}", sentence(&error.to_string()))], false)
            });
        lines.iter().try_for_each(|line| say(line))?;
    }
    block_on(async {
        let (subjects, is_complete) =
            if named.is_empty() { configured_subjects(&config).await? } else { (named, true) };
        let needs_gap = has_files || config.prometheus.is_some();
        let are_usable = report_on_subjects(&subjects, &config, needs_gap, &mut pools).await?;
        let mut spans_are_well = true;
        if let Some(otlp) = &config.otlp {
            let targets: Vec<_> = subjects.iter().filter_map(Subject::target).collect();
            say("")?;
            say(&format!("== Spans at {} ==", otlp.listen_address))?;
            for line in spans::describe(otlp, &targets, flags).await {
                spans_are_well &= !line.starts_with(spans::PROBLEM);
                say(&line)?;
            }
        }
        report_on_matches(pools, &config, is_whole_fleet && is_complete && are_usable)?;
        if is_complete && are_usable && is_usable && spans_are_well {
            Ok(())
        } else {
            Err(Error::Reported)
        }
    })
}

fn say(line: &str) -> io::Result<()> {
    writeln!(io::stdout(), "{}", visible(line))
}

fn named_subjects(args: &Args, flags: &Flags, config: &Config) -> Result<Vec<Subject>, Error> {
    let urls = args.subjects.iter().filter(|argument| !Subject::is_file(argument));
    let targets: Vec<String> = flags.targets.iter().chain(urls).cloned().collect();
    let extended =
        Config::load(flags.config_file.as_deref(), &Overrides { targets, ..flags.overrides() })?;
    args.subjects.iter().map(|argument| Subject::named(argument, config, &extended)).collect()
}

fn report_on_files(flags: &Flags, config: &Config) -> Result<(), Error> {
    if let Some(path) = &flags.config_file {
        let has_defaults = config.settings.default_slos;
        let defaults = if has_defaults { " with the defaults" } else { "" };
        let parts = [
            counted(config.targets.len(), "target"),
            counted(config.discovery.len(), "discovery source"),
            counted(config.settings.all_slos().len(), "SLO") + defaults,
            counted(config.probes.len(), "probe"),
        ];
        say(&format!("{} is valid: {}.", path.display(), parts.join(", ")))?;
    }
    for warning in config.warnings.iter().chain(&config.settings.slos_without_their_spans()) {
        say(&format!("Warning: {}", sentence(warning)))?;
    }
    if let Some(path) = &flags.web_config_file {
        web::check_config(path)?;
        say(&format!("{} is valid.", path.display()))?;
    }
    Ok(())
}

/// Also whether every discovery entry answered.
async fn configured_subjects(config: &Config) -> Result<(Vec<Subject>, bool), Error> {
    let waiting = progress::bar(None, "Waiting for discovery");
    waiting.tick();
    let listing = subjects::discover(config).await;
    drop(waiting);
    for source in &listing.sources {
        let found = listing.endpoints.iter().map(|endpoint| &endpoint.target.source);
        let found = found.filter(|name| name.as_ref() == Some(&source.name)).count();
        let outcome = match &source.error {
            Some(error) => format!("is failing: {}", sentence(error)),
            None if source.answered => format!("found {}.", counted(found, "target")),
            None => "did not answer in time.".to_owned(),
        };
        say(&format!("Discovery {} {outcome}", source.name))?;
    }
    let subjects = (listing.endpoints.into_iter())
        .filter(|endpoint| endpoint.target.phase != Phase::Pending)
        .map(|endpoint| Subject::Server { endpoint, is_configured: true });
    let is_complete = listing.sources.iter().all(|each| each.answered && each.error.is_none());
    Ok((subjects.collect(), is_complete))
}

fn report_on_matches(pools: Pools, config: &Config, is_whole_fleet: bool) -> io::Result<()> {
    let unmatched = pools::unmatched(pools, &config.settings);
    if unmatched.is_empty() {
        return Ok(());
    }
    say("")?;
    if !is_whole_fleet {
        say("Not every server was read, so these may be meant for the others.")?;
    }
    unmatched.iter().try_for_each(|each| say(&format!("Warning: {each}")))
}

/// Whether all of them can be watched. Their pools are added to `pools`.
async fn report_on_subjects(
    subjects: &[Subject],
    config: &Config,
    mut needs_gap: bool,
    pools: &mut Pools,
) -> io::Result<bool> {
    let bar = progress::bar(Some(subjects.len() as u64), "{bar:30} {pos} of {len} checked");
    bar.tick();
    let mut all =
        stream::iter(subjects).map(|each| examine(each, config)).buffered(SERVERS_AT_ONCE);
    let mut usable = 0;
    while let Some(findings) = all.next().await {
        let gap = std::mem::replace(&mut needs_gap, true).then(String::new);
        let mut lines =
            gap.into_iter().chain([format!("== {} ==", findings.title)]).chain(findings.lines);
        bar.suspend(|| lines.try_for_each(|line| say(&line)))?;
        usable += usize::from(findings.is_usable);
        pools.extend(findings.pools);
        bar.inc(1);
    }
    drop(bar);
    if subjects.len() > 1 {
        say("")?;
        say(&format!("{usable} of {} can be watched.", subjects.len()))?;
    }
    Ok(usable == subjects.len())
}
