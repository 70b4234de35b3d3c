//! Which folders of a recording are targets, and which files they hold.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use super::FolderNames;
use super::exports::{self, ExportFile};
use super::file::FileName;
use crate::core::target::{Phase, Target};
use crate::core::time::Time;

#[derive(Debug, thiserror::Error)]
pub enum LayoutError {
    #[error("cannot read the folder {}: {source}", path.display())]
    Unreadable { path: PathBuf, source: io::Error },
    #[error("{} is a file: replay takes a folder of scrapes, and check takes one scrape", .0.display())]
    NotAFolder(PathBuf),
    #[error(
        "nothing to replay: no <unix_ms>.prom or <unix_ms>.error files in {0}, or one folder down"
    )]
    Empty(String),
}

/// The names of a recording's files. Their contents stay on disk.
pub struct Recording {
    /// Never empty.
    pub(super) tracks: Vec<Track>,
    /// In time order. One from before its target's first page, or after the last, has that time.
    pub exports: Vec<ExportFile>,
    /// What was passed over, and why.
    pub warnings: Vec<String>,
}

/// One target's folder.
pub(super) struct Track {
    pub folder: PathBuf,
    name: String,
    /// In time order, and never empty.
    pub files: Vec<FileName>,
}

impl Recording {
    pub fn open(folders: &[PathBuf]) -> Result<Self, LayoutError> {
        let mut recording = Self { tracks: Vec::new(), exports: Vec::new(), warnings: Vec::new() };
        for folder in folders {
            recording.add(folder)?;
        }
        if recording.tracks.is_empty() {
            let names: Vec<_> = folders.iter().map(|folder| folder.to_string_lossy()).collect();
            return Err(LayoutError::Empty(names.join(", ")));
        }
        // A folder that is named twice, by whatever path, must not count twice.
        let mut seen = HashSet::new();
        recording.tracks.retain(|track| seen.insert(real_path(&track.folder)));
        if recording.times().all(|time| (1_000_000_000..10_000_000_000).contains(&time.millis())) {
            let warning = "the files seem to be named in seconds, but are read as milliseconds";
            recording.warnings.push(warning.to_owned());
        }
        let above = folders.iter().filter(|folder| seen.insert(real_path(folder)));
        recording.find_exports(above);
        Ok(recording)
    }

    /// Those in the folders `above` the targets' belong to no target.
    fn find_exports<'a>(&mut self, above: impl Iterator<Item = &'a PathBuf>) {
        let (all_have_begun, end) = (self.start() + self.spacing(), self.start() + self.length());
        let own = self.tracks.iter().enumerate();
        let own = own.map(|(place, track)| (&track.folder, Some(place), track.files[0].time));
        for (folder, target, first) in above.map(|folder| (folder, None, all_have_begun)).chain(own)
        {
            let files = exports::list(folder).unwrap_or_else(|error| {
                self.warnings
                    .push(format!("cannot read the spans in {}: {error}", folder.display()));
                Vec::new()
            });
            let placed = |file: ExportFile| ExportFile {
                time: file.time.max(first).min(end),
                target,
                ..file
            };
            self.exports.extend(files.into_iter().map(placed));
        }
        self.exports.sort_unstable();
    }

    fn add(&mut self, folder: &Path) -> Result<(), LayoutError> {
        if folder.is_file() {
            return Err(LayoutError::NotAFolder(folder.to_owned()));
        }
        let before = self.tracks.len();
        let children = self.add_track(folder)?;
        if self.tracks.len() == before {
            for child in children {
                if let Err(error) = self.add_track(&child) {
                    self.warnings.push(error.to_string());
                }
            }
        }
        if self.tracks.len() == before {
            self.warnings.push(format!("{} holds nothing to replay", folder.display()));
        }
        Ok(())
    }

    /// Adds the folder as a target if it holds scrapes. Gives the folders within it.
    fn add_track(&mut self, folder: &Path) -> Result<Vec<PathBuf>, LayoutError> {
        let unreadable = |source| LayoutError::Unreadable { path: folder.to_owned(), source };
        let (mut files, mut children) = (Vec::new(), Vec::new());
        for entry in fs::read_dir(folder).map_err(unreadable)? {
            let entry = entry.map_err(unreadable)?;
            match entry.file_name().to_str().and_then(FileName::parse) {
                Some(file) => files.push(file),
                None => children.extend(Some(entry.path()).filter(|path| path.is_dir())),
            }
        }
        files.sort_unstable();
        children.sort_unstable();
        if !files.is_empty() {
            // `.` and `..` have no name of their own.
            let real = real_path(folder);
            let name = folder.file_name().or(real.file_name()).unwrap_or(real.as_os_str());
            let name = name.to_string_lossy().into_owned();
            self.tracks.push(Track { folder: folder.components().collect(), name, files });
        }
        Ok(children)
    }

    fn times(&self) -> impl Iterator<Item = Time> {
        self.tracks.iter().flat_map(|track| &track.files).map(|file| file.time)
    }

    pub fn start(&self) -> Time {
        self.times().min().unwrap_or_default()
    }

    pub fn length(&self) -> Duration {
        self.times().max().unwrap_or_default().since(self.start())
    }

    pub fn file_count(&self) -> usize {
        self.tracks.iter().map(|track| track.files.len()).sum()
    }

    /// The median time from a target's file to its next.
    pub fn spacing(&self) -> Duration {
        let mut counts: BTreeMap<Duration, usize> = BTreeMap::new();
        for [earlier, later] in self.tracks.iter().flat_map(|track| track.files.array_windows()) {
            *counts.entry(later.time.since(earlier.time)).or_default() += 1;
        }
        let middle = counts.values().sum::<usize>().saturating_sub(1) / 2;
        let mut gaps = counts.into_iter().flat_map(|(gap, count)| std::iter::repeat_n(gap, count));
        gaps.nth(middle).unwrap_or_default()
    }

    /// A target for each folder, in order. A configured target lends its labels to the folder of
    /// its name, or to the one that a recording would give it.
    pub fn targets<'a>(&self, configured: impl Iterator<Item = &'a Target> + Clone) -> Vec<Target> {
        let mut folders = FolderNames::default();
        let mut lenders: HashMap<String, &Target> =
            configured.clone().map(|target| (folders.assign(&target.name), target)).collect();
        for target in configured {
            lenders.entry(target.name.to_string()).or_insert(target);
        }
        let mut uses: HashMap<&str, usize> = HashMap::new();
        for track in &self.tracks {
            *uses.entry(&track.name).or_default() += 1;
        }
        let target = |track: &Track| {
            let lender = lenders.get(&track.name);
            let path = track.folder.to_string_lossy();
            let name = lender.map_or(track.name.as_str(), |lender| &lender.name);
            Target {
                name: if uses[track.name.as_str()] > 1 { &path } else { name }.into(),
                id: path.into(),
                labels: lender.map(|lender| lender.labels.clone()).unwrap_or_default(),
                source: None,
                phase: Phase::Running,
            }
        };
        self.tracks.iter().map(target).collect()
    }
}

fn real_path(folder: &Path) -> PathBuf {
    folder.canonicalize().unwrap_or_else(|_| folder.to_owned())
}
