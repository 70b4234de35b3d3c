//! What the engines' advice on bucket bounds has in common.

use super::{Engine, Family, WantedBound};

/// The bounds that these engines have for a family.
pub(super) fn present<'a>(engines: &[&'a Engine], family: Family) -> Option<&'a [f64]> {
    let all = engines.iter().filter_map(|engine| engine.counts.histogram(family));
    all.map(|histogram| histogram.layout().bounds()).max_by_key(|bounds| bounds.len())
}

pub(super) fn with(present: &[f64], wanted: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut bounds: Vec<f64> = present.iter().copied().chain(wanted).collect();
    bounds.sort_by(f64::total_cmp);
    bounds.dedup();
    bounds
}

pub(super) fn joined(bounds: &[f64], separator: &str) -> String {
    bounds.iter().map(f64::to_string).collect::<Vec<_>>().join(separator)
}

/// Each of these settings whose histogram lacks a wanted bound, with all the bounds to give it.
pub(super) fn lists(
    settings: &[(Family, &'static str)],
    engines: &[&Engine],
    wanted: &[WantedBound],
) -> Vec<(&'static str, Vec<f64>)> {
    let list = |&(family, setting): &(Family, &'static str)| {
        let present = present(engines, family)?;
        let own = wanted.iter().filter(|each| each.0 == family).map(|each| each.1);
        Some((setting, with(present, own))).filter(|(_, bounds)| bounds.len() > present.len())
    };
    settings.iter().filter_map(list).collect()
}

/// Each of these sentences whose histogram lacks a wanted bound.
pub(super) fn fixed(
    sentences: &[(Family, &'static str)],
    engines: &[&Engine],
    wanted: &[WantedBound],
) -> impl Iterator<Item = String> {
    lists(sentences, engines, wanted).into_iter().map(|(sentence, _)| sentence.to_owned())
}

/// Nothing, unless there are settings to show.
pub(super) fn advice(step: &str, settings: Vec<String>) -> Vec<String> {
    let heading = (!settings.is_empty()).then(|| format!("To count these exactly, {step}:"));
    heading.into_iter().chain(settings.iter().map(|setting| format!("  {setting}"))).collect()
}
