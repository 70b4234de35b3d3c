//! Which of a pool's targets finish requests and send no spans. The pool's coverage can hide one.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use crate::core::time::{HOUR, MINUTE, Time};

/// A target is silent once so many requests have finished, over so long, since its last span.
const SILENT_FOR_FINISHES: f64 = 5.0;
const SILENT_AFTER: Duration = MINUTE;
/// One that has finished nothing for this long is only idle.
const IDLE_AFTER: Duration = MINUTE.saturating_mul(5);

#[derive(Default)]
pub(super) struct Senders {
    by_target: BTreeMap<Arc<str>, Sender>,
    /// Spans that name only their model may be any target's.
    last_unnamed_span: Option<Time>,
}

#[derive(Default)]
struct Sender {
    last_span: Option<Time>,
    last_finish: Time,
    /// Since the last span: how many, and when the first was.
    finishes: Option<(f64, Time)>,
}

impl Senders {
    pub fn add_span(&mut self, target: Option<&Arc<str>>, now: Time) {
        let Some(target) = target else { return self.last_unnamed_span = Some(now) };
        let sender = self.by_target.entry(Arc::clone(target)).or_default();
        (sender.last_span, sender.finishes) = (Some(now), None);
    }

    pub fn add_finishes(&mut self, target: &Arc<str>, count: f64, time: Time) {
        let sender = self.by_target.entry(Arc::clone(target)).or_default();
        sender.finishes.get_or_insert((0.0, time)).0 += count;
        sender.last_finish = time;
    }

    pub fn age(&mut self, now: Time) {
        self.by_target
            .retain(|_, it| now.since(it.last_finish.max(it.last_span.unwrap_or_default())) < HOUR);
    }

    /// Each with the time of its last span, if it has sent any.
    pub fn silent(&self, now: Time) -> impl Iterator<Item = (&Arc<str>, Option<Time>)> {
        let can_tell = self.last_unnamed_span.is_none_or(|last| now.since(last) > IDLE_AFTER);
        let is_silent = move |sender: &Sender| {
            let has_waited =
                |(count, first)| count >= SILENT_FOR_FINISHES && now.since(first) >= SILENT_AFTER;
            can_tell
                && now.since(sender.last_finish) < IDLE_AFTER
                && sender.finishes.is_some_and(has_waited)
        };
        let silent = self.by_target.iter().filter(move |(_, sender)| is_silent(sender));
        silent.map(|(name, sender)| (name, sender.last_span))
    }
}
