//! What one page says, whichever engine wrote it.

use super::{Engine, EngineKind, Process, Version, WantedBound};
use crate::core::exposition::Ending;

#[derive(Clone, Debug)]
pub struct Snapshot {
    /// Never empty. One, unless the page gathers the series of several workers.
    pub processes: Vec<Process>,
    pub ending: Ending,
    pub kind: &'static EngineKind,
    pub version: Version,
    pub tier: Tier,
    /// What has been put before its names.
    pub renamed: Option<Box<str>>,
}

/// A frontend and its workers see the same requests, so only one of the two may be counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::EnumIter)]
pub enum Tier {
    #[default]
    Alone,
    Frontend,
    Worker,
}

impl Snapshot {
    /// Of a server that stands alone, and has its kind's own names.
    pub fn new(kind: &'static EngineKind, processes: Vec<Process>, ending: Ending) -> Self {
        Self {
            processes,
            ending,
            kind,
            version: Version::default(),
            tier: Tier::Alone,
            renamed: None,
        }
    }

    pub fn engines(&self) -> impl Iterator<Item = &Engine> {
        self.processes.iter().flat_map(|process| &process.engines)
    }

    pub fn engines_by_process(&self) -> impl Iterator<Item = (&Process, &Engine)> + Clone {
        let processes = self.processes.iter();
        processes.flat_map(|process| process.engines.iter().map(move |engine| (process, engine)))
    }

    /// For people: which server this seems to be.
    pub fn looks_like(&self) -> String {
        let describe = |process: &Process| (process.dialect.describe)(self.version);
        let server = self.processes.first().map(describe).unwrap_or_default();
        let prefix =
            self.renamed.iter().map(|prefix| format!(", with `{prefix}` before its names"));
        let worker = (self.tier == Tier::Worker).then(|| ", as a frontend's worker".to_owned());
        [server].into_iter().chain(prefix).chain(worker).collect()
    }

    /// Lines that say how to give this server the wanted bucket bounds.
    pub fn bucket_advice(&self, wanted: &[WantedBound]) -> Vec<String> {
        (self.kind.bucket_advice)(&Vec::from_iter(self.engines()), self.version, wanted)
    }
}
