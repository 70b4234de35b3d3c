//! What a server is, and what its page offers and lacks.

use std::collections::BTreeMap;

use strum::IntoEnumIterator;

use crate::core::engine::{Appearance, Feature, Snapshot, Support, Tier};
use crate::core::target::Target;
use crate::render::view::words::{counted, visible};

const UNNAMED: &str = "The server does not name its model, so its pool takes the target's name. \
                       To pool it with others, give the target a model_name label.";

const WORKER: &str = "In a pool that has its frontend, this worker adds nothing to the figures and SLOs. \
                      To measure both, give them different labels and list that label in group_by.";

/// A saved page has no target.
pub fn describe(snapshot: &Snapshot, target: Option<&Target>) -> Vec<String> {
    let unnamed = target.map_or("a model without a name", Target::default_model);
    let mut models: BTreeMap<&str, usize> = BTreeMap::new();
    for engine in snapshot.engines() {
        *models.entry(engine.model.as_deref().unwrap_or(unnamed)).or_default() += 1;
    }
    let serves =
        |(model, engines)| format!("Serves: {} ({})", visible(model), counted(engines, "engine"));
    let mut lines: Vec<String> = models.into_iter().map(serves).collect();
    let is_unnamed = snapshot.engines().any(|engine| engine.model.is_none())
        && target.and_then(Target::labelled_model).is_none();
    let mut notes = Vec::from_iter(is_unnamed.then_some(UNNAMED));
    notes.extend((snapshot.tier == Tier::Worker).then_some(WORKER));
    if !lines.is_empty() {
        let unserved = snapshot.engines().filter(|engine| engine.load.is_ready == Some(false));
        let unserved = unserved.filter_map(|engine| engine.model.as_deref());
        lines.extend(unserved.map(|model| format!("Warning: {} has no workers.", visible(model))));
        lines.extend(features(snapshot, &mut notes));
    } else if snapshot.processes.iter().any(|each| each.dialect.engines_come_and_go()) {
        lines.push("No engine runs here now, or it is not told to export its metrics.".to_owned());
    } else {
        lines.push("It has no engine metrics yet. Send it a request, and check again.".to_owned());
    }
    lines.extend(notes.iter().chain(snapshot.kind.notes).map(|note| format!("Note: {note}")));
    lines
}

/// Whether a feature that is absent may only be waiting for a first request.
pub fn may_come(snapshot: &Snapshot, feature: Feature) -> bool {
    let is_lazy =
        snapshot.processes.iter().any(|each| each.dialect.series_appear != Appearance::AtStart);
    is_lazy && feature != Feature::StartTime && snapshot.engines().any(|each| !feature.is_due(each))
}

/// Adds to `notes` how the features that it has differ from the usual.
fn features(snapshot: &Snapshot, notes: &mut Vec<&'static str>) -> Vec<String> {
    let (mut offered, mut lacking, mut awaited) = (Vec::new(), Vec::new(), Vec::new());
    let mut never = BTreeMap::<&str, Vec<&str>>::new();
    for feature in Feature::iter() {
        let mut engines = snapshot.engines_by_process();
        let is_offered = engines.all(|(process, engine)| feature.is_offered(process, engine));
        match (snapshot.kind.support)(feature) {
            Support::Roughly(_, difference) if is_offered => {
                offered.push(feature.name());
                notes.push(difference);
            }
            _ if is_offered => offered.push(feature.name()),
            Support::No(reason) => never.entry(reason).or_default().push(feature.name()),
            _ if may_come(snapshot, feature) => awaited.push(feature.name()),
            Support::Yes(needs) | Support::With(needs) | Support::Roughly(needs, _) => {
                lacking.push(format!("  {}: needs {needs}", feature.name()));
            }
        }
    }
    let mut lines = vec![if offered.is_empty() { "Offers: nothing" } else { "Offers:" }.to_owned()];
    lines.extend(offered.chunks(4).map(|names| format!("  {}", names.join(", "))));
    let lacks_nothing = lacking.is_empty() && never.is_empty();
    if !lacks_nothing || awaited.is_empty() {
        lines.push(if lacks_nothing { "Lacks: nothing" } else { "Lacks:" }.to_owned());
    }
    lines.extend(lacking);
    lines.extend(never.iter().map(|(reason, names)| format!("  {}: {reason}", names.join(", "))));
    if !awaited.is_empty() {
        lines.push("Not known yet:".to_owned());
        lines.extend(awaited.chunks(4).map(|names| format!("  {}", names.join(", "))));
        lines.push("This server exports a series only once it is used. Send it a request, and check again.".to_owned());
    }
    lines
}
