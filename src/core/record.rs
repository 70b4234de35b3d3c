//! The plain data that passes between the core and the store.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::time::Time;

/// One stored value. Only the core reads the key and the bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    pub key: String,
    pub value: Vec<u8>,
}

/// A record to write, or to delete when it has no value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub key: String,
    pub value: Option<Vec<u8>>,
}

/// What the clocks read at one moment, to find out later how long the exporter was away.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClockReading {
    /// The core's time.
    pub time: Time,
    pub wall: Time,
    /// The machine's boot id and the time since that boot, where the system tells them.
    pub boot: Option<(String, Duration)>,
}
