//! A report as one HTML file, which holds its own style and pictures, and no script.

use std::io::{self, Write};

use askama::Template;
use jiff::ToSpan;

use super::burn_down::{BOTTOM, BurnDown, LEFT, RIGHT, TOP};
use super::view::{COLUMNS, EXCLUSION_COLUMNS, HistoryView, INCIDENT_COLUMNS, LEGEND, SloView};
use crate::render::view::Tone;
use crate::render::view::dates::range;

const STYLE: &str = concat!(include_str!("../theme.css"), include_str!("report.css"));

/// The query of a page that an exporter serves.
pub struct Links {
    pub period: Vec<(String, String)>,
    /// The pools and SLOs.
    pub selection: Vec<(String, String)>,
}

impl Links {
    fn query<'a>(&'a self, first: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
        let mut query = url::form_urlencoded::Serializer::new(String::new());
        query.extend_pairs(first).extend_pairs(&self.selection).finish()
    }

    fn to_default(&self) -> String {
        format!("?{}", self.query([]))
    }

    fn to_month(&self, month: &str) -> String {
        format!("?{}", self.query([("month", month)]))
    }

    fn to_format(&self, format: &str) -> String {
        let period = self.period.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        format!("api/v1/history?{}", self.query(period.chain([("format", format)])))
    }
}

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    view: &'a HistoryView<'a>,
    links: Option<&'a Links>,
}

pub fn write(view: &HistoryView, links: Option<&Links>, out: &mut dyn Write) -> io::Result<()> {
    Page { view, links }.write_into(out)
}

impl Page<'_> {
    /// Those that were missed, or may have been, each with its place in the report.
    fn troubled(&self) -> Vec<(usize, &SloView<'_>)> {
        let mut slos: Vec<_> = self
            .view
            .slos
            .iter()
            .enumerate()
            .filter(|(_, slo)| slo.tone.needs_attention())
            .collect();
        slos.sort_by_key(|(_, slo)| slo.tone != Tone::Critical);
        slos
    }

    fn place(&self, slo: &SloView) -> usize {
        self.view.slos.element_offset(slo).unwrap_or_default()
    }

    /// The months around this period that have begun: each as a query gives it, by name, and whether it is shown.
    fn months(&self) -> Vec<(String, String, bool)> {
        let (period, dates) = (&self.view.report.period, &self.view.dates);
        let (shown, last) = (
            dates.0.as_month(range(period.from, period.to)),
            dates.local(period.history_ends).date(),
        );
        let newest =
            shown.map_or(last, |month| month.saturating_add(1.month()).min(last)).first_of_month();
        let months = [2, 1, 0].map(|back| newest.saturating_sub(back.months()));
        months
            .map(|month| {
                (
                    month.strftime("%Y-%m").to_string(),
                    month.strftime("%B %Y").to_string(),
                    Some(month) == shown,
                )
            })
            .into()
    }
}
