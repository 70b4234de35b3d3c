//! The forms in which the catalogue declares families.

use strum::IntoStaticStr;

use super::Group;
use super::page::{LabelText, Page, Samples};
use crate::core::report::Report;

#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    Counter,
    Gauge,
    Histogram,
}

#[derive(Debug)]
pub struct Definition {
    /// Without [`super::PREFIX`].
    pub name: &'static str,
    pub kind: Kind,
    /// Those beyond the ones that its group shares.
    pub labels: &'static [&'static str],
    pub help: &'static str,
}

/// A family, and how to read its samples from one `T`.
pub struct Family<T> {
    definition: Definition,
    read: fn(&T, &mut Samples),
}

pub const fn family<T>(
    kind: Kind,
    name: &'static str,
    labels: &'static [&'static str],
    help: &'static str,
    read: fn(&T, &mut Samples),
) -> Family<T> {
    Family { definition: Definition { name, kind, labels, help }, read }
}

/// Each `T` of a report, with the labels that tell it from the others.
pub type Rows<'a, T> = Vec<(LabelText, &'a T)>;

/// The families that are read from each `T` of a report.
pub struct Section<T: 'static> {
    pub title: &'static str,
    pub labels: &'static str,
    pub rows: fn(&Report) -> Rows<'_, T>,
    pub families: &'static [Family<T>],
}

/// A [`Section`] of any `T`.
pub trait AnySection {
    fn write(&self, report: &Report, page: &mut Page);
    fn describe(&self) -> Group;
}

impl<T> AnySection for Section<T> {
    fn write(&self, report: &Report, page: &mut Page) {
        let rows = (self.rows)(report);
        for family in self.families {
            page.begin_family();
            for (labels, row) in &rows {
                (family.read)(row, &mut page.samples(&family.definition, labels));
            }
        }
    }

    fn describe(&self) -> Group {
        let families = self.families.iter().map(|family| &family.definition).collect();
        Group { title: self.title, labels: self.labels, families }
    }
}
