//! Fetches each target's page at its own phase of the interval.
//!
//! Each target has one small task, which holds nothing but its socket between scrapes.

mod body;
mod connect;
mod exchange;
mod fetch;
mod groups;
mod keys;
mod outlines;
mod renewal;
mod resolve;
mod schedule;
mod sockets;

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use tokio::sync::mpsc;
use tokio::task::AbortHandle;
use tokio::time::{Instant, sleep_until};

use self::fetch::Fetcher;
pub use self::fetch::fetch;
use self::groups::Groups;
use self::keys::Keys;
use self::outlines::{LastPage, Outlines};
use self::renewal::Renewal;
pub use self::schedule::SLOT;
use self::schedule::Schedule;
use self::sockets::Sockets;
use crate::config::{Access, Endpoint, ScrapeLimits};
use crate::core::engine::{PageReader, Snapshot};
use crate::core::failure::{Failure, Reason};
use crate::core::target::{Phase, TargetId};

/// One finished scrape.
#[derive(Debug)]
pub struct Scraped {
    pub target: TargetId,
    pub outcome: Result<Snapshot, Failure>,
    pub started: Instant,
    pub took: Duration,
}

/// Scraping at work. Dropping it stops every scrape.
pub struct Scraper {
    shared: Arc<Shared>,
    running: HashMap<TargetId, Running>,
}

struct Shared {
    results: mpsc::Sender<Scraped>,
    sockets: Sockets,
    outlines: Outlines,
    groups: Groups,
    /// What every phase is counted from.
    epoch: Instant,
    missed: AtomicU64,
}

struct Running {
    url: Arc<str>,
    keys: Arc<Keys>,
    limits: ScrapeLimits,
    task: AbortHandle,
}

impl Drop for Running {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl Scraper {
    /// Also raises the process's limit on open files as far as it may go.
    pub fn new(results: mpsc::Sender<Scraped>) -> Self {
        let sockets = Sockets::within_raised_limit();
        let shared = Shared {
            results,
            sockets,
            outlines: Outlines::default(),
            groups: Groups::default(),
            epoch: Instant::now(),
            missed: AtomicU64::new(0),
        };
        Self { shared: Arc::new(shared), running: HashMap::new() }
    }

    /// Scrapes these from now on. A target whose access and limits are unchanged is not disturbed.
    pub fn watch(&mut self, endpoints: &[Endpoint], limits: ScrapeLimits) {
        let mut before = std::mem::take(&mut self.running);
        let mut fresh = Vec::new();
        for endpoint in endpoints.iter().filter(|each| each.target.phase != Phase::Pending) {
            match before.remove_entry(&endpoint.target.id) {
                Some((id, running))
                    if running.limits == limits
                        && running.url == endpoint.url
                        && *running.keys.access() == endpoint.access =>
                {
                    self.running.insert(id, running);
                }
                _ => fresh.push(endpoint),
            }
        }
        let mut keyring: HashMap<&Access, Arc<Keys>> = HashMap::new();
        let starts = schedule::first_starts(fresh.len(), limits.interval);
        for (endpoint, first) in fresh.into_iter().zip(starts) {
            let keys =
                keyring.entry(&endpoint.access).or_insert_with(|| Keys::new(&endpoint.access));
            let id = &endpoint.target.id;
            let mut schedule = Schedule::new(self.shared.epoch, limits.interval, first);
            let mut fetcher = Fetcher::new(endpoint, keys.clone(), limits);
            let shared = Arc::clone(&self.shared);
            // Lent, since a task has room twice for what an `async fn` is given.
            let work = async move { follow(&mut fetcher, &mut schedule, &shared).await };
            let task = tokio::spawn(work).abort_handle();
            self.running.insert(
                id.clone(),
                Running { url: endpoint.url.clone(), keys: keys.clone(), limits, task },
            );
        }
    }

    /// Scrapes that were not started because the exporter was behind.
    pub fn missed(&self) -> u64 {
        self.shared.missed.load(Ordering::Relaxed)
    }
}

/// One target's scrapes, for ever.
async fn follow(fetcher: &mut Fetcher, schedule: &mut Schedule, shared: &Shared) {
    let (mut last_page, mut renewal) = (None, Renewal::default());
    loop {
        sleep_until(schedule.due()).await;
        let mut missed = schedule.catch_up(Instant::now());
        // Boxed, so that the task is small while it sleeps.
        let timed_out = Box::pin(scrape(fetcher, &mut last_page, &mut renewal, shared)).await;
        schedule.advance(|| match &last_page {
            Some(LastPage { model, .. }) => (model, shared.groups.join(model)),
            None => (fetcher.id(), 0),
        });
        let overrun = schedule.catch_up(Instant::now());
        // A target that takes its whole timeout pushes its own scrapes back; we are not behind.
        missed += if timed_out { 0 } else { overrun };
        shared.missed.fetch_add(missed, Ordering::Relaxed);
    }
}

/// Scrapes once, hands the result on, and tells whether it timed out.
async fn scrape(
    fetcher: &mut Fetcher,
    last_page: &mut Option<LastPage>,
    renewal: &mut Renewal,
    shared: &Shared,
) -> bool {
    let allowed = fetcher.reserve_socket(&shared.sockets).await;
    let started = Instant::now();
    let scanner = last_page.as_ref().map(|last| shared.outlines.scanner(last, started));
    let mut reader = PageReader::with(scanner.unwrap_or_default());
    let fetched = match allowed {
        Ok(()) => fetcher.fetch(&mut |piece| reader.feed(piece)).await,
        Err(failure) => Err(failure),
    };
    let (outline, lines) = (reader.take_outline(), reader.lines());
    let outcome = fetched.and_then(|()| reader.finish());
    fetcher.release_socket_unless(renewal.keeps_after(outcome.as_ref().ok()), &shared.sockets);
    if let Ok(snapshot) = &outcome {
        outline.into_iter().for_each(|outline| shared.outlines.keep(lines, outline));
        let model = snapshot.engines().find_map(|engine| engine.model.clone());
        *last_page = Some(LastPage { lines, model: model.unwrap_or_default() });
    }
    let timed_out = matches!(outcome, Err(Failure { reason: Reason::Timeout | Reason::Dns, .. }));
    let scraped =
        Scraped { target: fetcher.id().clone(), outcome, started, took: started.elapsed() };
    // Without a receiver the exporter is stopping, and this task with it.
    let _ = shared.results.send(scraped).await;
    timed_out
}
