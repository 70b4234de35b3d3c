//! The report on a stretch of the past, and suggested thresholds, in each of their formats.

mod burn_down;
mod csv;
mod document;
mod html;
mod outline;
mod suggestions;
mod view;

use std::io::{self, Write};

use strum::{Display, EnumIter};

pub use self::html::Links;
pub use self::suggestions::suggestions;
use self::view::HistoryView;
use crate::core::report::HistoryReport;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumIter, clap::ValueEnum)]
#[strum(serialize_all = "snake_case")]
pub enum Format {
    /// For a terminal
    Text,
    /// For a wiki
    #[value(alias = "md")]
    Markdown,
    /// One file with charts, to send or print
    Html,
    /// One row for each pool and SLO, for a spreadsheet
    Csv,
    /// What /api/v1/history gives
    Json,
}

impl Format {
    pub fn content_type(self) -> &'static str {
        match self {
            Self::Text => "text/plain; charset=utf-8",
            Self::Markdown => "text/markdown; charset=utf-8",
            Self::Html => "text/html; charset=utf-8",
            Self::Csv => "text/csv; charset=utf-8",
            Self::Json => "application/json",
        }
    }
}

/// With `links`, the HTML leads to other months and formats of the exporter that serves it.
pub fn write(
    report: &HistoryReport,
    format: Format,
    links: Option<&Links>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let view = || HistoryView::new(report);
    match format {
        Format::Text => out.write_all(outline::of(&view()).text().as_bytes()),
        Format::Markdown => out.write_all(outline::of(&view()).markdown().as_bytes()),
        Format::Html => html::write(&view(), links, out),
        Format::Csv => csv::write(report, out),
        Format::Json => super::json::write(report, out),
    }
}
