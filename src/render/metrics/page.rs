//! The Prometheus text format, version 0.0.4.

use std::borrow::Cow;
use std::io;

use super::{Definition, PREFIX};

const FLUSH_BYTES: usize = 32 * 1024;

/// Labels as they stand between the braces, escaped once for all the families that carry them.
#[derive(Clone, Debug, Default)]
pub struct LabelText(String);

impl LabelText {
    pub fn with(&self, name: &str, value: &str) -> Self {
        let mut text = String::with_capacity(self.0.len() + name.len() + value.len() + 4);
        text.push_str(&self.0);
        push_label(&mut text, name, value);
        Self(text)
    }

    /// Makes room for a label of ours whose name is not reserved, as Prometheus does for its own.
    pub fn make_room_for(text: &mut Cow<'_, Self>, name: &str) {
        if text.0.contains(name) {
            // A quote within a value is escaped, so only a label's name can stand before `="`.
            let (theirs, moved) = (format!(",{name}=\""), format!(",exported_{name}=\""));
            *text = Cow::Owned(Self(format!(",{}", text.0).replace(&theirs, &moved).split_off(1)));
        }
    }
}

/// Appends `name="value",`. To Prometheus an empty label is no label, so it is left out.
fn push_label(text: &mut String, name: &str, value: &str) {
    if value.is_empty() {
        return;
    }
    text.push_str(name);
    text.push_str("=\"");
    if !value.bytes().any(|byte| matches!(byte, b'\\' | b'"' | b'\n')) {
        text.push_str(value);
    } else {
        text.push_str(&value.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"));
    }
    text.push_str("\",");
}

/// As `Display` writes it, several times quicker.
fn push_number(text: &mut String, value: f64) {
    let whole = value as i64;
    if whole as f64 == value {
        text.push_str(itoa::Buffer::new().format(whole));
    } else if (1e-4..1e15).contains(&value.abs()) {
        text.push_str(zmij::Buffer::new().format_finite(value));
    } else {
        text.push_str(&value.to_string());
    }
}

/// A sample's value. What is unknown gives no sample.
pub trait Value {
    fn known(self) -> Option<f64>;
}

impl Value for f64 {
    fn known(self) -> Option<f64> {
        self.is_finite().then_some(self)
    }
}

impl Value for bool {
    fn known(self) -> Option<f64> {
        Some(self.into())
    }
}

impl Value for u32 {
    fn known(self) -> Option<f64> {
        Some(self.into())
    }
}

impl Value for u64 {
    fn known(self) -> Option<f64> {
        Some(self as f64)
    }
}

impl<T: Value> Value for Option<T> {
    fn known(self) -> Option<f64> {
        self?.known()
    }
}

/// The page being written. After an error it writes nothing more, and `finish` gives that error.
pub struct Page<'out> {
    out: &'out mut dyn io::Write,
    pending: String,
    /// Whether the current family's `HELP` and `TYPE` are written. One without samples has none.
    introduced: bool,
    outcome: io::Result<()>,
}

impl<'out> Page<'out> {
    pub fn new(out: &'out mut dyn io::Write) -> Self {
        Self { out, pending: String::new(), introduced: false, outcome: Ok(()) }
    }

    pub fn begin_family(&mut self) {
        self.introduced = false;
    }

    pub fn samples<'row>(
        &'row mut self,
        family: &'row Definition,
        labels: &'row LabelText,
    ) -> Samples<'row, 'out> {
        Samples { page: self, family, labels }
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.flush();
        self.outcome
    }

    fn flush(&mut self) {
        if self.outcome.is_ok() {
            self.outcome = self.out.write_all(self.pending.as_bytes());
        }
        self.pending.clear();
    }
}

/// Takes the samples of one family for one pool, target or other row.
pub struct Samples<'row, 'out> {
    page: &'row mut Page<'out>,
    family: &'row Definition,
    labels: &'row LabelText,
}

impl Samples<'_, '_> {
    pub fn put(&mut self, value: impl Value) {
        self.with(&[], value);
    }

    /// `labels` holds a value for each label that the family declares.
    pub fn with(&mut self, labels: &[&str], value: impl Value) {
        debug_assert_eq!(labels.len(), self.family.labels.len(), "{}", self.family.name);
        self.line("", self.family.labels.iter().copied().zip(labels.iter().copied()), value);
    }

    /// For a family of one label.
    pub fn each<'a, V: Value>(&mut self, samples: impl IntoIterator<Item = (&'a str, V)>) {
        for (label, value) in samples {
            self.with(&[label], value);
        }
    }

    /// `buckets` holds each finite bound with its cumulative count.
    pub fn histogram(&mut self, buckets: impl Iterator<Item = (f64, u64)>, count: u64, sum: f64) {
        for (bound, count) in buckets {
            self.line("_bucket", [("le", bound.to_string().as_str())], count);
        }
        self.line("_bucket", [("le", "+Inf")], count);
        self.line("_sum", [], sum);
        self.line("_count", [], count);
    }

    fn line<'a>(
        &mut self,
        suffix: &str,
        labels: impl IntoIterator<Item = (&'a str, &'a str)>,
        value: impl Value,
    ) {
        let Some(value) = value.known() else { return };
        let Definition { name, kind, help, .. } = self.family;
        let text = &mut self.page.pending;
        if !std::mem::replace(&mut self.page.introduced, true) {
            text.extend(["# HELP ", PREFIX, name, " ", help, "\n"]);
            text.extend(["# TYPE ", PREFIX, name, " ", kind.into(), "\n"]);
        }
        text.extend([PREFIX, name, suffix, "{", &self.labels.0]);
        for (name, value) in labels {
            push_label(text, name, value);
        }
        if text.pop() == Some(',') {
            text.push('}');
        }
        text.push(' ');
        push_number(text, value);
        text.push('\n');
        if text.len() >= FLUSH_BYTES {
            self.page.flush();
        }
    }
}
