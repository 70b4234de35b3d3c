//! What a server is, and what its page offers and lacks.

use std::collections::BTreeMap;

use crate::core::engine::{Appearance, Feature, Snapshot};
use crate::render::view::words::{counted, visible};

pub fn describe(snapshot: &Snapshot) -> Vec<String> {
    let mut models: BTreeMap<&str, usize> = BTreeMap::new();
    for engine in snapshot.engines() {
        *models.entry(engine.model.as_deref().unwrap_or("a model without a name")).or_default() +=
            1;
    }
    if models.is_empty() {
        let is_host = snapshot.processes.iter().any(|each| each.dialect.engines_come_and_go());
        let advice = if is_host {
            "No engine runs here now, or it is not told to export its metrics."
        } else {
            "It has no engine metrics yet. Send it a request, and check again."
        };
        return vec![advice.to_owned()];
    }
    let serves =
        |(model, engines)| format!("Serves: {} ({})", visible(model), counted(engines, "engine"));
    let mut lines: Vec<String> = models.into_iter().map(serves).collect();
    let (offered, lacking): (Vec<&Feature>, Vec<&Feature>) =
        snapshot.kind.features.iter().partition(|feature| {
            snapshot
                .engines_by_process()
                .all(|(process, engine)| (feature.is_offered)(process, engine))
        });
    lines.push(if offered.is_empty() { "Offers: nothing" } else { "Offers:" }.to_owned());
    lines.extend(offered.chunks(4).map(|features| {
        format!("  {}", features.iter().map(|each| each.name).collect::<Vec<_>>().join(", "))
    }));
    lines.push(if lacking.is_empty() { "Lacks: nothing" } else { "Lacks:" }.to_owned());
    lines.extend(lacking.iter().map(|each| format!("  {}: needs {}", each.name, each.needs)));
    let is_lazy =
        snapshot.processes.iter().any(|each| each.dialect.series_appear != Appearance::AtStart);
    if is_lazy && !lacking.is_empty() && snapshot.engines().any(|each| each.counts.finished() == 0)
    {
        lines.push("This server exports a series only once it is used. Send it a request, and check again.".to_owned());
    }
    lines
}
