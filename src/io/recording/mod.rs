//! Recordings on disk: a folder for each target, and in it a file for each scrape and
//! each export of spans.

mod exports;
mod file;
mod folders;
mod layout;
mod playback;
mod recorder;

pub use exports::{ExportFile, save_export};
pub use file::{read_page, save};
use folders::FolderNames;
pub use layout::{LayoutError, Recording};
pub use playback::{Playback, Step};
pub use recorder::{Capture, Recorder};
