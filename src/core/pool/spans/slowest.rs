//! The few slowest requests, whose traces are the ones to open.

use std::sync::Arc;

use crate::core::report::SlowRequest;
use crate::core::request::Request;
use crate::core::settings::Indicator;
use crate::core::span::SpanId;
use crate::core::time::Time;
use crate::core::window::Additive;

const KEPT: usize = 3;

/// A request, and where its trace is.
#[derive(Clone, Debug)]
pub struct Traced {
    pub id: SpanId,
    pub request_id: Option<String>,
    pub target: Option<Arc<str>>,
    pub arrived: Time,
    pub request: Request,
}

/// For each of [`Indicator::FELT`], the slowest first.
#[derive(Default)]
pub(super) struct Slowest([Vec<(f64, Arc<Traced>)>; Indicator::FELT.len()]);

impl Additive for Slowest {
    fn add(&mut self, other: &Self) {
        for (ours, theirs) in self.0.iter_mut().zip(&other.0) {
            theirs.iter().for_each(|(seconds, traced)| rank(ours, *seconds, || Arc::clone(traced)));
        }
    }
}

fn rank(list: &mut Vec<(f64, Arc<Traced>)>, seconds: f64, traced: impl FnOnce() -> Arc<Traced>) {
    let place = list.partition_point(|(slower, _)| *slower >= seconds);
    if place < KEPT {
        list.truncate(KEPT - 1);
        list.insert(place, (seconds, traced()));
    }
}

impl Slowest {
    pub fn observe(&mut self, traced: &Traced) {
        for (list, latency) in self.0.iter_mut().zip(Indicator::FELT) {
            if let Some(seconds) = traced.request.wait(latency).measured {
                rank(list, seconds, || Arc::new(traced.clone()));
            }
        }
    }

    /// Each request once.
    pub fn report(&self) -> Vec<SlowRequest> {
        let mut found: Vec<(&Traced, Vec<Indicator>)> = Vec::new();
        for (list, latency) in self.0.iter().zip(Indicator::FELT) {
            for (_, traced) in list {
                match found.iter_mut().find(|(known, _)| known.id == traced.id) {
                    Some((_, latencies)) => latencies.push(latency),
                    None => found.push((traced, vec![latency])),
                }
            }
        }
        found.into_iter().map(|(traced, slowest_by)| traced.report(slowest_by)).collect()
    }
}

impl Traced {
    fn report(&self, slowest_by: Vec<Indicator>) -> SlowRequest {
        let Self { id, request, .. } = self;
        SlowRequest {
            slowest_by,
            timestamp_seconds: self.arrived.seconds(),
            target: self.target.clone(),
            trace_id: format!("{:032x}", id.trace),
            span_id: format!("{:016x}", id.span),
            request_id: self.request_id.clone(),
            prompt_tokens: request.prompt_tokens,
            output_tokens: request.output_tokens,
            queue_seconds: request.queue.measured,
            ttft_seconds: request.first_output.measured,
            tpot_seconds: request.per_token.measured,
            e2e_seconds: request.end_to_end.measured,
        }
    }
}
