//! Whether a server's buckets resolve the thresholds of its SLOs, and the flag that would.

use std::collections::BTreeSet;

use super::{offers, pools};
use crate::core::engine::{Engine, Family, Feature, Process, Snapshot};
use crate::core::settings::{EventSource, Settings, Slo};
use crate::core::slo::Stream;
use crate::core::target::Target;
use crate::render::text::Table;
use crate::render::view::words::{threshold, visible};

/// `target` is absent for a server that the configuration does not know.
pub fn describe(snapshot: &Snapshot, target: Option<&Target>, settings: &Settings) -> Vec<String> {
    let slos = settings.all_slos();
    let mut rows: Vec<[String; 3]> = Vec::new();
    let mut wanted = Vec::new();
    for (process, engine) in snapshot.engines_by_process() {
        let mut names = BTreeSet::new();
        let pool = pools::of_engine(engine, target, settings);
        let applying = slos.iter().filter(|slo| !slo.indicator.is_probe() && pool.may_have(slo));
        for slo in applying.filter(|slo| names.insert(&slo.name)) {
            let limit = slo.threshold.map(|limit| format!(" {}", threshold(limit)));
            let what = format!("{}{}", slo.indicator, limit.unwrap_or_default());
            let row = [visible(&slo.name), what, judge(slo, snapshot, process, engine)];
            if !rows.contains(&row) {
                rows.push(row);
            }
            let family = Stream::of(slo).family();
            wanted.extend(family.zip(slo.threshold));
            if family == Some(Family::Tpot) {
                wanted.push((Family::OutputTokens, 1.0));
            }
        }
    }
    if rows.is_empty() {
        return vec!["SLOs: none matches what it serves".to_owned()];
    }
    let mut table = Table::default();
    rows.into_iter().for_each(|row| table.row(row));
    let mut lines = vec!["SLOs:".to_owned()];
    lines.extend(table.lines());
    lines.extend(snapshot.bucket_advice(&wanted));
    lines
}

fn judge(slo: &Slo, snapshot: &Snapshot, process: &Process, engine: &Engine) -> String {
    if slo.terms.source == EventSource::Spans {
        return "exact: from spans, if they arrive".to_owned();
    }
    if snapshot.kind.never_gives(slo.indicator) {
        return "no source: this engine never gives what it needs".to_owned();
    }
    if !process.offers(engine, slo.indicator) {
        return match Feature::behind(slo.indicator) {
            Some(feature) if offers::may_come(snapshot, feature) => "not known yet".to_owned(),
            _ => "no source: the server lacks what this needs".to_owned(),
        };
    }
    let histogram = Family::of(slo.indicator).and_then(|family| engine.counts.histogram(family));
    let Some((histogram, limit)) = histogram.zip(slo.threshold) else {
        return "exact: needs no buckets".to_owned();
    };
    let bounds = histogram.layout().bounds();
    let below = bounds.iter().rfind(|bound| **bound < limit).map(|bound| threshold(*bound));
    match (below, bounds.iter().find(|bound| **bound >= limit)) {
        (_, Some(bound)) if *bound == limit => "exact: on a bucket bound".to_owned(),
        (Some(below), Some(above)) => {
            format!("estimated: between the bounds {below} and {}", threshold(*above))
        }
        (None, Some(first)) => format!("estimated: under the first bound, {}", threshold(*first)),
        (Some(last), None) => format!("estimated: over the last bound, {last}"),
        (None, None) => "estimated: the histogram has no bounds".to_owned(),
    }
}
