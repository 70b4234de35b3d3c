//! Which phase explains a rise in latency: the last five minutes against the hour before.

use std::sync::Arc;
use std::time::Duration;

use super::rise::{Rise, median, rise, usual};
use crate::core::delta::{Measure, Ratio, Totals};
use crate::core::engine::Family;
use crate::core::report::{Cause, Diagnosis};
use crate::core::time::{MINUTE, Time, latency_text};
use crate::core::window::TimeRange;

pub const RECENT: Duration = MINUTE.saturating_mul(5);
/// How far back the totals must reach.
pub const LOOKBACK: Duration = MINUTE.saturating_mul(67);
const RECENT_BLOCK: Duration = Duration::from_secs(30);

/// Requests below which traffic is too sparse to say anything.
const LEAST_RECENT_REQUESTS: f64 = 10.0;
const LEAST_EARLIER_REQUESTS: f64 = 20.0;
/// Nobody notices a smaller rise of the first token, whatever its ratio.
const LEAST_FIRST_TOKEN_RISE: f64 = 0.05;
/// A replica stands out at this many times the median of the others.
const STANDOUT_RATIO: f64 = 1.5;

/// A mean to compare, the smallest ratio that matters, and how much single requests differ.
struct Signal {
    read: fn(&Totals, Duration) -> Ratio,
    least_ratio: f64,
    variation: f64,
}

const FIRST_TOKEN: Signal = Signal {
    read: |totals, length| with_waiting(totals[Family::Ttft], totals, length),
    least_ratio: 1.5,
    variation: 0.8,
};
const PER_TOKEN: Signal = Signal {
    read: |totals, _| totals[Measure::LiveTimePerToken],
    least_ratio: 1.3,
    variation: 0.3,
};
const LENGTH: Signal =
    Signal { read: |totals, _| totals[Family::OutputTokens], least_ratio: 1.5, variation: 0.8 };

/// Latencies arrive only when a wait is over, so a standing queue speaks for itself: the seconds
/// spent in it, over the requests that left it or stayed. A shorter one is mostly noise in the gauge.
fn with_waiting(recorded: Ratio, totals: &Totals, length: Duration) -> Ratio {
    let waited = totals[Measure::Waiting].sum;
    let is_standing = waited >= length.as_secs_f64();
    let is_longer = waited > recorded.value().unwrap_or(0.0) * totals.first_tokens();
    let requests = totals.first_tokens() + waited / length.as_secs_f64();
    if is_standing && is_longer { Ratio::new(waited, requests) } else { recorded }
}

struct Comparison {
    /// A minute each.
    before: Vec<Totals>,
    recent: Vec<Totals>,
    all_recent: Totals,
    /// Relative, for requests that vary by their own mean.
    sampling_error: f64,
}

impl Comparison {
    fn new(totals: impl Fn(TimeRange) -> Totals, now: Time) -> Option<Self> {
        let all_recent = totals(TimeRange::trailing(now, RECENT));
        let queued = all_recent[Measure::Waiting].sum / RECENT.as_secs_f64();
        let recent_requests = all_recent.first_tokens() + queued;
        if recent_requests < LEAST_RECENT_REQUESTS {
            return None;
        }
        let blocks = |end: Time, length: Duration, count: u32| -> Vec<Totals> {
            (0..count)
                .map(|index| totals(TimeRange::trailing(end - length * index, length)))
                .collect()
        };
        let mut before = blocks((now - RECENT).floor(MINUTE), MINUTE, 60);
        before
            .retain(|block| block[Measure::OutputTokens].count > 0.0 || block.first_tokens() > 0.0);
        let earlier_requests: f64 = before.iter().map(Totals::first_tokens).sum();
        (before.len() >= 2 && earlier_requests >= LEAST_EARLIER_REQUESTS).then(|| Self {
            before,
            recent: blocks(now, RECENT_BLOCK, 10),
            all_recent,
            sampling_error: (recent_requests.recip() + earlier_requests.recip()).sqrt(),
        })
    }

    fn earlier(&self, read: fn(&Totals, Duration) -> Ratio) -> Vec<Ratio> {
        self.before.iter().map(|block| read(block, MINUTE)).collect()
    }

    fn rise(&self, signal: &Signal) -> Option<Rise> {
        let recent: Vec<Ratio> =
            self.recent.iter().map(|b| (signal.read)(b, RECENT_BLOCK)).collect();
        let error = signal.variation * self.sampling_error;
        rise(&self.earlier(signal.read), &recent, signal.least_ratio, error)
    }

    /// Before and after, whether or not that is a rise.
    fn change(&self, read: fn(&Totals, Duration) -> Ratio) -> Option<Rise> {
        let recent = read(&self.all_recent, RECENT);
        let after =
            Ratio::new(recent.sum, recent.count.max(f64::from(recent.sum > 0.0))).value()?;
        Some(Rise { before: usual(&self.earlier(read)).unwrap_or(0.0), after })
    }

    fn late_first_token(&self, rise: Rise) -> (Cause, String) {
        let queue =
            self.change(|totals, length| with_waiting(totals[Family::Queue], totals, length));
        let prefill = self.change(|totals, _| totals[Family::Prefill]);
        let queued = queue.map_or(0.0, Rise::amount);
        let prefilling = prefill.map_or(rise.amount() - queued, Rise::amount);
        let cause = match queue {
            None if self.all_recent[Measure::Waiting].count == 0.0 => Cause::FirstToken,
            _ if queued >= prefilling.max(rise.amount() / 4.0) => Cause::Queue,
            _ => Cause::Prefill,
        };
        (cause, self.recorded_wait().unwrap_or_else(|| self.standing_queue()))
    }

    /// The mean that the figures show too, if that has risen. The phases are recorded later, when
    /// requests finish, so one that is longer than the whole is left out.
    fn recorded_wait(&self) -> Option<String> {
        let recorded = Signal { read: |totals, _| totals[Family::Ttft], ..FIRST_TOKEN };
        let has_risen = |it: &Rise| {
            self.all_recent[Family::Ttft].count >= 1.0
                && it.after >= it.before * recorded.least_ratio
        };
        let whole = self.change(recorded.read).filter(has_risen)?;
        let parts = [
            ("queueing", self.change(|totals, _| totals[Family::Queue])),
            ("prefill", self.change(|totals, _| totals[Family::Prefill])),
        ];
        let parts = parts.into_iter().filter_map(|(name, change)| {
            Some(format!(
                "{name} {}",
                seconds(change.filter(|part| part.after <= whole.after * 1.001)?)
            ))
        });
        let parts = parts.collect::<Vec<String>>().join(", ");
        let parts = if parts.is_empty() { parts } else { format!(" ({parts})") };
        Some(format!("The mean wait for the first token rose {}{parts}", seconds(whole)))
    }

    /// No wait is known until it is over, so this gives none.
    fn standing_queue(&self) -> String {
        let queued = self.all_recent[Measure::Waiting].sum / RECENT.as_secs_f64();
        format!(
            "A mean of {queued:.1} requests wait in the queue, and for far longer than they did"
        )
    }
}

fn seconds(rise: Rise) -> String {
    format!("from {} to {}", latency_text(rise.before), latency_text(rise.after))
}

/// Of the figures that really rose, blames the one that adds most seconds to a request.
pub fn diagnose(totals: impl Fn(TimeRange) -> Totals, now: Time) -> Option<Diagnosis> {
    let comparison = Comparison::new(totals, now)?;
    let usual_of = |signal: &Signal| usual(&comparison.earlier(signal.read));
    let first_token =
        comparison.rise(&FIRST_TOKEN).filter(|r| r.amount() >= LEAST_FIRST_TOKEN_RISE);
    let first_token = first_token.map(|rise| (rise.amount(), comparison.late_first_token(rise)));
    let decode = comparison.rise(&PER_TOKEN).map(|rise| {
        let sentence = format!("Time per token rose {}", seconds(rise));
        (rise.amount() * usual_of(&LENGTH).unwrap_or(1.0), (Cause::Decode, sentence))
    });
    let length =
        comparison.rise(&LENGTH).zip(comparison.change(PER_TOKEN.read)).map(|(rise, speed)| {
            let Rise { before, after } = rise;
            let sentence = format!(
                "Answers grew from {before:.0} to {after:.0} tokens, while time per token went {}",
                seconds(speed)
            );
            (rise.amount() * speed.before, (Cause::OutputLength, sentence))
        });
    let candidates = [first_token, decode, length].into_iter().flatten();
    let (_, (cause, sentence)) = candidates.max_by(|left, right| left.0.total_cmp(&right.0))?;
    let evidence = format!("{sentence}, comparing the last 5 minutes with the hour before.");
    Some(Diagnosis { cause, evidence, target: None })
}

/// The replica whose figure is far above the others', with that figure and their median.
pub fn standout(mut figures: Vec<(Arc<str>, f64)>) -> Option<(Arc<str>, f64, f64)> {
    figures.sort_by(|left, right| left.1.total_cmp(&right.1));
    let (name, worst) = figures.pop()?;
    let others = median(figures.into_iter().map(|(_, figure)| figure).collect())?;
    (worst > others * STANDOUT_RATIO).then_some((name, worst, others))
}
