//! Finds the servers to scrape: in files, in DNS and among Kubernetes pods.
//!
//! Each entry of the configuration runs as a task that reports its findings. One more task merges
//! those with the configured targets into a [`Listing`].

mod address;
mod aliases;
mod dns;
mod files;
mod findings;
mod kubernetes;
mod merge;
mod target_file;

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Notify, mpsc, watch};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use self::aliases::Aliases;
use self::findings::Reporter;
use crate::config::{DiscoveryEntry, DiscoveryKind, Endpoint};
use crate::core::target::Source;

/// Changes that come closer together than this go into one listing.
const LISTING_GAP: Duration = Duration::from_millis(250);

/// Everything there is to scrape.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Listing {
    /// The configured targets, then each entry's. Ids are distinct, and so are names.
    pub endpoints: Vec<Endpoint>,
    /// One for each discovery entry, in order.
    pub sources: Vec<Source>,
}

/// Discovery at work. Dropping it stops its tasks.
pub struct Discovery {
    running: Vec<Running>,
    plan: watch::Sender<Plan>,
    changed: Arc<Notify>,
    listings: mpsc::Receiver<Listing>,
    _merger: JoinSet<()>,
}

/// What goes into a listing, in order.
#[derive(Default)]
struct Plan {
    configured: Vec<Endpoint>,
    reporters: Vec<Reporter>,
}

struct Running {
    entry: DiscoveryEntry,
    reporter: Reporter,
    _task: JoinSet<()>,
}

impl Discovery {
    /// Must be called inside a Tokio runtime.
    pub fn start(configured: Vec<Endpoint>, entries: Vec<DiscoveryEntry>) -> Self {
        let plan = watch::Sender::default();
        let changed = Arc::new(Notify::new());
        let (sender, listings) = mpsc::channel(1);
        let mut merger = JoinSet::new();
        merger.spawn(publish(plan.subscribe(), changed.clone(), sender));
        let mut discovery = Self { running: Vec::new(), plan, changed, listings, _merger: merger };
        discovery.reconfigure(configured, entries);
        discovery
    }

    /// An unchanged entry runs on. A changed or renamed one keeps its targets until it answers.
    pub fn reconfigure(&mut self, configured: Vec<Endpoint>, entries: Vec<DiscoveryEntry>) {
        let mut old = std::mem::take(&mut self.running);
        let (unchanged, entries): (Vec<_>, Vec<_>) = entries
            .into_iter()
            .map(|entry| {
                let index = old.iter().position(|running| running.entry == entry);
                (index.map(|index| old.swap_remove(index)), entry)
            })
            .unzip();
        for (running, entry) in unchanged.into_iter().zip(entries) {
            let running = running.unwrap_or_else(|| self.run(entry, &old));
            self.running.push(running);
        }
        let reporters = self.running.iter().map(|running| running.reporter.clone()).collect();
        self.plan.send_replace(Plan { configured, reporters });
        self.changed.notify_one();
    }

    /// The first listing, which does not wait for any entry, and after that each change.
    /// Cancelling the wait loses nothing.
    pub async fn next(&mut self) -> Listing {
        match self.listings.recv().await {
            Some(listing) => listing,
            None => std::future::pending().await,
        }
    }

    fn run(&self, entry: DiscoveryEntry, replaced: &[Running]) -> Running {
        let predecessor = (replaced.iter().find(|old| old.entry.kind == entry.kind))
            .or_else(|| replaced.iter().find(|old| old.entry.name == entry.name))
            .map(|old| &old.reporter);
        let reporter = Reporter::new(entry.name.clone(), predecessor, self.changed.clone());
        let mut task = JoinSet::new();
        let (own, reports) = (entry.clone(), reporter.clone());
        match entry.kind.clone() {
            DiscoveryKind::Files(patterns) => task.spawn(files::follow(own, patterns, reports)),
            DiscoveryKind::Dns(dns) => task.spawn(dns::follow(own, dns, reports)),
            DiscoveryKind::Kubernetes(pods) => task.spawn(kubernetes::follow(own, pods, reports)),
        };
        Running { entry, reporter, _task: task }
    }
}

async fn publish(plan: watch::Receiver<Plan>, changed: Arc<Notify>, out: mpsc::Sender<Listing>) {
    let mut aliases = Aliases::default();
    changed.notified().await;
    let mut is_news = true;
    // Room in the channel comes first, so that a slow reader gets the newest state next.
    while let Ok(slot) = out.reserve().await {
        let mut listing = merge::gather(&plan.borrow());
        is_news |= aliases.refresh(&listing.endpoints).await;
        if is_news {
            merge::make_distinct(&mut listing.endpoints, &aliases);
            slot.send(listing);
        } else {
            drop(listing);
        }
        sleep(LISTING_GAP).await;
        is_news = if aliases.is_empty() {
            changed.notified().await;
            true
        } else {
            timeout(aliases::LIFETIME, changed.notified()).await.is_ok()
        };
    }
}
