//! Decides what becomes of each span that arrives.

use std::sync::Arc;
use std::time::Duration;

use super::pools::Pools;
use super::targets::Targets;
use crate::core::pool::Traced;
use crate::core::report::{SpanOutcome, SpansReport, Stranger};
use crate::core::span::{Batch, Origin, Resends};
use crate::core::target::Target;
use crate::core::time::{MINUTE, Time};

const MOST_STRANGERS: usize = 5;
const STRANGER_SHOWN_FOR: Duration = MINUTE.saturating_mul(15);

#[derive(Default)]
pub(super) struct Spans {
    resends: Resends,
    report: SpansReport,
}

impl Spans {
    pub fn receive(&mut self, batch: Batch, targets: &Targets, pools: &mut Pools, now: Time) {
        let Batch { origin, spans } = batch;
        self.report.last_timestamp_seconds = Some(now.seconds());
        let target = origin.target(|name| targets.named(name), |it, model| pools.serves(it, model));
        let Some(pool) = pools.pool_of_spans(target, origin.model_name.as_deref(), now) else {
            self.count(SpanOutcome::Unattributed, spans.len());
            // Before that, its target may only be waiting for a first page.
            if pools.fleet_is_known() {
                self.note_stranger(origin, target, now);
            }
            return;
        };
        let mut requests = Vec::with_capacity(spans.len());
        for span in spans {
            let is_resend = span.id.is_some_and(|id| self.resends.is_resend(id, now));
            match span.id.zip(span.request()) {
                _ if is_resend => self.count(SpanOutcome::Duplicate, 1),
                None => self.count(SpanOutcome::Invalid, 1),
                Some((id, request)) => requests.push(Traced {
                    id,
                    request_id: span.request_id,
                    target: target.map(|target| Arc::clone(&target.name)),
                    arrived: now,
                    request,
                }),
            }
        }
        self.count(SpanOutcome::Counted, requests.len());
        pools.book_spans(pool, &requests, now);
    }

    fn count(&mut self, outcome: SpanOutcome, spans: usize) {
        *self.report.spans_total.entry(outcome).or_default() += spans as u64;
    }

    fn note_stranger(&mut self, origin: Origin, target: Option<&Target>, now: Time) {
        let strangers = &mut self.report.unattributed;
        strangers.retain(|known| known.address != origin.address);
        strangers.truncate(MOST_STRANGERS - 1);
        strangers.insert(0, Stranger::new(origin, target.map(|it| &*it.name), now.seconds()));
    }

    pub fn age(&mut self, now: Time) {
        self.resends.age(now);
        let since = (now - STRANGER_SHOWN_FOR).seconds();
        self.report.unattributed.retain(|stranger| stranger.last_timestamp_seconds > since);
    }

    pub fn report(&self) -> SpansReport {
        self.report.clone()
    }
}
