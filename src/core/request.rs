//! One request's facts, as a probe or a span gives them, and the one judge of both.

use super::prompt_tier::PromptTier;
use super::settings::{Indicator, Slo};

/// What is known of a request. Its source leaves out what it cannot see.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Request {
    pub failed: Option<bool>,
    pub prompt_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub queue: Wait,
    pub first_output: Wait,
    /// Unknown for an answer of one token.
    pub per_token: Wait,
    pub longest_gap: Wait,
    pub end_to_end: Wait,
}

/// In seconds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Wait {
    pub measured: Option<f64>,
    /// How long a wait had lasted when the request failed. Infinite if it timed out.
    pub unended: Option<f64>,
}

impl Wait {
    pub fn of(measured: Option<f64>) -> Self {
        Self { measured, unended: None }
    }

    /// A wait that never ended counts for as long as it lasted, so that a hang leaves no latency
    /// SLO green. A quick refusal says nothing about latency.
    fn is_over(self, limit: f64) -> Option<bool> {
        let hung = self.unended.is_some_and(|seconds| seconds > limit);
        if hung { Some(true) } else { self.measured.map(|seconds| seconds > limit) }
    }
}

impl Request {
    pub fn prompt_tier(&self) -> Option<PromptTier> {
        self.prompt_tokens.map(PromptTier::of)
    }

    pub fn wait(&self, indicator: Indicator) -> Wait {
        match indicator {
            Indicator::Queue => self.queue,
            Indicator::Ttft | Indicator::ProbeFirstOutput => self.first_output,
            Indicator::Tpot => self.per_token,
            Indicator::ProbeChunkGap => self.longest_gap,
            Indicator::E2e => self.end_to_end,
            _ => Wait::default(),
        }
    }

    /// Whether this is a bad event of the SLO, or `None` if it is no event of it.
    pub fn is_bad(&self, slo: &Slo) -> Option<bool> {
        if slo.terms.prompt_tier.is_some_and(|tier| self.prompt_tier() != Some(tier)) {
            return None;
        }
        match slo.indicator {
            Indicator::ProbeSuccess => self.failed,
            Indicator::Goodput => {
                let misses = |(&latency, &limit): (&Indicator, &f64)| match latency {
                    Indicator::Tpot if self.output_tokens.is_some_and(|n| n <= 1) => Some(false),
                    _ => self.wait(latency).is_over(limit),
                };
                // One miss is enough. Good takes every limit known to be met.
                let mut verdicts = slo.terms.limits_seconds.iter().map(misses);
                let is_known = verdicts.clone().all(|verdict| verdict.is_some());
                let is_bad = verdicts.any(|verdict| verdict == Some(true));
                (is_bad || is_known).then_some(is_bad)
            }
            latency => self.wait(latency).is_over(slo.threshold?),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn finished(ttft: Option<f64>, tpot: Option<f64>, output_tokens: u64) -> Request {
        Request {
            prompt_tokens: Some(2_000),
            output_tokens: Some(output_tokens),
            first_output: Wait::of(ttft),
            per_token: Wait::of(tpot),
            ..Request::default()
        }
    }

    #[test]
    fn goodput_takes_every_limit_and_one_token_passes_that_of_tpot() {
        let mut slo = Slo::new("chat", Indicator::Goodput, None, 0.9);
        slo.terms.limits_seconds = [(Indicator::Ttft, 0.4), (Indicator::Tpot, 0.06)].into();
        for (request, verdict) in [
            (finished(Some(0.4), Some(0.06), 9), Some(false)),
            (finished(Some(0.41), Some(0.01), 9), Some(true)),
            (finished(Some(0.1), Some(0.061), 9), Some(true)),
            (finished(Some(0.1), None, 1), Some(false)),
            (finished(Some(0.5), None, 1), Some(true)),
            (finished(None, Some(0.07), 9), Some(true)),
            (finished(None, Some(0.01), 9), None),
        ] {
            assert_eq!(request.is_bad(&slo), verdict, "{request:?}");
        }
    }

    #[test]
    fn an_slo_of_one_tier_judges_no_other() {
        let verdict = |tier| {
            let mut slo = Slo::new("ttft", Indicator::Ttft, Some(1.0), 0.9);
            slo.terms.prompt_tier = tier;
            finished(Some(2.0), None, 1).is_bad(&slo)
        };
        let tiers = [None, Some(PromptTier::Medium), Some(PromptTier::Short)];
        assert_eq!(tiers.map(verdict), [Some(true), Some(true), None]);
    }
}
