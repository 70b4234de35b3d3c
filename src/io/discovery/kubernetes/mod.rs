//! Targets from Kubernetes pods: list them, watch them, and list again after any failure.
//!
//! `kube`'s own watcher is silent when it reconnects, so in a quiet cluster a failure would never
//! clear. It also decodes whole pods, of which this needs a few fields.

mod api;
mod pod;
mod roster;

use std::convert::Infallible;
use std::pin::pin;
use std::time::Duration;

use futures_util::future::join_all;
use futures_util::{Stream, StreamExt};
use kube::api::WatchEvent;
use tokio::time::{Instant, sleep, timeout_at};

use self::api::{Error, Pods};
use self::pod::Pod;
use self::roster::Roster;
use super::findings::{Reading, Reporter};
use crate::config::{DiscoveryEntry, KubernetesDiscovery};

const FIRST_RETRY: Duration = Duration::from_millis(500);
const LONGEST_RETRY: Duration = Duration::from_secs(15);
/// Events are gathered for this long, since each report costs as much as there are pods.
const BATCH: Duration = Duration::from_millis(200);
/// The least time between two watches, in case a proxy ends each at once.
const WATCH_GAP: Duration = Duration::from_secs(1);

pub async fn follow(entry: DiscoveryEntry, settings: KubernetesDiscovery, reporter: Reporter) {
    let mut namespaces = match settings.namespaces.as_slice() {
        [] => vec![api::OWN_NAMESPACE.to_owned()],
        named if named.iter().any(|name| name == api::ALL_NAMESPACES) => {
            vec![api::ALL_NAMESPACES.to_owned()]
        }
        named => named.to_vec(),
    };
    namespaces.sort();
    namespaces.dedup();
    reporter.await_parts(&namespaces);
    let followers = namespaces.iter().map(|namespace| {
        let roster = Roster::new(&entry, &settings);
        Follower { namespace, selector: &settings.selector, reporter: &reporter, roster }.run()
    });
    join_all(followers).await;
}

/// Follows the pods of one namespace.
struct Follower<'a> {
    namespace: &'a str,
    selector: &'a str,
    reporter: &'a Reporter,
    roster: Roster<'a>,
}

impl Follower<'_> {
    async fn run(mut self) {
        let mut retry = FIRST_RETRY;
        loop {
            let began = Instant::now();
            let Err(error) = self.list_and_watch().await;
            if began.elapsed() > 2 * LONGEST_RETRY {
                retry = FIRST_RETRY;
            }
            // Expiry is routine, unless even fresh lists keep expiring.
            if !matches!(error, Error::Expired) || retry == LONGEST_RETRY {
                self.reporter.report(self.namespace, Err(error.to_string()).into());
            }
            // Jitter keeps replicas from returning to a restarted API server in step.
            sleep(retry.mul_f64(0.5 + fastrand::f64() / 2.0)).await;
            retry = (2 * retry).min(LONGEST_RETRY);
        }
    }

    async fn list_and_watch(&mut self) -> Result<Infallible, Error> {
        // Connecting anew picks up a kubeconfig that has appeared or been rotated.
        let pods = Pods::connect(self.namespace, self.selector).await?;
        self.roster.clear();
        let mut version = pods.list(|pod| self.roster.put(&pod)).await?;
        loop {
            let began = Instant::now();
            // The list is reported with the watch's outcome, so that health does not flap when
            // only listing is allowed.
            let events = pods.watch(&version).await.inspect_err(|error| {
                let error = (!matches!(error, Error::Expired)).then(|| error.to_string());
                self.reporter.report(self.namespace, Reading { error, ..self.roster.reading() });
            })?;
            self.report();
            self.apply(events, &mut version).await?;
            tokio::time::sleep_until(began + WATCH_GAP).await;
        }
    }

    /// Applies one watch's events until the server ends it.
    async fn apply(
        &mut self,
        events: impl Stream<Item = Result<WatchEvent<Pod>, Error>>,
        version: &mut String,
    ) -> Result<(), Error> {
        let mut events = pin!(events);
        let silent = Instant::now() + api::WATCH_LIMIT;
        let mut due = None;
        let outcome = loop {
            let event = match timeout_at(due.unwrap_or(silent), events.next()).await {
                Ok(Some(Ok(event))) => event,
                Ok(Some(Err(error))) => break Err(error),
                Ok(None) => break Ok(()),
                Err(_) if due.take().is_some() => {
                    self.report();
                    continue;
                }
                Err(_) => break Err(Error::Silent),
            };
            let (changed, seen) = match event {
                WatchEvent::Added(pod) | WatchEvent::Modified(pod) => {
                    (self.roster.put(&pod), pod.metadata.resource_version)
                }
                WatchEvent::Deleted(pod) => {
                    (self.roster.remove(&pod), pod.metadata.resource_version)
                }
                WatchEvent::Bookmark(bookmark) => (false, bookmark.metadata.resource_version),
                WatchEvent::Error(status) => break Err(kube::Error::Api(status).into()),
            };
            *version = seen;
            if changed {
                due.get_or_insert_with(|| Instant::now() + BATCH);
            }
        };
        if due.is_some() {
            self.report();
        }
        outcome
    }

    fn report(&self) {
        self.reporter.report(self.namespace, self.roster.reading());
    }
}
