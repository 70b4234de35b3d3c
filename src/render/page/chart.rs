//! The geometry of the page's small pictures.

use crate::core::report::{Bounded, TrendPoint};
use crate::core::time::latency_text;
use crate::render::view::words::{span, threshold};

/// The `viewBox` of a chart, which the page stretches to fit.
const WIDTH: f64 = 600.0;
const HEIGHT: f64 = 100.0;

/// One latency over time, on an axis that starts at zero.
pub struct Chart {
    /// SVG paths. Both break where there were no samples.
    pub line: String,
    pub area: String,
    /// The latency at the top edge.
    pub top: String,
    pub peak: String,
    /// The time from the left edge to the right.
    pub length: String,
    /// How far from the left edge the history is simulated.
    pub simulated_width: Option<f64>,
}

impl Chart {
    /// Absent without any sample.
    pub fn new(
        trend: &[TrendPoint],
        pick: fn(&TrendPoint) -> Option<f64>,
        simulated_until: Option<f64>,
    ) -> Option<Self> {
        let pick = |point: &TrendPoint| pick(point).filter(|value| value.is_finite());
        let peak = trend.iter().filter_map(pick).reduce(f64::max)?;
        let top = round_up(peak);
        let end = trend.last()?.timestamp_seconds;
        // A young pool's few points stay at the right, rather than being stretched across.
        let length = (end - trend.first()?.timestamp_seconds).max(300.0);
        let x = |time: f64| (WIDTH * (1.0 - (end - time) / length)).clamp(0.0, WIDTH).round();
        let y = |value: f64| (HEIGHT * (1.0 - value / top)).clamp(0.0, HEIGHT).round();

        let (mut line, mut area) = (String::new(), String::new());
        for run in trend.split(|point| pick(point).is_none()) {
            let (Some(first), Some(last)) = (run.first(), run.last()) else { continue };
            let points = run.iter().filter_map(|point| {
                Some(format!("{},{}", x(point.timestamp_seconds), y(pick(point)?)))
            });
            let points = points.collect::<Vec<_>>().join(" ");
            // The empty stroke at the end makes a lone point a dot.
            line += &format!("M{points}h0");
            let (left, right) = (x(first.timestamp_seconds), x(last.timestamp_seconds));
            area += &format!("M{left},{HEIGHT} {points} {right},{HEIGHT}z");
        }
        Some(Self {
            line,
            area,
            top: threshold(top),
            peak: latency_text(peak),
            length: span(length),
            simulated_width: simulated_until.map(x).filter(|width| *width > 0.0),
        })
    }
}

/// A round number over `value`, with room for the axis's label above the line.
fn round_up(value: f64) -> f64 {
    let value = (value * 1.25).max(1e-3);
    let unit = 10_f64.powf(value.log10().floor());
    let steps = [1.0, 1.5, 2.0, 3.0, 4.0, 6.0, 8.0].map(|step| step * unit);
    steps.into_iter().find(|top| *top >= value).unwrap_or(10.0 * unit)
}

/// The lower bound, estimate and upper bound of a budget, as whole percents of its bar.
pub fn bar(budget: &Bounded) -> [f64; 3] {
    [budget.lower, budget.estimate, budget.upper]
        .map(|left| (left * 100.0).clamp(0.0, 100.0).round())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn trend(values: &[Option<f64>]) -> Vec<TrendPoint> {
        let point = |(index, value): (usize, &Option<f64>)| TrendPoint {
            timestamp_seconds: 100.0 * index as f64,
            ttft_seconds: *value,
            itl_seconds: None,
        };
        values.iter().enumerate().map(point).collect()
    }

    #[test]
    fn the_line_breaks_where_there_were_no_samples() {
        let trend = trend(&[Some(1.0), Some(3.0), None, Some(2.0)]);
        let chart = Chart::new(&trend, |point| point.ttft_seconds, Some(150.0)).unwrap();
        assert_eq!(chart.top, "4 s");
        assert_eq!(chart.line, "M0,75 200,25h0M600,50h0");
        assert_eq!(chart.simulated_width, Some(300.0));
    }

    #[test]
    fn no_samples_give_no_chart_rather_than_a_line_at_zero() {
        assert!(Chart::new(&trend(&[Some(1.0)]), |point| point.itl_seconds, None).is_none());
    }
}
