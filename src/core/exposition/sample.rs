//! One line of a page.

use super::labels::LabelPairs;
use super::value::{Value, number_or_nan};

#[derive(Clone, Copy, Debug)]
pub struct Sample<'a> {
    pub name: &'a [u8],
    /// What stands between the braces, already checked.
    pub label_text: &'a [u8],
    /// The value of the `le` label: NaN if that is no number.
    pub bound: Option<f64>,
    pub(super) value: Value<'a>,
    /// Set only if the sample before has the same name and labels, apart from `le`.
    pub same_histogram: bool,
    pub familiar: Option<Familiar>,
}

/// What an outline remembers of a line.
#[derive(Clone, Copy, Debug, Default)]
pub struct Familiar {
    /// As [`super::Visitor::tag`] gave it.
    pub tag: u16,
    /// Lines of one page have the same number only if they have the same labels, but for `le`'s value.
    pub label_set: u16,
}

impl<'a> Sample<'a> {
    /// The labels are escaped as on a page.
    pub fn new(
        name: &'a str,
        labels: &'a str,
        le: Option<&'a str>,
        value: f64,
        same_histogram: bool,
    ) -> Self {
        let (name, label_text) = (name.as_bytes(), labels.as_bytes());
        let bound = le.map(|le| number_or_nan(le.as_bytes()));
        Self { name, label_text, bound, value: Value::Read(value), same_histogram, familiar: None }
    }

    pub fn value(&self) -> f64 {
        self.value.get()
    }

    pub fn has_timestamp(&self) -> bool {
        self.value.has_timestamp()
    }

    /// The still escaped value of one label.
    pub fn label(&self, name: &str) -> Option<&'a [u8]> {
        self.labels().find(|pair| pair.0 == name.as_bytes()).map(|pair| pair.1)
    }

    /// Names and still escaped values, in the page's order.
    pub fn labels(&self) -> LabelPairs<'a> {
        LabelPairs::new(self.label_text)
    }
}
