//! Which vLLM a page looks like. No series names the version, so this is a guess for people only.

use std::fmt;

/// The minor number of a 0.x release.
pub(super) type Release = u8;

/// From the least telling to the most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Prefix {
    /// None, as in NVIDIA NIM.
    #[default]
    Bare,
    Ray,
    Vllm,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flavor {
    pub prefix: Prefix,
    /// The newest minor release among those that introduced the page's names.
    pub at_least: Release,
    /// Whether series have an `engine` label, which the old V0 engine's lack.
    pub v1_engine: bool,
    /// OpenMetrics without a start time.
    pub rust_frontend: bool,
}

impl Flavor {
    /// Whether `--custom-histogram-buckets` exists.
    pub fn has_custom_buckets(&self) -> bool {
        self.at_least >= 32
    }
}

impl fmt::Display for Flavor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let releases = match self.at_least {
            _ if self.v1_engine && self.at_least < 10 => "0.8 to 0.10",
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
        };
        match self.prefix {
            Prefix::Bare => {
                return formatter.write_str("NVIDIA NIM (vLLM's names without a prefix)");
            }
            // Ray omits series until they are used, so a missing name dates nothing.
            Prefix::Ray => {
                return write!(formatter, "vLLM 0.{} or newer, on Ray", self.at_least.max(4));
            }
            Prefix::Vllm => write!(formatter, "vLLM {releases}")?,
        }
        match (self.rust_frontend, self.v1_engine) {
            (true, _) => formatter.write_str(", Rust frontend"),
            (false, false) => formatter.write_str(", V0 engine"),
            (false, true) => Ok(()),
        }
    }
}
