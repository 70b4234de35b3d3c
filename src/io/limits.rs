//! How much the exporter takes from outside. `docs/limits.md` is generated from these.

use std::time::Duration;

use crate::core::time::MINUTE;

/// Of a request to the exporter. For a server's reply, hyper has the same limit of its own.
pub const MAX_HEADERS: usize = 100;
/// This is also the size of one read, so that a usual reply takes only one.
pub const MAX_REPLY_HEAD_BYTES: usize = 96 << 10;
pub const MAX_REDIRECTS: usize = 5;
pub const MAX_LOOKUPS: usize = 128;
/// Kept back beside the quarter of the limit that the web server may take.
pub const OTHER_FILES: u64 = 24;
pub const MOST_KEPT_BACK: u64 = 2_048;

pub const MAX_TARGET_FILE_BYTES: u64 = 16 << 20;
pub const MAX_FILE_TARGETS: usize = 50_000;
pub const MAX_FILE_LABELS: usize = 64;

pub const MAX_MODEL_LIST_BYTES: usize = 1 << 20;
pub const MAX_ANSWER_BYTES: usize = 32 << 20;
pub const ANSWER_TIMEOUT: Duration = MINUTE;

pub const MAX_WEB_CONFIG_BYTES: u64 = 1 << 20;
/// A connection is given 30 seconds for its answer.
pub const HISTORY_TIMEOUT: Duration = Duration::from_secs(25);
pub const MAX_CONNECTIONS: u64 = 512;
/// For the request line and headers together, and for a body, which no route reads.
pub const MAX_REQUEST_BYTES: usize = 32 << 10;
/// Past this, the oldest pages are dropped and their readers cut off.
pub const MAX_HELD_BYTES: usize = 16 << 20;
/// How long a password may wait for its turn.
pub const MAX_PASSWORD_WAIT: Duration = Duration::from_secs(5);
pub const TIME_TO_ASK: Duration = Duration::from_secs(10);
pub const TIME_TO_READ: Duration = Duration::from_secs(30);
/// Not a whole number of minutes, so that it does not race with a scrape.
pub const IDLE_TIME: Duration = Duration::from_secs(130);

pub const MAX_WAITING_LOG_BYTES: usize = 1 << 20;
