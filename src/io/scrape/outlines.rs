//! One outline of a page for each model, which makes its servers' pages cheaper to read.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::time::Instant;

use crate::core::exposition::{Outline, Scanner};

/// An outline takes about as much memory as a page. Further models are read without one.
const MAX_MODELS: usize = 32;
/// Pages gain lines as routes are first used, and change with upgrades.
const RELEARN_AFTER: Duration = Duration::from_secs(60);

/// When a scrape last set out to learn it, and the latest outline.
type Known = (Instant, Arc<Outline>);

#[derive(Default)]
pub struct Outlines(Mutex<HashMap<Arc<str>, Known>>);

impl Outlines {
    fn known(&self) -> MutexGuard<'_, HashMap<Arc<str>, Known>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A scanner for a page that is expected to be of this model.
    pub fn scanner(&self, model: &Arc<str>, now: Instant) -> Scanner {
        let mut known = self.known();
        match known.get_mut(model) {
            Some((learnt, outline)) if now < *learnt + RELEARN_AFTER => {
                return Scanner::following(outline.clone());
            }
            Some((learnt, _)) => *learnt = now,
            None => {
                known.retain(|_, (learnt, _)| now < *learnt + 10 * RELEARN_AFTER);
                if known.len() >= MAX_MODELS {
                    return Scanner::default();
                }
                known.insert(model.clone(), (now, Arc::default()));
            }
        }
        Scanner::learning()
    }

    pub fn keep(&self, model: &str, outline: Outline) {
        if let Some((_, kept)) = self.known().get_mut(model) {
            *kept = Arc::new(outline);
        }
    }
}
