//! What it costs to watch a fleet: this exporter beside vmagent and Prometheus.
//!
//! Run it with `cargo bench --bench cost`, on Linux. `docs/performance.md` gives the method.

mod fleet;
mod history;
mod measure;
mod process;
mod reports;
mod shard;
mod table;
mod watchers;

use std::time::Duration;

use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};
use humantime::parse_duration;

use crate::fleet::Layout;
use crate::watchers::Kind;

const SCRAPE_INTERVAL: Duration = Duration::from_secs(5);

/// Watches a simulated loopback fleet with each program in turn, and prints what that cost.
#[derive(Parser)]
struct Options {
    /// Targets in the fleet
    #[arg(long, default_value_t = 1_000, value_parser = clap::value_parser!(u16).range(1..=5_000))]
    targets: u16,
    /// Models that the targets are shared between
    #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u16).range(1..))]
    pools: u16,
    /// How long each run is measured
    #[arg(long, default_value = "60s", value_parser = parse_duration)]
    duration: Duration,
    /// How long each run goes on before it is measured
    #[arg(long, default_value = "70s", value_parser = parse_duration)]
    warm_up: Duration,
    /// The exporter's warm-up in the main row, which should outlast its longest figure window
    #[arg(long, default_value = "5m20s", value_parser = parse_duration)]
    fill: Duration,
    /// The programs to compare
    #[arg(long, value_delimiter = ',', default_value = "exporter,floor,vmagent,prometheus")]
    watchers: Vec<Kind>,
    /// The measurements to make
    #[arg(long, value_delimiter = ',', default_value = "main,tls,pools,scale,one,year")]
    rows: Vec<Row>,
    /// Serve a part of the fleet: how the benchmark runs its own children
    #[arg(long, hide = true)]
    shard: Option<String>,
    /// Be the watcher `floor`, and answer at this address
    #[arg(long, hide = true)]
    floor: Option<std::net::SocketAddr>,
    /// Passed by `cargo bench`
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum Row {
    /// Every watcher, over plain HTTP
    Main,
    /// Every watcher, over TLS
    Tls,
    /// The exporter after the short warm-up; added whenever `pools` or `scale` needs it
    Base,
    /// The exporter, with ten times the pools
    Pools,
    /// The exporter, with ten times the targets
    Scale,
    /// The exporter, with one target
    One,
    /// As `pools`, with 400 days of history, and then asked for reports
    Year,
}

/// One run of one watcher.
#[derive(Clone, Copy)]
struct Case {
    row: Row,
    watcher: Kind,
    layout: Layout,
    /// Of history that the exporter starts with.
    days: u32,
    warm_up: Duration,
    duration: Duration,
}

impl Options {
    fn cases(&self) -> Vec<Case> {
        let base = Layout { targets: self.targets.into(), pools: self.pools.into(), tls: false };
        let needs_base = self.rows.iter().any(|row| matches!(row, Row::Pools | Row::Scale));
        let wanted = |row: &&Row| self.rows.contains(row) || (**row == Row::Base && needs_base);
        let mut cases = Vec::new();
        for &row in Row::value_variants().iter().filter(wanted) {
            let alone = [Kind::Exporter].as_slice();
            let (layout, watchers) = match row {
                Row::Main => (base, self.watchers.as_slice()),
                Row::Tls => (Layout { tls: true, ..base }, self.watchers.as_slice()),
                Row::Base => (base, alone),
                Row::One => (Layout { targets: 1, pools: 1, ..base }, alone),
                Row::Pools | Row::Year => (Layout { pools: base.pools * 10, ..base }, alone),
                Row::Scale => (Layout { targets: base.targets * 10, ..base }, alone),
            };
            cases.extend(watchers.iter().map(|&watcher| {
                let fills = (row, watcher) == (Row::Main, Kind::Exporter);
                let warm_up = if fills { self.fill } else { self.warm_up };
                let days = if row == Row::Year { 400 } else { 31 };
                Case { row, watcher, layout, days, warm_up, duration: self.duration }
            }));
        }
        cases.retain(|case| !(case.layout.tls && case.watcher == Kind::Floor));
        cases
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let options = Options::parse();
    vllm_slo_exporter::io::net::install_crypto_provider();
    rlimit::increase_nofile_limit(u64::MAX)?;
    if let Some(order) = &options.shard {
        return shard::serve(serde_json::from_str(order)?).await;
    }
    if let Some(address) = options.floor {
        return watchers::floor::run(address).await;
    }
    // `cargo test --all-targets` runs this too, without the flag.
    if !options.bench {
        return Ok(());
    }

    let cases = options.cases();
    for case in &cases {
        let Layout { targets, pools, .. } = case.layout;
        ensure!(pools <= targets, "the {} row has {pools} pools for {targets} targets", case.row);
        ensure!(case.duration >= SCRAPE_INTERVAL, "--duration is shorter than a scrape interval");
        case.watcher.program()?;
    }
    let total: Duration = cases.iter().map(|case| case.warm_up + case.duration).sum();
    eprintln!("{} runs, {} and their set-up", cases.len(), humantime::format_duration(total));

    let mut results = Vec::new();
    for case in cases {
        eprintln!("measuring {} in the {} row", case.watcher, case.row);
        let cost = measure::run(case).await?;
        eprintln!("{}", table::line(&cost));
        results.push(cost);
    }
    table::print(&results);
    Ok(())
}
