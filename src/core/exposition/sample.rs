//! One line of a page.

use super::labels::LabelPairs;
use super::value::Value;

#[derive(Clone, Copy, Debug)]
pub struct Sample<'a> {
    pub name: &'a [u8],
    /// What stands between the braces, already checked.
    pub label_text: &'a [u8],
    /// The text of the `le` label.
    pub le: Option<&'a [u8]>,
    pub(super) value: Value<'a>,
    /// Set only if the sample before has the same name and labels, apart from `le`.
    pub same_histogram: bool,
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
        let (name, label_text, le) = (name.as_bytes(), labels.as_bytes(), le.map(str::as_bytes));
        Self { name, label_text, le, value: Value::Read(value), same_histogram }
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
