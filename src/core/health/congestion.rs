//! Whether a pool is too busy to take background work.

use crate::core::delta::{Measure, Totals};
use crate::core::engine::Family;
use crate::core::report::Congestion;
use crate::core::settings::CongestionLimits;
use crate::core::time::{duration_label, latency_text};

/// Sums of floats are not exact, and a figure at its limit counts.
const ROUNDING: f64 = 1e-9;

/// Judges the totals of the congestion window, for a pool that is not idle.
pub fn congestion(totals: &Totals, limits: &CongestionLimits) -> Congestion {
    if totals.first_tokens() + ROUNDING < f64::from(limits.min_samples) {
        return Congestion::default();
    }
    let ttft_limit = limits.ttft.as_secs_f64();
    let late = totals[Family::Ttft].value().filter(|mean| mean + ROUNDING >= ttft_limit);
    let speed = totals[Measure::LiveTimePerToken].value().map(f64::recip);
    let slow = speed.filter(|speed| speed - ROUNDING <= limits.tokens_per_second);
    let findings = [
        late.map(|mean| {
            format!("mean TTFT is {} (limit {})", latency_text(mean), latency_text(ttft_limit))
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
