//! What a probe's request means to an SLO, and to the congestion limits.

use super::{Measurement, ProbeReason};
use crate::core::request::{Request, Wait};
use crate::core::settings::CongestionLimits;

impl From<&Measurement> for Request {
    fn from(seen: &Measurement) -> Self {
        let endless = (seen.reason == Some(ProbeReason::Timeout)).then_some(f64::INFINITY);
        let (first_output, longest_gap) = match seen.first_output_seconds {
            Some(seconds) => {
                let unended = seen.closing_silence_seconds.filter(|_| !seen.ok);
                (Wait::of(Some(seconds)), Wait { measured: seen.max_chunk_gap_seconds, unended })
            }
            None => (
                Wait { measured: None, unended: endless.or(Some(seen.duration_seconds)) },
                Wait { measured: None, unended: endless },
            ),
        };
        Self {
            failed: Some(!seen.ok),
            prompt_tokens: seen.prompt_tokens,
            output_tokens: seen.completion_tokens,
            first_output,
            longest_gap,
            ..Self::default()
        }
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
    use crate::core::settings::{Indicator, Slo};

    /// Success, first output and chunk gap, at a threshold of one second.
    fn verdicts(measurement: &Measurement) -> [Option<bool>; 3] {
        [Indicator::ProbeSuccess, Indicator::ProbeFirstOutput, Indicator::ProbeChunkGap].map(
            |indicator| Request::from(measurement).is_bad(&Slo::new("", indicator, Some(1.0), 0.9)),
        )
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
