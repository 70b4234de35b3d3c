//! The limits of the port. Each is far above what a real fleet sends.

use std::time::Duration;

/// Of one export, as sent and once inflated. A full one from vLLM has 0.3 MB.
pub const EXPORT_BYTES: usize = 16 << 20;
/// A collector's batches hold 8,192 by default.
pub const EXPORT_SPANS: usize = 65_536;
/// Of one span or resource. A span of vLLM's has 550.
pub const SPAN_BYTES: usize = 64 << 10;
/// Longer names and request ids are cut.
pub const TEXT_BYTES: usize = 256;
/// Of all exports that are arriving, or waiting to be read.
pub const BYTES_IN_FLIGHT: usize = 64 << 20;
/// For an export to arrive and be read. Senders give up after as long.
pub const EXPORT_TIME: Duration = Duration::from_secs(10);

pub const SPANS_PER_SECOND: f64 = 250_000.0;
/// Towards that rate, an export counts as at least so many spans, and one for so many bytes.
pub const LEAST_SPANS_OF_AN_EXPORT: usize = 25;
pub const BYTES_OF_A_SPAN: usize = 512;

pub const CONNECTIONS: u64 = 4_096;
pub const EXPORTS_OF_A_CONNECTION: u32 = 16;
pub const HEADER_BYTES: usize = 32 << 10;
/// A connection without an export is closed after this long. Its sender opens another.
pub const IDLE_TIME: Duration = Duration::from_secs(130);
