//! Exports of spans, as `otlp/<unix_ms>_<n>.pb` in the folder of their target, or of the recording.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::file::{parse_time, read_start, write_whole};
use crate::core::span::Batch;
use crate::core::time::Time;
use crate::io::otlp::{Refusal, limits, read_export};

const FOLDER: &str = "otlp";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ExportFile {
    pub time: Time,
    pub path: PathBuf,
    /// The place in [`super::Recording::targets`] of the target in whose folder it is.
    pub target: Option<usize>,
}

/// Those that belong to a folder, in no order.
pub(super) fn list(folder: &Path) -> io::Result<Vec<ExportFile>> {
    let folder = folder.join(FOLDER);
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let file = |entry: fs::DirEntry| {
        let name = entry.file_name();
        let (millis, _) = name.to_str()?.strip_suffix(".pb")?.split_once('_')?;
        Some(ExportFile { time: parse_time(millis)?, path: entry.path(), target: None })
    };
    fs::read_dir(folder)?.filter_map(|entry| entry.map(file).transpose()).collect()
}

impl ExportFile {
    /// The error says why it is of no use.
    pub fn read(&self) -> Result<Vec<Batch>, String> {
        // Opening a pipe would wait for ever.
        if !self.path.is_file() {
            return Err("it is not a file".to_owned());
        }
        let bytes = read_start(&self.path, limits::EXPORT_BYTES as u64 + 1)
            .map_err(|error| format!("cannot read it: {error}"))?;
        let fits = bytes.len() <= limits::EXPORT_BYTES;
        let parts = if fits { read_export(&bytes.into()) } else { Err(Refusal::TooLarge) };
        Ok(parts.map_err(|why| why.to_string())?.into_iter().map(|part| part.batch).collect())
    }
}

/// `number` tells apart those of one millisecond.
pub fn save_export(folder: &Path, time: Time, number: usize, export: &[u8]) -> io::Result<()> {
    write_whole(&folder.join(FOLDER), &format!("{}_{number}.pb", time.millis()), export)
}
