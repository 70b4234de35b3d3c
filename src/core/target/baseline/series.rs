//! The baseline of one engine: the counts up to which everything is booked.

use std::sync::Arc;

use strum::{EnumCount, IntoEnumIterator};

use super::ScrapeContext;
use super::dips::{self, Dip};
use super::endings::Sequences;
use super::growth::Growth;
use super::tears::{self, Waiting};
use crate::core::delta::{Content, Delta};
use crate::core::engine::{Appearance, Counter, Counts, Dialect, Engine, Family, Load};
use crate::core::time::Time;
use crate::core::window::When;

/// After this many torn pages in a row, families that advance together do so anyway.
const MAX_DISAGREEMENTS: u8 = 3;

#[derive(Clone, Debug)]
pub(super) struct Series {
    pub key: Box<str>,
    pub model: Option<Arc<str>>,
    pub counts: Counts,
    /// Which counters and histograms the last page had, a bit each.
    pub present: u32,
    pub seen: Time,
    pub running: f64,
    pub queued: Option<f64>,
    /// For how many pages the families that advance together have been held, and since when.
    pub held: Option<(u8, Time)>,
    /// The first page may have been cut short before the histograms, and so is no sure baseline.
    pub provisional: bool,
    pub waiting: Waiting,
    pub dip: Option<Box<Dip>>,
}

fn presence(counts: &Counts) -> u32 {
    let counters = Counter::iter().filter(|&each| counts.counter(each).is_some()).map(counter_bit);
    let families = Family::iter().filter(|&each| counts.histogram(each).is_some()).map(family_bit);
    counters.chain(families).sum()
}

pub(super) fn counter_bit(counter: Counter) -> u32 {
    1 << counter as usize
}

pub(super) fn family_bit(family: Family) -> u32 {
    1 << (Counter::COUNT + family as usize)
}

/// Whether a count that appears for the first time holds the past rather than one delta. That
/// happens when the page before was cut short, and a sibling that both pages have shows it.
pub(super) fn holds_the_past(count: u64, sibling_before: u64, sibling_now: u64) -> bool {
    sibling_before > 0 && count > sibling_now.saturating_sub(sibling_before) + sibling_before / 2
}

impl Series {
    /// A series that had counted nothing at `since`.
    pub fn at_zero(engine: &Engine, since: Time) -> Self {
        Self {
            key: engine.key.clone(),
            model: engine.model.clone(),
            counts: Counts::default(),
            present: 0,
            seen: since,
            running: 0.0,
            queued: None,
            held: None,
            provisional: false,
            waiting: Waiting::default(),
            dip: None,
        }
    }

    /// A series whose past is not ours to count. Gauges that stand alone show a cut page where
    /// all series are there from the start; elsewhere only a count above zero does.
    pub fn at_first_sight(
        engine: Engine,
        dialect: &Dialect,
        has_start_time: bool,
        now: Time,
    ) -> Self {
        let exports_all = has_start_time && dialect.series_appear == Appearance::AtStart;
        let mut series = Self::at_zero(&engine, now);
        let has_counted = engine.counts.counters.values().flatten().any(|&count| count > 0);
        let work = [Counter::PromptTokens, Counter::GeneratedTokens, Counter::Finished];
        let gauges_alone = work.iter().all(|&counter| engine.counts.counter(counter).is_none());
        series.provisional = engine.counts.histogram(Family::Ttft).is_none()
            && (has_counted || (exports_all && gauges_alone));
        let idle =
            engine.load.running == Some(0.0) || engine.counts.samples(Family::Ttft) == Some(0);
        if !idle || !tears::finishes_agree(dialect, &engine.counts, &series.counts) {
            series.waiting.doubt_next();
        }
        series.present = presence(&engine.counts);
        series.running = engine.load.running.or(engine.load.accepted).unwrap_or(0.0);
        series.queued = engine.load.waiting;
        series.counts = engine.counts;
        series
    }

    /// The engine as its last page had it.
    pub fn last_seen(&self) -> Engine {
        let mut counts = self.counts.clone();
        for (counter, count) in &mut counts.counters {
            count.take_if(|_| self.present & counter_bit(counter) == 0);
        }
        for (family, histogram) in &mut counts.histograms {
            histogram.take_if(|_| self.present & family_bit(family) == 0);
        }
        let load = Load { running: Some(self.running), waiting: self.queued, ..Load::default() };
        Engine { key: self.key.clone(), model: self.model.clone(), name: "".into(), load, counts }
    }

    /// Whether a count is lower than it was. A `_sum` is no count.
    pub fn fell(&self, page: &Counts) -> bool {
        let counter_fell = |counter: Counter| {
            let both = page.counter(counter).zip(self.counts.counter(counter));
            !counter.is_hint() && both.is_some_and(|(now, before)| now < before)
        };
        let histogram_fell = |family: Family| {
            let both = page.histogram(family).zip(self.counts.histogram(family));
            both.is_some_and(|(now, before)| before.count() > 0 && !now.dominates(before))
        };
        Counter::iter().any(counter_fell) || Family::iter().any(histogram_fell)
    }

    /// Whether the page lacks something that the last one had.
    pub fn lacks(&self, page: &Counts) -> bool {
        let hints: u32 = Counter::iter().filter(|each| each.is_hint()).map(counter_bit).sum();
        self.present & !hints & !presence(page) != 0
    }

    pub fn in_flight(&self) -> f64 {
        self.running + self.queued.unwrap_or(0.0)
    }

    /// Makes a page whose counts fell add only what is certainly new.
    fn allow_for_fall(&mut self, page: &mut Counts, now: Time) {
        let dip = self.dip.take();
        if !self.fell(page) {
            return;
        }
        match Dip::follow(dip, page, &self.counts, now) {
            Some(dip) if dip.is_a_reset() => (self.counts, self.seen) = (dip.first, dip.since),
            Some(dip) => (*page, self.dip) = (self.counts.clone(), Some(dip)),
            None => {}
        }
        dips::raise(page, &self.counts);
    }

    /// Books what the page adds.
    pub fn advance(
        &mut self,
        mut engine: Engine,
        dialect: &Dialect,
        scrape: &ScrapeContext,
        deltas: &mut Vec<Delta>,
    ) -> Sequences {
        if self.provisional && engine.counts.histogram(Family::Ttft).is_some() {
            self.flush(deltas);
            *self = Self::at_first_sight(engine, dialect, false, scrape.now);
            return Sequences::default();
        }
        self.allow_for_fall(&mut engine.counts, scrape.now);
        let when = When::between_pages(self.seen, scrape.now, scrape.interval);
        let page = engine.counts;
        let torn = !tears::agree(dialect.advance_together, &page, &self.counts);
        let apart = torn || self.held.is_some();
        match self.held.take().unwrap_or((0, self.seen)) {
            (pages, since) if torn && pages < MAX_DISAGREEMENTS => {
                self.held = Some((pages + 1, since))
            }
            (_, since) if apart => self.release_held(&page, dialect, since, scrape, deltas),
            _ => {}
        }
        let advances = |family: Family| !(apart && dialect.advance_together.contains(&family));

        let mut growth = self.growth(&page, advances);
        let running = engine.load.running.or(engine.load.accepted).unwrap_or(0.0);
        growth.seconds = when.range.length().as_secs_f64();
        growth.running = running - self.running;
        growth.waiting = engine.load.waiting.map(|now| now.midpoint(self.queued.unwrap_or(now)));
        let queues = engine.load.waiting.zip(self.queued).filter(|_| !engine.load.sleeping);
        growth.queue_floor = queues.map_or(0.0, |(now, before)| now.min(before));
        growth.remove_tpot_zeros(dialect);
        self.waiting.mark_corrupt(&mut growth, &page, dialect);
        let sequences = growth.sequences(engine.load.in_flight());
        deltas.push(self.delta(when, Content::Totals(Box::new(growth.totals(dialect)))));

        let siblings_agree = tears::finishes_agree(dialect, &page, &self.counts)
            && tears::outputs_agree(&growth, &page);
        if let Some((when, samples)) = self.waiting.exchange(growth, when, siblings_agree) {
            deltas.push(self.delta(when, Content::Samples(samples)));
        }

        (self.seen, self.running, self.queued) = (scrape.now, running, engine.load.waiting);
        self.present = presence(&page);
        for (kept, now) in self.counts.counters.values_mut().zip(page.counters.into_values()) {
            *kept = now.or(*kept);
        }
        for (family, now) in page.histograms {
            match (&mut self.counts.histograms[family], now.filter(|_| advances(family))) {
                (Some(kept), Some(now)) => kept.advance_to(now),
                (kept, now) => *kept = now.or(kept.take()),
            }
        }
        sequences
    }

    /// Books the held families over all the time for which they were held, which may be a gap.
    fn release_held(
        &mut self,
        page: &Counts,
        dialect: &Dialect,
        since: Time,
        scrape: &ScrapeContext,
        deltas: &mut Vec<Delta>,
    ) {
        let when = When::between_pages(since, scrape.now, scrape.interval);
        let mut growth = self.growth(page, |family| dialect.advance_together.contains(&family));
        growth.counters = Default::default();
        growth.remove_tpot_zeros(dialect);
        self.waiting.mark_corrupt(&mut growth, page, dialect);
        deltas.push(self.delta(when, Content::Totals(Box::new(growth.totals(dialect)))));
        self.flush(deltas);
        self.waiting.exchange(growth, when, false);
        self.flush(deltas);
        for &family in dialect.advance_together {
            if let Some(now) = page.histogram(family) {
                self.counts.histograms[family] = Some(now.clone());
            }
        }
    }

    fn growth(&self, page: &Counts, advances: impl Fn(Family) -> bool) -> Growth {
        let requests = |counts: &Counts| counts.finished();
        let tokens = |counts: &Counts| counts.counter(Counter::GeneratedTokens).unwrap_or(0);
        let prompts = |counts: &Counts| counts.counter(Counter::PromptTokens).unwrap_or(0);
        let is_new = |count: u64, sibling: &dyn Fn(&Counts) -> u64| {
            !holds_the_past(count, sibling(&self.counts), sibling(page))
        };
        let mut growth = Growth::default();
        for counter in Counter::iter() {
            let Some(now) = page.counter(counter) else { continue };
            growth.counters[counter] = match (self.counts.counter(counter), counter) {
                (Some(before), _) => Some(now.saturating_sub(before)),
                (None, Counter::Finished | Counter::Aborted | Counter::Errored) => {
                    is_new(now, &requests).then_some(now)
                }
                (None, Counter::Prompts | Counter::Choices) => {
                    (requests(&self.counts) == 0).then_some(now)
                }
                (None, Counter::Preemptions | Counter::GapMicros | Counter::GapTokens) => Some(now),
                (None, _) => is_new(now, &prompts).then_some(now),
            };
        }
        for family in Family::iter().filter(|&family| advances(family)) {
            let Some(now) = page.histogram(family) else { continue };
            let before = self.counts.histogram(family);
            let sibling: &dyn Fn(&Counts) -> u64 =
                if family == Family::Itl { &tokens } else { &requests };
            if before.is_some() || is_new(now.count(), sibling) {
                // An empty histogram can come back from a restart with other bounds.
                let before = before.filter(|old| old.count() > 0 || old.layout() == now.layout());
                growth.samples[family] = now.since(before);
            }
        }
        growth
    }

    pub fn flush(&mut self, deltas: &mut Vec<Delta>) {
        if let Some((when, samples)) = self.waiting.flush() {
            deltas.push(self.delta(when, Content::Samples(samples)));
        }
    }

    pub fn delta(&self, when: When, content: Content) -> Delta {
        Delta { model: self.model.clone(), when, content }
    }
}
