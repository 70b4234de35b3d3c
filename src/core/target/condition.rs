//! From evidence to a server's condition. "We could not read it" and "it is not serving" are
//! different facts, and this table is the one place that tells them apart.

use crate::core::failure::{Failure, Reason};
use crate::core::report::Condition;

/// Where a server's processes differ, the first of these that any of them shows counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Evidence {
    /// An engine has made progress, or none has had demand for long.
    Working,
    DemandWithoutProgress,
    /// The same, on a page that is behind an earlier one.
    StaleDemand,
    /// A frontend answers, and has no worker for the model.
    NoWorkers,
    /// An engine shows only counters, which it would leave behind if it had gone.
    CountersOnly,
    Asleep,
    /// A host answers, and has no engine.
    NoEngine,
    NoAnswer,
    /// No answer yet, from a server that answers only between two steps of its work.
    PerhapsBusy,
    /// The fault is ours, or something answers and we cannot use it.
    Unreadable,
    /// No scrape has ended of late, or ever.
    Nothing,
}

impl Evidence {
    pub fn of_failure(failure: &Failure, may_be_in_a_step: bool) -> Self {
        match failure.reason {
            // Prometheus does not say why a scrape failed.
            Reason::Timeout | Reason::Unknown if may_be_in_a_step => Self::PerhapsBusy,
            _ if failure.is_silence() => Self::NoAnswer,
            _ => Self::Unreadable,
        }
    }

    pub fn condition(self) -> Condition {
        match self {
            Self::Working | Self::CountersOnly | Self::Asleep | Self::NoEngine => {
                Condition::Serving
            }
            Self::DemandWithoutProgress => Condition::Stalled,
            Self::NoWorkers | Self::NoAnswer => Condition::Unreachable,
            Self::StaleDemand | Self::PerhapsBusy | Self::Unreadable | Self::Nothing => {
                Condition::Unknown
            }
        }
    }
}
