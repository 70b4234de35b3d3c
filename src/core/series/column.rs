//! Series, sorted by who scraped them, and put together as pages again.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use crate::core::engine::{Catalogue, PageReader, Role, Snapshot};
use crate::core::exposition::Sample;
use crate::core::failure::Failure;
use crate::core::labels::{Labels, MODEL_NAME};
use crate::core::time::Time;

const UP: &str = "up";

/// As a database answers.
#[derive(Clone, Debug, Default)]
pub struct Series {
    /// With `__name__`.
    pub labels: Labels,
    /// In the order of time.
    pub points: Vec<(Time, f64)>,
}

/// One scraper's view of one server: the labels that it puts on every series.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Stream(pub Labels);

impl Stream {
    pub fn label(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }

    /// Behind a collector, `instance` is the collector's.
    pub fn name(&self) -> &str {
        let names = ["exported_instance", "instance", "pod", "job"].map(|label| self.label(label));
        names.into_iter().find(|name| !name.is_empty()).unwrap_or("unnamed")
    }

    /// Relabelling may add a label to some of a scrape's series, but gives none two values.
    pub(super) fn fits(&self, other: &Self) -> bool {
        self.0.iter().all(|(name, value)| other.0.get(name).is_none_or(|theirs| theirs == value))
    }
}

#[derive(Clone, Debug)]
pub(super) struct Column {
    pub stream: Arc<Stream>,
    /// As on the page. Only `up` has no role.
    pub name: String,
    pub role: Option<Role>,
    pub is_hosted: bool,
    pub model: Option<String>,
    /// The server's own labels but `le`, as between a page's braces.
    pub label_text: String,
    le: Option<String>,
    pub points: Vec<(Time, f64)>,
}

impl Column {
    fn new(Series { mut labels, mut points }: Series, catalogue: &Catalogue) -> Option<Self> {
        let stored = labels.remove("__name__")?;
        let (name, role, is_hosted) = match catalogue.get(&stored) {
            Some(entry) => (entry.on_page.clone(), Some(entry.role), entry.is_hosted),
            None => ((stored == UP).then_some(stored)?, None, false),
        };
        let mut own: Labels =
            labels.extract_if(.., |name, _| Catalogue::is_own_label(name)).collect();
        // The scraper has renamed those whose names it needed for its own.
        let renamed = labels.extract_if(.., |name, _| {
            name.strip_prefix("exported_").is_some_and(Catalogue::is_own_label)
        });
        own.extend(renamed.map(|(name, value)| (name["exported_".len()..].to_owned(), value)));
        let (le, model) = (own.remove("le"), own.get(MODEL_NAME).cloned());
        let pair = |(name, value): (&String, &String)| {
            format!(
                "{name}=\"{}\"",
                value.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n")
            )
        };
        let label_text = own.iter().map(pair).collect::<Vec<_>>().join(",");
        // One that marks a series as stale is no sample.
        points.retain(|(_, value)| !value.is_nan());
        Some(Self {
            stream: Arc::new(Stream(labels)),
            name,
            role,
            is_hosted,
            model,
            label_text,
            le,
            points,
        })
    }

    /// Its sample of the scrape at this time.
    pub fn at(&self, time: Time, interval: Duration) -> Option<f64> {
        let later = self.points.partition_point(|(at, _)| *at < time);
        let distance = |at: Time| at.max(time).since(at.min(time));
        let neighbours = self.points.iter().skip(later.saturating_sub(1)).take(2);
        let (at, value) = neighbours.min_by_key(|(at, _)| distance(*at))?;
        (distance(*at) <= interval / 4).then_some(*value)
    }

    fn key(&self) -> (&str, &str, &Option<String>) {
        (&self.name, &self.label_text, &self.le)
    }
}

/// By the name of their server.
#[derive(Debug, Default)]
pub struct Columns(HashMap<String, Vec<Column>>);

impl Columns {
    pub fn add(&mut self, series: Vec<Series>, catalogue: &Catalogue) {
        for column in series.into_iter().filter_map(|each| Column::new(each, catalogue)) {
            self.0.entry(column.stream.name().to_owned()).or_default().push(column);
        }
        for columns in self
            .0
            .values_mut()
            .filter(|columns| !columns.is_sorted_by(|left, right| left.key() <= right.key()))
        {
            columns.sort_by(|left, right| left.key().cmp(&right.key()));
        }
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Column> {
        self.0.values().flatten()
    }

    pub(super) fn of<'a>(&'a self, stream: &'a Stream) -> impl Iterator<Item = &'a Column> {
        self.0.get(stream.name()).into_iter().flatten().filter(|column| column.stream.fits(stream))
    }
}

/// One stream's columns, ready to give many pages.
pub(super) struct PageSource<'a> {
    pulse: Vec<&'a Column>,
    details: Vec<&'a Column>,
    /// What relabelling has dropped of a histogram: its name, and a column that shows when it is there.
    missing: Vec<(String, Option<&'static str>, &'a Column)>,
}

impl<'a> PageSource<'a> {
    pub fn new(stream: &'a Stream, pulse: &'a Columns, details: &'a Columns) -> Self {
        let pulse = pulse.of(stream).filter(|column| column.role.is_some()).collect();
        let details: Vec<&Column> = details.of(stream).collect();
        let mut missing = Vec::new();
        let is_total = |column: &&&Column| {
            column.le.as_deref() == Some("+Inf") || column.name.ends_with("_count")
        };
        for &total in details.iter().filter(is_total) {
            let stem = total.name.rsplit_once('_').unwrap_or_default().0;
            for (ending, le) in [("sum", None), ("bucket", Some("+Inf"))] {
                let key = (format!("{stem}_{ending}"), le.map(str::to_owned));
                if details
                    .binary_search_by(|each| each.key().cmp(&(&key.0, &total.label_text, &key.1)))
                    .is_err()
                {
                    missing.push((key.0, le, total));
                }
            }
        }
        missing.sort_by_key(|(name, _, total)| (name.clone(), &total.label_text));
        missing.dedup_by(|left, right| {
            (&left.0, &left.2.label_text) == (&right.0, &right.2.label_text)
        });
        Self { pulse, details, missing }
    }

    /// The page of the scrape at one time, whose details stand at another, and how many details it has.
    /// With `scale` 0, the page before the server had counted anything.
    pub fn page(
        &self,
        [scraped, stored]: [Time; 2],
        interval: Duration,
        scale: f64,
    ) -> (Result<Snapshot, Failure>, usize) {
        let (mut reader, mut details) = (PageReader::new(), 0);
        let mut read = || {
            for (columns, time) in [(&self.pulse, scraped), (&self.details, stored)] {
                let mut last: Option<&Column> = None;
                details = 0;
                for &column in columns {
                    let Some(value) = column.at(time, interval) else { continue };
                    let before = last.replace(column).filter(|last| {
                        (&last.name, &last.label_text) == (&column.name, &column.label_text)
                    });
                    if before.is_none_or(|before| before.le != column.le) {
                        details += 1;
                        reader.take(&Sample::new(
                            &column.name,
                            &column.label_text,
                            column.le.as_deref(),
                            value * scale,
                            before.is_some(),
                        ))?;
                    }
                }
            }
            for (name, le, total) in &self.missing {
                let Some(count) = total.at(stored, interval) else { continue };
                reader.take(&Sample::new(
                    name,
                    &total.label_text,
                    *le,
                    le.map_or(f64::NAN, |_| count * scale),
                    false,
                ))?;
            }
            Ok(())
        };
        let outcome = read().and_then(|()| reader.finish());
        (outcome, details)
    }
}
