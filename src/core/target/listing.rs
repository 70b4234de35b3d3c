//! The servers to watch, as configuration and discovery describe them.

use std::collections::HashSet;
use std::sync::Arc;

use crate::core::engine::{EngineKind, kind_with_id};
use crate::core::labels::{ENGINE_KIND, Labels, MODEL_NAME};
use crate::core::time::Time;

/// A target's identity: its metrics URL without credentials. A pod that has no address yet, or a
/// recording's folder, uses any other unique text.
pub type TargetId = Arc<str>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    pub id: TargetId,
    pub name: Arc<str>,
    /// Shared, since a target file can give thousands of targets the same labels.
    pub labels: Arc<Labels>,
    /// The discovery entry that found it. A configured target has none.
    pub source: Option<Arc<str>>,
    pub phase: Phase,
}

impl Target {
    pub fn labelled_model(&self) -> Option<&str> {
        self.labels.get(MODEL_NAME).map(String::as_str).filter(|model| !model.is_empty())
    }

    pub fn labelled_kind(&self) -> Option<&'static EngineKind> {
        kind_with_id(self.labels.get(ENGINE_KIND)?)
    }

    /// The model of its series that name none.
    pub fn default_model(&self) -> &str {
        self.labelled_model().unwrap_or(&self.name)
    }
}

/// Names tell series apart, so one that is taken gets its source added. That happens to a pod that
/// two entries scrape on different ports.
pub fn make_names_distinct<'a>(targets: impl IntoIterator<Item = &'a mut Target>) {
    let mut names = HashSet::new();
    for target in targets {
        let (name, source) = (target.name.clone(), target.source.as_deref().unwrap_or("config"));
        for attempt in 1_usize.. {
            if names.insert(Arc::clone(&target.name)) {
                break;
            }
            target.name = match attempt {
                1 => format!("{name}@{source}").into(),
                _ => format!("{name}@{source}#{attempt}").into(),
            };
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Phase {
    /// A pod without an address, which cannot be scraped yet.
    Pending,
    #[default]
    Running,
    /// A pod that is being deleted, and when by the wall clock it should be gone.
    Terminating { deadline: Option<Time> },
}

impl Phase {
    pub fn is_terminating(self) -> bool {
        matches!(self, Self::Terminating { .. })
    }
}

/// How one discovery entry is doing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    pub name: Arc<str>,
    /// Whether it has given a list of targets since the exporter started.
    pub answered: bool,
    /// Why its last refresh failed.
    pub error: Option<String>,
}
