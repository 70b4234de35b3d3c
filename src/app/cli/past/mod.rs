//! What `report` and `suggest` share: which stretch of the past is meant, and where its history is.

mod exporter;
mod prometheus;

use std::path::PathBuf;

use serde::de::DeserializeOwned;

pub use self::exporter::Connection;
pub use self::prometheus::patiently;
use super::playback::Played;
use crate::app::{Error, Flags};
use crate::config::Config;
use crate::config::inquiry::Parameters;
use crate::core::report::Period;
use crate::core::review::Inquiry;
use crate::core::settings::Settings;
use crate::io::store::{Past, ReadError, open_stopped};

#[derive(Debug, clap::Args)]
pub struct Scope {
    /// Recordings to read, as for `replay`, in place of an exporter's history
    #[arg(value_name = "DIR")]
    folders: Vec<PathBuf>,

    /// A calendar month, such as 2026-11
    #[arg(long, help_heading = "What to cover")]
    month: Option<String>,

    /// The start: a date, or a time such as 2026-11-03T22:00:00Z
    #[arg(long, value_name = "TIME", help_heading = "What to cover")]
    from: Option<String>,

    /// The end; a date means the start of that day [default: the end of the history]
    #[arg(long, value_name = "TIME", help_heading = "What to cover")]
    to: Option<String>,

    /// So much time up to the end of the history, such as 7d [default: 30d]
    #[arg(long, value_name = "DURATION", help_heading = "What to cover")]
    last: Option<String>,

    /// Only this pool or model; repeat it for more
    #[arg(long = "pool", value_name = "NAME", help_heading = "What to cover")]
    pools: Vec<String>,

    /// Only this SLO; repeat it for more
    #[arg(long = "slo", value_name = "NAME", help_heading = "What to cover")]
    slos: Vec<String>,

    #[command(flatten, next_help_heading = "Asking a running exporter")]
    connection: Connection,
}

pub struct Question {
    /// Under `/api/v1/`.
    pub route: &'static str,
    pub parameters: Parameters,
    pub inquiry: Inquiry,
    /// Whether it needs the period before too.
    pub compares: bool,
}

impl From<ReadError> for Error {
    fn from(error: ReadError) -> Self {
        match error {
            ReadError::Refused(_) => Self::usage(error),
            ReadError::Unreadable(_) => Self::failed(error),
        }
    }
}

impl Scope {
    pub fn parameters(&self) -> Parameters {
        let single =
            [("month", &self.month), ("from", &self.from), ("to", &self.to), ("last", &self.last)];
        let single = single.into_iter().filter_map(|(name, value)| Some((name, value.as_ref()?)));
        let lists = self
            .pools
            .iter()
            .map(|pool| ("pool", pool))
            .chain(self.slos.iter().map(|slo| ("slo", slo)));
        Parameters(
            single.chain(lists).map(|(name, value)| (name.to_owned(), value.clone())).collect(),
        )
    }

    /// A running exporter answers the question itself. For any other history, `read` does.
    pub fn ask<T: DeserializeOwned + AsMut<Period>>(
        &self,
        question: &Question,
        flags: &Flags,
        read: impl FnOnce(&Past<'_>, &Settings) -> Result<T, ReadError>,
    ) -> Result<T, Error> {
        if let Some((name, _)) =
            question.parameters.0.iter().find(|(_, value)| value.trim().is_empty())
        {
            return Err(Error::usage(format!("--{name} is empty")));
        }
        if !flags.targets.is_empty() {
            return Err(Error::usage(
                "a vLLM server keeps no history, so --target cannot be used; give an exporter's --url",
            ));
        }
        let sources = [
            self.connection.url.is_some(),
            flags.given_storage_path.is_some(),
            !self.folders.is_empty(),
            flags.prometheus_url.is_some(),
        ];
        if sources.iter().filter(|is_given| **is_given).count() > 1 {
            return Err(Error::usage(
                "give only one of --url, --storage.path, --prometheus.url and recordings",
            ));
        }
        let mut config = flags.load_config()?;
        let (database, interval) = match (&flags.given_storage_path, &config.prometheus) {
            (Some(path), _) => {
                let database = open_stopped(path)?;
                match database.past()?.configuration()? {
                    _ if flags.config_file.is_some() => {}
                    Some(kept) => config = Config::parse(&kept)?,
                    None => tracing::warn!(
                        "this history does not say which SLOs it was kept for; give --config.file to use others than the defaults"
                    ),
                }
                (database, None)
            }
            _ if !self.folders.is_empty() => {
                let played = Played::of(&self.folders, &config)?;
                played.check_for_pages()?;
                let unmatched = played.fleet.report(played.now).unmatched;
                unmatched.iter().for_each(|entry| tracing::warn!("{entry}"));
                (played.history, None)
            }
            (_, Some(source)) if self.connection.url.is_none() => {
                let (database, interval) = prometheus::history(source, &config.settings, question)?;
                (database, Some(interval.as_secs_f64()))
            }
            _ => {
                if flags.config_file.is_some() {
                    tracing::warn!(
                        "--config.file is not used: a running exporter reports by its own configuration"
                    );
                }
                return self.connection.ask(question);
            }
        };
        let mut answer = read(&database.past()?, &config.settings)?;
        answer.as_mut().prometheus_interval_seconds = interval;
        Ok(answer)
    }
}
