//! A recording's files in time order, each read when its turn comes.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::path::{Path, PathBuf};

use super::Recording;
use super::file::{Kind, read_failure, read_page};
use crate::core::engine::{PageReader, Snapshot};
use crate::core::failure::{Failure, Reason};
use crate::core::time::Time;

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

    /// Reads the next file. `is_cut_short` judges a page that parses, by its time and target.
    pub fn step(&mut self, is_cut_short: impl Fn(Time, usize, &Snapshot) -> bool) -> Option<Step> {
        let Reverse((time, target, place)) = self.next.pop()?;
        self.queue(target, place + 1);
        let (track, reader) = (&self.recording.tracks[target], &mut self.readers[target]);
        let file = track.files[place];
        let path = track.folder.join(file.to_string());
        let is_cut_short = |page: &Snapshot| is_cut_short(time, target, page);
        let (outcome, complaint) =
            match reader.read(&path, file.kind, self.max_page_bytes, is_cut_short) {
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
}

impl Reader {
    fn read(
        &mut self,
        path: &Path,
        kind: Kind,
        max_bytes: u64,
        is_cut_short: impl Fn(&Snapshot) -> bool,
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
        // When it lasts, the server may have changed, and the core must judge.
        if self.skips_left > 0 && is_cut_short(&snapshot) {
            let detail = "the scrape is cut short: it lacks metrics that the one before had";
            return Err(Unusable::Damaged(Failure::new(Reason::Truncated, detail)));
        }
        Ok(Ok(snapshot))
    }
}
