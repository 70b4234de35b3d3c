//! A store that is already full, so that every SLO window is too, from the first scrape.
//!
//! One busy day goes through the real core. The store gets that day for each pool and each day.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use vllm_slo_exporter::core::engine::PageReader;
use vllm_slo_exporter::core::fleet::{Fleet, Input};
use vllm_slo_exporter::core::history::{
    Extent, MEANS_KEPT_FOR, PoolAdditions, PoolCheckpoint, Save, TALLY_RESOLUTIONS,
};
use vllm_slo_exporter::core::labels::{Labels, MODEL_NAME};
use vllm_slo_exporter::core::settings::Settings;
use vllm_slo_exporter::core::target::{Phase, Target};
use vllm_slo_exporter::core::time::{DAY, MINUTE, Time};
use vllm_slo_exporter::core::window::{Additive, Slots, TimeRange, When};
use vllm_slo_exporter::io::store::{Opened, Store};
use vllm_slo_exporter::sim::Simulator;

use crate::SCRAPE_INTERVAL;
use crate::fleet::{Layout, busy_server};

pub fn write(folder: &Path, settings: &Settings, layout: Layout, days: u32) -> Result<()> {
    let Opened { store, now, .. } = Store::open(folder, settings.longest_period())?;
    let mut last_day = watch_a_day(settings, now);
    let (_, day) = last_day.additions.0.pop_first().context("the day has no pool")?;
    let retention = last_day.retention.context("the day has no retention")?;
    let pools: Vec<Labels> = (0..layout.pools).map(labels_of).collect();

    for days_ago in (0..days).rev() {
        let earlier = DAY * days_ago;
        let mut past = copy_of(&day, earlier, layout.targets / layout.pools);
        past.activity.take_before(now - retention.activity);
        past.means.take_before(now - MEANS_KEPT_FOR);
        past.curves.values_mut().for_each(|all| all.coarsen(DAY, now - retention.hourly_curves));
        for tallies in past.ledgers.values_mut().flat_map(|ledger| ledger.tallies.values_mut()) {
            for [finer, coarser] in TALLY_RESOLUTIONS.array_windows() {
                tallies.coarsen(coarser.slot, now - finer.kept_for);
            }
        }
        let mut save = Save::default();
        save.additions.0.extend(pools.iter().map(|labels| (labels.clone(), past.clone())));
        write_and_wait(&store, now, save)?;
    }

    let checkpoint = last_day.checkpoint.as_mut().context("the day has no checkpoint")?;
    let pool = checkpoint.pools.pop().context("the day has no pool")?;
    checkpoint.pools =
        pools.into_iter().map(|labels| PoolCheckpoint { labels, ..pool.clone() }).collect();
    checkpoint.targets.clear();
    write_and_wait(&store, now, last_day)
}

fn labels_of(pool: u32) -> Labels {
    [(MODEL_NAME.to_owned(), busy_server(pool, 0).shape.model)].into()
}

/// All that the core saves in the day up to `end`, with one server.
fn watch_a_day(settings: &Settings, end: Time) -> Save {
    let mut now = end - DAY;
    let mut scenario = busy_server(0, 0);
    scenario.shape.start_time = Some(now.seconds());
    let (mut core, mut server) = (Fleet::new(settings.clone(), now), Simulator::new(scenario));
    let (id, name, labels) = ("stand-in".into(), "stand-in".into(), Labels::new());
    let target = Target { id, name, labels: labels.into(), source: None, phase: Phase::Running };
    core.apply(now, Input::Targets { targets: vec![target.clone()], sources: Vec::new() });
    while now <= end {
        let outcome = PageReader::read(server.page().as_bytes());
        core.apply(now, Input::Scrape { target: target.id.clone(), outcome, took: None });
        core.apply(now, Input::Tick { wall: now });
        server.advance_to(server.now() + SCRAPE_INTERVAL.as_secs_f64());
        now = now + SCRAPE_INTERVAL;
    }
    core.settle(end);
    let mut day = core.take_save(Extent::Last);
    day.questions.clear();
    let ledgers =
        day.checkpoint.iter_mut().flat_map(|all| &mut all.pools).flat_map(|pool| &mut pool.ledgers);
    ledgers.for_each(|ledger| ledger.is_complete = true);
    day
}

/// The same day, that much earlier and with that many servers.
fn copy_of(day: &PoolAdditions, earlier: Duration, servers: u32) -> PoolAdditions {
    let mut copy = PoolAdditions {
        activity: moved(&day.activity, earlier, 1),
        means: moved(&day.means, earlier, servers),
        ..Default::default()
    };
    day.coverage.ranges().for_each(|range| copy.coverage.add(moved_range(range, earlier)));
    for (indicator, curves) in &day.curves {
        copy.curves.insert(*indicator, moved(curves, earlier, servers));
    }
    for (definition, ledger) in &day.ledgers {
        let own = copy.ledger(definition);
        ledger.coverage.ranges().for_each(|range| own.coverage.add(moved_range(range, earlier)));
        let servers = if definition.has_curves() { servers } else { 1 };
        own.tallies.extend(
            ledger.tallies.iter().map(|(origin, all)| (*origin, moved(all, earlier, servers))),
        );
    }
    copy
}

fn moved_range(range: TimeRange, earlier: Duration) -> TimeRange {
    TimeRange { from: range.from - earlier, to: range.to - earlier }
}

/// The counts are doubled until they are those of at least so many servers.
fn moved<T: Additive + Clone>(slots: &Slots<T>, earlier: Duration, servers: u32) -> Slots<T> {
    let mut moved = Slots::<T>::default();
    for (slot, when, value) in slots.iter() {
        let sum = moved.at(When { range: moved_range(when.range, earlier), ..when }, slot.length);
        *sum = value.clone();
        (0..servers.next_power_of_two().ilog2()).for_each(|_| sum.add(&sum.clone()));
    }
    moved
}

fn write_and_wait(store: &Store, now: Time, save: Save) -> Result<()> {
    // Two writes within a millisecond could not be told apart.
    std::thread::sleep(Duration::from_millis(2));
    let (before, deadline) = (store.status().last_write, std::time::Instant::now() + MINUTE);
    store.save(now, |_| save);
    while store.status().last_write == before {
        ensure!(
            store.status().healthy && std::time::Instant::now() < deadline,
            "the store cannot be written"
        );
        std::thread::sleep(Duration::from_millis(1));
    }
    Ok(())
}
