//! The records of format 1. A key is JSON, and a value is postcard, which has no field names: the
//! order and types of the fields below are the format. Nothing here may change.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;

/// Milliseconds.
pub type Time = i64;
pub type Labels = BTreeMap<String, String>;

/// The one row of the table `head`.
#[derive(Debug, Deserialize)]
pub struct Head {
    /// The wrapping sum of the records' checksums.
    pub total: u32,
    pub time: Time,
    pub wall: Time,
    pub boot: Option<(String, Duration)>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Key {
    /// Holds a [`Time`].
    WatchingSince,
    /// Holds a [`Target`].
    Target(String),
    Pool(Labels, PoolKey),
}

/// The number says which part of a timeline the record holds, as a list of [`Entry`].
#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PoolKey {
    /// Holds [`PoolTimes`].
    Marks,
    Activity(usize),
    Sketches(usize),
    /// Holds a [`Ledger`].
    Upkeep(Definition),
    /// Its entries hold a [`Tally`].
    Ledger(Definition, usize),
}

/// The part of a timeline that holds gaps. The others hold slots.
pub const GAPS: usize = 4;

#[derive(Debug, Deserialize)]
pub struct Definition {
    pub indicator: String,
    pub threshold_nanos: Option<u64>,
    pub probe_slo: Option<String>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Span {
    pub from: Time,
    pub to: Time,
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub struct When {
    pub span: Span,
    pub is_gap: bool,
}

#[derive(Debug, Deserialize)]
pub struct Entry<T> {
    pub span: Span,
    pub value: T,
}

#[derive(Debug, Deserialize)]
pub struct PoolTimes {
    pub last_wanted: Time,
    pub newest_sample: Option<Time>,
    pub covered_until: Option<Time>,
}

#[derive(Debug, Deserialize)]
pub struct Ledger {
    pub coverage: Vec<Span>,
    pub since: Option<Time>,
    pub horizon: Duration,
    pub slo_name: String,
}

#[derive(Debug, Deserialize)]
pub struct Tally {
    pub events: f64,
    /// Lower bound, estimate and upper bound.
    pub bad: [f64; 3],
    pub first_tokens: f64,
}

#[derive(Debug, Deserialize)]
pub struct Activity {
    pub totals: Totals,
    pub covered_seconds: f64,
}

/// TTFT, ITL, TPOT, end to end, queue, prefill, decode, prompt tokens and output tokens.
pub type ByFamily<T> = [T; 9];

/// Each is a sum and a count.
#[derive(Debug, Deserialize)]
pub struct Totals {
    pub means: ByFamily<(f64, f64)>,
    pub measures: [(f64, f64); 13],
}

/// A sketch is a list of these.
#[derive(Debug, Deserialize)]
pub struct Bin {
    pub low: f64,
    pub high: f64,
    pub cells: Vec<f32>,
    pub certain: Group,
    pub doubtful: Group,
}

#[derive(Debug, Deserialize)]
pub struct Group {
    pub count: f64,
    pub limits: Option<Limits>,
}

/// Each is a value and a count.
#[derive(Debug, Deserialize)]
pub struct Limits {
    pub floors: Vec<(f32, f32)>,
    pub negated_ceilings: Vec<(f32, f32)>,
}

#[derive(Debug, Deserialize)]
pub struct Target {
    pub lineages: Vec<Lineage>,
    pub pages_since_flip: Option<u32>,
    pub is_load_balancer: bool,
    pub incomplete_pages: u8,
    pub name: String,
    pub discovered: Time,
    pub answered: bool,
    pub models: Vec<String>,
    pub progress: Vec<(String, Progress)>,
    pub departed: Option<Time>,
    pub models_seen: Vec<(String, Time)>,
}

#[derive(Debug, Deserialize)]
pub struct Progress {
    pub tokens: Option<u64>,
    pub last_moved: Option<Time>,
    pub stuck_since: Option<Time>,
    pub stuck_for: Duration,
}

#[derive(Debug, Deserialize)]
pub struct Lineage {
    pub worker: String,
    pub current: Run,
    pub suspect: Option<(Run, Vec<Delta>)>,
    pub earlier: Option<Run>,
    pub earlier_starts: Vec<f64>,
    pub pages: u32,
    pub missed_scrape: bool,
    pub suspect_follows_outage: bool,
}

#[derive(Debug, Deserialize)]
pub struct Run {
    pub started: Option<f64>,
    pub last_page: Time,
    pub series: Vec<Series>,
    /// Served, and server errors.
    pub responses: Option<(u64, u64)>,
    pub had_responses: bool,
    pub unpaired_server_errors: u64,
    pub unpaired_engine_errors: u64,
    pub early_errors: u64,
}

#[derive(Debug, Deserialize)]
pub struct Series {
    pub key: String,
    pub model: Option<String>,
    /// Generated, prompt, cached and computed tokens; preemptions; finishes, aborts and errors.
    pub counters: [Option<u64>; 8],
    pub histograms: ByFamily<Option<Histogram>>,
    /// A bit for each counter and then each histogram that the last page had, highest first.
    pub present: u32,
    pub seen: Time,
    pub running: f64,
    pub queued: Option<f64>,
    pub held: Option<(u8, Time)>,
    pub provisional: bool,
    pub waiting_samples: Batch,
    pub waiting_when: Option<When>,
    pub last_trust: ByFamily<Option<Trust>>,
}

#[derive(Debug, Deserialize)]
pub struct Histogram {
    pub layout: Layout,
    pub first: usize,
    pub counts: Vec<u64>,
    pub sum: f64,
}

#[derive(Debug, Deserialize)]
pub enum Layout {
    Thousandths(Vec<u64>),
    Floats(Vec<f64>),
}

/// The number is a family's place in [`ByFamily`].
pub type Batch = Vec<(u32, Samples, Trust)>;

#[derive(Debug, Deserialize)]
pub struct Samples {
    pub layout: Layout,
    /// The index and count of each bucket that holds anything.
    pub counts: Vec<(usize, u64)>,
    pub sum: f64,
    pub sum_error: f64,
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub enum Trust {
    Confirmed,
    Plausible,
    Unusable,
}

#[derive(Debug, Deserialize)]
pub struct Delta {
    pub model: Option<String>,
    pub when: When,
    pub body: Body,
}

#[derive(Debug, Deserialize)]
pub enum Body {
    Totals(Box<Totals>),
    Samples(Batch),
    Responses { count: f64, failed: [f64; 3] },
}
