//! Every kind's table, indexed for reading pages.

use std::sync::LazyLock;

use foldhash::HashMap;

use super::{
    Counter, Dialect, EngineKind, Family, Gauge, Mark, Metric, Prefix, Release, ServerMetric,
};
use super::{dynamo, llamacpp, sglang, trtllm, vllm};
use crate::core::exposition::Sample;
use crate::core::histogram::Layout;

/// A new kind of engine is one more entry here.
pub static KINDS: [&EngineKind; 5] =
    [&vllm::VLLM, &sglang::SGLANG, &dynamo::DYNAMO, &trtllm::TRTLLM, &llamacpp::LLAMACPP];

/// One prefix of one kind.
#[derive(Clone, Copy, Debug)]
pub(super) struct Namespace {
    /// Unique, and within a kind higher for the more telling.
    pub rank: u8,
    pub kind: &'static EngineKind,
    pub prefix: &'static Prefix,
}

impl Namespace {
    pub fn is_bare(self) -> bool {
        self.prefix.spellings == [""]
    }

    /// Of two on one page, the greater counts. A worker's page may have some of its frontend's names.
    pub fn weight(self) -> (bool, bool, u8) {
        (!self.is_bare(), self.kind.labels.on_its_workers.is_empty(), self.rank)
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
    Seconds(Counter),
    Sorted(fn(&Sample<'_>) -> &'static [Counter]),
    Gauge(Gauge),
    Zero(Gauge),
    Present,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct HistogramName {
    pub name: &'static str,
    pub family: Family,
    pub is_former: bool,
}

#[derive(Debug, Default)]
pub(super) struct Known {
    unmarked: Option<Meaning>,
    /// What it means on a series with this label.
    marked: Option<(Mark, Meaning)>,
    pub introduced: Release,
}

impl Known {
    #[inline]
    pub fn meaning(&self, sample: &Sample<'_>) -> Option<Meaning> {
        match self.marked {
            Some((mark, meaning)) if mark.is_on(sample) => Some(meaning),
            _ => self.unmarked,
        }
    }

    fn needs_labels(&self) -> bool {
        self.marked.is_some() || !matches!(self.unmarked, None | Some(Meaning::Loaded(_)))
    }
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
            let is_former = matches!(metric, Metric::FormerHistogram(_));
            let name = HistogramName { name, family, is_former };
            vec![
                ("_bucket", field(Field::Bucket(name))),
                ("_count", field(Field::Count(name))),
                ("_sum", field(Field::Sum(name))),
            ]
        }
        Metric::Counter(counter) => vec![("", field(Field::Counter(counter)))],
        Metric::Seconds(counter) => vec![("", field(Field::Seconds(counter)))],
        Metric::Sorted(sort) => vec![("", field(Field::Sorted(sort)))],
        Metric::ZeroUnlessGiven(gauge) => vec![("", field(Field::Zero(gauge)))],
        Metric::Present => vec![("", field(Field::Present))],
        Metric::Gauge(gauge) => vec![("", field(Field::Gauge(gauge)))],
        Metric::Loaded | Metric::Router if namespace.is_bare() => Vec::new(),
        Metric::Router => vec![("", Meaning::Router)],
        Metric::Loaded => vec![("", Meaning::Loaded(namespace))],
    }
}

struct Names {
    places: HashMap<Vec<u8>, u16>,
    known: Vec<Known>,
}

static NAMES: LazyLock<Names> = LazyLock::new(|| {
    let mut names: HashMap<Vec<u8>, Known> = HashMap::default();
    for namespace @ Namespace { kind, prefix, .. } in namespaces() {
        for &(name, metric) in kind.server_metrics {
            names.entry(name.into()).or_default().unmarked = Some(Meaning::Server(kind, metric));
        }
        for spelling in prefix.spellings {
            for &(name, metric) in kind.metrics {
                for (suffix, meaning) in series(namespace, name, metric) {
                    let whole = format!("{spelling}{name}{suffix}");
                    let known = names.entry(whole.into()).or_default();
                    match prefix.mark {
                        Some(mark) => known.marked = Some((mark, meaning)),
                        None => known.unmarked = Some(meaning),
                    }
                }
            }
            for &(name, release) in kind.introduced.iter().filter(|_| !namespace.is_bare()) {
                names.entry(format!("{spelling}{name}").into()).or_default().introduced = release;
            }
        }
    }
    let numbered = names.into_iter().zip(0..);
    let (places, known) = numbered.map(|((name, known), place)| ((name, place), known)).unzip();
    Names { places, known }
});

/// Where a name is among those that are known.
pub(super) fn place_of(name: &[u8]) -> Option<u16> {
    NAMES.places.get(name).copied()
}

pub(super) fn at(place: u16) -> Option<&'static Known> {
    NAMES.known.get(usize::from(place))
}

pub(super) fn look_up(name: &[u8]) -> Option<&'static Known> {
    at(place_of(name)?)
}

/// The longest ending of a name that is known, and what stands before it.
pub(super) fn look_up_ending(name: &[u8]) -> Option<(&[u8], &'static Known)> {
    let starts = memchr::memchr3_iter(b'_', b':', b'.', name).map(|at| at + 1);
    let mut splits = starts.skip_while(|at| name.len() - at > *LONGEST).map(|at| name.split_at(at));
    splits.find_map(|(outer, ending)| Some((outer, look_up(ending)?)))
}

static LONGEST: LazyLock<usize> =
    LazyLock::new(|| NAMES.places.keys().map(Vec::len).max().unwrap_or(0));

/// Whether a page would be misread without the lines of this name.
pub(super) fn is_needed(name: &[u8]) -> bool {
    let renamed = || look_up_ending(name).filter(|_| kind_by_prefix(name).is_none());
    look_up(name).or_else(|| Some(renamed()?.1)).is_some_and(Known::needs_labels)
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

/// The labels that a frontend's workers add to their series.
pub(super) fn worker_marks() -> impl Iterator<Item = &'static str> {
    KINDS.iter().map(|kind| kind.labels.on_its_workers).filter(|label| !label.is_empty())
}

pub fn kind_with_id(id: &str) -> Option<&'static EngineKind> {
    KINDS.into_iter().find(|kind| kind.id == id)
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
