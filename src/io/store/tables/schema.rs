//! The tables of format 2. `docs/store-format.md` is generated from this file.

use super::table::{Cell, Column, Kind, Row, Schema, Table, row};

/// SQLite's `user_version`.
pub const FORMAT: i64 = 2;

/// In the order of the core's `TALLY_RESOLUTIONS`.
pub const TALLIES: [Table<TallyRow>; 3] = [
    Table::new("tallies_1m", "Good and bad events by the minute, for two hours."),
    Table::new("tallies_5m", "The same events by five minutes, for 35 days."),
    Table::new("tallies_1h", "The same events by the hour, for the whole retention."),
];
pub const HOURLY_CURVES: Table<CurveRow> =
    Table::new("curves_1h", "Latencies by the hour, for 32 days or the longest SLO period.")
        .with_large_rows();
pub const DAILY_CURVES: Table<CurveRow> = Table::new(
    "curves_1d",
    "Older latencies, by the day in UTC. Each is in one of the two tables.",
)
.with_large_rows();
pub const MEANS: Table<MeansRow> =
    Table::new("means", "The sums behind the status page's charts, by 15 minutes, for 31 days.");
pub const COVERAGE: Table<CoverageRow> = Table::new(
    "coverage",
    "The time that was watched, caught up from the servers' counters, or read from Prometheus.",
);
pub const INCIDENTS: Table<IncidentRow> =
    Table::new("incidents", "Each alert. One that has not ended goes on after a restart.");
pub const POOLS: Table<PoolRow> = Table::new("pools", "Each pool that has history.");
pub const LEDGERS: Table<LedgerRow> =
    Table::new("ledgers", "Each indicator and threshold that an SLO has had in a pool.");
pub const TARGETS: Table<TargetRow> =
    Table::new("targets", "Each server that is watched, or was within the last hour.");
pub const BASELINES: Table<BaselineRow> = Table::new(
    "baselines",
    "Each server's counters, as far as they are counted in the other tables.",
);
pub const RESTARTS: Table<RestartRow> = Table::new(
    "restarts",
    "Servers that were first seen or restarted since the baselines were written.",
);
pub const ACTIVITY: Table<ActivityRow> =
    Table::new("activity", "The totals behind the figures and the diagnosis, by the minute.")
        .with_large_rows();
pub const SKETCHES: Table<SketchRow> =
    Table::new("sketches", "The distributions behind the quantiles. Filled only at a clean stop.");
pub const CONFIGURATION: Table<ConfigurationRow> =
    Table::new("configuration", "One row, with what `report` needs while the exporter is stopped.");
pub const HEAD: Table<HeadRow> = Table::new("head", "One row, about the last write.");

pub const ALL_TABLES: [Schema; 17] = [
    POOLS.schema,
    LEDGERS.schema,
    TALLIES[0].schema,
    TALLIES[1].schema,
    TALLIES[2].schema,
    HOURLY_CURVES.schema,
    DAILY_CURVES.schema,
    MEANS.schema,
    COVERAGE.schema,
    INCIDENTS.schema,
    TARGETS.schema,
    BASELINES.schema,
    RESTARTS.schema,
    ACTIVITY.schema,
    SKETCHES.schema,
    CONFIGURATION.schema,
    HEAD.schema,
];

row!(PoolRow, key: 1, {
    /// A hash of the labels.
    id: i64,
    /// A JSON object: `model_name`, and the other pool labels.
    labels: String,
    /// The last write at which the exporter held the pool.
    used_until_ms: i64,
    /// When it last had a target or a probe, or was expected.
    last_wanted_ms: i64,
    /// When it last gave a token.
    newest_sample_ms: Option<i64>,
    /// Up to when its `activity` counts covered seconds.
    covered_until_ms: Option<i64>,
});

row!(LedgerRow, key: 1, {
    /// A hash of the pool's labels and the next three columns after `pool`.
    id: i64,
    /// An id in `pools`.
    pool: i64,
    /// As in the configuration. From spans it is `spans:ttft`, or with a tier `spans:ttft:long`. The limits of `goodput` follow, as in `spans:goodput ttft=400000000`.
    indicator: String,
    /// In nanoseconds, if the indicator has one.
    threshold_ns: Option<i64>,
    /// For an indicator of probes, the SLO's name.
    probe_slo: Option<String>,
    /// The name of an SLO that used it last.
    slo: String,
    /// The longest period of those SLOs.
    period_seconds: i64,
    /// 1 once its tallies hold all that the curves know of that period.
    is_complete: bool,
    /// When an SLO ceased to use it, unless one still does.
    used_until_ms: Option<i64>,
});

row!(TallyRow, key: 4, {
    /// The start of the slot in which the events' scrape ended, in seconds.
    slot: i64,
    /// An id in `ledgers`.
    ledger: i64,
    /// 0: judged as they happened. 1: judged later, from curves. 2: carried over from an earlier store.
    origin: i64,
    /// For a gap in scraping that began in an earlier slot, that slot; else 0.
    gap_from: i64,
    /// How long before the slot's start the first of the events may have happened.
    early_ms: i64,
    /// How long before its end the last must have.
    short_ms: i64,
    /// Good and bad together.
    events: f64,
    /// At least this many were bad.
    bad_lower: f64,
    /// The best estimate.
    bad_estimate: f64,
    /// At most this many were bad.
    bad_upper: f64,
    /// For a latency, the clients' requests, each of which can bring several events.
    requests: f64,
});

row!(CurveRow, key: 4, {
    /// The start of the slot in which the events' scrape ended, in seconds.
    slot: i64,
    /// An id in `pools`.
    pool: i64,
    /// `ttft`, `tpot`, `itl`, `e2e` or `queue`. From spans it is as in `ledgers`, and has no tier only where the size of the prompts is unknown.
    indicator: String,
    /// For a gap in scraping that began in an earlier slot, that slot; else 0.
    gap_from: i64,
    /// When the first of the events may have happened.
    from_ms: i64,
    /// When the last may have.
    to_ms: i64,
    /// How many there were.
    samples: f64,
    /// The message `Curve`: how many were over each threshold.
    points: Vec<u8>,
});

row!(MeansRow, key: 2, {
    /// The start of the slot in which the events' scrape ended, in seconds.
    slot: i64,
    /// An id in `pools`.
    pool: i64,
    /// The sum of the times to first token.
    ttft_seconds: f64,
    /// How many there were.
    first_tokens: f64,
    /// The sum of the gaps between outputs.
    itl_seconds: f64,
    /// How many there were.
    gaps: f64,
    /// The sum of each request's time per token.
    tpot_seconds: f64,
    /// The requests of two or more tokens.
    requests: f64,
    /// The time that tokens after the first took.
    decode_seconds: f64,
    /// How many there were.
    tokens: f64,
});

row!(CoverageRow, key: 2, {
    /// The end of an unbroken stretch.
    to_ms: i64,
    /// An id in `ledgers` for its tallies, or in `pools` for its curves. Any other is the hash of a source that has been read, or of a pool's labels and `spans`, for its curves from spans.
    owner: i64,
    /// Its beginning.
    from_ms: i64,
});

row!(IncidentRow, key: 4, {
    /// When the alert began.
    from_ms: i64,
    /// A JSON object of the pool's labels.
    pool: String,
    /// The SLO's name.
    slo: String,
    /// `fast` or `slow`: which pairs of burn windows fired.
    pace: String,
    /// When the trouble began, as far as the events show it.
    onset_ms: i64,
    /// When the alert ended.
    to_ms: Option<i64>,
    /// As in `ledgers`.
    indicator: String,
    /// As in `ledgers`.
    threshold_ns: Option<i64>,
    /// 1 for a page, and 0 for a ticket.
    is_page: bool,
    /// The pairs that fired last: 1 for the hour's, 2 for six hours, 4 for a day and 8 for three.
    pairs: i64,
    /// `down`, the diagnosis or `slow_replica`, when it began.
    cause: Option<String>,
    /// The same in a sentence.
    evidence: Option<String>,
    /// A JSON list of the servers at fault.
    targets: String,
});

row!(TargetRow, key: 1, {
    /// A hash of the URL.
    id: i64,
    /// Its metrics URL.
    url: String,
    /// Its `target` label.
    name: String,
    /// When it was first listed.
    discovered_ms: i64,
    /// 1 once it has answered.
    answered: bool,
    /// When it left the list.
    departed_ms: Option<i64>,
    /// A JSON list of the models that it last served.
    models: String,
    /// A JSON list of the texts that its baseline refers to.
    texts: String,
    /// A JSON list of the lists of bucket bounds that its baseline refers to.
    buckets: String,
});

row!(BaselineRow, key: 1, {
    /// An id in `targets`.
    target: i64,
    /// The message `Baseline`.
    counters: Vec<u8>,
});

row!(RestartRow, key: 1, {
    /// Rising, in the order in which they were seen.
    number: i64,
    /// When the new process was first seen.
    time_ms: i64,
    /// The server's metrics URL.
    url: String,
    /// Its `target` label.
    name: String,
    /// The discovery entry that found it.
    source: Option<String>,
    /// A JSON object of its labels.
    labels: String,
    /// As in `targets`.
    texts: String,
    /// As in `targets`.
    buckets: String,
    /// The message `Pages`: the old process's last counters, and the new one's first.
    pages: Vec<u8>,
});

row!(ActivityRow, key: 3, {
    /// The start of the slot in which the events' scrape ended, in seconds.
    slot: i64,
    /// An id in `pools`.
    pool: i64,
    /// For a gap in scraping that began in an earlier slot, that slot; else 0.
    gap_from: i64,
    /// When the first of the events may have happened.
    from_ms: i64,
    /// When the last may have.
    to_ms: i64,
    /// For how long any scrape has told of the pool.
    covered_seconds: f64,
    /// The message `Totals`.
    totals: Vec<u8>,
});

row!(SketchRow, key: 1, {
    /// Rising.
    number: i64,
    /// An id in `pools`.
    pool: i64,
    /// When the first of the samples may have happened.
    from_ms: i64,
    /// When the last may have.
    to_ms: i64,
    /// 1 if that time is a gap in scraping.
    is_gap: bool,
    /// The message `Sketches`.
    sketches: Vec<u8>,
});

row!(ConfigurationRow, key: 1, {
    /// Always 1.
    id: i64,
    /// A configuration file in JSON, with the SLOs, exclusions, pool labels and time zone alone.
    text: String,
});

row!(HeadRow, key: 1, {
    /// Always 1.
    id: i64,
    /// How many writes there have been.
    writes: i64,
    /// The exporter's clock, which all other times follow.
    time_ms: i64,
    /// The wall clock at that moment.
    wall_ms: i64,
    /// The machine's boot id, where the system tells it.
    boot_id: Option<String>,
    /// The time since that boot.
    uptime_ms: Option<i64>,
    /// Since when servers have been watched. One that started later counts from zero.
    watching_since_ms: Option<i64>,
    /// Up to when Prometheus has given the events, so that no server's counters may catch up from before.
    filled_until_ms: Option<i64>,
});
