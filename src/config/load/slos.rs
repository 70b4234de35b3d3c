//! `slos` and `slo_files`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};

use super::{
    Loader, MAX_ENTRIES, MAX_FILE_BYTES, Names, Result, duration, joined_list, labels,
    list_of_at_most, parsed, terms,
};
use crate::config::limits::MAX_SLO_FILES;
use crate::config::yaml::{Document, Fields, Node};
use crate::config::{text, value, wildcards};
use crate::core::labels::{Labels, PROBE};
use crate::core::settings::{Alerts, Indicator, ProbeIdentity, Slo};
use crate::core::slo::too_low_to_page;

#[rustfmt::skip]
const KEYS: &[&str] = &[
    "name", "indicator", "threshold", "objective", "period", "match", "exclude", "min_bad_events",
    "alerts", "labels", "description", "runbook_url", "source", "prompt_tier", "limits",
];

impl Loader<'_> {
    /// Each file that `slo_files` names, once.
    pub(super) fn slo_files(&mut self, root: &Fields<'_>) -> Result<Vec<Document>> {
        let (mut files, mut seen) = (Vec::new(), HashSet::new());
        for node in list_of_at_most(MAX_SLO_FILES, root, "slo_files")? {
            let paths = self.matches(&node)?;
            if paths.is_empty() {
                self.warn(&node, "this matches no file");
            }
            for path in paths
                .iter()
                .filter(|path| seen.insert(path.canonicalize().unwrap_or(path.to_path_buf())))
            {
                if files.len() == MAX_SLO_FILES {
                    return Err(node.error(format!("there are more than {MAX_SLO_FILES} files")));
                }
                let text = text::read(path, MAX_FILE_BYTES).map_err(|error| node.error(error))?;
                files.push(Document::parse(&text, &path.display().to_string())?);
            }
        }
        Ok(files)
    }

    /// The files that a pattern matches. A plain path stands for itself, so that a missing file is an error.
    fn matches(&self, node: &Node<'_>) -> Result<Vec<PathBuf>> {
        let (path, pattern) = (self.path(node)?, node.text()?);
        if Pattern::escape(pattern) == pattern {
            return Ok(vec![path]);
        }
        let pattern = Path::new(&Pattern::escape(&self.folder.to_string_lossy())).join(pattern);
        let options = MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() };
        let found = wildcards::search(&pattern.to_string_lossy(), options)
            .map_err(|error| node.error(error))?;
        let files = found
            .filter(|path| !path.as_ref().is_ok_and(|path| path.is_dir()))
            .take(MAX_SLO_FILES + 1);
        files.map(|path| path.map_err(|error| node.error(error))).collect()
    }

    pub(super) fn slos(
        &mut self,
        sections: &[&Fields<'_>],
        pool_labels: &[String],
        probes: &[ProbeIdentity],
    ) -> Result<Vec<Slo>> {
        let (mut slos, mut names) = (Vec::new(), Names::default());
        for node in joined_list(MAX_ENTRIES, sections, "slos")? {
            let slo = read(&node, pool_labels)?;
            names.claim(&slo.name, &node)?;
            if let Some(warning) =
                too_low_to_page(slo.objective, slo.period).filter(|_| slo.alerts != Alerts::None)
            {
                self.warn(&node, warning);
            }
            if let Some(why) = why_no_probe_feeds(&slo, probes) {
                self.warn(&node, format!("this SLO gets no events, since {why}"));
            }
            let entry = node.fields(KEYS)?;
            if let Some(threshold) = entry.get("threshold") {
                self.warn_if_never_reached(threshold, slo.indicator);
            }
            for (name, limit) in entry.read("limits", Node::entries)?.unwrap_or_default() {
                self.warn_if_never_reached(&limit, name.parse().unwrap_or(slo.indicator));
            }
            slo.labels.keys().for_each(|name| self.warn_if_merged(&node, name));
            slos.push(slo);
        }
        Ok(slos)
    }
}

fn why_no_probe_feeds(slo: &Slo, probes: &[ProbeIdentity]) -> Option<String> {
    let (names, by_name) = (probes.iter().map(|it| &*it.name), slo.matchers.only(|it| it == PROBE));
    let is_matched = |name: &str| by_name.matches(&Labels::from([(PROBE.into(), name.into())]));
    if !slo.indicator.is_probe() || names.clone().any(is_matched) {
        return None;
    }
    Some(match Vec::from_iter(names).join(", ").as_str() {
        "" => "`probes` is empty".to_owned(),
        names => format!("it matches none of the probes, which are: {names}"),
    })
}

fn read(node: &Node<'_>, pool_labels: &[String]) -> Result<Slo> {
    let entry = node.fields(KEYS)?;
    let name = entry.require("name")?.parse(value::name)?;
    let indicator: Indicator = entry.require("indicator")?.parse(value::choice)?;
    let objective = entry.require("objective")?.parse(value::objective)?;
    let default = Slo::new(&name, indicator, terms::threshold(&entry, indicator)?, objective);
    let routing_label = |name: &str| match labels::free_name(name)? {
        name if pool_labels.contains(&name) => Err("is a pool label already".to_owned()),
        _ => Ok(()),
    };
    let min_bad_events = |text: &str| value::number_within(text, 1..=1_000_000);
    Ok(Slo {
        terms: terms::read(&entry, indicator)?,
        period: duration(&entry, "period", Slo::MIN_PERIOD..=Slo::MAX_PERIOD)?
            .unwrap_or(default.period),
        matchers: labels::matchers(&entry, "match", pool_labels, indicator.is_probe())?,
        exclude: labels::matchers(&entry, "exclude", pool_labels, indicator.is_probe())?,
        min_bad_events: parsed(&entry, "min_bad_events", min_bad_events)?
            .unwrap_or(default.min_bad_events),
        alerts: parsed(&entry, "alerts", value::choice)?.unwrap_or(default.alerts),
        labels: entry.read("labels", |node| labels::read(node, routing_label))?.unwrap_or_default(),
        description: parsed(&entry, "description", value::prose)?,
        runbook_url: parsed(&entry, "runbook_url", value::link)?,
        ..default
    })
}
