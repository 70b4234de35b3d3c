//! Which of a database's series we read, and what each would be called on its server's page.

use std::collections::{BTreeMap, BTreeSet};

use super::names::{self, Field, Meaning, Namespace};
use super::{EngineKind, Gauge, Grouping, Metric, ServerMetric, Snapshot};
use crate::core::labels::Labels;

/// What a series tells by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Grows while the engine works.
    Work,
    /// Requests that are running or waiting.
    Held,
    /// Whether a frontend has workers for a model.
    Ready,
    /// Stays when that goes.
    Model,
    /// It shows a router, which borrows the servers' names.
    Router,
    StartTime,
    /// Requests that have reached the API server.
    Requests,
    /// Those that it has in hand.
    Accepted,
    /// Nothing, except as part of a whole page.
    Detail,
}

impl Role {
    /// Those that show that there is a server.
    pub const SIGNS: [Self; 4] = [Self::Work, Self::Held, Self::Ready, Self::Model];
    /// Those whose series do not have the engines' labels.
    pub const OF_SERVERS: [Self; 3] = [Self::StartTime, Self::Requests, Self::Accepted];
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub on_page: String,
    pub role: Role,
    pub origin: Origin,
}

/// The kind of engine, and the prefix, that a series is of.
#[derive(Clone, Copy, Debug)]
pub struct Origin(Namespace);

/// By the names in the database.
#[derive(Clone, Debug, Default)]
pub struct Catalogue {
    entries: BTreeMap<String, Entry>,
    prefixes: BTreeSet<String>,
}

fn role(meaning: Meaning) -> Option<Role> {
    Some(match meaning {
        Meaning::Engine(_, Field::Gauge(Gauge::Running | Gauge::Waiting | Gauge::Accepted)) => {
            Role::Held
        }
        Meaning::Engine(_, Field::Gauge(Gauge::Ready)) => Role::Ready,
        Meaning::Engine(_, Field::Zero(_)) => Role::Model,
        Meaning::Engine(..) => Role::Detail,
        Meaning::Router => Role::Router,
        Meaning::Server(_, ServerMetric::StartTime) => Role::StartTime,
        Meaning::Server(_, ServerMetric::Responses | ServerMetric::Arrivals) => Role::Requests,
        Meaning::Server(_, ServerMetric::Accepted) => Role::Accepted,
        Meaning::Server(_, ServerMetric::Present) | Meaning::Loaded(_) => return None,
    })
}

/// The names, after the prefix, that every engine of this kind has.
fn signs_of(namespace: Namespace) -> impl Iterator<Item = &'static str> {
    let is_sign = |metric: &Metric| matches!(metric, Metric::Gauge(Gauge::Running | Gauge::Ready));
    let gauges = namespace.kind.metrics.iter().filter(move |(_, metric)| is_sign(metric));
    gauges.map(|(name, _)| *name).chain([namespace.kind.work])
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
        for namespace in names::namespaces() {
            let prefixes = |sign| stored.iter().filter_map(move |name| name.strip_suffix(sign));
            let is_most_telling = namespace
                .kind
                .prefixes
                .last()
                .is_some_and(|last| last.spellings == namespace.prefix.spellings);
            for prefix in signs_of(namespace).flat_map(prefixes) {
                let has_all =
                    signs_of(namespace).all(|sign| prefixes(sign).any(|other| other == prefix));
                let is_known = |each: Namespace| each.prefix.spellings.contains(&prefix);
                if is_known(namespace) && (has_all || !namespace.is_bare()) {
                    catalogue.add(namespace, prefix, prefix);
                } else if has_all
                    && namespace.kind.may_be_renamed
                    && is_most_telling
                    && !names::namespaces().any(is_known)
                {
                    catalogue.add(namespace, prefix, namespace.prefix.spellings[0]);
                }
            }
        }
        catalogue
    }

    fn add(&mut self, namespace: Namespace, prefix: &str, on_page: &str) {
        self.prefixes.insert(prefix.to_owned());
        let work = format!("{prefix}{}", namespace.kind.work);
        let mut add = |name: String, on_page: String, meaning: Meaning| {
            let Some(role) = role(meaning) else { return };
            let is_work = name == work;
            // Two kinds may share a name. The reader tells their series apart.
            let entry = Entry { on_page, role, origin: Origin(namespace) };
            let entry = self.entries.entry(name).or_insert(entry);
            entry.role = if is_work { Role::Work } else { entry.role };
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
        self.prefixes.iter().map(String::as_str)
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn get(&self, stored: &str) -> Option<&Entry> {
        self.entries.get(stored)
    }

    pub fn names(&self, roles: &[Role]) -> Vec<&str> {
        self.entries
            .iter()
            .filter(|(_, entry)| roles.contains(&entry.role))
            .map(|(name, _)| name.as_str())
            .collect()
    }
}

impl Origin {
    pub fn kind(self) -> &'static EngineKind {
        self.0.kind
    }

    /// Whether a server sets this label itself. Any other comes from whatever scraped it.
    pub fn is_own_label(self, name: &str) -> bool {
        let labels = &self.0.kind.labels;
        let single = ["le", "method", labels.route, labels.status];
        let lists = [
            labels.model,
            labels.engine,
            labels.worker,
            labels.replica,
            labels.within_engine,
            labels.sifted,
            &single,
        ];
        let is_mark = |each: Namespace| each.prefix.mark.is_some_and(|mark| mark.label == name);
        lists.iter().any(|list| list.contains(&name))
            || names::worker_marks().any(|mark| mark == name)
            || (self.0.is_bare() && names::namespaces().any(is_mark))
    }

    /// The model that a series with these labels of its own names.
    pub fn model(self, labels: &Labels) -> Option<&String> {
        let model = self.0.kind.labels.model.iter().find_map(|name| labels.get(*name));
        model.filter(|model| names::KINDS.iter().all(|kind| kind.labels.no_model != *model))
    }

    /// Whether series that differ in labels unknown to us are parts of one engine.
    pub fn adds_up(self) -> bool {
        matches!(self.0.kind.grouping, Grouping::ByModel { .. })
    }

    /// The page of a server that is well without any engine's series, if it can be.
    pub fn bare_page(self) -> Option<Snapshot> {
        self.0.prefix.bare_page()
    }

    /// Whether such a server is only a machine on which engines may run.
    pub fn is_only_a_host(self) -> bool {
        let is_own = |host: &str| self.0.prefix.spellings.iter().any(|own| host.starts_with(own));
        self.0.prefix.host.is_some_and(|host| !is_own(host))
    }
}
