//! Finds the entries of the configuration that match no pool, and so do not do what they were meant to.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::labels::{Labels, MODEL_NAME, Matchers};
use super::report::{ConfigKey, PoolName, Unmatched};
use super::settings::{Settings, Slo};
use super::time::Time;

/// The search for the nearest pool reads every pool, so only this many entries are named.
pub const MAX_UNMATCHED: usize = 20;

/// A pool, as far as it is known.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Candidate {
    pub name: Arc<PoolName>,
    /// Of a saved scrape only the model is known, so its other labels could be anything.
    pub has_all_labels: bool,
    /// Whether it has servers, or has ever had one that answered. An expected pool may have neither.
    pub is_served: bool,
}

impl Candidate {
    fn may_match(&self, matchers: &Matchers) -> bool {
        match self.has_all_labels {
            true => matchers.matches(&self.name.all_labels()),
            false => matchers.only(|name| name == MODEL_NAME).matches(&self.name.labels),
        }
    }

    pub fn may_have(&self, slo: &Slo) -> bool {
        let can_tell = self.has_all_labels || slo.exclude.names().all(|name| name == MODEL_NAME);
        self.may_match(&slo.matchers)
            && !(can_tell && !slo.exclude.is_empty() && self.may_match(&slo.exclude))
    }

    fn may_be(&self, expected: &Labels) -> bool {
        let mut known =
            expected.iter().filter(|(name, _)| self.has_all_labels || *name == MODEL_NAME);
        known.all(|(name, value)| self.name.labels.get(name).map_or("", String::as_str) == value)
    }
}

/// Finds nothing while no pool is served, since the configuration is then not to blame.
pub fn unmatched(
    settings: &Settings,
    pools: &[Candidate],
    is_in_use: impl Fn(&Slo) -> bool,
    wall: Time,
) -> Vec<Unmatched> {
    let served = || pools.iter().filter(|pool| pool.is_served);
    let misses = |matchers: &Matchers| !pools.iter().any(|pool| pool.may_match(matchers));
    let asked = |matchers: &Matchers| -> Labels {
        matchers.patterns().map(|(name, pattern)| (name.to_owned(), pattern.to_owned())).collect()
    };
    let expect = settings.expect.iter().filter(|entry| !served().any(|pool| pool.may_be(entry)));
    let expect = expect.map(|entry| {
        let name = PoolName::new(entry.clone(), &settings.pool_labels);
        (ConfigKey::Expect, name.pool, name.labels)
    });
    let slos = settings.slos.iter().filter(|slo| !is_in_use(slo));
    let slos = slos.map(|slo| (ConfigKey::Slos, slo.name.clone(), asked(&slo.matchers)));
    // One that is over may be about a pool that is long gone.
    let exclusions = (settings.exclusions.iter())
        .filter(|each| (each.repeat.is_some() || each.range.to > wall) && misses(&each.matchers))
        .map(|each| (ConfigKey::Exclusions, each.reason.clone(), asked(&each.matchers)));
    let congestion =
        settings.congestion.iter().filter(|(rule, _)| misses(rule)).map(|(rule, _)| {
            let patterns: Vec<&str> = rule.patterns().map(|(_, pattern)| pattern).collect();
            (ConfigKey::Congestion, patterns.join(", "), asked(rule))
        });
    let mut named = BTreeSet::new();
    (expect.chain(slos).chain(exclusions).chain(congestion))
        .filter(|(key, entry, _)| named.insert((*key, entry.clone())))
        .take(MAX_UNMATCHED)
        .map_while(|(key, entry, asked)| {
            let scored = served().map(|pool| (likeness(&asked, &pool.name), &pool.name));
            let (_, nearest) = scored.min_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)))?;
            let excludes_all = key == ConfigKey::Slos
                && settings.slos.iter().any(|slo| {
                    slo.name == entry && !slo.exclude.is_empty() && !misses(&slo.matchers)
                });
            Some(Unmatched { key, entry, nearest: Arc::clone(nearest), excludes_all })
        })
        .collect()
}

/// By pairs of letters, which finds `chat-8b` in `org/Chat-8B` and takes linear time.
fn likeness(asked: &Labels, pool: &PoolName) -> f64 {
    let labels = pool.all_labels();
    let of_label = |(name, text): (&String, &String)| {
        let value = labels.get(name).map_or("", String::as_str);
        strsim::sorensen_dice(&text.to_lowercase(), &value.to_lowercase())
    };
    asked.iter().map(of_label).sum()
}
