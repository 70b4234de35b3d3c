//! A line in a list of targets or of probes.

use super::finding::Tone;
use super::words::known;

pub struct Row<'a> {
    pub name: String,
    pub url: Option<String>,
    pub state: &'static str,
    pub tone: Tone,
    /// As the report has it, for links.
    pub pool: Option<&'a str>,
    /// Why it is not simply well, and what has happened to it.
    pub remark: String,
    /// A link.
    pub runbook: Option<String>,
    /// In the order of its list's `COLUMNS`.
    pub figures: [Figure; 5],
}

pub struct Figure {
    pub value: Option<f64>,
    pub text: String,
}

impl Figure {
    pub fn new(value: Option<f64>, write: fn(f64) -> String) -> Self {
        Self { value: value.filter(|value| value.is_finite()), text: known(value, write) }
    }
}

impl Row<'_> {
    /// All that it shows.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        let figures = self.figures.iter().map(|figure| figure.text.as_str());
        [&*self.name, self.state, &self.remark]
            .into_iter()
            .chain(self.url.as_deref())
            .chain(self.pool)
            .chain(figures)
    }
}
