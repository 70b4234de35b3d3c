//! What one page says, whichever engine wrote it.

use super::{Engine, EngineKind, Process, Version};
use crate::core::exposition::Ending;

#[derive(Clone, Debug)]
pub struct Snapshot {
    /// Never empty. One, unless the page gathers the series of several workers.
    pub processes: Vec<Process>,
    pub ending: Ending,
    pub kind: &'static EngineKind,
    pub version: Version,
}

impl Snapshot {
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
        self.processes.first().map(describe).unwrap_or_default()
    }
}
