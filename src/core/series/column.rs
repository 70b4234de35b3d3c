//! Series, sorted by who scraped them, and put together as pages again.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use crate::core::engine::{Catalogue, Origin, PageReader, Role, Snapshot};
use crate::core::exposition::Sample;
use crate::core::failure::Failure;
use crate::core::labels::Labels;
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
    pub origin: Option<Origin>,
    pub model: Option<String>,
    /// The server's own labels but `le`, as between a page's braces.
    pub label_text: String,
    le: Option<String>,
    pub points: Vec<(Time, f64)>,
}

fn pair((name, value): (&String, &String)) -> String {
    format!("{name}=\"{}\"", value.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"))
}

impl Column {
    fn new(Series { mut labels, mut points }: Series, catalogue: &Catalogue) -> Option<Self> {
        let stored = labels.remove("__name__")?;
        let (name, mut role, origin) = match catalogue.get(&stored) {
            Some(entry) => (entry.on_page.clone(), Some(entry.role), Some(entry.origin)),
            None => ((stored == UP).then_some(stored)?, None, None),
        };
        let is_own = |name: &str| origin.is_some_and(|origin| origin.is_own_label(name));
        let mut own: Labels = labels.extract_if(.., |name, _| is_own(name)).collect();
        // The scraper has renamed those whose names it needed for its own.
        let renamed =
            labels.extract_if(.., |name, _| name.strip_prefix("exported_").is_some_and(is_own));
        own.extend(renamed.map(|(name, value)| (name["exported_".len()..].to_owned(), value)));
        let (le, model) = (own.remove("le"), origin.and_then(|it| it.model(&own)).cloned());
        // Some servers count the scrapes and health checks too, and those are no demand.
        if own.get("method").is_some_and(|method| !method.eq_ignore_ascii_case("POST")) {
            role =
                role.map(|role| if Role::OF_SERVERS.contains(&role) { Role::Detail } else { role });
        }
        let label_text = own.iter().map(pair).collect::<Vec<_>>().join(",");
        // One that marks a series as stale is no sample.
        points.retain(|(_, value)| !value.is_nan());
        Some(Self {
            stream: Arc::new(Stream(labels)),
            name,
            role,
            origin,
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

    /// Its labels on a page of this stream. Where series add up, the labels that only some of the
    /// stream's have keep them apart.
    fn labels_in(&self, stream: &Stream) -> Cow<'_, str> {
        let adds_up = self.origin.is_some_and(Origin::adds_up);
        let further =
            self.stream.0.iter().filter(|(name, _)| adds_up && !stream.0.contains_key(*name));
        further.fold(Cow::from(&self.label_text), |text, label| match &*text {
            "" => pair(label).into(),
            text => format!("{text},{}", pair(label)).into(),
        })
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

/// A column, and its labels on the page.
type Line<'a> = (&'a Column, Cow<'a, str>);

/// One stream's columns, ready to give many pages.
pub(super) struct PageSource<'a> {
    pulse: Vec<Line<'a>>,
    details: Vec<Line<'a>>,
    /// What relabelling has dropped of a histogram: its name, and a line that shows when it is there.
    missing: Vec<(String, Option<&'static str>, Line<'a>)>,
}

fn key<'a>((column, labels): &'a Line<'_>) -> (&'a str, &'a str, Option<&'a str>) {
    (&column.name, labels, column.le.as_deref())
}

impl<'a> PageSource<'a> {
    pub fn new(stream: &'a Stream, pulse: &'a Columns, details: &'a Columns) -> Self {
        let [pulse, details] = [pulse, details].map(|columns| {
            let read = columns.of(stream).filter(|column| column.role.is_some());
            let mut lines: Vec<Line> = read.map(|it| (it, it.labels_in(stream))).collect();
            lines.sort_by(|left, right| key(left).cmp(&key(right)));
            lines
        });
        let mut missing = Vec::new();
        let is_total = |(column, _): &&Line| {
            column.le.as_deref() == Some("+Inf") || column.name.ends_with("_count")
        };
        for total in pulse.iter().chain(&details).filter(is_total) {
            let stem = total.0.name.rsplit_once('_').unwrap_or_default().0;
            for (ending, le) in [("sum", None), ("bucket", Some("+Inf"))] {
                let name = format!("{stem}_{ending}");
                if details.binary_search_by(|each| key(each).cmp(&(&name, &total.1, le))).is_err() {
                    missing.push((name, le, total.clone()));
                }
            }
        }
        missing.sort_by_key(|(name, _, total)| (name.clone(), total.1.clone()));
        missing.dedup_by(|left, right| (&left.0, &left.2.1) == (&right.0, &right.2.1));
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
            for (lines, time) in [(&self.pulse, scraped), (&self.details, stored)] {
                let mut last: Option<&Line> = None;
                details = 0;
                for line @ (column, labels) in lines {
                    let Some(value) = column.at(time, interval) else { continue };
                    let before = last
                        .replace(line)
                        .filter(|last| (&last.0.name, &last.1) == (&column.name, labels));
                    if before.is_none_or(|before| before.0.le != column.le) {
                        details += 1;
                        let scale = if column.role == Some(Role::Ready) { 1.0 } else { scale };
                        let (le, value) = (column.le.as_deref(), value * scale);
                        reader.take(&Sample::new(
                            &column.name,
                            labels,
                            le,
                            value,
                            before.is_some(),
                        ))?;
                    }
                }
            }
            for (name, le, (total, labels)) in &self.missing {
                let time = if total.role == Some(Role::Detail) { stored } else { scraped };
                let Some(count) = total.at(time, interval) else { continue };
                let value = le.map_or(f64::NAN, |_| count * scale);
                reader.take(&Sample::new(name, labels, *le, value, false))?;
            }
            Ok(())
        };
        let outcome = read().and_then(|()| reader.finish());
        (outcome, details)
    }
}
