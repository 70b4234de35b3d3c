//! The usual mistakes: how they show, and how to mend them.

use strum::IntoEnumIterator;

use crate::core::engine::{Counter, Engine, Family, Snapshot};
use crate::core::failure::{Failure, Reason};

/// Pages fetched moments apart cannot span a restart, since vLLM takes far longer to start.
pub fn load_balancer(earlier: &Snapshot, later: &Snapshot) -> Option<Failure> {
    let sign = other_process(earlier, later)?;
    let detail = format!("this looks like a load balancer: between two fetches, {sign}");
    Some(Failure::new(Reason::LoadBalancer, detail))
}

fn other_process(earlier: &Snapshot, later: &Snapshot) -> Option<&'static str> {
    let started = |page: &Snapshot| page.processes.iter().find_map(|process| process.started);
    if started(earlier) != started(later) {
        return Some("the start time changed");
    }
    earlier.engines().find_map(|before| match later.engines().find(|each| each.key == before.key) {
        None => Some("the models or engines changed"),
        Some(after) => has_fallen(before, after).then_some("counters fell"),
    })
}

fn has_fallen(before: &Engine, after: &Engine) -> bool {
    let totals = |engine: &Engine| -> Vec<Option<u64>> {
        let counters = [Counter::GeneratedTokens, Counter::PromptTokens, Counter::Finished];
        let counters = counters.map(|counter| engine.counts.counter(counter));
        Family::iter().map(|family| engine.counts.samples(family)).chain(counters).collect()
    };
    totals(before).into_iter().zip(totals(after)).any(|(before, after)| after < before)
}

pub fn advice(reason: Reason) -> Option<&'static str> {
    Some(match reason {
        Reason::Dns => "Check the host's name.",
        Reason::Connect => {
            "Check the host and port. vLLM listens on 8000 by default, once its model has loaded."
        }
        Reason::Tls => {
            "Check that the server speaks HTTPS. For a private certificate, set tls_config.ca_file."
        }
        Reason::Timeout => "Check for a firewall, or raise scrape.timeout.",
        Reason::Unauthorized => {
            "vLLM's own /metrics needs no key, so a proxy asks for one: set authorization or basic_auth."
        }
        Reason::Redirect | Reason::NotMetrics => {
            "Give the address of vLLM itself. If a login page is in the way, set authorization or basic_auth."
        }
        Reason::HttpStatus => "Check the path: vLLM serves /metrics, and NVIDIA NIM /v1/metrics.",
        Reason::NotVllm => {
            "Only vLLM's metrics can be read: other engines give like names other meanings."
        }
        Reason::NoEngineMetrics => "Start vLLM without --disable-log-stats.",
        Reason::LoadBalancer | Reason::NotOneServer => {
            "Counters of different servers cannot be differenced. List each replica as a target, or use discovery."
        }
        _ => return None,
    })
}
