//! The loopback fleet, as the benchmark sees it: child processes that each serve a shard.

use std::io::{BufRead, BufReader, Write};
use std::net::{Ipv4Addr, SocketAddr};
use std::process::{ChildStdout, Command, Stdio};

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use vllm_slo_exporter::sim::Scenario;

use crate::process::Process;
use crate::shard::{Greeting, Order, Served};

/// A target takes two descriptors, and this many fit under a common limit of 4,096.
const TARGETS_PER_SHARD: u32 = 2_000;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Layout {
    pub targets: u32,
    pub pools: u32,
    pub tls: bool,
}

impl Layout {
    pub fn scheme(self) -> &'static str {
        if self.tls { "https" } else { "http" }
    }
}

/// Each target has an address of its own, so that no watcher can share connections between them.
pub fn address_of(target: u32) -> Ipv4Addr {
    Ipv4Addr::from_bits(Ipv4Addr::new(127, 1, 0, 1).to_bits() + target)
}

/// A server of this pool with about 30 requests in its batch, and a little of every mishap.
pub fn busy_server(pool: u32, seed: u64) -> Scenario {
    let mut scenario = Scenario::new(&format!("benchmark/Model-{pool:04}-70B-Instruct-8"), seed);
    scenario.keep_truth = false;
    scenario.speeds.max_sequences = 128;
    scenario.workload.requests_per_second = 5.0;
    scenario.workload.disconnect_share = 0.01;
    scenario.workload.client_error_share = 0.005;
    scenario.workload.server_error_share = 0.000_2;
    scenario
}

pub struct Fleet {
    pub layout: Layout,
    pub addresses: Vec<SocketAddr>,
    /// The certificates that signed the targets', in PEM.
    pub authorities: String,
    pub page_bytes: usize,
    shards: Vec<(Process, BufReader<ChildStdout>)>,
}

impl Fleet {
    pub fn start(layout: Layout) -> Result<Self> {
        let mut fleet = Self {
            layout,
            addresses: Vec::new(),
            authorities: String::new(),
            page_bytes: 0,
            shards: Vec::new(),
        };
        for first in (0..layout.targets).step_by(TARGETS_PER_SHARD as usize) {
            let targets = first..layout.targets.min(first + TARGETS_PER_SHARD);
            let order = serde_json::to_string(&Order { layout, targets: targets.clone() })?;
            let mut command = Command::new(std::env::current_exe()?);
            command.args(["--shard", &order]).stdin(Stdio::piped()).stdout(Stdio::piped());
            let mut process = Process::start(&mut command)?;
            let mut replies = BufReader::new(process.child.stdout.take().context("no stdout")?);

            let Greeting { port, authority, page_bytes } = reply(&mut replies)?;
            fleet.addresses.extend(targets.map(|each| SocketAddr::from((address_of(each), port))));
            fleet.authorities += &authority;
            fleet.page_bytes = page_bytes;
            fleet.shards.push((process, replies));
        }
        Ok(fleet)
    }

    /// What the fleet has served since the last call.
    pub fn take_served(&mut self) -> Result<Served> {
        let mut total = Served::default();
        for (process, replies) in &mut self.shards {
            writeln!(process.child.stdin.as_ref().context("no stdin")?)?;
            let Served { pages, connections, missed } = reply(replies)?;
            total.pages += pages;
            total.connections += connections;
            total.missed += missed;
        }
        Ok(total)
    }
}

fn reply<T: DeserializeOwned>(replies: &mut impl BufRead) -> Result<T> {
    let mut line = String::new();
    replies.read_line(&mut line)?;
    serde_json::from_str(&line).context("a shard of the fleet has failed")
}
