//! One SLO in one pool, over a report's period.

use std::sync::Arc;

use super::Frame;
use super::incidents::Incidents;
use crate::core::bounded::Bounded;
use crate::core::exclusion::Exclusion;
use crate::core::history::Incident;
use crate::core::report::{
    Attainment, Day, Excluded, ExcludedPeriod, Outcome, PoolName, Previous, SloHistory,
};
use crate::core::settings::Slo;
use crate::core::slo::{Seen, Tally};
use crate::core::time::Time;
use crate::core::window::{Periods, Share, TimeRange, When};

/// Sums of floats are not exact, and an objective that is just reached is met.
const ROUNDING: f64 = 1e-9;

pub struct Account<'a> {
    pub pool: &'a PoolName,
    pub slo: Arc<Slo>,
    /// The time that was watched or caught up.
    pub coverage: Periods,
    frame: &'a Frame,
    excluded: Periods,
    reasons: Vec<ExcludedPeriod>,
    counted: Seen,
    left_out: Seen,
    whole: Seen,
    previous: Seen,
    days: Vec<Seen>,
    incidents: Incidents,
}

/// Nothing says where in its slot an event was, so any part of a slot is a guess.
fn share(when: When, window: TimeRange) -> Option<Share> {
    When { is_gap: true, ..when }.share_in(window)
}

/// The tally as its counted part and its excluded part each see it. The bounds allow for anything, but
/// the best guess is that the bad events are the exclusion's, as far as they fit in it.
fn shared_out(tally: &Tally, parts: Option<(Share, Share)>) -> [Tally; 2] {
    let Some((counted, excluded)) = parts else { return [*tally; 2] };
    let bad = tally.bad.estimate * (counted.weight + excluded.weight);
    let theirs = bad.min(tally.events * excluded.weight);
    [(bad - theirs) / counted.weight, theirs / excluded.weight]
        .map(|estimate| Tally { bad: Bounded { estimate, ..tally.bad }, ..*tally })
}

impl<'a> Account<'a> {
    /// Each exclusion comes with its times in the frame.
    pub fn new(
        (pool, slo): (&'a PoolName, Arc<Slo>),
        frame: &'a Frame,
        exclusions: &[(&Exclusion, Vec<TimeRange>)],
        incidents: Vec<Incident>,
    ) -> Self {
        let (labels, mut excluded, mut reasons) =
            (pool.all_labels(), Periods::default(), Vec::new());
        for (exclusion, times) in
            exclusions.iter().filter(|(each, _)| each.applies_to(&labels, &slo.name))
        {
            times.iter().for_each(|time| excluded.add(*time));
            reasons.extend(times.iter().filter(|time| !time.overlap(frame.range).is_zero()).map(
                |time| ExcludedPeriod {
                    from: time.from.seconds(),
                    to: time.to.seconds(),
                    reason: exclusion.reason.clone(),
                },
            ));
        }
        reasons.sort_by(|left, right| left.from.total_cmp(&right.from));
        let (coverage, counted, left_out, whole, previous) = Default::default();
        let (days, incidents) = (
            vec![Seen::default(); frame.days.len()],
            Incidents::new(incidents, frame.history_ends),
        );
        Self {
            pool,
            slo,
            coverage,
            frame,
            excluded,
            reasons,
            counted,
            left_out,
            whole,
            previous,
            days,
            incidents,
        }
    }

    /// The times at which a slot had better not be cut.
    pub fn edges(&self) -> impl Iterator<Item = Time> {
        let days = self.frame.days.iter().map(|day| day.from);
        days.chain([self.frame.previous.from, self.frame.range.to])
            .chain(self.excluded.edges())
            .chain(self.incidents.edges())
    }

    pub fn add(&mut self, when: When, tally: &Tally) {
        let counted_in = |window: TimeRange| self.excluded.split(share(when, window)?)[0];
        if let Some(part) = counted_in(self.frame.previous) {
            self.previous.add(tally, part);
        }
        let Some(inside) = share(when, self.frame.range) else { return };
        self.whole.add(tally, inside);
        let [counted, left_out] = self.excluded.split(inside);
        let [tally, of_excluded] =
            &shared_out(tally, counted.zip(left_out).filter(|_| !when.is_gap));
        left_out.into_iter().for_each(|part| self.left_out.add(of_excluded, part));
        let Some(counted) = counted else { return };
        self.counted.add(tally, counted);
        self.incidents.add(when, tally, counted);
        let first = self.frame.days.partition_point(|day| day.to < when.range.from);
        let days = self.frame.days[first..].iter().take_while(|day| day.from < when.range.to);
        for (day, seen) in days.zip(&mut self.days[first..]) {
            counted_in(*day).into_iter().for_each(|part| seen.add(tally, part));
        }
    }

    fn attainment(&self, seen: &Seen) -> Attainment {
        let (budget, bad_share) = (self.slo.budget(), seen.bad_share());
        let burn = bad_share.map(|share| share.map(|share| share / budget));
        Attainment {
            events: seen.spread.events,
            bad_events: seen.bad_events(),
            attainment_ratio: bad_share.map(|share| share.complement()),
            error_budget_remaining_ratio: burn.map(|burn| burn.complement()),
            verdict: match burn {
                None => Outcome::NoData,
                Some(burn) if burn.lower > 1.0 + ROUNDING => Outcome::Missed,
                // All its events may have been just outside the period.
                Some(burn) if burn.upper > 1.0 + ROUNDING || seen.certain.events == 0.0 => {
                    Outcome::Undecided
                }
                Some(_) => Outcome::Met,
            },
        }
    }

    pub fn finish(self) -> SloHistory {
        let coverage =
            |range: TimeRange| self.coverage.within(range).div_duration_f64(range.length());
        let day = |(range, seen): (&TimeRange, &Seen)| Day {
            from: range.from.seconds(),
            events: seen.spread.events,
            bad_events: seen.bad_events(),
            coverage_ratio: coverage(*range),
        };
        SloHistory {
            pool: self.pool.clone(),
            slo: self.slo.name.clone(),
            description: self.slo.description.clone(),
            runbook_url: self.slo.runbook_url.clone(),
            indicator: self.slo.indicator,
            threshold_seconds: self.slo.threshold,
            terms: self.slo.terms.clone(),
            objective_ratio: self.slo.objective,
            result: self.attainment(&self.counted),
            coverage_ratio: coverage(self.frame.range),
            span_coverage_ratio: None,
            without_exclusions: self.attainment(&self.whole),
            previous: Previous {
                attainment_ratio: self.attainment(&self.previous).attainment_ratio,
                coverage_ratio: coverage(self.frame.previous),
            },
            days: self.frame.days.iter().zip(&self.days).map(day).collect(),
            excluded: Excluded {
                events: self.left_out.spread.events,
                bad_events: self.left_out.bad_events(),
                periods: self.reasons,
            },
            incidents: self.incidents.finish(self.slo.budget(), self.counted.spread.events),
        }
    }
}
