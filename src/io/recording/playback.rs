//! A recording's files in time order, each read when its turn comes.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::path::{Path, PathBuf};

use super::Recording;
use super::file::{Kind, read_failure, read_page};
use crate::core::exposition::Ending;
use crate::core::failure::{Failure, Reason};
use crate::core::time::Time;
use crate::core::vllm::{PageReader, Prefix, Snapshot};

/// A target whose files go on being damaged must not go on looking healthy.
const MAX_SKIPPED_IN_A_ROW: u8 = 2;

pub struct Step {
    pub time: Time,
    /// The target's place in [`Recording::targets`].
    pub target: usize,
    pub path: PathBuf,
    /// What the scrape gave. Absent where damage to the file leaves that unknown.
    pub outcome: Option<Result<Snapshot, Failure>>,
    /// Why this file, which should hold a page, is of no use.
    pub complaint: Option<Failure>,
}

pub struct Playback<'a> {
    recording: &'a Recording,
    max_page_bytes: u64,
    /// Each target's next file: its time, the target's place and the file's.
    next: BinaryHeap<Reverse<(Time, usize, usize)>>,
    readers: Vec<Reader>,
}

impl<'a> Playback<'a> {
    pub fn new(recording: &'a Recording, max_page_bytes: u64) -> Self {
        let readers = recording.tracks.iter().map(|_| Reader::default()).collect();
        let mut playback = Self { recording, max_page_bytes, next: BinaryHeap::new(), readers };
        (0..recording.tracks.len()).for_each(|target| playback.queue(target, 0));
        playback
    }

    fn queue(&mut self, target: usize, place: usize) {
        let file = self.recording.tracks[target].files.get(place);
        self.next.extend(file.map(|file| Reverse((file.time, target, place))));
    }
}

impl Iterator for Playback<'_> {
    type Item = Step;

    fn next(&mut self) -> Option<Step> {
        let Reverse((time, target, place)) = self.next.pop()?;
        self.queue(target, place + 1);
        let (track, reader) = (&self.recording.tracks[target], &mut self.readers[target]);
        let file = track.files[place];
        let path = track.folder.join(file.to_string());
        let (outcome, complaint) = match reader.read(&path, file.kind, self.max_page_bytes) {
            Ok(outcome) => {
                reader.skips_left = MAX_SKIPPED_IN_A_ROW;
                (Some(outcome), None)
            }
            Err(Unusable::Damaged(failure)) if reader.skips_left > 0 => {
                reader.skips_left -= 1;
                (None, Some(failure))
            }
            Err(Unusable::Damaged(failure) | Unusable::Refused(failure)) => {
                (Some(Err(failure.clone())), Some(failure))
            }
        };
        Some(Step { time, target, path, outcome, complaint })
    }
}

enum Unusable {
    /// The file is to blame.
    Damaged(Failure),
    /// The server is: this is what it sent.
    Refused(Failure),
}

/// Reads one target's files.
#[derive(Default)]
struct Reader {
    /// Zero until the target has a state to keep.
    skips_left: u8,
    last_page: Option<Outline>,
}

impl Reader {
    fn read(
        &mut self,
        path: &Path,
        kind: Kind,
        max_bytes: u64,
    ) -> Result<Result<Snapshot, Failure>, Unusable> {
        // Opening a pipe would wait for ever.
        if !path.is_file() {
            return Err(Unusable::Damaged(Failure::new(Reason::Unknown, "it is not a file")));
        }
        if kind == Kind::Error {
            return Ok(Err(read_failure(path)));
        }
        let page = read_page(path, max_bytes).map_err(Unusable::Damaged)?;
        let snapshot = PageReader::read(&page).map_err(|failure| {
            let is_a_reply = matches!(page.trim_ascii_start(), [b'<' | b'{', ..]);
            match failure.reason {
                Reason::Truncated | Reason::Malformed | Reason::LineTooLong => {
                    Unusable::Damaged(failure)
                }
                Reason::NotMetrics if !is_a_reply => Unusable::Damaged(failure),
                _ => Unusable::Refused(failure),
            }
        })?;
        let outline = Outline::of(&snapshot);
        let is_cut = outline.zip(self.last_page).is_some_and(|(this, last)| this.is_part_of(last));
        // When it lasts, the server may have changed, and the core is the better judge.
        if is_cut && self.skips_left > 0 {
            let detail = "the page is cut short: it lacks metrics that the one before had";
            return Err(Unusable::Damaged(Failure::new(Reason::Truncated, detail)));
        }
        self.last_page = outline;
        Ok(Ok(snapshot))
    }
}

/// Enough of a page to tell that the next was cut between two lines, which leaves it well formed.
#[derive(Clone, Copy)]
struct Outline {
    started: Option<f64>,
    families: usize,
}

impl Outline {
    /// Absent for a page that marks its own end, and on Ray, which drops series at will.
    fn of(page: &Snapshot) -> Option<Self> {
        let families = page.engines().map(|engine| {
            let (counters, histograms) = (&engine.counts.counters, &engine.counts.histograms);
            counters.iter().flatten().count() + histograms.iter().flatten().count()
        });
        (page.ending != Ending::Marked && page.flavor.prefix != Prefix::Ray).then_some(Self {
            started: page.processes.first()?.started,
            families: families.max().unwrap_or(0),
        })
    }

    fn is_part_of(self, last: Self) -> bool {
        self.families < last.families && self.started.is_none_or(|now| Some(now) == last.started)
    }
}
