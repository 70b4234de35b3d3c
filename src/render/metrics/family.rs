//! The forms in which the catalogue declares families.

use std::borrow::{Borrow, Cow};

use strum::IntoStaticStr;

use super::Group;
use super::page::{LabelText, Page, Samples};
use crate::core::labels::RESERVED;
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
pub struct Section<T: 'static, R = fn(&Report) -> Rows<'_, T>> {
    pub title: &'static str,
    pub labels: &'static str,
    pub rows: R,
    pub families: &'static [Family<T>],
}

/// A section whose rows are worked out from a report, rather than found in it.
pub type Derived<T> = Section<T, fn(&Report) -> Vec<(LabelText, T)>>;

/// A [`Section`] of any `T`.
pub trait AnySection {
    fn write(&self, report: &Report, page: &mut Page);
    fn describe(&self) -> Group;
}

impl<T> AnySection for Section<T> {
    fn write(&self, report: &Report, page: &mut Page) {
        self.write_rows(&(self.rows)(report), page);
    }

    fn describe(&self) -> Group {
        self.group()
    }
}

impl<T> AnySection for Derived<T> {
    fn write(&self, report: &Report, page: &mut Page) {
        self.write_rows(&(self.rows)(report), page);
    }

    fn describe(&self) -> Group {
        self.group()
    }
}

impl<T, R> Section<T, R> {
    fn write_rows(&self, rows: &[(LabelText, impl Borrow<T>)], page: &mut Page) {
        for Family { definition, read } in self.families {
            page.begin_family();
            // A user's pool label may have the name of one that is not reserved.
            let unreserved: Vec<_> =
                definition.labels.iter().filter(|name| !RESERVED.contains(name)).collect();
            for (labels, row) in rows {
                let mut labels = Cow::Borrowed(labels);
                unreserved.iter().for_each(|name| LabelText::make_room_for(&mut labels, name));
                read(row.borrow(), &mut page.samples(definition, &labels));
            }
        }
    }

    fn group(&self) -> Group {
        let families = self.families.iter().map(|family| &family.definition).collect();
        Group { title: self.title, labels: self.labels, families }
    }
}
