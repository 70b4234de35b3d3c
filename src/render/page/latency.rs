//! A pool's latencies over time, against its thresholds.

use super::chart::{Chart, Mark, Plan};
use super::timeline::Timeline;
use crate::core::report::{SloReport, TrendPoint};
use crate::core::settings::Indicator;
use crate::core::time::latency_text;
use crate::render::view::words::{threshold, token_time, visible};

/// A threshold further above the peak than this would flatten the line.
const HIGHEST_THRESHOLD: f64 = 12.0;

pub struct LatencyChart {
    /// Absent without any sample.
    pub chart: Option<Chart>,
    /// The words for each, and whether it is drawn.
    pub thresholds: Vec<(String, bool)>,
}

impl LatencyChart {
    /// Of `ttft`, of `itl`, or else of time per token.
    pub fn new(
        indicator: Indicator,
        trend: &[TrendPoint],
        slos: &[SloReport],
        timeline: &Timeline,
        simulated_until: Option<f64>,
    ) -> Self {
        let values = |point: &TrendPoint| match indicator {
            Indicator::Ttft => vec![point.ttft_seconds],
            Indicator::Itl => vec![point.itl_seconds],
            _ => vec![
                point.request_weighted_seconds_per_token,
                point.token_weighted_seconds_per_token,
            ],
        };
        let (names, write): (&[_], fn(f64) -> String) = match indicator {
            Indicator::Ttft | Indicator::Itl => (&["mean"], latency_text),
            _ => (&["by request", "by token"], token_time),
        };
        let shown = trend.iter().filter(|point| point.timestamp_seconds > timeline.from);
        let points: Vec<_> = shown.map(|point| (point.timestamp_seconds, values(point))).collect();
        let Some(peak) =
            points.iter().flat_map(|(_, values)| values).flatten().copied().reduce(f64::max)
        else {
            return Self { chart: None, thresholds: Vec::new() };
        };

        let (mut limits, mut thresholds) = (Vec::new(), Vec::new());
        // The chart is of all prompts, so the threshold of one size has no place in it.
        for slo in slos.iter().filter(|slo| slo.terms.prompt_tier.is_none()) {
            let own = slo.threshold_seconds.filter(|_| slo.indicator == indicator);
            let Some(limit) = own.or(slo.terms.limits_seconds.get(&indicator).copied()) else {
                continue;
            };
            let is_drawn = limit <= peak * HIGHEST_THRESHOLD;
            let place = if is_drawn { "" } else { ", far above" };
            thresholds.push((
                format!("{} threshold {}{place}", visible(&slo.name), threshold(limit)),
                is_drawn,
            ));
            limits.extend(is_drawn.then_some(limit));
        }
        let top = round_up(limits.iter().copied().fold(peak, f64::max));
        let label =
            |value: f64| (value, if value == 0.0 { "0".to_owned() } else { threshold(value) });
        let simulated = simulated_until.map(|to| Mark {
            class: "simulated",
            from: timeline.from,
            to,
            words: String::new(),
        });
        let plan = Plan {
            names,
            points,
            levels: [0.0, top, top / 2.0].map(label).into(),
            limits,
            marks: simulated.into_iter().collect(),
        };
        Self { chart: Some(Chart::new(plan, timeline, write)), thresholds }
    }
}

/// A round number a little over `value`.
fn round_up(value: f64) -> f64 {
    let value = (value * 1.05).max(1e-3);
    let unit = 10_f64.powf(value.log10().floor());
    let steps = [1.0, 1.5, 2.0, 3.0, 4.0, 6.0, 8.0].map(|step| step * unit);
    steps.into_iter().find(|top| *top >= value).unwrap_or(10.0 * unit)
}
