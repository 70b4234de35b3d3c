//! Sets spans beside scraped finishes, since nothing else shows that some were sampled out or lost.
//!
//! A request's span and its finish arrive seconds apart, in either order. So each waits for one of
//! the other kind, and a finish counts only once it has a span or has waited in vain. Any span will do,
//! so in steady traffic a loss is passed on, and may show only with the last finishes before a pause.

use std::collections::VecDeque;
use std::time::Duration;

use crate::core::delta::Ratio;
use crate::core::time::{MINUTE, SECOND, Time};
use crate::core::window::{Additive, TimeRange, Timeline, When};

/// vLLM holds a span back for up to 5 s, and then tries to send it for 10 s.
pub(super) const FINISH_WAITS: Duration = Duration::from_secs(30);
/// Finishes come later where they are read from Prometheus.
const SPAN_WAITS: Duration = MINUTE.saturating_mul(3);

#[derive(Default)]
pub(super) struct Matching {
    /// Oldest first. One of the two is always empty.
    spans: VecDeque<(Time, f64)>,
    finishes: VecDeque<(When, f64)>,
    settled: Timeline<Settled>,
    last_loss: Option<Time>,
    has_news: bool,
}

/// Finishes that had a span, over all.
#[derive(Default)]
struct Settled(Ratio);

impl Additive for Settled {
    fn add(&mut self, other: &Self) {
        self.0.add_weighted(other.0, 1.0);
    }
}

impl Matching {
    pub fn add_spans(&mut self, count: f64, now: Time) {
        match self.spans.back_mut() {
            Some((time, waiting)) if now.since(*time) < SECOND => *waiting += count,
            _ => self.spans.push_back((now, count)),
        }
        self.pair();
    }

    pub fn add_finishes(&mut self, count: f64, when: When) {
        if count > 0.0 {
            self.finishes.push_back((when, count));
            self.pair();
            // Most spans of a long gap came while nothing listened, or have stopped waiting.
            self.finishes.pop_back_if(|(when, _)| when.is_gap);
        }
    }

    fn pair(&mut self) {
        while let Some(((_, spans), (when, finishes))) =
            self.spans.front_mut().zip(self.finishes.front_mut())
        {
            let pairs = spans.min(*finishes);
            (*spans, *finishes) = (*spans - pairs, *finishes - pairs);
            if !when.is_gap {
                self.settled.at(*when).add(&Settled(Ratio::new(pairs, pairs)));
                self.has_news = true;
            }
            self.spans.pop_front_if(|(_, left)| *left <= 0.0);
            self.finishes.pop_front_if(|(_, left)| *left <= 0.0);
        }
    }

    /// Gives up on the spans of all finishes up to a time.
    pub fn give_up(&mut self, until: Time) {
        while let Some((when, lost)) = self.finishes.pop_front_if(|(it, _)| it.range.to <= until) {
            self.settled.at(when).add(&Settled(Ratio::new(0.0, lost)));
            self.last_loss = self.last_loss.max(Some(when.range.to));
            self.has_news = true;
        }
    }

    pub fn age(&mut self, now: Time, horizon: Duration) {
        self.give_up(now - FINISH_WAITS);
        self.spans.retain(|(time, _)| now.since(*time) < SPAN_WAITS);
        self.settled.age(now, horizon);
    }

    /// Whether any finish has come to count since the last call.
    pub fn take_news(&mut self) -> bool {
        std::mem::take(&mut self.has_news)
    }

    /// When the newest finish that got no span was scraped.
    pub fn last_loss(&self) -> Option<Time> {
        self.last_loss
    }

    pub fn coverage(&self, window: TimeRange) -> Option<f64> {
        let mut sum = Ratio::default();
        self.settled.visit(window, |settled, share| sum.add_weighted(settled.0, share.weight));
        sum.value()
    }
}
