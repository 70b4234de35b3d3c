//! The pages around the first sight of a process, kept so that they can be read again after a crash.

use prost::Message;

use super::ScrapeContext;
use super::restarts::ProcessBaseline;
use super::run::Run;
use crate::core::codes::Coded;
use crate::core::engine::{Dialect, Snapshot, Tier, dialect_named};
use crate::core::exposition::Ending;
use crate::core::stored::{self, Dictionary};
use crate::core::time::Time;

#[derive(Debug)]
pub struct LastPages {
    dictionary: Dictionary,
    stored: stored::Pages,
}

pub struct LastPage {
    pub time: Time,
    pub wall: Time,
    pub snapshot: Snapshot,
    /// The pages that were not kept have made every restart before it certain.
    pub is_settled: bool,
}

impl LastPages {
    pub(super) fn new(dialect: &Dialect, ending: Ending, tier: Tier) -> Self {
        let mut dictionary = Dictionary::default();
        let (dialect, is_end_marked) =
            (dictionary.add_text(dialect.name), ending == Ending::Marked);
        Self {
            dictionary,
            stored: stored::Pages { pages: Vec::new(), dialect, is_end_marked, tier: tier.code() },
        }
    }

    /// Adds the last page that these processes have seen, if there is one.
    pub(super) fn add(&mut self, processes: &[ProcessBaseline], scrape: &ScrapeContext) {
        let Some(time) = processes.iter().map(|each| each.newest().last_page).max() else { return };
        let on_page = processes.iter().filter(|each| each.newest().last_page == time);
        let is_settled = processes.iter().all(|each| each.suspect.is_none());
        let stored = on_page.map(|process| stored::Process {
            worker: self.dictionary.add_text(&process.worker),
            current: process.newest().to_stored(&mut self.dictionary),
            ..Default::default()
        });
        let (processes, wall) = (stored.collect(), scrape.wall - scrape.now.since(time));
        self.stored.pages.push(stored::Page {
            time: time.millis(),
            wall: wall.millis(),
            processes,
            is_settled,
        });
    }

    pub fn encode(self) -> (Dictionary, Vec<u8>) {
        (self.dictionary, self.stored.encode_to_vec())
    }

    pub fn decode(dictionary: &Dictionary, bytes: &[u8]) -> Option<Vec<LastPage>> {
        let stored = stored::Pages::decode(bytes).ok()?;
        let (kind, dialect) = dialect_named(dictionary.text(stored.dialect)?)?;
        let ending = if stored.is_end_marked { Ending::Marked } else { Ending::Newline };
        let tier = Tier::from_code(stored.tier)?;
        let process = |stored: &stored::Process| {
            let run = Run::from_stored(&stored.current, dictionary)?;
            Some(run.last_seen(dictionary.text(stored.worker)?, dialect))
        };
        let page = |page: &stored::Page| {
            let processes = page.processes.iter().map(process).collect::<Option<_>>()?;
            let snapshot = Snapshot { tier, ..Snapshot::new(kind, processes, ending) };
            let [time, wall] = [page.time, page.wall].map(Time::from_millis);
            Some(LastPage { time, wall, snapshot, is_settled: page.is_settled })
        };
        stored.pages.iter().map(page).collect()
    }
}
