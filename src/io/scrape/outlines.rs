//! One outline for each shape of page, which makes pages of that shape cheaper to read.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::time::Instant;

use crate::core::exposition::{Outline, Scanner};
use crate::io::sync::lock;

/// An outline takes about half the memory of a page. Further shapes are read without one.
const MAX_SHAPES: usize = 64;
/// Pages change with upgrades.
const RELEARN_AFTER: Duration = Duration::from_secs(60);

/// What a target's last page was like. Pages of as many lines nearly always have the same ones.
pub struct LastPage {
    pub lines: u64,
    pub model: Arc<str>,
}

/// When a scrape last set out to learn it, and the latest outline.
type Known = (Instant, Arc<Outline>);

#[derive(Default)]
pub struct Outlines(Mutex<HashMap<u64, Known>>);

impl Outlines {
    /// A scanner for a page that is expected to be like the last.
    pub fn scanner(&self, last: &LastPage, now: Instant) -> Scanner {
        let (mut known, model) = (lock(&self.0), Arc::clone(&last.model));
        match known.get_mut(&last.lines) {
            Some((learnt, outline)) if now < *learnt + RELEARN_AFTER => {
                return Scanner::following(Arc::clone(outline), model);
            }
            Some((learnt, _)) => *learnt = now,
            None => {
                known.retain(|_, (learnt, _)| now < *learnt + 3 * RELEARN_AFTER);
                if known.len() >= MAX_SHAPES {
                    return Scanner::default();
                }
                known.insert(last.lines, (now, Arc::default()));
            }
        }
        Scanner::learning(model)
    }

    /// Takes the outline of a page of so many lines.
    pub fn keep(&self, lines: u64, outline: Outline) {
        if let Some((_, kept)) = lock(&self.0).get_mut(&lines) {
            *kept = Arc::new(outline);
        }
    }
}
