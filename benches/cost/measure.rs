//! One run: start a fleet and a watcher, wait out the warm-up, and take the difference.

use std::fs;
use std::io::Read;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use flate2::read::GzDecoder;
use tokio::time::{Instant, sleep_until};

use crate::fleet::Fleet;
use crate::reports::{self, Answered};
use crate::shard::Served;
use crate::watchers::{Kind, Watcher};
use crate::{Case, Row};

/// How often the exporter is scraped itself.
const OWN_SCRAPE_INTERVAL: Duration = Duration::from_secs(15);
/// The first sight of every target, and the first save, write what no later one does.
const SETTLING: Duration = Duration::from_secs(70);

pub struct Cost {
    pub case: Case,
    pub version: String,
    pub page_bytes: usize,
    pub served: Served,
    /// By the watcher's own count, since it started.
    pub failed: u64,
    pub cpu_seconds: f64,
    pub peak_resident_bytes: u64,
    /// Taken over the rest of a long warm-up too, since writes are rare.
    pub disk_bytes_per_second: f64,
    pub ready_after: Duration,
    pub stored_bytes: u64,
    pub own_scrapes: Vec<OwnScrape>,
    pub reports: Vec<Answered>,
}

/// One fetch of the exporter's `/metrics`.
#[derive(Clone, Copy)]
pub struct OwnScrape {
    pub took: Duration,
    pub gzip_bytes: usize,
    pub plain_bytes: usize,
    pub series: usize,
}

pub async fn run(case: Case) -> Result<Cost> {
    // Beside the build, since a temporary folder in memory would hide the writes.
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    run_in(case, folder.path()).await.with_context(|| {
        let log = fs::read_to_string(folder.path().join(Watcher::LOG)).unwrap_or_default();
        let lines: Vec<_> = log.lines().collect();
        let tail = lines[lines.len().saturating_sub(15)..].join("\n");
        format!("{} was not measured. Its log ends:\n{tail}", case.watcher)
    })
}

async fn run_in(case: Case, folder: &Path) -> Result<Cost> {
    let mut fleet = Fleet::start(case.layout)?;
    let mut watcher = Watcher::start(case.watcher, &fleet, folder, case.days).await?;
    let settling = case.warm_up.min(SETTLING);
    wait(&watcher, settling).await?;
    let settled = watcher.process.usage()?;
    wait(&watcher, case.warm_up - settling).await?;

    fleet.take_served()?;
    let before = watcher.process.usage()?;
    let own_scrapes = wait(&watcher, case.duration).await?;
    let after = watcher.process.usage()?;
    let served = fleet.take_served()?;

    ensure!(served.pages > 0, "it scraped nothing");
    Ok(Cost {
        case,
        version: case.watcher.version()?,
        page_bytes: fleet.page_bytes,
        served,
        failed: watcher.audit(case.layout).await?,
        cpu_seconds: after.cpu_seconds - before.cpu_seconds,
        peak_resident_bytes: after.peak_resident_bytes,
        disk_bytes_per_second: (after.disk_bytes_written - settled.disk_bytes_written) as f64
            / (case.warm_up - settling + case.duration).as_secs_f64(),
        ready_after: watcher.ready_after,
        stored_bytes: size_of_folder(&folder.join(Watcher::DATA))?,
        own_scrapes,
        reports: if case.row == Row::Year {
            reports::ask(&mut watcher, &mut fleet).await?
        } else {
            Vec::new()
        },
    })
}

/// Lets the watcher work, and scrapes it meanwhile if it is the exporter.
async fn wait(watcher: &Watcher, duration: Duration) -> Result<Vec<OwnScrape>> {
    let mut next = Instant::now();
    let end = next + duration;
    let mut scrapes = Vec::new();
    while watcher.kind == Kind::Exporter && next < end {
        sleep_until(next).await;
        scrapes.push(scrape(watcher).await?);
        next += OWN_SCRAPE_INTERVAL;
    }
    sleep_until(end).await;
    Ok(scrapes)
}

async fn scrape(watcher: &Watcher) -> Result<OwnScrape> {
    let began = Instant::now();
    let response = watcher.get("/metrics").header("accept-encoding", "gzip").send().await?;
    let body = response.error_for_status()?.bytes().await?;
    let took = began.elapsed();
    let mut page = String::new();
    GzDecoder::new(&body[..]).read_to_string(&mut page)?;
    let series = page.lines().filter(|line| !line.starts_with('#')).count();
    Ok(OwnScrape { took, gzip_bytes: body.len(), plain_bytes: page.len(), series })
}

fn size_of_folder(folder: &Path) -> Result<u64> {
    let sizes = fs::read_dir(folder)?.map(|entry| {
        let entry = entry?;
        let metadata = entry.metadata()?;
        if metadata.is_dir() { size_of_folder(&entry.path()) } else { Ok(metadata.len()) }
    });
    sizes.sum()
}
