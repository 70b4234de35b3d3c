//! Waiting for a condition, never for a fixed time.

use std::thread::sleep;
use std::time::{Duration, Instant};

/// Generous, since the machine may be loaded.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// The first value that `check` gives, or nothing once patience runs out.
pub fn patiently<T>(mut check: impl FnMut() -> Option<T>) -> Option<T> {
    let began = Instant::now();
    while began.elapsed() < PATIENCE {
        if let Some(value) = check() {
            return Some(value);
        }
        sleep((began.elapsed() / 10).clamp(Duration::from_millis(10), Duration::from_millis(250)));
    }
    None
}

#[track_caller]
pub fn until<T>(what: &str, check: impl FnMut() -> Option<T>) -> T {
    patiently(check).unwrap_or_else(|| panic!("waited in vain for {what}"))
}
