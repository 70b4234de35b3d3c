//! A store that already holds a month, so that every SLO window is full from the first scrape.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use vllm_slo_exporter::core::engine::PageReader;
use vllm_slo_exporter::core::fleet::{Fleet, Input};
use vllm_slo_exporter::core::settings::Settings;
use vllm_slo_exporter::core::target::{Phase, Target};
use vllm_slo_exporter::core::time::{DAY, HOUR, MINUTE, SECOND};
use vllm_slo_exporter::io::store::Store;
use vllm_slo_exporter::sim::Simulator;

use crate::fleet::busy_server;

const MONTH: Duration = DAY.saturating_mul(30);
/// Until how long ago, and how often, pages are read: often enough to touch every slot of history.
const ERAS: [(Duration, Duration); 4] = [
    (DAY.saturating_mul(4), HOUR),
    (HOUR.saturating_mul(7), MINUTE.saturating_mul(10)),
    (HOUR, MINUTE),
    (Duration::ZERO, SECOND.saturating_mul(10)),
];
/// Seconds of traffic between two pages, however far apart they are.
const TRAFFIC_PER_PAGE: f64 = 30.0;

/// Runs the month through the real core, with one stand-in target for each pool.
pub fn write(folder: &Path, settings: &Settings, pools: u32) -> Result<()> {
    let opened = Store::open(folder, MONTH, |_, _| anyhow::Ok(()))?;
    let mut now = opened.now - MONTH;
    let mut core = Fleet::new(settings.clone(), now);
    let mut servers: Vec<_> = (0..pools)
        .map(|pool| {
            let mut scenario = busy_server(pool, pool.into());
            scenario.shape.start_time = Some(now.seconds());
            (stand_in(pool), Simulator::new(scenario))
        })
        .collect();
    let targets = servers.iter().map(|(target, _)| target.clone()).collect();
    core.apply(now, Input::Targets { targets, sources: Vec::new() });

    for (age, step) in ERAS {
        core.apply(now, Input::Settings(Settings { scrape_interval: step, ..settings.clone() }));
        while now < opened.now - age {
            now = now + step;
            for (target, server) in &mut servers {
                server.advance_to(server.now() + TRAFFIC_PER_PAGE);
                let outcome = PageReader::read(server.page().as_bytes());
                core.apply(now, Input::Scrape { target: target.id.clone(), outcome, took: None });
            }
            core.apply(now, Input::Tick { wall: now });
        }
    }
    core.settle(now);
    opened.store.save(now, |_| core.take_changes());
    Ok(())
}

fn stand_in(pool: u32) -> Target {
    let name = format!("stand-in-{pool}");
    Target {
        id: name.as_str().into(),
        name: name.into(),
        labels: Default::default(),
        source: None,
        phase: Phase::Running,
    }
}
