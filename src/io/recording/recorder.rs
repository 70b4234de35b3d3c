//! Fetches each target's page, byte for byte, at every interval.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::{Instant, MissedTickBehavior, interval_at};

use super::FolderNames;
use crate::config::{Endpoint, ScrapeLimits};
use crate::core::engine::PageReader;
use crate::core::failure::Failure;
use crate::core::span::Origin;
use crate::core::target::{Phase, TargetId};
use crate::io::scrape::fetch;

/// Spreads a large fleet's scrapes, and hardly delays a small one's.
const STAGGER: Duration = Duration::from_millis(2);

/// One scrape, ready to be saved.
pub struct Capture {
    pub folder: Arc<str>,
    pub started: Instant,
    /// Absent unless it arrived whole.
    pub page: Option<Vec<u8>>,
    pub failure: Option<Failure>,
}

/// Dropping it stops every scrape.
pub struct Recorder {
    limits: ScrapeLimits,
    captures: mpsc::Sender<Capture>,
    names: FolderNames,
    /// A target that leaves and returns goes on in its folder.
    folders: HashMap<TargetId, Arc<str>>,
    folders_by_name: HashMap<Arc<str>, Arc<str>>,
    running: HashMap<TargetId, JoinSet<()>>,
}

impl Recorder {
    pub fn new(limits: ScrapeLimits, captures: mpsc::Sender<Capture>) -> Self {
        let (names, folders, folders_by_name, running) = Default::default();
        Self { limits, captures, names, folders, folders_by_name, running }
    }

    /// The folder of the target that these spans come from.
    pub fn folder_of(&self, origin: &Origin) -> Option<&str> {
        origin.target(|name| self.folders_by_name.get(name), |_, _| true).map(Arc::as_ref)
    }

    /// Records these from now on.
    pub fn watch(&mut self, endpoints: Vec<Endpoint>) {
        let mut before = std::mem::take(&mut self.running);
        let mut delay = Duration::ZERO;
        for endpoint in endpoints.into_iter().filter(|each| each.target.phase != Phase::Pending) {
            let id = endpoint.target.id.clone();
            let task = before.remove(&id).unwrap_or_else(|| {
                let folder = (self.folders.entry(id.clone()))
                    .or_insert_with(|| self.names.assign(&endpoint.target.name).into());
                self.folders_by_name.insert(endpoint.target.name.clone(), folder.clone());
                let mut task = JoinSet::new();
                task.spawn(follow(
                    endpoint,
                    folder.clone(),
                    delay,
                    self.limits,
                    self.captures.clone(),
                ));
                delay = Some(delay + STAGGER)
                    .filter(|next| *next < self.limits.interval)
                    .unwrap_or_default();
                task
            });
            self.running.insert(id, task);
        }
    }
}

async fn follow(
    endpoint: Endpoint,
    folder: Arc<str>,
    delay: Duration,
    limits: ScrapeLimits,
    captures: mpsc::Sender<Capture>,
) {
    let mut ticks = interval_at(Instant::now() + delay, limits.interval);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Skip);
    loop {
        ticks.tick().await;
        let started = Instant::now();
        let mut page = Vec::new();
        let keep = |piece: &[u8]| {
            page.extend_from_slice(piece);
            Ok(())
        };
        let (failure, page) = match fetch(&endpoint, limits, keep).await {
            Ok(()) => (PageReader::read(&page).err(), Some(page)),
            Err(failure) => (Some(failure), None),
        };
        if captures.send(Capture { folder: folder.clone(), started, page, failure }).await.is_err()
        {
            return;
        }
    }
}
