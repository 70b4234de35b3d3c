//! Reading the configuration file, section by section.

mod access;
mod discovery;
mod exclusions;
mod labels;
mod otlp;
mod probes;
mod prometheus;
mod settings;
mod slips;
mod slos;
mod targets;
mod terms;

use std::collections::HashMap;
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::yaml::{Document, Fields, Node, quoted};
use super::{Config, ConfigError, Overrides, ScrapeLimits, value};
use crate::config::limits::{MAX_ENTRIES, MAX_FILE_BYTES};
use crate::core::time::{HOUR, duration_label};

const MAX_WARNINGS: usize = 20;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(4);
const DEFAULT_MAX_BODY_BYTES: u64 = 32 << 20;
const INTERVALS: RangeInclusive<Duration> = Duration::from_millis(10)..=HOUR;

#[rustfmt::skip]
const KEYS: &[&str] = &[
    "scrape", "targets", "discovery", "group_by", "expect", "windows", "slos", "default_slos",
    "health", "congestion", "probes", "target_details", "history", "slo_files", "exclusions", "prometheus",
    "external_url", "otlp",
];

type Result<T> = std::result::Result<T, ConfigError>;

impl Config {
    /// The configuration in `file`, or else the defaults, with what the command line adds.
    pub fn load(file: Option<&Path>, flags: &Overrides) -> Result<Self> {
        let document = match file {
            Some(file) => Document::read(file, MAX_FILE_BYTES)?,
            None => Document::parse("", "")?,
        };
        let folder = file.and_then(Path::parent).unwrap_or(Path::new(""));
        Loader { folder, warnings: Vec::new() }.config(&document, flags)
    }

    /// The configuration in `text`. Its paths are relative to the working directory.
    pub fn parse(text: &str) -> Result<Self> {
        let mut loader = Loader { folder: Path::new(""), warnings: Vec::new() };
        loader.config(&Document::parse(text, "config")?, &Overrides::default())
    }
}

struct Loader<'a> {
    /// What relative paths start from.
    folder: &'a Path,
    warnings: Vec<String>,
}

impl Loader<'_> {
    fn config(&mut self, document: &Document, flags: &Overrides) -> Result<Config> {
        let root = document.root().fields(KEYS)?;
        self.warn_of_variables(&document.root());
        let scrape_keys = access::with_keys(&["interval", "timeout", "max_body_size"]);
        let scrape = root.section("scrape", &scrape_keys)?;
        let access = self.access(&scrape, &Default::default())?;
        let targets = self.targets(&root, &access, &flags.targets)?;
        let discovery = self.discovery(&root, &access)?;

        let mut settings = settings::read(&root, &discovery)?;
        let scrape = scrape_limits(&scrape, settings.scrape_interval)?;
        settings.scrape_interval = scrape.interval;
        let probes = self.probes(&root)?;
        settings.probes = probes.iter().map(|probe| probe.identity.clone()).collect();
        let files = self.slo_files(&root)?;
        files.iter().for_each(|file| self.warn_of_variables(&file.root()));
        let files = files.iter().map(|file| file.root().fields(&["slos", "exclusions"]));
        let files = files.collect::<Result<Vec<_>>>()?;
        let sections: Vec<&Fields<'_>> = [&root].into_iter().chain(&files).collect();
        settings.slos = self.slos(&sections, &settings.pool_labels, &settings.probes)?;
        settings::read_history(&root, &mut settings)?;
        settings.exclusions = exclusions::read(&sections, &settings)?;
        let otlp = self.otlp(&root, flags.otlp_listen_address.as_deref())?;
        settings.receives_spans = otlp.is_some();

        let mut config = Config {
            settings,
            scrape,
            targets,
            discovery,
            probes,
            prometheus: None,
            otlp,
            warnings: Vec::new(),
        };
        config.prometheus = self.prometheus(&root, flags.prometheus_url.as_deref(), &config)?;
        self.warn_of_idle_settings(&root, &config);
        config.warnings = std::mem::take(&mut self.warnings);
        Ok(config)
    }

    fn warn(&mut self, node: &Node<'_>, message: impl Display) {
        if self.warnings.len() < MAX_WARNINGS {
            self.warnings.push(node.remark(message));
        }
    }

    fn path(&self, node: &Node<'_>) -> Result<PathBuf> {
        match node.text()? {
            "" => Err(node.error("the path is empty")),
            path => Ok(self.folder.join(path)),
        }
    }
}

fn scrape_limits(scrape: &Fields<'_>, default_interval: Duration) -> Result<ScrapeLimits> {
    let interval = duration(scrape, "interval", INTERVALS)?.unwrap_or(default_interval);
    let timeout = duration(scrape, "timeout", INTERVALS)?.unwrap_or(DEFAULT_TIMEOUT.min(interval));
    if timeout > interval {
        let message = format!("must not be longer than the interval, {}", duration_label(interval));
        return Err(scrape.require("timeout")?.error(message));
    }
    let size = |text: &str| value::bytes_within(text, 1 << 10..=1 << 30);
    let max_body_bytes = parsed(scrape, "max_body_size", size)?.unwrap_or(DEFAULT_MAX_BODY_BYTES);
    Ok(ScrapeLimits { interval, timeout, max_body_bytes })
}

fn parsed<T>(
    fields: &Fields<'_>,
    key: &str,
    convert: impl FnOnce(&str) -> std::result::Result<T, String>,
) -> Result<Option<T>> {
    fields.read(key, |node| node.parse(convert))
}

fn duration(
    fields: &Fields<'_>,
    key: &str,
    range: RangeInclusive<Duration>,
) -> Result<Option<Duration>> {
    parsed(fields, key, |text| value::duration_within(text, range))
}

fn list_of_at_most<'a>(max: usize, fields: &Fields<'a>, key: &str) -> Result<Vec<Node<'a>>> {
    joined_list(max, &[fields], key)
}

/// The entries of one list that several files add to.
fn joined_list<'a>(max: usize, sections: &[&Fields<'a>], key: &str) -> Result<Vec<Node<'a>>> {
    let mut items = Vec::new();
    for section in sections {
        items.extend(section.list(key));
        if items.len() > max {
            let message = format!("there are {} entries, and the limit is {max}", items.len());
            return Err(section.require(key)?.error(message));
        }
    }
    Ok(items)
}

/// The names that one list's entries have taken.
#[derive(Default)]
struct Names<'a>(HashMap<String, Node<'a>>);

impl<'a> Names<'a> {
    fn claim(&mut self, name: &str, entry: &Node<'a>) -> Result<()> {
        let Some(first) = self.0.insert(name.to_owned(), entry.clone()) else { return Ok(()) };
        let (name, first) = (quoted(name), first.place());
        Err(entry.error(format!(
            "the name {name} is used twice, first in {first}; give each entry its own `name`"
        )))
    }
}
