//! What is kept of a server's counters. A model, key, worker, kind or dialect is a place among a
//! dictionary's texts, and `buckets` is one among its lists of bounds.

use prost::Message;

use super::Totals;

#[derive(Clone, PartialEq, Message)]
pub struct Baseline {
    #[prost(message, repeated, tag = "1")]
    pub processes: Vec<Process>,
    #[prost(uint32, optional, tag = "2")]
    pub pages_since_flip: Option<u32>,
    #[prost(bool, tag = "3")]
    pub is_load_balancer: bool,
    #[prost(uint32, tag = "4")]
    pub incomplete_pages: u32,
    #[prost(message, repeated, tag = "5")]
    pub progress: Vec<Progress>,
    #[prost(message, repeated, tag = "6")]
    pub models_seen: Vec<ModelSeen>,
    #[prost(message, repeated, tag = "7")]
    pub demand: Vec<Demand>,
    /// The kind of engine on its last page.
    #[prost(uint32, optional, tag = "8")]
    pub kind: Option<u32>,
    #[prost(uint32, tag = "9")]
    pub tier: u32,
}

/// Each list holds the requests that were begun, harmless and ended.
#[derive(Clone, PartialEq, Message)]
pub struct Demand {
    #[prost(uint64, repeated, tag = "1")]
    pub settled: Vec<u64>,
    #[prost(uint64, repeated, tag = "2")]
    pub last: Vec<u64>,
    #[prost(message, required, tag = "3")]
    pub when: When,
    /// Absent for the process without a name.
    #[prost(uint32, optional, tag = "4")]
    pub worker: Option<u32>,
}

#[derive(Clone, PartialEq, Message)]
pub struct ModelSeen {
    #[prost(uint32, tag = "1")]
    pub model: u32,
    #[prost(sint64, tag = "2")]
    pub time: i64,
}

#[derive(Clone, PartialEq, Message)]
pub struct Progress {
    #[prost(uint32, tag = "1")]
    pub key: u32,
    #[prost(uint64, optional, tag = "2")]
    pub tokens: Option<u64>,
    #[prost(sint64, optional, tag = "3")]
    pub last_moved: Option<i64>,
    #[prost(sint64, optional, tag = "4")]
    pub stuck_since: Option<i64>,
    #[prost(uint64, tag = "5")]
    pub stuck_millis: u64,
    #[prost(fixed32, optional, tag = "6")]
    pub cache: Option<u32>,
    #[prost(float, optional, tag = "7")]
    pub held: Option<f32>,
    #[prost(uint64, tag = "8")]
    pub finished: u64,
    #[prost(bool, tag = "9")]
    pub is_live: bool,
    #[prost(sint64, optional, tag = "10")]
    pub successes: Option<i64>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Process {
    #[prost(uint32, tag = "1")]
    pub worker: u32,
    #[prost(message, required, tag = "2")]
    pub current: Run,
    #[prost(message, optional, tag = "3")]
    pub suspect: Option<Run>,
    /// The suspect's.
    #[prost(message, repeated, tag = "4")]
    pub held: Vec<Delta>,
    #[prost(message, optional, tag = "5")]
    pub earlier: Option<Run>,
    #[prost(double, repeated, tag = "6")]
    pub earlier_starts: Vec<f64>,
    #[prost(uint32, tag = "7")]
    pub pages: u32,
    #[prost(bool, tag = "8")]
    pub missed_scrape: bool,
    #[prost(bool, tag = "9")]
    pub suspect_follows_outage: bool,
    #[prost(bool, tag = "10")]
    pub suspect_is_too_old: bool,
}

#[derive(Clone, PartialEq, Message)]
pub struct Run {
    #[prost(double, optional, tag = "1")]
    pub started: Option<f64>,
    #[prost(sint64, tag = "2")]
    pub last_page: i64,
    #[prost(message, repeated, tag = "3")]
    pub series: Vec<Series>,
    #[prost(message, optional, tag = "4")]
    pub responses: Option<Responses>,
    #[prost(bool, tag = "5")]
    pub had_responses: bool,
    #[prost(uint64, tag = "6")]
    pub unpaired_server_errors: u64,
    #[prost(uint64, tag = "7")]
    pub unpaired_engine_errors: u64,
    #[prost(uint64, tag = "8")]
    pub early_errors: u64,
    #[prost(message, optional, tag = "9")]
    pub endings: Option<Endings>,
    /// Requests a second.
    #[prost(float, tag = "10")]
    pub pace: f32,
}

#[derive(Clone, PartialEq, Message)]
pub struct Endings {
    /// Two for `unanswered` and two for `incomplete`; of each, the lower bound's first.
    #[prost(sint64, repeated, tag = "1")]
    pub balances: Vec<i64>,
    #[prost(float, tag = "2")]
    pub recent_finishes: f32,
    #[prost(uint64, tag = "3")]
    pub doubted: u64,
    #[prost(message, optional, tag = "4")]
    pub waiting_when: Option<When>,
    #[prost(uint64, tag = "5")]
    pub waiting_responses: u64,
    #[prost(uint64, tag = "6")]
    pub waiting_finishes: u64,
    #[prost(uint64, tag = "7")]
    pub in_flight: u64,
}

#[derive(Clone, PartialEq, Message)]
pub struct Responses {
    #[prost(uint64, tag = "1")]
    pub served: u64,
    #[prost(uint64, tag = "2")]
    pub server_errors: u64,
}

#[derive(Clone, PartialEq, Message)]
pub struct Series {
    #[prost(uint32, tag = "1")]
    pub key: u32,
    #[prost(uint32, optional, tag = "2")]
    pub model: Option<u32>,
    #[prost(message, repeated, tag = "3")]
    pub counters: Vec<Counter>,
    #[prost(message, repeated, tag = "4")]
    pub histograms: Vec<Histogram>,
    #[prost(sint64, tag = "5")]
    pub seen: i64,
    #[prost(double, tag = "6")]
    pub running: f64,
    #[prost(double, optional, tag = "7")]
    pub queued: Option<f64>,
    #[prost(message, optional, tag = "8")]
    pub held: Option<Held>,
    #[prost(bool, tag = "9")]
    pub provisional: bool,
    #[prost(message, repeated, tag = "10")]
    pub waiting: Vec<Samples>,
    #[prost(message, optional, tag = "11")]
    pub waiting_when: Option<When>,
    /// The families whose last sum was not confirmed.
    #[prost(message, repeated, tag = "12")]
    pub doubts: Vec<Doubt>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Held {
    #[prost(uint32, tag = "1")]
    pub pages: u32,
    #[prost(sint64, tag = "2")]
    pub since: i64,
}

#[derive(Clone, PartialEq, Message)]
pub struct Counter {
    #[prost(uint32, tag = "1")]
    pub counter: u32,
    #[prost(uint64, tag = "2")]
    pub value: u64,
    /// From the last page.
    #[prost(bool, tag = "3")]
    pub is_absent: bool,
}

#[derive(Clone, PartialEq, Message)]
pub struct Histogram {
    #[prost(uint32, tag = "1")]
    pub family: u32,
    #[prost(uint32, tag = "2")]
    pub buckets: u32,
    /// The bucket at which `counts` begins.
    #[prost(uint32, tag = "3")]
    pub first: u32,
    #[prost(uint64, repeated, tag = "4")]
    pub counts: Vec<u64>,
    #[prost(double, tag = "5")]
    pub sum: f64,
    /// From the last page.
    #[prost(bool, tag = "6")]
    pub is_absent: bool,
}

#[derive(Clone, PartialEq, Message)]
pub struct Samples {
    #[prost(uint32, tag = "1")]
    pub family: u32,
    #[prost(uint32, tag = "2")]
    pub buckets: u32,
    /// The bucket at which `counts` begins.
    #[prost(uint32, tag = "3")]
    pub first: u32,
    #[prost(uint64, repeated, tag = "4")]
    pub counts: Vec<u64>,
    #[prost(double, tag = "5")]
    pub sum: f64,
    #[prost(float, tag = "6")]
    pub sum_error: f32,
    #[prost(uint32, tag = "7")]
    pub trust: u32,
}

#[derive(Clone, PartialEq, Message)]
pub struct Doubt {
    #[prost(uint32, tag = "1")]
    pub family: u32,
    #[prost(uint32, tag = "2")]
    pub trust: u32,
}

#[derive(Clone, PartialEq, Message)]
pub struct When {
    #[prost(sint64, tag = "1")]
    pub from: i64,
    #[prost(sint64, tag = "2")]
    pub to: i64,
    #[prost(bool, tag = "3")]
    pub is_gap: bool,
}

/// Holds totals, responses or requests, or else samples.
#[derive(Clone, PartialEq, Message)]
pub struct Delta {
    #[prost(uint32, optional, tag = "1")]
    pub model: Option<u32>,
    #[prost(message, required, tag = "2")]
    pub when: When,
    #[prost(message, optional, tag = "3")]
    pub totals: Option<Totals>,
    #[prost(message, repeated, tag = "4")]
    pub samples: Vec<Samples>,
    #[prost(message, optional, tag = "5")]
    pub responses: Option<FailedResponses>,
    #[prost(double, optional, tag = "6")]
    pub requests: Option<f64>,
}

#[derive(Clone, PartialEq, Message)]
pub struct FailedResponses {
    #[prost(double, tag = "1")]
    pub count: f64,
    #[prost(double, tag = "2")]
    pub lower: f64,
    #[prost(double, tag = "3")]
    pub estimate: f64,
    #[prost(double, tag = "4")]
    pub upper: f64,
    /// Absent for `errors`.
    #[prost(string, optional, tag = "5")]
    pub indicator: Option<String>,
}

/// A server's pages around the first sight of a process, oldest first.
#[derive(Clone, PartialEq, Message)]
pub struct Pages {
    #[prost(message, repeated, tag = "1")]
    pub pages: Vec<Page>,
    #[prost(uint32, tag = "2")]
    pub dialect: u32,
    #[prost(bool, tag = "3")]
    pub is_end_marked: bool,
    #[prost(uint32, tag = "4")]
    pub tier: u32,
}

#[derive(Clone, PartialEq, Message)]
pub struct Page {
    #[prost(sint64, tag = "1")]
    pub time: i64,
    #[prost(sint64, tag = "2")]
    pub wall: i64,
    /// Each with its worker and current run alone.
    #[prost(message, repeated, tag = "3")]
    pub processes: Vec<Process>,
    /// Whether no restart was still in doubt after it.
    #[prost(bool, tag = "4")]
    pub is_settled: bool,
}
