//! The geometry of a budget's burn-down chart.

use super::view::{HistoryView, SloView};
use crate::core::report::Bounded;
use crate::render::view::words::{budget_left, visible};

/// The plot, within a `viewBox` that has room for the labels.
pub const LEFT: f64 = 62.0;
pub const RIGHT: f64 = 472.0;
pub const TOP: f64 = 8.0;
pub const BOTTOM: f64 = 108.0;
const MAX_DATES: usize = 6;
/// Labels that are nearer than this would overlap.
const LINE_HEIGHT: f64 = 12.0;
const THINNEST_BAND: f64 = 2.0;

pub struct BurnDown {
    /// SVG paths.
    pub line: String,
    pub bounds: String,
    /// The height of each, and its label.
    pub levels: Vec<(f64, String)>,
    /// The height at which nothing is left.
    pub zero: f64,
    pub dates: Vec<(f64, String)>,
    pub bands: Vec<Band>,
}

/// A stretch of time that is marked.
pub struct Band {
    pub class: &'static str,
    pub x: f64,
    pub width: f64,
    pub title: String,
}

impl BurnDown {
    pub fn has(&self, class: &str) -> bool {
        self.bands.iter().any(|band| band.class == class)
    }

    /// Absent without events.
    pub fn new(slo: &SloView, view: &HistoryView) -> Option<Self> {
        let (period, days, left) = (&view.report.period, &slo.history.days, slo.burn_down());
        // Wide bounds may leave the chart, so that they do not flatten the estimate.
        let lowest = left.last().map(|last| last.lower.max(2.0 * last.estimate - 1.0).min(0.0))?;
        let lowest = (lowest * 4.0).floor() / 4.0;
        let round = |value: f64| (value * 10.0).round() / 10.0;
        let x = |time: f64| {
            round(
                LEFT + (RIGHT - LEFT)
                    * ((time - period.from) / (period.to - period.from)).clamp(0.0, 1.0),
            )
        };
        let y = |left: f64| {
            round(TOP + (BOTTOM - TOP) * ((1.0 - left) / (1.0 - lowest)).clamp(0.0, 1.0))
        };

        let first = days.iter().position(|day| day.coverage_ratio > 0.0 || day.events > 0.0)?;
        let ends: Vec<f64> = days.iter().skip(1).map(|day| day.from).chain([period.to]).collect();
        let later = ends.iter().map(|end| end.min(period.history_ends)).zip(left).skip(first);
        let points: Vec<(f64, Bounded)> =
            [(days[first].from, Bounded::exact(1.0))].into_iter().chain(later).collect();
        let path = |pick: fn(&Bounded) -> f64| {
            points.iter().map(move |(time, left)| format!("{},{} ", x(*time), y(pick(left))))
        };

        let band = |class, from: f64, to: f64, title| Band {
            class,
            x: x(from),
            width: round(x(to) - x(from)).max(THINNEST_BAND),
            title,
        };
        let spans: Vec<_> = days.iter().zip(&ends).collect();
        let unwatched = spans.split(|(day, _)| day.coverage_ratio > 0.0 || day.events > 0.0);
        let unwatched = unwatched.filter_map(|run| {
            Some(band("unwatched", run.first()?.0.from, *run.last()?.1, "Not watched".to_owned()))
        });
        let excluded = slo.history.excluded.periods.iter().map(|each| {
            let title = format!(
                "Excluded, {}: {}",
                view.dates.between(each.from, each.to),
                visible(&each.reason)
            );
            band("excluded", each.from, each.to, title)
        });
        let incidents =
            slo.history.incidents.iter().zip(&slo.incidents).map(|(time, [began, .., cause])| {
                band(
                    "incident",
                    time.from,
                    time.to.unwrap_or(period.history_ends),
                    format!("Incident, {began}: {cause}"),
                )
            });

        let mut levels = Vec::<(f64, String)>::new();
        for level in [1.0, lowest, 0.0, 0.5] {
            if levels.iter().all(|(other, _)| (other - y(level)).abs() >= LINE_HEIGHT) {
                levels.push((y(level), budget_left(level).replace(".0%", "%")));
            }
        }
        let dated = days.iter().step_by(days.len().div_ceil(MAX_DATES));
        let mut dates: Vec<(f64, String)> =
            dated.map(|day| (x(day.from), view.dates.day(day.from))).collect();
        dates.dedup_by(|later, earlier| later.0 - earlier.0 < 3.0 * LINE_HEIGHT);
        Some(Self {
            line: format!("M{}", path(|left| left.estimate).collect::<String>()),
            bounds: format!(
                "M{}z",
                path(|left| left.upper).chain(path(|left| left.lower).rev()).collect::<String>()
            ),
            levels,
            zero: y(0.0),
            dates,
            bands: unwatched.chain(excluded).chain(incidents).collect(),
        })
    }
}
