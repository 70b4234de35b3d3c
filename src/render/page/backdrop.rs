//! What the charts take from the stored history.

use std::collections::BTreeMap;

use super::chart::{Chart, Mark, Plan};
use super::timeline::Timeline;
use crate::core::report::{
    PoolName, PoolReport, Report, Retrospect, SloHistory, SloReport, TrendPoint,
};
use crate::render::view::budget::allowed;
use crate::render::view::words::visible;

/// It serves for a while, since reading it costs far more than a page.
pub struct Backdrop {
    past: Retrospect,
    /// What each SLO had spent when that was read, by its place there.
    spent: BTreeMap<usize, f64>,
}

impl Backdrop {
    pub fn new(past: Retrospect, report: &Report) -> Self {
        let spent = |(place, history): (usize, &SloHistory)| {
            let pool = report.pools.iter().find(|pool| *pool.name == history.pool)?;
            let slo = pool.slos.iter().find(|slo| slo.name == history.slo)?;
            Some((place, slo.spent().map_or(0.0, |spent| spent.estimate)))
        };
        Self { spent: past.slos.iter().enumerate().filter_map(spent).collect(), past }
    }

    pub(super) fn trend(&self, pool: &PoolName) -> &[TrendPoint] {
        self.past.trends.get(pool).map_or(&[], Vec::as_slice)
    }

    /// What is left of today's budget after each step. Absent without events.
    pub(super) fn burn_down(
        &self,
        pool: &PoolReport,
        slo: &SloReport,
        timeline: &Timeline,
    ) -> Option<Chart> {
        let is_own =
            |(_, each): &(usize, &SloHistory)| each.pool == *pool.name && each.slo == slo.name;
        let (place, history) = self.past.slos.iter().enumerate().find(is_own)?;
        let allowance = slo.allowance()?;

        let (mut spent, mut end) = (*self.spent.get(&place)?, self.past.until);
        let mut points = vec![(timeline.to, vec![Some(allowance - slo.spent()?.estimate)])];
        for step in history.days.iter().rev() {
            let is_watched = step.coverage_ratio > 0.0 || step.events > 0.0;
            // The last step ends where the report takes over, and what is older than the period spends nothing.
            if end < self.past.until && end > timeline.from.max(timeline.to - slo.period_seconds) {
                points.push((end, vec![is_watched.then_some(allowance - spent)]));
            }
            (spent, end) = ((spent - step.bad_events.estimate).max(0.0), step.from);
        }
        points.reverse();

        let lowest = points.iter().filter_map(|(_, left)| left[0]).fold(0.0, f64::min);
        let signed = |left: f64| {
            format!("{}{}", if left < 0.0 { "−" } else { "" }, allowed(slo.indicator)(left.abs()))
        };
        let levels = [0.0, allowance, lowest, allowance / 2.0]
            .map(|left| (left, if left == 0.0 { "0".to_owned() } else { signed(left) }));
        let plan = Plan {
            names: &["left"],
            points,
            levels: levels.into(),
            limits: vec![0.0],
            marks: marks(history, timeline.to),
        };
        Some(Chart::new(plan, timeline, |left| format!("≈{}", signed(left))))
    }
}

fn marks(history: &SloHistory, now: f64) -> Vec<Mark> {
    let excluded = history.excluded.periods.iter().map(|each| Mark {
        class: "excluded",
        from: each.from,
        to: each.to,
        words: format!("excluded ({})", visible(&each.reason)),
    });
    let incidents = history.incidents.iter().map(|each| Mark {
        class: "incident",
        from: each.from,
        to: each.to.unwrap_or(now),
        words: format!("incident ({})", visible(&each.severity)),
    });
    excluded.chain(incidents).collect()
}
