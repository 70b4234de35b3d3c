//! The mistake that one page cannot show: several servers behind one address.

use strum::IntoEnumIterator;

use crate::core::engine::{Counter, Engine, Family, Snapshot};
use crate::core::failure::{Failure, Reason};

/// Pages fetched moments apart cannot span a restart, since an engine takes far longer to start.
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
        let counters =
            [Counter::GeneratedTokens, Counter::PromptTokens, Counter::Finished, Counter::Steps];
        let counters = counters.map(|counter| engine.counts.counter(counter));
        Family::iter().map(|family| engine.counts.samples(family)).chain(counters).collect()
    };
    totals(before).into_iter().zip(totals(after)).any(|(before, after)| after < before)
}
