//! What a pool's targets tell of it now, gathered for one report.

use std::sync::Arc;
use std::time::Duration;

use crate::core::engine::Load;
use crate::core::health::standout;
use crate::core::report::{Cause, Diagnosis, Replica};
use crate::core::settings::{Indicator, Indicators};
use crate::core::time::latency_text;

/// First tokens below which a replica's means say too little to single it out.
const LEAST_REPLICA_SAMPLES: f64 = 3.0;

#[derive(Debug, Default)]
pub struct Replicas {
    load: Load,
    missing: Indicators,
    /// Each stalled engine: its target, its name and for how long.
    stalls: Vec<(Arc<str>, Arc<str>, Duration)>,
    ttft: Vec<(Arc<str>, f64)>,
    time_per_token: Vec<(Arc<str>, f64)>,
}

impl Replicas {
    pub fn add(&mut self, target: &Arc<str>, replica: &Replica, samples: f64, missing: Indicators) {
        self.load.add(Load {
            running: replica.requests_running,
            waiting: replica.requests_waiting,
            kv_cache_usage: replica.kv_cache_usage_ratio,
            ..Load::default()
        });
        self.missing.add_all(missing);
        if samples >= LEAST_REPLICA_SAMPLES {
            let named = |figure: f64| (Arc::clone(target), figure);
            self.ttft.extend(replica.ttft_seconds.map(named));
            self.time_per_token.extend(replica.decode_seconds_per_token.token.map(named));
        }
    }

    pub fn add_stall(&mut self, target: &Arc<str>, engine: &Arc<str>, stuck: Duration) {
        self.stalls.push((Arc::clone(target), Arc::clone(engine), stuck));
    }

    pub(super) fn load(&self) -> Load {
        self.load
    }

    pub(super) fn lack(&self, indicator: Indicator) -> bool {
        self.missing.contains(indicator)
    }

    pub(super) fn stall(&self) -> Option<Diagnosis> {
        let (target, engine, stuck) = self.stalls.iter().max_by_key(|stall| (stall.2, &stall.0))?;
        let others = match self.stalls.len() - 1 {
            0 => String::new(),
            1 => " So has one more engine.".to_owned(),
            more => format!(" So have {more} more engines."),
        };
        let stuck = humantime::format_duration(Duration::from_secs(stuck.as_secs()));
        let evidence = format!(
            "Suspected stall: engine {engine} of {target} has had requests and made no progress \
             for {stuck}.{others}"
        );
        Some(Diagnosis { cause: Cause::Stall, evidence, target: Some(Arc::clone(target)) })
    }

    pub(super) fn name_standout(&mut self, diagnosis: &mut Diagnosis) {
        let figures = match diagnosis.cause {
            Cause::Queue | Cause::Prefill | Cause::FirstToken => &mut self.ttft,
            Cause::Decode => &mut self.time_per_token,
            _ => return,
        };
        if let Some((target, figure, others)) = standout(std::mem::take(figures)) {
            let (figure, others) = (latency_text(figure), latency_text(others));
            diagnosis.evidence +=
                &format!(" {target} stands out: {figure}, against {others} elsewhere.");
            diagnosis.target = Some(target);
        }
    }
}
