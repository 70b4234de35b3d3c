//! The pools that the checked servers form, and what in the configuration matches none of them.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::core::engine::{Engine, Snapshot};
use crate::core::labels::{Labels, MODEL_NAME};
use crate::core::matching::{self, Candidate};
use crate::core::pool::pool_labels;
use crate::core::report::{PoolName, Unmatched};
use crate::core::settings::{Settings, Slo};
use crate::core::target::Target;
use crate::io::clock::wall_clock;

pub type Pools = BTreeSet<Candidate>;

/// `target` is absent for a server that the configuration does not know.
pub fn of_engine(engine: &Engine, target: Option<&Target>, settings: &Settings) -> Candidate {
    let model = engine.model.as_deref().or(target.map(Target::default_model));
    named(model.unwrap_or_default(), target.map(|target| &*target.labels), settings)
}

/// A server without a page is in the pool that its labels name, if they name one.
pub fn of_server(page: Option<&Snapshot>, target: Option<&Target>, settings: &Settings) -> Pools {
    match page {
        Some(page) => page.engines().map(|engine| of_engine(engine, target, settings)).collect(),
        None => target.and_then(|target| labelled(&target.labels, settings)).into_iter().collect(),
    }
}

fn labelled(labels: &Labels, settings: &Settings) -> Option<Candidate> {
    let model = labels.get(MODEL_NAME).filter(|model| !model.is_empty())?;
    Some(named(model, Some(labels), settings))
}

fn named(model: &str, labels: Option<&Labels>, settings: &Settings) -> Candidate {
    let own = pool_labels(model, labels.unwrap_or(&Labels::new()), settings);
    let name = Arc::new(PoolName::new(own, &settings.pool_labels));
    let has_all_labels = labels.is_some() || settings.pool_labels.is_empty();
    Candidate { name, has_all_labels, is_served: true }
}

/// A target's label places it only until it answers, so a wrong one makes a pool that it then leaves.
pub fn wrong_label(page: &Snapshot, target: Option<&Target>) -> Option<String> {
    let label = target?.labelled_model()?;
    let served: BTreeSet<&str> = page.engines().filter_map(|it| it.model.as_deref()).collect();
    (!served.is_empty() && !served.contains(label)).then(|| {
        let served = Vec::from_iter(served).join(", ");
        format!("Warning: it serves {served}, but its model_name label says {label}. Its pool takes the name that it serves.")
    })
}

pub fn unmatched(pools: Pools, settings: &Settings) -> Vec<Unmatched> {
    let mut pools = Vec::from_iter(pools);
    let expected = settings.expect.iter().filter_map(|entry| labelled(entry, settings));
    pools.extend(expected.map(|pool| Candidate { is_served: false, ..pool }));
    // A probe's pool is known only once the probe has run.
    let is_in_use = |slo: &Slo| slo.indicator.is_probe() || pools.iter().any(|it| it.may_have(slo));
    matching::unmatched(settings, &pools, is_in_use, wall_clock())
}
