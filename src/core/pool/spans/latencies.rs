//! The latencies of a pool's spans, by the size of their prompts.

use std::collections::BTreeMap;

use crate::core::histogram::ExactSamples;
use crate::core::prompt_tier::PromptTier;
use crate::core::report::{Distribution, TierFigures};
use crate::core::request::Request;
use crate::core::settings::Indicator;
use crate::core::slo::Stream;
use crate::core::window::Additive;

#[derive(Default)]
pub(super) struct Latencies(BTreeMap<Stream, ExactSamples>);

impl Additive for Latencies {
    fn add(&mut self, other: &Self) {
        self.add_weighted(other, 1.0);
    }
}

impl Latencies {
    pub fn observe(&mut self, request: &Request) {
        for latency in Indicator::IN_SPANS {
            if let Some(seconds) = request.wait(latency).measured {
                let stream = Stream::of_spans(latency, request.prompt_tier());
                self.0.entry(stream).or_default().observe(seconds);
            }
        }
    }

    pub fn add_weighted(&mut self, other: &Self, weight: f64) {
        other.iter().for_each(|(stream, new)| self.0.entry(stream).or_default().merge(new, weight));
    }

    pub fn iter(&self) -> impl Iterator<Item = (Stream, &ExactSamples)> {
        self.0.iter().map(|(stream, samples)| (*stream, samples))
    }

    pub fn figures(&self, prompt_tier: PromptTier, covered_seconds: f64) -> TierFigures {
        let [ttft_seconds, tpot_seconds, e2e_seconds] = Indicator::FELT.map(|latency| {
            let samples = self.0.get(&Stream::of_spans(latency, Some(prompt_tier)));
            samples.map(distribution).unwrap_or_default()
        });
        // Every counted span has an end-to-end time.
        let requests_per_second =
            Some(e2e_seconds.count / covered_seconds).filter(|it| it.is_finite());
        TierFigures { prompt_tier, requests_per_second, ttft_seconds, tpot_seconds, e2e_seconds }
    }
}

fn distribution(samples: &ExactSamples) -> Distribution {
    let [p50, p90, p95, p99] = [0.5, 0.9, 0.95, 0.99].map(|q| samples.quantile(q));
    Distribution { count: samples.count(), mean: samples.mean(), p50, p90, p95, p99 }
}
