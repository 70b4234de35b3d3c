//! What a pool's spans tell, and how many of its requests they tell of.

mod latencies;
mod matching;
mod senders;
mod slowest;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use self::latencies::Latencies;
use self::matching::{FINISH_WAITS, Matching};
use self::senders::Senders;
use self::slowest::Slowest;
pub use self::slowest::Traced;
use crate::core::history::{CURVE_SLOT, PoolAdditions};
use crate::core::prompt_tier::PromptTier;
use crate::core::report::{LEAST_SPAN_COVERAGE, PoolSpans, SpanFigures};
use crate::core::time::{DAY, MINUTE, Time, duration_label};
use crate::core::window::{Additive, Coverage, Slots, TimeRange, Timeline, When};

/// The window whose coverage decides whether the source is missing.
const JUDGED_OVER: Duration = MINUTE.saturating_mul(5);
/// After this long, spans that have stopped are taken to have been turned off.
const MISSED_FOR: Duration = DAY;
const SLOWEST_OF: Duration = MINUTE.saturating_mul(15);
/// How long vLLM gathers spans for one export.
const GATHERED_FOR: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(super) struct Spans {
    matching: Matching,
    senders: Senders,
    are_too_few: bool,
    enough_since: Option<Time>,
    /// Only a whole window counts, since losses show later than spans do.
    last_time_enough: Option<Time>,
    last_arrival: Option<Time>,
    tiers_seen: BTreeSet<PromptTier>,
    recent: Timeline<Latencies>,
    slowest: Timeline<Slowest>,
    coverage: Coverage,
    unsaved: Slots<Latencies>,
    unsaved_coverage: Coverage,
}

impl Spans {
    /// Takes spans that have just arrived from one sender, and gives the time that they account for.
    pub fn book(&mut self, when: When, requests: &[Traced]) -> TimeRange {
        let (now, mut latencies) = (when.range.to, Latencies::default());
        let slowest = self.slowest.at(when);
        for traced in requests {
            latencies.observe(&traced.request);
            slowest.observe(traced);
        }
        self.tiers_seen.extend(latencies.iter().filter_map(|(stream, _)| stream.prompt_tier));
        self.recent.at(when).add(&latencies);
        self.unsaved.at(when, CURVE_SLOT).add(&latencies);
        requests.first().into_iter().for_each(|it| self.senders.add_span(it.target.as_ref(), now));
        self.matching.add_spans(requests.len() as f64, now);
        let before = self.last_arrival.replace(now).filter(|last| now.since(*last) <= FINISH_WAITS);
        self.cover(TimeRange { from: before.unwrap_or(now - GATHERED_FOR), to: now })
    }

    /// Takes scraped finishes, and gives their time if spans account for it.
    pub fn book_finishes(
        &mut self,
        target: &Arc<str>,
        when: When,
        count: f64,
    ) -> Option<TimeRange> {
        if count > 0.0 && !when.is_gap {
            self.senders.add_finishes(target, count, when.range.to);
        }
        self.matching.add_finishes(count, when);
        // Unlike a histogram, spans do not catch up with a gap.
        let is_silent = self.matching.last_loss() > self.last_arrival.map(|it| it + FINISH_WAITS);
        (!when.is_gap && !is_silent).then(|| self.cover(when.range))
    }

    fn cover(&mut self, range: TimeRange) -> TimeRange {
        self.coverage.add(range);
        self.unsaved_coverage.add(range);
        range
    }

    pub fn age(&mut self, now: Time, longest_window: Duration) {
        self.matching.age(now, longest_window.max(JUDGED_OVER));
        self.senders.age(now);
        self.recent.age(now, longest_window);
        self.slowest.age(now, SLOWEST_OF);
        self.coverage.forget_before(now - longest_window);
        self.judge(now);
    }

    /// For when no more will come.
    pub fn end(&mut self, now: Time) {
        self.matching.give_up(now);
        self.judge(now);
    }

    fn judge(&mut self, now: Time) {
        let has_news = self.matching.take_news();
        match self.matching.coverage(TimeRange::trailing(now, JUDGED_OVER)) {
            Some(coverage) if has_news => {
                self.are_too_few = coverage < LEAST_SPAN_COVERAGE;
                self.enough_since = self.enough_since.or(Some(now)).filter(|_| !self.are_too_few);
                if self.enough_since.is_some_and(|since| now.since(since) >= JUDGED_OVER) {
                    self.last_time_enough = Some(now);
                }
            }
            Some(_) => {}
            // An idle pool lacks nothing, unless it has never had a span.
            None => self.are_too_few &= self.last_arrival.is_none(),
        }
    }

    /// Whether requests have dropped out of sight, so that those which are left show no recovery.
    pub fn have_dwindled(&self, now: Time) -> bool {
        let is_recent = |last: Option<Time>| last.is_some_and(|last| now.since(last) < MISSED_FOR);
        (self.are_too_few && is_recent(self.last_time_enough))
            || self.senders.silent(now).any(|(_, last_span)| is_recent(last_span))
    }

    pub fn are_too_few(&self) -> bool {
        self.are_too_few
    }

    pub fn take_unsaved(&mut self, additions: &mut PoolAdditions) {
        additions.span_coverage = std::mem::take(&mut self.unsaved_coverage);
        for (_, when, latencies) in std::mem::take(&mut self.unsaved).iter() {
            for (stream, samples) in latencies.iter() {
                let curves = additions.curves.entry(stream).or_default();
                curves.at(when, CURVE_SLOT).add(&samples.curve());
            }
        }
    }

    pub fn report(&self, now: Time, windows: &[Duration]) -> PoolSpans {
        let mut slowest = Slowest::default();
        self.slowest.visit(TimeRange::trailing(now, SLOWEST_OF), |slot, _| slowest.add(slot));
        let figures = windows.iter().map(|&length| self.figures(now, length)).collect();
        let silent_targets = self.senders.silent(now).map(|(name, _)| Arc::clone(name)).collect();
        PoolSpans { figures, silent_targets, slowest_requests: slowest.report() }
    }

    fn figures(&self, now: Time, length: Duration) -> SpanFigures {
        let (window, mut latencies) = (TimeRange::trailing(now, length), Latencies::default());
        self.recent.visit(window, |slot, share| latencies.add_weighted(slot, share.weight));
        let covered = self.coverage.within(window).as_secs_f64();
        SpanFigures {
            window: duration_label(length),
            coverage_ratio: self.matching.coverage(window),
            tiers: self.tiers_seen.iter().map(|&tier| latencies.figures(tier, covered)).collect(),
        }
    }
}
