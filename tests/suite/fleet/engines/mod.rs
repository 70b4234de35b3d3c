//! Engines other than a recent vLLM, and pools that mix them.

mod dynamo;
mod figures;
mod mixed;
mod recorded;
mod stalls;
mod warnings;
mod workers;

use vllm_slo_exporter::core::settings::{Indicator, Settings};

use super::rig::*;

const LATENCIES: [Indicator; 5] =
    [Indicator::Ttft, Indicator::Tpot, Indicator::Itl, Indicator::E2e, Indicator::Queue];

/// An SLO on each indicator that a page can feed.
fn every_slo() -> Settings {
    let incomplete = settings("slos: [{name: incomplete, indicator: incomplete, objective: 90%}]");
    with_slos(LATENCIES.map(|each| slo(each, 0.4)).into_iter().chain(incomplete.slos))
}

/// Has read the pages of so many answers.
fn after(page: impl Fn(u32) -> String, answers: &[u32]) -> Rig {
    let mut rig = Rig::new(every_slo(), &["a"]);
    for &count in answers {
        rig.next(&page(count));
        assert_eq!(rig.target().failure, None);
    }
    rig.settled();
    rig
}

/// Sorted.
fn without_source(rig: &Rig) -> Vec<String> {
    let slos = rig.pool().slos.into_iter().filter(|slo| slo.source_missing);
    let mut names: Vec<String> = slos.map(|slo| slo.name).collect();
    names.sort();
    names
}
