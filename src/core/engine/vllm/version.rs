//! Which vLLM a page looks like. A release is the minor number of 0.x.

use crate::core::engine::Version;

pub fn with_python_frontend(version: Version) -> String {
    // Only the V1 engine numbers its engines.
    let engine = if version.numbers_engines { "" } else { ", V0 engine" };
    format!("vLLM {}{engine}", releases(version))
}

pub fn with_rust_frontend(version: Version) -> String {
    format!("vLLM {}, Rust frontend", releases(version))
}

/// Ray omits series until they are used, so a missing name dates nothing.
pub fn on_ray(version: Version) -> String {
    format!("vLLM 0.{} or newer, on Ray", version.at_least.max(4))
}

fn releases(version: Version) -> &'static str {
    match version.at_least {
        0..10 if version.numbers_engines => "0.8 to 0.10",
        0..=5 => "0.4 to 0.6",
        6..=9 => "0.6 to 0.10",
        10 => "0.10.2",
        11 => "0.11",
        12 => "0.12",
        13..=15 => "0.13 to 0.15",
        16..=19 => "0.16 to 0.19",
        20..=29 => "0.20 to 0.29",
        30..=31 => "0.30 or 0.31",
        _ => "0.32 or newer",
    }
}
