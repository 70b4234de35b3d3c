//! What to check: the servers and files that are named, or else the configured servers.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, timeout_at};

use crate::app::Error;
use crate::config::{Config, Endpoint};
use crate::core::target::{Source, Target};
use crate::io::discovery::{Discovery, Listing};

const DISCOVERY_TIMEOUT: Duration = Duration::from_secs(15);

pub enum Subject {
    File(PathBuf),
    /// Only a server that the configuration knows has all its labels.
    Server {
        endpoint: Endpoint,
        is_configured: bool,
    },
}

impl Subject {
    pub fn target(&self) -> Option<&Target> {
        match self {
            Self::Server { endpoint, .. } => Some(&endpoint.target),
            Self::File(_) => None,
        }
    }

    /// Whether an argument means a file rather than a URL, in which `http://` may be left out.
    pub fn is_file(argument: &str) -> bool {
        let ends_with = |ending| argument.ends_with(ending);
        let looks_like_one = argument.starts_with(['.', '/', '~'])
            || [".prom", ".txt", ".yaml", ".yml"].into_iter().any(ends_with);
        // A missing file's name is shown, so it must not be a URL with a password.
        Path::new(argument).exists() || (looks_like_one && !argument.contains([':', '@']))
    }

    /// `extended` is the configuration with the named URLs added to its targets, which gives them
    /// the credentials that `--target` would.
    pub fn named(argument: &str, config: &Config, extended: &Config) -> Result<Self, Error> {
        if Self::is_file(argument) {
            return Self::file(Path::new(argument));
        }
        let typed = Endpoint::parse(argument, &Arc::default())?;
        let is_same = |endpoint: &&Endpoint| endpoint.target.id == typed.target.id;
        let is_configured = config.targets.iter().any(|endpoint| is_same(&endpoint));
        let endpoint = extended.targets.iter().find(is_same).unwrap_or(&typed).clone();
        Ok(Self::Server { endpoint, is_configured })
    }

    fn file(path: &Path) -> Result<Self, Error> {
        let mistake = if path.extension().is_some_and(|end| end == "yaml" || end == "yml") {
            "looks like a configuration: check it with --config.file"
        } else if path.is_dir() {
            "is a folder: check takes one scrape of a recording, and replay takes them all"
        } else if !path.exists() {
            "does not exist"
        } else {
            return Ok(Self::File(path.to_owned()));
        };
        Err(Error::usage(format!("{} {mistake}", path.display())))
    }

    pub fn title(&self) -> String {
        match self {
            Self::File(path) => path.display().to_string(),
            Self::Server { endpoint, .. } => endpoint.target.name.to_string(),
        }
    }
}

/// The configured and discovered servers, once each discovery entry has answered or failed.
pub async fn discover(config: &Config) -> Listing {
    let mut discovery = Discovery::start(config.targets.clone(), config.discovery.clone());
    let deadline = Instant::now() + DISCOVERY_TIMEOUT;
    let mut listing = discovery.next().await;
    let is_awaited = |source: &Source| !source.answered && source.error.is_none();
    while listing.sources.iter().any(is_awaited)
        && let Ok(newer) = timeout_at(deadline, discovery.next()).await
    {
        listing = newer;
    }
    listing
}
