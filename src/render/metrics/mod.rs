//! A report as Prometheus text. One catalogue drives both `/metrics` and its reference page.

mod catalogue;
mod family;
mod page;

use std::io;

pub use family::{Definition, Kind};

use crate::core::report::Report;

pub const PREFIX: &str = "vllm_slo_";
pub const CONTENT_TYPE: &str = "text/plain; version=0.0.4; charset=utf-8";

/// Writes every family that has a sample, in pieces of some tens of kilobytes.
pub fn write(report: &Report, out: &mut impl io::Write) -> io::Result<()> {
    let mut page = page::Page::new(out);
    for section in catalogue::SECTIONS {
        section.write(report, &mut page);
    }
    page.finish()
}

/// Families that describe the same kind of thing, and so share labels.
pub struct Group {
    pub title: &'static str,
    /// Markdown: the labels that they share.
    pub labels: &'static str,
    pub families: Vec<&'static Definition>,
}

/// Every family that [`write`] can give, in its order.
pub fn groups() -> impl Iterator<Item = Group> {
    catalogue::SECTIONS.iter().map(|section| section.describe())
}
