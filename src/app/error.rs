//! How a command fails, and the exit code for each way.

use std::fmt::Display;
use std::io::ErrorKind;

use crate::config::ConfigError;

/// `?` turns a [`ConfigError`] into `Usage`, and other errors into `Failed`.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Bad usage or a bad config: exit code 2.
    #[error("{0}")]
    Usage(String),
    /// The work failed: exit code 1.
    #[error("{0}")]
    Failed(String),
    /// The work failed, and the command's output says how: exit code 1.
    #[error("the command failed")]
    Reported,
    /// The reader of our output has left, as `head` does: a quiet exit with code 0.
    #[error("the output is closed")]
    OutputClosed,
}

impl Error {
    pub fn usage(message: impl Display) -> Self {
        Self::Usage(format!("{message:#}"))
    }

    pub fn failed(message: impl Display) -> Self {
        Self::Failed(format!("{message:#}"))
    }

    pub fn exit_code(&self) -> u8 {
        match self {
            Self::OutputClosed => 0,
            Self::Failed(_) | Self::Reported => 1,
            Self::Usage(_) => 2,
        }
    }
}

impl From<ConfigError> for Error {
    fn from(error: ConfigError) -> Self {
        Self::usage(error)
    }
}

impl From<anyhow::Error> for Error {
    fn from(error: anyhow::Error) -> Self {
        Self::failed(error)
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        if error.kind() == ErrorKind::BrokenPipe { Self::OutputClosed } else { Self::failed(error) }
    }
}
