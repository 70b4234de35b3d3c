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
    pub fn value(&self) -> f64 {
        self.value.get()
    }

    pub fn has_timestamp(&self) -> bool {
        self.value.has_timestamp()
    }

    /// Names and still escaped values, in the page's order.
    pub fn labels(&self) -> LabelPairs<'a> {
        LabelPairs::new(self.label_text)
    }
}
