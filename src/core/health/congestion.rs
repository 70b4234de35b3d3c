//! Whether a pool is too busy to take background work.

use crate::core::delta::{Activity, Measure, Ratio};
use crate::core::engine::Family;
use crate::core::report::Congestion;
use crate::core::settings::CongestionLimits;
use crate::core::time::{duration_label, latency_text};

/// Sums of floats are not exact, and a figure at its limit counts.
const ROUNDING: f64 = 1e-9;

/// Judges the congestion window of a pool that is not idle.
pub fn congestion(activity: &Activity, limits: &CongestionLimits) -> Congestion {
    let (totals, ttft_limit) = (&activity.totals, limits.ttft.as_secs_f64());
    let is_enough = |requests: f64| requests + ROUNDING >= f64::from(limits.min_samples);
    // A queue that nothing leaves gives no first tokens, so its wait is read from the gauge.
    let Ratio { sum: waited, count: seconds } = totals[Measure::Starved];
    let queued = Ratio::new(waited, seconds.min(activity.covered_seconds)).value().unwrap_or(0.0);
    let requests = totals.first_tokens() + queued;
    let is_starved = queued > 0.0 && is_enough(requests) && waited >= ttft_limit * requests;
    if !is_starved && !is_enough(totals.first_tokens()) {
        return Congestion::default();
    }
    let late = totals[Family::Ttft].value().filter(|mean| mean + ROUNDING >= ttft_limit);
    let speed = totals[Measure::LiveTimePerToken].value().map(f64::recip);
    let slow = speed.filter(|speed| speed - ROUNDING <= limits.tokens_per_second);
    let findings = [
        late.map(|mean| {
            format!("mean TTFT is {} (limit {})", latency_text(mean), latency_text(ttft_limit))
        }),
        (is_starved && late.is_none()).then(|| {
            format!(
                "a queue of {queued:.0} has waited for first tokens past the limit of {}",
                latency_text(ttft_limit)
            )
        }),
        slow.map(|speed| {
            format!("decode speed is {speed:.1} tokens/s (limit {})", limits.tokens_per_second)
        }),
    ];
    let findings: Vec<String> = findings.into_iter().flatten().collect();
    let reason = (!findings.is_empty()).then(|| {
        format!("{} over the last {}", findings.join(" and "), duration_label(limits.window))
    });
    Congestion { congested: reason.is_some(), reason }
}
