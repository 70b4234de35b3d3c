//! Judges one request against an SLO's threshold, or the congestion limits.

use super::{Measurement, ProbeReason};
use crate::core::settings::{CongestionLimits, Indicator};

/// Whether this request is a bad event of a probe indicator, or `None` if it is no event of it.
///
/// A wait that never ended counts for as long as it lasted, so that a hang leaves no latency SLO
/// green. A quick refusal says nothing about latency: it burns `probe_success` alone.
pub fn is_bad(
    indicator: Indicator,
    threshold: Option<f64>,
    measurement: &Measurement,
) -> Option<bool> {
    let over = |seconds: f64| threshold.is_some_and(|threshold| seconds > threshold);
    let timed_out = measurement.reason == Some(ProbeReason::Timeout);
    match (indicator, measurement.first_output_seconds) {
        (Indicator::ProbeSuccess, _) => Some(!measurement.ok),
        (Indicator::ProbeFirstOutput, Some(seconds)) => Some(over(seconds)),
        (Indicator::ProbeFirstOutput, None) => {
            (timed_out || over(measurement.duration_seconds)).then_some(true)
        }
        (Indicator::ProbeChunkGap, Some(_)) => {
            let hung = !measurement.ok && measurement.closing_silence_seconds.is_some_and(over);
            if hung { Some(true) } else { measurement.max_chunk_gap_seconds.map(over) }
        }
        (Indicator::ProbeChunkGap, None) => timed_out.then_some(true),
        _ => None,
    }
}

/// Whether this request is at or past a congestion limit.
pub fn is_slow(measurement: &Measurement, limits: &CongestionLimits) -> bool {
    let waited = measurement.first_chunk_seconds.unwrap_or(measurement.duration_seconds);
    let speed = measurement.decode_tokens_per_second;
    waited >= limits.ttft.as_secs_f64()
        || speed.is_some_and(|speed| speed <= limits.tokens_per_second)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::probe::ProbeFailure;

    /// Success, first output and chunk gap, at a threshold of one second.
    fn verdicts(measurement: &Measurement) -> [Option<bool>; 3] {
        [Indicator::ProbeSuccess, Indicator::ProbeFirstOutput, Indicator::ProbeChunkGap]
            .map(|indicator| is_bad(indicator, Some(1.0), measurement))
    }

    fn answered(first_output: f64, gap: Option<f64>) -> Measurement {
        let first_output_seconds = Some(first_output);
        Measurement {
            ok: true,
            first_output_seconds,
            max_chunk_gap_seconds: gap,
            ..Measurement::default()
        }
    }

    #[test]
    fn a_figure_at_the_threshold_is_good() {
        assert_eq!(verdicts(&answered(1.0, Some(1.0))), [Some(false); 3]);
        assert_eq!(verdicts(&answered(1.1, Some(1.1))), [Some(false), Some(true), Some(true)]);
        assert_eq!(verdicts(&answered(0.1, None)), [Some(false), Some(false), None]);
    }

    #[test]
    fn silence_burns_the_latency_slos_and_a_quick_refusal_does_not() {
        let failed = |seen: Measurement, reason| seen.failing(ProbeFailure::new(reason, ""));
        let nothing = Measurement { duration_seconds: 0.5, ..Measurement::default() };
        assert_eq!(verdicts(&failed(nothing.clone(), ProbeReason::Timeout)), [Some(true); 3]);
        assert_eq!(verdicts(&failed(nothing, ProbeReason::Connect)), [Some(true), None, None]);

        let hung = Measurement { closing_silence_seconds: Some(20.0), ..answered(0.1, Some(0.02)) };
        let expected = [Some(true), Some(false), Some(true)];
        assert_eq!(verdicts(&failed(hung, ProbeReason::Timeout)), expected);
    }

    #[test]
    fn slow_is_at_or_past_either_limit() {
        let slow = |(ttft, speed)| {
            let measurement = Measurement {
                first_chunk_seconds: Some(ttft),
                decode_tokens_per_second: Some(speed),
                ..Measurement::default()
            };
            is_slow(&measurement, &CongestionLimits::default())
        };
        assert_eq!([(5.9, 10.1), (6.0, 50.0), (0.1, 10.0)].map(slow), [false, true, true]);
    }
}
