//! Every kind's table, indexed for reading pages.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::vllm::VLLM;
use super::{Counter, Dialect, EngineKind, Family, Gauge, Metric, Prefix, Release, ServerMetric};
use crate::core::histogram::Layout;

/// A new kind of engine is one more entry here.
static KINDS: [&EngineKind; 1] = [&VLLM];

/// One prefix of one kind.
#[derive(Clone, Copy, Debug)]
pub(super) struct Namespace {
    /// Unique. Of two on one page, the higher counts.
    pub rank: u8,
    pub kind: &'static EngineKind,
    pub prefix: &'static Prefix,
}

impl Namespace {
    pub fn is_bare(self) -> bool {
        self.prefix.spellings == [""]
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Meaning {
    Engine(Namespace, Field),
    Loaded(Namespace),
    Router,
    Server(&'static EngineKind, ServerMetric),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Field {
    Bucket(HistogramName),
    Count(HistogramName),
    Sum(HistogramName),
    Counter(Counter),
    Gauge(Gauge),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct HistogramName {
    pub name: &'static str,
    pub family: Family,
    pub is_former: bool,
}

#[derive(Debug, Default)]
pub(super) struct Known {
    pub meaning: Option<Meaning>,
    pub introduced: Release,
}

pub(super) fn namespaces() -> impl Iterator<Item = Namespace> {
    let prefixes = KINDS.iter().flat_map(|kind| kind.prefixes.iter().map(move |each| (kind, each)));
    prefixes.zip(0..).map(|((kind, prefix), rank)| Namespace { rank, kind, prefix })
}

/// The suffix and meaning of each series of a metric.
pub(super) fn series(
    namespace: Namespace,
    name: &'static str,
    metric: Metric,
) -> Vec<(&'static str, Meaning)> {
    let field = |field: Field| Meaning::Engine(namespace, field);
    match metric {
        Metric::Histogram(family) | Metric::FormerHistogram(family) => {
            let is_former = metric == Metric::FormerHistogram(family);
            let name = HistogramName { name, family, is_former };
            vec![
                ("_bucket", field(Field::Bucket(name))),
                ("_count", field(Field::Count(name))),
                ("_sum", field(Field::Sum(name))),
            ]
        }
        Metric::Counter(counter) => vec![("", field(Field::Counter(counter)))],
        Metric::Gauge(gauge) => vec![("", field(Field::Gauge(gauge)))],
        Metric::Loaded | Metric::Router if namespace.is_bare() => Vec::new(),
        Metric::Router => vec![("", Meaning::Router)],
        Metric::Loaded => vec![("", Meaning::Loaded(namespace))],
    }
}

static NAMES: LazyLock<HashMap<Vec<u8>, Known>> = LazyLock::new(|| {
    let mut names: HashMap<Vec<u8>, Known> = HashMap::new();
    for namespace @ Namespace { kind, prefix, .. } in namespaces() {
        for &(name, metric) in kind.server_metrics {
            names.entry(name.into()).or_default().meaning = Some(Meaning::Server(kind, metric));
        }
        for spelling in prefix.spellings {
            for &(name, metric) in kind.metrics {
                for (suffix, meaning) in series(namespace, name, metric) {
                    let whole = format!("{spelling}{name}{suffix}");
                    names.entry(whole.into()).or_default().meaning = Some(meaning);
                }
            }
            for &(name, release) in kind.introduced.iter().filter(|_| !namespace.is_bare()) {
                names.entry(format!("{spelling}{name}").into()).or_default().introduced = release;
            }
        }
    }
    names
});

pub(super) fn look_up(name: &[u8]) -> Option<&'static Known> {
    NAMES.get(name)
}

/// The kind whose prefix a name has, whether or not we read that name.
pub(super) fn kind_by_prefix(name: &[u8]) -> Option<&'static EngineKind> {
    let begins = |spelling: &&str| !spelling.is_empty() && name.starts_with(spelling.as_bytes());
    namespaces().find(|each| each.prefix.spellings.iter().any(begins)).map(|each| each.kind)
}

/// The namespace of the engines that the host with this metric may run.
pub(super) fn hosted_by(name: &[u8]) -> Option<Namespace> {
    namespaces().find(|each| each.prefix.host.is_some_and(|host| name.starts_with(host.as_bytes())))
}

pub fn dialect_named(name: &str) -> Option<(&'static EngineKind, &'static Dialect)> {
    let mut all =
        KINDS.iter().flat_map(|&kind| kind.dialects.iter().map(move |&each| (kind, each)));
    all.find(|(_, dialect)| dialect.name == name)
}

/// For each list of default bounds, a layout for each length at which it may stop.
static DEFAULT_LAYOUTS: LazyLock<Vec<Vec<Layout>>> = LazyLock::new(|| {
    let stopping_anywhere = |bounds: &&[f64]| {
        (0..=bounds.len()).filter_map(|count| Layout::new(&bounds[..count])).collect()
    };
    KINDS.iter().flat_map(|kind| kind.default_buckets).map(stopping_anywhere).collect()
});

/// `None` unless the bounds are finite and strictly ascending.
pub fn layout(bounds: &[f64]) -> Option<Layout> {
    let mut same_length = DEFAULT_LAYOUTS.iter().filter_map(|layouts| layouts.get(bounds.len()));
    same_length.find(|layout| layout.bounds() == bounds).cloned().or_else(|| Layout::new(bounds))
}
