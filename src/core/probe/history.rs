//! What one standing probe has seen.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use strum::IntoEnumIterator;

use super::{Measurement, ProbeReason, PromptTier, delivery, summarize};
use crate::core::report::{Figures, GapHistogram, PoolName, ProbeReport, TierReport};
use crate::core::time::Time;

const WINDOW: Duration = Duration::from_secs(180);
const MAX_SAMPLES: usize = 100;

#[derive(Debug, Default)]
pub struct ProbeHistory {
    requests: u64,
    failures: BTreeMap<ProbeReason, u64>,
    last: Option<(Time, Measurement)>,
    tiers: BTreeMap<Option<PromptTier>, TierHistory>,
}

#[derive(Debug, Default)]
struct TierHistory {
    /// Successful requests without their gaps, oldest first.
    samples: VecDeque<(Time, Measurement)>,
    gaps: GapHistogram,
}

impl TierHistory {
    /// The samples within `window`, newest first, each with its age.
    fn recent(
        &self,
        now: Time,
        window: Duration,
    ) -> impl Iterator<Item = (Duration, &Measurement)> {
        let aged = self.samples.iter().rev().map(move |(at, sample)| (now.since(*at), sample));
        aged.take_while(move |(age, _)| *age <= window)
    }
}

impl ProbeHistory {
    pub fn record(&mut self, now: Time, measurement: &Measurement) {
        self.requests += 1;
        if let Some(reason) = measurement.reason {
            *self.failures.entry(reason).or_default() += 1;
        }
        let sample = Measurement { gaps: Vec::new(), ..measurement.clone() };
        if measurement.ok || !measurement.gaps.is_empty() {
            let tier = self.tiers.entry(measurement.prompt_tier).or_default();
            measurement.gaps.iter().for_each(|&gap| tier.gaps.observe(gap));
            if measurement.ok {
                if tier.samples.len() == MAX_SAMPLES {
                    tier.samples.pop_front();
                }
                tier.samples.push_back((now, sample.clone()));
            }
        }
        self.last = Some((now, sample));
    }

    pub fn report(&self, now: Time, name: &str, pool: Option<Arc<PoolName>>) -> ProbeReport {
        let failures = |reason| (reason, self.failures.get(&reason).copied().unwrap_or(0));
        let tiers = self.tiers.iter().map(|(&prompt_tier, tier)| TierReport {
            prompt_tier,
            figures: summarize(tier.recent(now, WINDOW).map(|(_, sample)| sample)),
            chunk_gap_seconds: tier.gaps.clone(),
        });
        ProbeReport {
            excused: false,
            probe: name.to_owned(),
            pool,
            requests_total: self.requests,
            failures_total: ProbeReason::iter().map(failures).collect(),
            last_timestamp_seconds: self.last.as_ref().map(|(at, _)| at.seconds()),
            last: self.last.as_ref().map(|(_, last)| last.clone()),
            tiers: tiers.collect(),
        }
    }

    /// The evidence, when this probe's first output or gaps are far worse than `server`: its
    /// pool's own figures over the last five minutes.
    pub fn delivery(&self, now: Time, name: &str, server: &Figures) -> Option<String> {
        self.tiers.values().find_map(|tier| {
            let samples: Vec<_> = tier.recent(now, delivery::WINDOW).collect();
            delivery::evidence(name, &samples, server)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::probe::ProbeFailure;

    fn request(tier: PromptTier, ttft: f64) -> Measurement {
        Measurement {
            ok: true,
            prompt_tier: Some(tier),
            first_chunk_seconds: Some(ttft),
            gaps: vec![0.025, 0.5],
            ..Measurement::default()
        }
    }

    #[test]
    fn each_tier_keeps_180_seconds_and_its_counters_for_good() {
        let mut history = ProbeHistory::default();
        history.record(Time::from_seconds(0.0), &request(PromptTier::Short, 1.0));
        history.record(Time::from_seconds(100.0), &request(PromptTier::Long, 8.0));
        history.record(Time::from_seconds(100.0), &request(PromptTier::Short, 2.0));
        let refused = Measurement::default().failing(ProbeFailure::new(ProbeReason::Connect, "no"));
        history.record(Time::from_seconds(101.0), &refused);

        let report = |at| history.report(Time::from_seconds(at), "chat", None);
        let ttfts = |at| -> Vec<_> {
            report(at).tiers.iter().map(|tier| tier.figures.first_chunk_seconds).collect()
        };
        assert_eq!(ttfts(180.0), [Some(1.5), Some(8.0)]);
        assert_eq!(ttfts(181.0), [Some(2.0), Some(8.0)]);
        assert_eq!(ttfts(281.0), [None, None]);

        let late = report(1e6);
        assert_eq!((late.requests_total, late.failures_total[&ProbeReason::Connect]), (4, 1));
        assert_eq!(late.last, Some(refused));
        let gaps = &late.tiers[0].chunk_gap_seconds;
        let within = |le| gaps.buckets.iter().find(|bucket| bucket.le == le).unwrap().count;
        assert_eq!([0.01, 0.025, 0.25, 0.5].map(within), [0, 2, 2, 4]);
    }

    #[test]
    fn a_tier_keeps_its_newest_100_samples() {
        let mut history = ProbeHistory::default();
        for ttft in 1..=150 {
            history.record(Time::default(), &request(PromptTier::Short, f64::from(ttft)));
        }
        let figures = history.report(Time::default(), "chat", None).tiers[0].figures;
        assert_eq!((figures.samples, figures.first_chunk_seconds), (100, Some(100.5)));
    }
}
