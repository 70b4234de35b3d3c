//! Which of a database's series we read, and what each would be called on its server's page.

use std::collections::{BTreeMap, BTreeSet};

use super::names::{self, Field, Meaning, Namespace};
use super::{Counter, Gauge, Metric, ServerMetric};

/// What a series tells by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Tokens,
    /// Requests that are running or waiting.
    Held,
    /// It shows a router, which borrows the servers' names.
    Router,
    StartTime,
    /// Requests that have reached the API server.
    Requests,
    /// Nothing, except as part of a whole page.
    Detail,
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub on_page: String,
    pub role: Role,
    /// Whether its engine has a host that is well without any.
    pub is_hosted: bool,
}

/// By the names in the database.
#[derive(Clone, Debug, Default)]
pub struct Catalogue(BTreeMap<String, Entry>);

fn role(meaning: Meaning) -> Option<Role> {
    match meaning {
        Meaning::Engine(_, Field::Counter(Counter::GeneratedTokens)) => Some(Role::Tokens),
        Meaning::Engine(_, Field::Gauge(Gauge::Running | Gauge::Waiting)) => Some(Role::Held),
        Meaning::Engine(..) => Some(Role::Detail),
        Meaning::Router => Some(Role::Router),
        Meaning::Server(_, ServerMetric::StartTime) => Some(Role::StartTime),
        Meaning::Server(_, ServerMetric::Responses | ServerMetric::Arrivals) => {
            Some(Role::Requests)
        }
        Meaning::Server(_, ServerMetric::Present) | Meaning::Loaded(_) => None,
    }
}

/// The name after the prefix of a gauge and of a counter that each engine of this kind has.
fn signs_of(namespace: Namespace) -> impl Iterator<Item = &'static str> {
    let wanted = [Metric::Gauge(Gauge::Running), Metric::Counter(Counter::GeneratedTokens)];
    namespace
        .kind
        .metrics
        .iter()
        .filter(move |(_, metric)| wanted.contains(metric))
        .map(|(name, _)| *name)
}

impl Catalogue {
    /// The endings of the names that show an engine, under whichever prefix.
    pub fn signs() -> BTreeSet<&'static str> {
        names::namespaces().flat_map(signs_of).collect()
    }

    /// The endings of the histograms' own names, which only a native histogram's series has.
    pub fn histograms() -> BTreeSet<&'static str> {
        let metrics = names::namespaces().flat_map(|namespace| namespace.kind.metrics);
        metrics
            .filter(|(_, metric)| matches!(metric, Metric::Histogram(_)))
            .map(|(name, _)| *name)
            .collect()
    }

    /// `stored` are the database's names that end in one of the [`Self::signs`].
    pub fn of(stored: &[String]) -> Self {
        let mut catalogue = Self::default();
        // Of a kind's namespaces the most telling is last, and stands in for any renamed one.
        for namespace in names::namespaces() {
            let prefixes = |sign| stored.iter().filter_map(move |name| name.strip_suffix(sign));
            for prefix in signs_of(namespace).flat_map(prefixes) {
                let has_both =
                    signs_of(namespace).all(|sign| prefixes(sign).any(|other| other == prefix));
                let is_known = |each: Namespace| each.prefix.spellings.contains(&prefix);
                if is_known(namespace) && (has_both || !namespace.is_bare()) {
                    catalogue.add(namespace, prefix, prefix);
                } else if has_both && !names::namespaces().any(is_known) {
                    catalogue.add(namespace, prefix, namespace.prefix.spellings[0]);
                }
            }
        }
        catalogue
    }

    fn add(&mut self, namespace: Namespace, prefix: &str, on_page: &str) {
        let is_hosted = namespace.prefix.host.is_some();
        let mut add = |name: String, on_page: String, meaning: Meaning| {
            self.0.extend(role(meaning).map(|role| (name, Entry { on_page, role, is_hosted })));
        };
        for &(name, metric) in namespace.kind.metrics {
            for (suffix, meaning) in names::series(namespace, name, metric) {
                add(format!("{prefix}{name}{suffix}"), format!("{on_page}{name}{suffix}"), meaning);
            }
        }
        // What was put before the engine's prefix may stand before every name on the page.
        let outer = namespace
            .prefix
            .spellings
            .iter()
            .find_map(|own| prefix.strip_suffix(own))
            .unwrap_or_default();
        for &(name, metric) in namespace.kind.server_metrics {
            let own = namespace.prefix.spellings.iter().find_map(|own| name.strip_prefix(own));
            let stored = own.map_or([name.to_owned(), format!("{outer}{name}")], |rest| {
                [format!("{prefix}{rest}"), name.to_owned()]
            });
            stored.into_iter().for_each(|each| {
                add(each, name.to_owned(), Meaning::Server(namespace.kind, metric))
            });
        }
    }

    pub fn prefixes(&self) -> impl Iterator<Item = &str> {
        let counters = self.names(&[Role::Tokens]).into_iter();
        counters
            .filter_map(|name| Self::signs().into_iter().find_map(|sign| name.strip_suffix(sign)))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, stored: &str) -> Option<&Entry> {
        self.0.get(stored)
    }

    pub fn names(&self, roles: &[Role]) -> Vec<&str> {
        self.0
            .iter()
            .filter(|(_, entry)| roles.contains(&entry.role))
            .map(|(name, _)| name.as_str())
            .collect()
    }

    /// Whether a server sets this label itself. Any other comes from whatever scraped it.
    pub fn is_own_label(name: &str) -> bool {
        names::namespaces().any(|each| {
            let labels = &each.kind.labels;
            let single = [
                "le",
                "method",
                "status",
                labels.route,
                labels.copy,
                labels.finish_reason,
                labels.sleep_state,
            ];
            [labels.model, labels.engine, labels.worker, labels.replica, &single]
                .iter()
                .any(|list| list.contains(&name))
        })
    }
}
