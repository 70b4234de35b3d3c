//! The history behind the status page's charts. It is read seldom, and never holds the page up for long.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::Exporter;
use crate::core::report::{PoolName, Report};
use crate::io::sync::lock;
use crate::render::page::{Backdrop, Range};

/// Each reading makes the store write. One that comes before its next regular write takes the place of that.
const FRESH_FOR: Duration = Duration::from_secs(50);
const PATIENCE: Duration = Duration::from_millis(1_500);
const MOST_KEPT: usize = 8;

/// Held while the history is read, so that a crowd of readers cannot keep the store from writing.
pub(super) type Turn = Arc<tokio::sync::Mutex<()>>;

struct Kept {
    subject: (Vec<PoolName>, Range),
    read: Instant,
    backdrop: Arc<Backdrop>,
}

/// Oldest first.
#[derive(Clone, Default)]
pub(super) struct Backdrops(Arc<Mutex<Vec<Kept>>>);

impl Backdrops {
    /// An old one stands in while the history is slow or someone else is reading it.
    pub async fn get(
        &self,
        mut pools: Vec<PoolName>,
        range: Range,
        report: Arc<Report>,
        exporter: Arc<impl Exporter>,
        turn: &Turn,
    ) -> Option<Arc<Backdrop>> {
        pools.sort();
        let subject = (pools, range);
        let is_fresh = self.find(&subject).is_some_and(|(read, _)| read.elapsed() < FRESH_FOR);
        if !is_fresh && let Ok(turn) = Arc::clone(turn).try_lock_owned() {
            let (all, subject) = (self.clone(), subject.clone());
            let reading = tokio::spawn(async move {
                let (pools, _turn) = (subject.0.clone(), turn);
                let past = exporter.read_past(move |past, settings| {
                    past.retrospect(&pools, range.length_and_step(), settings)
                });
                let backdrop = Arc::new(Backdrop::new(past.await?.ok()?, &report));
                all.keep(Kept { subject, read: Instant::now(), backdrop });
                Some(())
            });
            let _goes_on_if_late = tokio::time::timeout(PATIENCE, reading).await;
        }
        Some(self.find(&subject)?.1)
    }

    fn find(&self, subject: &(Vec<PoolName>, Range)) -> Option<(Instant, Arc<Backdrop>)> {
        let all = lock(&self.0);
        all.iter()
            .find(|each| each.subject == *subject)
            .map(|each| (each.read, Arc::clone(&each.backdrop)))
    }

    fn keep(&self, new: Kept) {
        let mut all = lock(&self.0);
        all.retain(|each| each.subject != new.subject && each.read.elapsed() < FRESH_FOR * 4);
        if all.len() == MOST_KEPT {
            all.remove(0);
        }
        all.push(new);
    }
}
