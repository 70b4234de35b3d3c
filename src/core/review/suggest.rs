//! Finds the threshold that one latency of one pool would have met. That takes two looks at its
//! curves: a [`Distribution`] chooses the candidates, and a [`Trial`] counts their pages.

use std::time::Duration;

use crate::core::bounded::Bounded;
use crate::core::histogram::{Curve, round_thresholds};
use crate::core::report::{Candidate, PoolName, Suggestion};
use crate::core::settings::Slo;
use crate::core::slo::{AlertState, Events, Ledger, Moment, Seen, Tally};
use crate::core::time::{DAY, HOUR};
use crate::core::window::{Periods, Share, TimeRange, When};

/// The share of the budget that the past may have spent. The rest is for what the future brings.
const SPENT: f64 = 0.5;
/// That share must hold so many bad events, or it says nothing of the tail.
const LEAST_BAD_EVENTS: f64 = 5.0;
/// The candidates, as multiples of the suggested threshold.
const NEIGHBOURS: [f64; 5] = [0.5, 0.75, 1.0, 1.5, 2.0];

fn tally(curve: &Curve, nanos: u64) -> Tally {
    Tally { requests: curve.count(), ..Tally::new(curve.count(), curve.over(nanos)) }
}

/// The part of a curve that is in the range, and not excluded. An hour that an exclusion touches goes
/// whole, since its slowest requests are likely to be that exclusion's.
fn counted(when: When, range: TimeRange, excluded: &Periods) -> Option<Share> {
    let [counted, left_out] = excluded.split(When { is_gap: true, ..when }.share_in(range)?);
    counted.filter(|_| left_out.is_none() || when.range.length() > 2 * HOUR)
}

pub struct Distribution {
    /// Its threshold is yet to be found.
    slo: Slo,
    range: TimeRange,
    excluded: Periods,
    /// At each round threshold.
    over: Vec<Seen>,
}

impl Distribution {
    pub fn new(slo: Slo, range: TimeRange, excluded: Periods) -> Self {
        let thresholds =
            round_thresholds().iter().filter(|&&nanos| Duration::from_nanos(nanos) <= DAY);
        Self { slo, range, excluded, over: vec![Seen::default(); thresholds.count()] }
    }

    pub fn add(&mut self, when: When, curve: &Curve) {
        let Some(share) = counted(when, self.range, &self.excluded) else { return };
        for (seen, &nanos) in self.over.iter_mut().zip(round_thresholds()) {
            seen.add(&tally(curve, nanos), share);
        }
    }

    pub fn into_trial(self) -> Trial {
        let (events, allowed) = (self.over[0].spread.events, SPENT * self.slo.budget());
        let missing_events = (LEAST_BAD_EVENTS / allowed - events).round().max(0.0);
        let all = || round_thresholds().iter().zip(&self.over);
        let is_met = |seen: &Seen| seen.bad_share().is_some_and(|share| share.estimate <= allowed);
        let chosen =
            all().find(|(_, seen)| missing_events == 0.0 && is_met(seen)).map(|(nanos, _)| *nanos);
        let near = |factor: f64| {
            let wanted = (chosen? as f64 * factor) as u64;
            let (&nanos, seen) = all().min_by_key(|(nanos, _)| nanos.abs_diff(wanted))?;
            let (ledger, alert, pages, paging) = Default::default();
            Some(Run { nanos, bad_share: seen.bad_share()?, ledger, alert, pages, paging })
        };
        let mut runs: Vec<Run> = NEIGHBOURS.into_iter().filter_map(near).collect();
        runs.dedup_by_key(|run| run.nanos);
        Trial {
            slo: self.slo,
            range: self.range,
            excluded: self.excluded,
            events,
            missing_events,
            chosen,
            runs,
        }
    }
}

pub struct Trial {
    slo: Slo,
    range: TimeRange,
    excluded: Periods,
    events: f64,
    missing_events: f64,
    chosen: Option<u64>,
    runs: Vec<Run>,
}

/// One candidate's way through the past.
struct Run {
    nanos: u64,
    bad_share: Bounded,
    ledger: Ledger,
    alert: AlertState,
    pages: u32,
    paging: Duration,
}

impl Trial {
    /// Takes the hourly curves in the order of time, and judges each as if it were spread evenly.
    pub fn add(&mut self, when: When, curve: &Curve) {
        let (now, is_cut) = (when.range.to, |share: Share| share.is_guess);
        if counted(when, self.range, &self.excluded).is_none_or(is_cut) {
            return;
        }
        for Run { nanos, ledger, alert, pages, paging, .. } in &mut self.runs {
            ledger.book(
                When { is_gap: when.range.length() > 2 * HOUR, ..when },
                &tally(curve, *nanos),
            );
            ledger.coverage.add(TimeRange::trailing(now, HOUR.max(when.range.length())));
            ledger.age(now, 6 * HOUR);
            let events = Events { ledger, excluded: &Periods::default() };
            let next = alert
                .next(&self.slo, events, Moment { now, delay: Duration::ZERO, is_watched: true })
                .unwrap_or_default();
            *pages += u32::from(next.verdict(&self.slo).page && !alert.verdict(&self.slo).page);
            *paging += when.range.length() * u32::from(next.verdict(&self.slo).page);
            *alert = next;
        }
    }

    /// `hourly` is the part of the range whose curves are kept by the hour.
    pub fn finish(self, pool: &PoolName, coverage: &Periods, hourly: TimeRange) -> Suggestion {
        let candidate = |run: &Run| Candidate {
            threshold_seconds: run.nanos as f64 / 1e9,
            attainment_ratio: run.bad_share.complement(),
            error_budget_remaining_ratio: run
                .bad_share
                .map(|share| share / self.slo.budget())
                .complement(),
            pages: run.pages,
            paging_seconds: run.paging.as_secs_f64(),
        };
        let chosen = self.runs.iter().find(|run| Some(run.nanos) == self.chosen).map(candidate);
        Suggestion {
            pool: pool.clone(),
            indicator: self.slo.indicator,
            source: self.slo.terms.source,
            prompt_tier: self.slo.terms.prompt_tier,
            objective_ratio: self.slo.objective,
            threshold_seconds: chosen.map(|it| it.threshold_seconds),
            attainment_ratio: chosen.map(|it| it.attainment_ratio),
            candidates: self.runs.iter().map(candidate).collect(),
            events: self.events,
            missing_events: self.missing_events,
            covered_seconds: coverage.within(self.range).as_secs_f64(),
            hourly_seconds: coverage.within(hourly).as_secs_f64(),
        }
    }
}
