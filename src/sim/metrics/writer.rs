//! Prometheus text, spelled the way Python's client library spells it.

use std::fmt::{self, Write};

use super::histogram::Histogram;
use super::{PageSize, Shape};

pub(super) type Labels = Vec<(&'static str, String)>;

/// `labels` and one more.
pub(super) fn with(labels: &Labels, name: &'static str, value: &str) -> Labels {
    labels.iter().cloned().chain([(name, value.to_owned())]).collect()
}

pub(super) struct Writer {
    text: String,
    help: bool,
    /// The value of the `_created` series, where the page has them.
    created: Option<f64>,
}

impl Writer {
    pub fn new(shape: &Shape) -> Self {
        let full = shape.size == PageSize::Full;
        Self { text: String::new(), help: full, created: shape.start_time.filter(|_| full) }
    }

    pub fn into_text(self) -> String {
        self.text
    }

    pub fn gauge(&mut self, name: &str, series: &[(Labels, f64)]) {
        self.plain(name, "gauge", series);
    }

    /// `name` is without its `_total`.
    pub fn counter(&mut self, name: &str, series: &[(Labels, f64)]) {
        self.plain(&format!("{name}_total"), "counter", series);
        self.created(name, series);
    }

    pub fn histogram(&mut self, name: &str, series: &[(Labels, &Histogram)]) {
        self.header(name, "histogram");
        for (labels, histogram) in series {
            let before = joined(labels.iter().filter(|(name, _)| *name < "le"));
            let after = joined(labels.iter().filter(|(name, _)| *name > "le"));
            let comma = |labels: &str| if labels.is_empty() { "" } else { "," };
            let head = format!("{name}_bucket{{{before}{}le=\"", comma(&before));
            let tail = format!("\"{}{after}}}", comma(&after));
            let mut count = 0;
            let bounds = histogram.bounds.iter().chain([&f64::INFINITY]);
            for (bound, added) in bounds.zip(&histogram.counts) {
                count += added;
                self.line(format_args!("{head}{}{tail} {}", Number(*bound), Number(count as f64)));
            }
            self.count_and_sum(name, labels, histogram);
        }
        self.created(name, series);
    }

    pub fn summary(&mut self, name: &str, series: &[(Labels, &Histogram)]) {
        self.header(name, "summary");
        for (labels, histogram) in series {
            self.count_and_sum(name, labels, histogram);
        }
        self.created(name, series);
    }

    /// A family without `_created` series.
    pub fn plain(&mut self, name: &str, kind: &str, series: &[(Labels, f64)]) {
        self.header(name, kind);
        for (labels, value) in series {
            self.line(format_args!("{name}{} {}", braced(labels), Number(*value)));
        }
    }

    fn count_and_sum(&mut self, name: &str, labels: &Labels, histogram: &Histogram) {
        let labels = braced(labels);
        self.line(format_args!("{name}_count{labels} {}", Number(histogram.count() as f64)));
        self.line(format_args!("{name}_sum{labels} {}", Number(histogram.sum)));
    }

    fn created<T>(&mut self, name: &str, series: &[(Labels, T)]) {
        // Series are made a moment after the start, at a time with every digit in use.
        let Some(time) = self.created.map(|start| start + 1.0 / 7.0) else { return };
        let series: Vec<_> = series.iter().map(|(labels, _)| (labels.clone(), time)).collect();
        self.gauge(&format!("{name}_created"), &series);
    }

    fn header(&mut self, name: &str, kind: &str) {
        if self.help {
            self.line(format_args!(
                "# HELP {name} A simulated {kind}, standing in for the one that vLLM names so."
            ));
        }
        self.line(format_args!("# TYPE {name} {kind}"));
    }

    fn line(&mut self, line: fmt::Arguments<'_>) {
        // Writing to a string cannot fail.
        let _ = writeln!(self.text, "{line}");
    }
}

fn braced(labels: &Labels) -> String {
    if labels.is_empty() { String::new() } else { format!("{{{}}}", joined(labels.iter())) }
}

fn joined<'a>(labels: impl Iterator<Item = &'a (&'static str, String)>) -> String {
    let mut labels: Vec<_> = labels.collect();
    labels.sort_unstable_by_key(|(name, _)| *name);
    let pairs: Vec<_> = labels.iter().map(|(name, value)| format!("{name}=\"{value}\"")).collect();
    pairs.join(",")
}

/// A label's value as it stands between the quotes.
pub(super) fn escaped(value: &str) -> String {
    value.replace('\\', r"\\").replace('\n', r"\n").replace('"', "\\\"")
}

struct Number(f64);

impl fmt::Display for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 == f64::INFINITY {
            return formatter.write_str("+Inf");
        }
        if self.0 < 1e6 {
            return write!(formatter, "{:?}", self.0);
        }
        let text = format!("{:e}", self.0);
        let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
        write!(formatter, "{mantissa}e+{exponent:0>2}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_spelled_as_on_a_real_page() {
        let texts = [0.0, 0.025, 17002.0, 1e6, 1798178342.16].map(|each| Number(each).to_string());
        assert_eq!(texts, ["0.0", "0.025", "17002.0", "1e+06", "1.79817834216e+09"]);
    }
}
