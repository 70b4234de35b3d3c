//! When an SLO alerts. The estimate says how fast the budget burns, and the lower bound must prove
//! that the objective is being missed, so traffic that meets its objective cannot alert.
//!
//! An alert is a state. It begins only while the trouble is there, and ends only on evidence of recovery.

use std::time::Duration;

use super::ledger::{Events, Seen};
use super::{Definition, Tally};
use crate::core::report::Verdict;
use crate::core::settings::{Alerts, Slo};
use crate::core::time::{DAY, HOUR, MINUTE, Time};
use crate::core::window::TimeRange;

struct Pair {
    long: Duration,
    short: Duration,
    /// How much of the period's budget the long window must spend. Zero makes the factor 1.
    budget_percent: f64,
    pages: bool,
}

const PAIRS: [Pair; 4] = [
    Pair { long: HOUR, short: MINUTE.saturating_mul(5), budget_percent: 2.0, pages: true },
    Pair { long: hours(6), short: MINUTE.saturating_mul(30), budget_percent: 5.0, pages: true },
    Pair { long: DAY, short: hours(2), budget_percent: 10.0, pages: false },
    Pair { long: hours(72), short: hours(6), budget_percent: 0.0, pages: false },
];

/// Every window of a pair, shortest first.
pub(super) const WINDOWS: [Duration; 7] =
    [PAIRS[0].short, PAIRS[1].short, HOUR, PAIRS[2].short, PAIRS[1].long, DAY, PAIRS[3].long];

/// Sums of prorated slots are not exact, and must not tip a comparison that is a tie.
const ROUNDING: f64 = 1e-9;

const fn hours(count: u32) -> Duration {
    HOUR.saturating_mul(count)
}

/// Trouble that is older than this is over.
const PRESENT: Duration = MINUTE;
/// The share of a short window that must be watched for its silence to mean recovery.
const WATCHED_ENOUGH: f64 = 0.9;

fn exceeds(slo: &Slo, bad: f64, events: f64, burn: f64) -> bool {
    bad > events * slo.budget() * burn * (1.0 + ROUNDING)
}

/// Whether the budget burns faster than it lasts, over this much of the past.
fn burns(slo: &Slo, ledger: Events<'_>, now: Time, length: Duration) -> bool {
    let Tally { events, bad, .. } = ledger.over(now, length).certain;
    exceeds(slo, bad.estimate, events, 1.0)
}

impl Pair {
    fn factor(&self, period: Duration) -> f64 {
        (self.budget_percent * period.as_secs_f64() / (100.0 * self.long.as_secs_f64())).max(1.0)
    }

    /// `None` unless it would fire on the estimate alone; else whether the lower bound proves it.
    fn fires(
        &self,
        slo: &Slo,
        ledger: Events<'_>,
        Moment { now, delay, .. }: Moment,
    ) -> Option<bool> {
        let exceeds =
            |bad: f64, seen: &Seen, burn: f64| exceeds(slo, bad, seen.judged_events(), burn);
        let factor = self.factor(slo.period);
        ledger.ledger.coverage.start().filter(|since| now.since(*since) >= self.short)?;
        let short = ledger.over(now, self.short.max(delay));
        if !exceeds(short.certain.bad.estimate, &short, factor) {
            return None;
        }
        let long = ledger.over(now, self.long);
        let enough = |count: f64| count + ROUNDING >= f64::from(slo.min_bad_events);
        let likely = exceeds(long.certain.bad.estimate * long.counted, &long, factor)
            && enough(long.certain.bad.estimate)
            && (!Definition::of(slo).has_curves() || enough(long.certain.requests));
        // Traffic that just meets its objective misses it by chance in some windows.
        let beyond_chance = 1.0 + 4.0 / (long.judged_events() * slo.budget()).sqrt();
        let proven = exceeds(short.certain.bad.lower, &short, 1.0)
            && exceeds(long.certain.bad.lower, &long, beyond_chance.min(factor))
            && enough(long.certain.bad.lower);
        likely.then_some(proven)
    }

    /// Half of what begins it, so that a burn near the factor does not flap.
    fn ending_burn(&self, slo: &Slo) -> f64 {
        (self.factor(slo.period) / 2.0).max(1.0)
    }

    fn has_recovered(
        &self,
        slo: &Slo,
        ledger: Events<'_>,
        Moment { now, delay, .. }: Moment,
    ) -> bool {
        let (factor, short) = (self.factor(slo.period), ledger.over(now, self.short.max(delay)));
        let Tally { events, bad, .. } = short.spread;
        let would_show = events * slo.budget() * factor >= f64::from(slo.min_bad_events.max(5));
        let is_proven = |seen: Seen| exceeds(slo, seen.spread.bad.lower, seen.spread.events, 1.0);
        (would_show || short.coverage >= WATCHED_ENOUGH)
            && !(exceeds(slo, bad.estimate, events, self.ending_burn(slo))
                && (is_proven(short) || is_proven(ledger.over(now, self.long))))
    }
}

/// How fast a budget burns.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    strum::Display,
    strum::EnumIter,
    strum::EnumString
)]
#[strum(serialize_all = "snake_case")]
pub enum Pace {
    Fast,
    Slow,
}

/// Which of one SLO's pairs of windows are firing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AlertState {
    /// A bit for each.
    firing: u8,
    undecided: bool,
}

/// The moment at which an SLO is judged.
#[derive(Clone, Copy, Debug)]
pub struct Moment {
    pub now: Time,
    /// How long after their time events may be booked. A shorter window might hold none.
    pub delay: Duration,
    /// Whether events are coming in as they happen. Otherwise their absence shows no recovery.
    pub is_watched: bool,
}

impl AlertState {
    /// The state in which these pairs fire, as [`Self::pairs`] gave them.
    pub fn with(self, pairs: u8) -> Self {
        Self { firing: self.firing | pairs, ..self }
    }

    /// Those of this pace that are firing.
    pub fn pairs(self, pace: Pace) -> u8 {
        let chosen = (0..).zip(&PAIRS).filter(|(_, pair)| pair.pages == (pace == Pace::Fast));
        self.firing & chosen.map(|(place, _)| 1 << place).sum::<u8>()
    }

    /// `None` if the SLO is calm: it has no alert, and raises none or its shortest window does not burn.
    pub fn next(
        self,
        slo: &Slo,
        ledger: Events<'_>,
        moment @ Moment { now, delay, is_watched }: Moment,
    ) -> Option<Self> {
        let mut next = Self::default();
        let is_silent = slo.alerts == Alerts::None;
        if self == next && (is_silent || !burns(slo, ledger, now, PAIRS[0].short.max(delay))) {
            return None;
        } else if is_silent || ledger.excluded.holds(now) {
            return Some(next);
        }
        let is_present = burns(slo, ledger, now, PRESENT.max(delay));
        for (place, pair) in PAIRS.iter().enumerate() {
            let fires = if self.firing & 1 << place != 0 {
                !(is_watched && pair.has_recovered(slo, ledger, moment))
            } else {
                let proven = pair.fires(slo, ledger, moment);
                next.undecided |=
                    pair.pages && proven == Some(false) && (is_present || self.undecided);
                is_present && proven == Some(true)
            };
            next.firing |= u8::from(fires) << place;
        }
        next.undecided &= next.pairs(Pace::Fast) == 0;
        Some(next)
    }

    /// When the trouble behind the firing pairs of this pace began: the time since which most has
    /// burnt beyond the rate at which they would end.
    pub fn onset(self, pace: Pace, slo: &Slo, ledger: Events<'_>, now: Time) -> Time {
        let Some(pair) = PAIRS.get(self.pairs(pace).trailing_zeros() as usize) else { return now };
        let (allowed, mut slots) = (slo.budget() * pair.ending_burn(slo), Vec::new());
        ledger.visit(TimeRange::trailing(now, pair.long), |tally, share| {
            slots
                .push((share.inside, share.weight * (tally.bad.estimate - allowed * tally.events)));
        });
        slots.sort_by_key(|(range, _)| std::cmp::Reverse(range.from));
        let (mut excess, mut most) = (0.0, (0.0, now));
        for (TimeRange { from, to }, own) in slots {
            // What lies before a calm as long as the short window is another trouble.
            if most.0 > 0.0 && most.1.since(to) > pair.short {
                break;
            }
            excess += own;
            most = if excess > most.0 { (excess, from) } else { most };
        }
        most.1
    }

    pub fn verdict(self, slo: &Slo) -> Verdict {
        let [fast, slow] = [Pace::Fast, Pace::Slow].map(|pace| self.pairs(pace) != 0);
        let may_page = slo.alerts == Alerts::Page;
        Verdict {
            page: fast && may_page,
            ticket: slow || (fast && !may_page),
            undecided: self.undecided,
        }
    }
}

/// The burn rate that alerts, if this is the long window of a pair.
pub fn factor(window: Duration, period: Duration) -> Option<f64> {
    PAIRS.iter().find(|pair| pair.long == window).map(|pair| pair.factor(period))
}

/// Why an objective is too low to page in time, if it is. Even when every event is bad, the budget
/// burns no faster than 1 / (1 - objective).
pub fn too_low_to_page(objective: f64, period: Duration) -> Option<String> {
    let ([hour, six_hours], fastest) =
        ([0, 1].map(|pair| PAIRS[pair].factor(period)), 1.0 / (1.0 - objective));
    let what = if six_hours >= fastest {
        "no page can ever fire: the first"
    } else {
        "the one-hour page can never fire: it"
    };
    (hour >= fastest).then(|| {
        format!(
            "{what} needs a burn rate over {hour:.1}, and this objective allows {fastest:.1} at most; \
             raise it above {:.2}% or shorten the period",
            (1e4 - 1e4 / hour).ceil() / 100.0
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::report::Bounded;
    use crate::core::settings::Indicator;
    use crate::core::slo::Ledger;
    use crate::core::window::{Periods, When};

    const PAGE: Verdict = Verdict { page: true, ticket: false, undecided: false };
    const TICKET: Verdict = Verdict { page: false, ticket: true, undecided: false };
    const UNDECIDED: Verdict = Verdict { page: false, ticket: false, undecided: true };
    const QUIET: Verdict = Verdict { page: false, ticket: false, undecided: false };

    fn slo(indicator: Indicator) -> Slo {
        Slo::new("slo", indicator, Some(1.0), 0.99)
    }

    /// The verdict after this many minutes with this tally in each.
    fn after(slo: &Slo, minutes: u32, each: Tally) -> Verdict {
        let (mut ledger, mut state) = (Ledger::default(), AlertState::default());
        let mut now = Time::default();
        for _ in 0..minutes {
            now = now + MINUTE;
            ledger.coverage.add(TimeRange::trailing(now, MINUTE));
            ledger.book(When::during(TimeRange::trailing(now, MINUTE)), &each);
            ledger.age(now, slo.period);
            state = state
                .next(
                    slo,
                    Events { ledger: &ledger, excluded: &Periods::default() },
                    Moment { now, delay: MINUTE, is_watched: true },
                )
                .unwrap_or_default();
        }
        state.verdict(slo)
    }

    fn of_100(lower: f64, estimate: f64) -> Tally {
        Tally { requests: 100.0, ..Tally::new(100.0, Bounded { lower, estimate, upper: 100.0 }) }
    }

    #[test]
    fn factors_follow_the_period() {
        let factors = |days: u32| PAIRS.map(|pair| pair.factor(days * DAY));
        assert_eq!(factors(30), [14.4, 6.0, 3.0, 1.0]);
        assert_eq!(factors(7), [3.36, 1.4, 1.0, 1.0]);
        assert_eq!(factors(90), [43.2, 18.0, 9.0, 1.0]);
    }

    #[test]
    fn a_young_history_must_have_spent_the_same_budget() {
        // Burning 50 times too fast spends 14.4 hours' worth in 17.3 minutes.
        assert_eq!(after(&slo(Indicator::Ttft), 17, of_100(50.0, 50.0)), QUIET);
        assert_eq!(after(&slo(Indicator::Ttft), 18, of_100(50.0, 50.0)), PAGE);
    }

    #[test]
    fn a_fresh_start_does_not_page_however_bad() {
        let strict = Slo { objective: 0.9999, ..slo(Indicator::Ttft) };
        assert_eq!(after(&strict, 4, of_100(100.0, 100.0)), QUIET);
        assert_eq!(after(&strict, 5, of_100(100.0, 100.0)), PAGE);
    }

    #[test]
    fn an_estimate_without_proof_is_undecided() {
        assert_eq!(after(&slo(Indicator::Ttft), 60, of_100(1.0, 50.0)), UNDECIDED);
        // The hour allows 60 bad events, so chance reaches a burn of 1 + 4 / 7.75.
        assert_eq!(after(&slo(Indicator::Ttft), 60, of_100(1.5, 50.0)), UNDECIDED);
        assert_eq!(after(&slo(Indicator::Ttft), 60, of_100(1.53, 50.0)), PAGE);
    }

    #[test]
    fn traffic_exactly_at_the_objective_never_alerts() {
        assert_eq!(after(&slo(Indicator::Ttft), 4 * 1_440, of_100(1.0, 1.0)), QUIET);
        assert_eq!(after(&slo(Indicator::Ttft), 4 * 1_440, of_100(1.1, 1.1)), TICKET);
    }

    #[test]
    fn an_slo_is_no_louder_than_it_may_be() {
        let limited = |alerts| Slo { alerts, ..slo(Indicator::Ttft) };
        assert_eq!(after(&limited(Alerts::Ticket), 60, of_100(50.0, 50.0)), TICKET);
        assert_eq!(after(&limited(Alerts::None), 60, of_100(50.0, 50.0)), QUIET);
    }

    #[test]
    fn the_gaps_of_one_slow_answer_do_not_page() {
        let with_requests = |requests| Tally { requests, ..of_100(100.0, 100.0) };
        assert_eq!(after(&slo(Indicator::Itl), 60, with_requests(1.0 / 60.0)), QUIET);
        assert_eq!(after(&slo(Indicator::Itl), 60, with_requests(5.0 / 60.0)), PAGE);
    }
}
