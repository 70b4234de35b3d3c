//! How large each part of a configuration may be. `docs/limits.md` is generated from these.

use std::time::Duration;

/// A pipe or a lost mount may never answer.
pub const RELOAD_TIMEOUT: Duration = Duration::from_secs(20);
pub const MAX_FILE_BYTES: u64 = 4 << 20;
/// An alias counts each time it is used, so that a small file cannot expand without end.
pub const MAX_VALUES: usize = 1_000_000;
pub const MAX_TEXT_BYTES: usize = 32 << 20;
pub const MAX_DEPTH: usize = 128;
/// Room for a bundle of every public certificate authority.
pub const MAX_SECRET_FILE_BYTES: u64 = 1 << 20;
pub const MAX_REQUEST_FILE_BYTES: u64 = 8 << 20;

pub const MAX_TARGETS: usize = 50_000;
/// For each of the lists of SLOs, probes, congestion rules and discovery entries.
pub const MAX_ENTRIES: usize = 256;
pub const MAX_SLO_FILES: usize = 256;
pub const MAX_SEARCHED_FOLDERS: usize = 10_000;
pub const MAX_EXCLUSIONS: usize = 1_000;
pub const MAX_EXPECTED: usize = 1_000;
pub const MAX_GROUP_BY: usize = 8;
pub const MAX_WINDOWS: usize = 8;
pub const MAX_LABELS: usize = 32;
pub const MAX_TOKENS: u32 = 32_768;

pub const MAX_NAME_BYTES: usize = 256;
pub const MAX_PROSE_BYTES: usize = 1_024;
pub const MAX_URL_BYTES: usize = 2_048;
pub const MAX_PATTERN_BYTES: usize = 4_096;
